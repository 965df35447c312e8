"""The whole recipe, and the rules that span its tables."""

import math
import re
from collections.abc import Iterable, Mapping
from itertools import accumulate
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, SerializeAsAny, model_validator

from spikeloop.recipe.models import Kind, model_name, section_class
from spikeloop.recipe.optics import MAX_EYES, MAX_MEAN_COUNT, MAX_SPHERES, Eye, Sphere
from spikeloop.recipe.section import (
    REQUIRED,
    BodySection,
    Names,
    NeuronSection,
    Section,
    Whole,
    key,
    nearest,
)
from spikeloop.recipe.tables import (
    Clock,
    Controller,
    Drive,
    Motor,
    Muscles,
    Recording,
    Sensors,
    Synapse,
    Timing,
)

RECIPE_VERSION = 1
PLANT = "plant"
KEY_FILE = "key_file"
JOINT_CHANNELS = ("flexor", "extensor")
MAX_CONTROLLERS = 31
MAX_SHUFFLED_WINDOWS = 10**8
DEFAULT_MODEL: dict[Kind, str] = {"neuron": "elevate", "body": "joint"}


def _validated_by_its_model(kind: Kind, table: Any) -> Any:
    if not isinstance(table, dict):
        return table
    return section_class(kind, model_name(table, DEFAULT_MODEL[kind])).model_validate(table)


def _by_model(kind: Kind) -> BeforeValidator:
    return BeforeValidator(lambda table: _validated_by_its_model(kind, table))


def _require(where: str, name: str, valid: Iterable[str], what: str) -> None:
    if name not in (names := list(valid)):
        raise ValueError(f"{where}: unknown {what} {name!r}; {nearest(name, names)}")


def _check_name(where: str, name: str, what: str, taken: Iterable[str]) -> None:
    """A name becomes a folder, a socket, a column, or a ROS node or topic."""
    if name in taken or not re.fullmatch(r"[a-z][a-z0-9_]{0,31}", name):
        raise ValueError(
            f"{where}: {name!r} can't name {what}; use up to 32 of a-z, 0-9 and _, "
            f"starting with a letter, other than {' and '.join(taken)}"
        )


