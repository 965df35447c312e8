"""What every table of a recipe is made of. Users' models declare their parameters with these."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError, PydanticUndefined

from spikeloop.errors import InputError

REQUIRED: Any = PydanticUndefined


class NoSegmentsError(InputError, TypeError):
    """Threads were given to a body that is no rod."""


def key(default: Any, description: str, **limits: Any) -> Any:
    """A recipe key. `description` gives the unit; `limits` are pydantic's (gt, ge, le, …)."""
    return Field(default, description=description, **limits)


def nearest(name: str, valid: Iterable[str]) -> str:
    """The end of a message about an unknown name."""
    names = list(valid)
    if close := get_close_matches(name, names, n=1):
        return f"did you mean {close[0]!r}?"
    return f"choose from {', '.join(names)}" if names else "there are none"


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _existing(path: str) -> str:
    if not Path(path).is_file():
        raise ValueError(f"no such file: {path}")
    return path


Whole = Annotated[int, BeforeValidator(_whole)]
Names = Annotated[list[str], BeforeValidator(_listed)]
File = Annotated[str, AfterValidator(_existing)]
"""For keys named `file` or `*_file`, which are relative to the recipe and compare by content."""
Evidence = Literal["measured", "engineered", "unmapped", "synthetic"]
EVIDENCE_HELP = "measured, engineered, unmapped or synthetic"


class Section(BaseModel):
    """A table of a recipe: strictly typed, finite, and closed to unknown keys."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False, frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        for name in table if isinstance(table, dict) else ():
            if name not in cls.model_fields:
                context = {"name": name, "valid": list(cls.model_fields)}
                raise PydanticCustomError("unknown_key", "unknown key", context)
        return table


class NeuronSection(Section):
    """The `[neuron]` table. Each model adds its parameters."""

    model_config = ConfigDict(validate_default=True)  # A float that defaults to 10 must be 10.0.

    model: str = key("elevate", "elevate, or module:Class")


class BodySection(Section):
    """The `[body]` table. Each model adds its parameters."""

    model_config = ConfigDict(validate_default=True)

    model: str = key("joint", "joint, mujoco, fly, continuum, or module:Class")
    evidence: Evidence = key(REQUIRED, EVIDENCE_HELP)

    def included_files(self) -> list[Path]:
        """Files that shape the model although no key names them."""
        return []

    @model_validator(mode="before")
    @classmethod
    def _refuse_threads(cls, table: Any) -> Any:
        if isinstance(table, dict) and "threads" in table and "threads" not in cls.model_fields:
            raise NoSegmentsError(
                f"threads run through segments, and a {table.get('model', 'joint')} body has none; "
                'use model = "continuum"'
            )
        return table
