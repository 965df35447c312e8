"""What a record says about itself, beside its arrays."""

import json
from dataclasses import asdict, dataclass
from functools import cache
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
)

from spikeloop.errors import InputError

SCHEMA, RECORD_VERSION = "spikeloop.record", 1
COMPLETED, INCOMPLETE = "completed", "incomplete"


def _only(known: object) -> BeforeValidator:
    def check(value: object) -> object:
        if value != known:
            raise ValueError(f"{value!r:.60} is unknown; this release reads {known!r}")
        return value

    return BeforeValidator(check)


def _by_first_unit(channels: dict[str, Any]) -> dict[str, Any]:
    """Canonical JSON has them by name."""
    return dict(sorted(channels.items(), key=lambda channel: channel[1]))


Schema = Annotated[str, _only(SCHEMA)]
Version = Annotated[int, _only(RECORD_VERSION)]
Positive = Annotated[int, Field(gt=0, lt=2**53)]
Parsed = TypeVar("Parsed")


class Strict:
    """A dataclass that `parse` reads with exactly its own fields and types."""

    __pydantic_config__ = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)


@dataclass(frozen=True)
class Outcome(Strict):
    """How a run ended, and because of which node."""

    reason: str
    culprit: str | None
    detail: str

    def __str__(self) -> str:
        return f"{self.reason}: {self.detail}" if self.detail else self.reason


@dataclass(frozen=True)
class Periods(Strict):
    neural_us: Positive
    window_us: Positive
    control_us: Positive
    latency_us: int


@dataclass(frozen=True)
class Header(Strict):
    """What every part of a run has in common."""

    run_id: str
    package_version: str
    name: str
    recipe: dict[str, Any]
    """Resolved, as plain data, without the bus. An endless duration is None."""
    model_keys: dict[str, str]
    model_hash: str
    arm: str
    mode: str
    evidence: dict[str, str]
    seed: int
    clock: Periods
    planned_windows: Positive | None
    nodes: list[str]
    units: dict[str, Positive]
    channels: Annotated[dict[str, tuple[int, int]], AfterValidator(_by_first_unit)]
    """The first and the last-plus-one of the plant's units in each sensory channel."""
    pacing: Literal["paced", "unpaced", "in_process"]


@dataclass
class Manifest(Strict):
    """One node's part."""

    schema: Schema
    version: Version
    header: Header
    node: str
    columns: list[str]
    description: dict[str, Any]
    """For the plant: `joint`, `joint_unit`, `center_rad`, the `initial` state and `shapes`."""
    external: bool
    cpus: list[int] | None
    """None if the node wasn't pinned."""
    origin_unix_ns: int
    wall_s: float | None
    dropped_messages: int
    rejoins: int
    outcome: Outcome | None
    """None while the node runs, and for ever if it was killed."""

    @property
    def senses_a_slide(self) -> bool:
        """The sensed joint's position is in metres, not radians."""
        return self.description.get("joint_unit") == "m"

    def to_json(self) -> str:
        return json.dumps(asdict(self), allow_nan=False)


def parse_manifest(text: str | bytes) -> Manifest:
    manifest = parse(Manifest, text)
    try:
        manifest.to_json()
    except ValueError:
        raise InputError("the manifest holds a number that isn't finite") from None
    return manifest


def parse(kind: type[Parsed], text: str | bytes) -> Parsed:
    """JSON as `kind`, or an InputError about the first thing wrong."""
    try:
        parsed: Parsed = _adapter(kind).validate_json(text)  # type: ignore[arg-type]
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        where = ".".join(map(str, first["loc"]))
        problem = {"missing": "is missing", "unexpected_keyword_argument": "is an extra field"}
        message = problem.get(first["type"], first["msg"])
        message = message.removeprefix("Value error, ").removeprefix("Input ")
        raise InputError(f"{where:.200} {message}".strip()) from None
    return parsed


@cache
def _adapter(kind: type[Any]) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