class Recipe(Section):
    """A validated configuration: the model, its wiring, and how to run it."""

    name: str = key("untitled", "shown in reports", max_length=200)
    duration_s: float = key(30.0, "s; inf runs until stopped", gt=0, allow_inf_nan=True)
    seed: Whole = key(0, "seeds every random draw", ge=0, lt=2**63)
    mode: Literal["synthetic", "biological"] = key(
        "synthetic", "biological runs only if every component is measured"
    )
    arm: Literal["intact", "disconnected", "shuffled", "silenced"] = key(
        "intact", "intact, disconnected, shuffled or silenced"
    )
    silenced: Names = key([], "in the silenced arm: CONTROLLER or CONTROLLER.NEURON")
    clock: Clock = Field(default_factory=Clock)
    timing: Timing = Field(default_factory=Timing)
    record: Recording = Field(default_factory=Recording)
    bus: dict[str, str] = key({}, "per node: its ipc:// or tcp:// address; and key_file")
    neuron: Annotated[SerializeAsAny[NeuronSection], _by_model("neuron")] = Field(
        default_factory=lambda: _validated_by_its_model("neuron", {})
    )
    drive: Drive = Field(default_factory=Drive)
    synapses: dict[str, Synapse] = key({}, "per kind of synapse")
    controllers: dict[str, Controller] = key(
        REQUIRED, "per controller", min_length=1, max_length=MAX_CONTROLLERS
    )
    muscles: Muscles = Field(default_factory=Muscles)
    motor: Motor
    body: Annotated[SerializeAsAny[BodySection], _by_model("body")]
    sensors: Sensors
    eyes: dict[str, Eye] = key({}, "per eye", max_length=MAX_EYES)
    spheres: dict[str, Sphere] = key({}, "per dark sphere in the world", max_length=MAX_SPHERES)

    @property
    def nodes(self) -> list[str]:
        return [*self.controllers, PLANT]

    @property
    def windows(self) -> int | None:
        """How many windows the run has, or None if it is endless."""
        if math.isinf(self.duration_s):
            return None
        return round(self.duration_s * 1e6 / self.clock.window_us)

    @property
    def channels(self) -> dict[str, range]:
        """The plant's sensory channels, and their units in its frames."""
        widths = dict.fromkeys(JOINT_CHANNELS, 1)
        widths |= {name: len(self.eyes[name].directions) for name in sorted(self.eyes)}
        ends = zip(widths.items(), accumulate(widths.values()), strict=True)
        return {name: range(end - width, end) for (name, width), end in ends}

    @property
    def evidence(self) -> dict[str, str]:
        parts = {"sensors": self.sensors, "motor": self.motor, "body": self.body}
        parts |= {f"eyes.{name}": eye for name, eye in self.eyes.items()}
        return {name: part.evidence for name, part in parts.items()}  # type: ignore[attr-defined]

    def units(self, node: str) -> int:
        """How many units can spike in a node's frames."""
        if node == PLANT:
            return max(units.stop for units in self.channels.values())
        return self.controllers[node].neurons

    def source(self, name: str) -> tuple[str, range]:
        """The node and units that an entry of a controller's `inputs` names."""
        node, _, channel = name.partition(".")
        return node, self.channels[channel] if channel else range(self.units(node))

    def silenced_units(self, node: str) -> list[int]:
        if node in self.silenced:
            return list(range(self.units(node)))
        entries = (entry.partition(".") for entry in self.silenced)
        return [int(unit) for controller, _, unit in entries if controller == node]

    def neuron_of(self, controller: str) -> NeuronSection:
        """`[neuron]` with a controller's own changes. Another model inherits nothing."""
        changes = self.controllers[controller].neuron
        if not changes:
            return self.neuron
        same_model = changes.get("model", self.neuron.model) == self.neuron.model
        table = (self.neuron.model_dump() if same_model else {}) | changes
        section: NeuronSection = _validated_by_its_model("neuron", table)
        return section

    def tables(self) -> dict[str, Any]:
        """The recipe as plain data, from which it can be built again."""
        return self.model_dump(exclude_none=True)

    @model_validator(mode="after")
    def _whole_windows(self) -> "Recipe":
        if math.isfinite(self.duration_s):
            exact = self.duration_s * 1e6 / self.clock.window_us
            if exact >= 2**53:
                raise ValueError("duration_s is too long to count in windows; use inf")
            if not math.isclose(exact, round(exact), rel_tol=1e-12):
                raise ValueError(
                    f"duration_s = {self.duration_s} is not a multiple of "
                    f"clock.window_us = {self.clock.window_us}"
                )
        return self

    @model_validator(mode="after")
    def _eyes_are_channels(self) -> "Recipe":
        for name, eye in self.eyes.items():
            _check_name("eyes", name, "an eye", JOINT_CHANNELS)
            if max(eye.rest_hz, eye.covered_hz) * self.clock.window_us > MAX_MEAN_COUNT * 1e6:
                raise ValueError(
                    f"eyes.{name}: its rates are over the limit of {MAX_MEAN_COUNT} spikes a window"
                )
        return self

    @model_validator(mode="after")
    def _wiring_exists(self) -> "Recipe":
        sources = [*self.controllers, *(f"{PLANT}.{channel}" for channel in self.channels)]
        for name, controller in self.controllers.items():
            _check_name("controllers", name, "a controller", (PLANT, KEY_FILE))
            for synapse, heard in controller.inputs.items():
                _require(f"controllers.{name}.inputs", synapse, self.synapses, "synapse")
                for source in heard:
                    _require(f"controllers.{name}.inputs.{synapse}", source, sources, "source")
        for name, actuator in self.motor.actuators.items():
            for muscle in actuator.gains:
                _require(f"motor.actuators.{name}.gains", muscle, self.controllers, "controller")
        for name in self.bus:
            _require("bus", name, [*self.nodes, KEY_FILE], "node")
        return self

    @model_validator(mode="after")
    def _arm_is_possible(self) -> "Recipe":
        if bool(self.silenced) != (self.arm == "silenced"):
            raise ValueError('silenced must list something when arm = "silenced", and only then')
        for entry in self.silenced:
            name, dot, unit = entry.partition(".")
            _require("silenced", name, self.controllers, "controller")
            if dot and not (unit.isdecimal() and int(unit) < self.units(name)):
                raise ValueError(f"silenced: {name} has neurons 0 to {self.units(name) - 1} only")
        if self.arm == "shuffled" and (self.windows or math.inf) > MAX_SHUFFLED_WINDOWS:
            raise ValueError(
                f'arm = "shuffled" needs a duration_s of up to {MAX_SHUFFLED_WINDOWS} windows'
            )
        return self

    @model_validator(mode="after")
    def _evidence_supports_mode(self) -> "Recipe":
        weak = [
            f"{part} is {status}" for part, status in self.evidence.items() if status != "measured"
        ]
        if self.mode == "biological" and weak:
            raise ValueError(
                f'mode = "biological" needs every component measured, but {", ".join(weak)}'
            )
        return self


def check_spread(spread: Mapping[str, float], neuron: NeuronSection) -> None:
    """Only a neuron's real-valued parameters can be spread."""
    numeric = [name for name, value in neuron if isinstance(value, float)]
    for name, deviation in spread.items():
        _require("spread", name, numeric, "parameter")
        if not 0 <= deviation <= 1:
            raise ValueError(f"spread.{name}: should be from 0 to 1, not {deviation}")
