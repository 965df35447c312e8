"""The body adapter: what the plant asks of a body. SI units; the world's z axis points up."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, ClassVar, NamedTuple

from spikeloop.errors import InputError
from spikeloop.memory import Fields, Memory
from spikeloop.recipe import Recipe
from spikeloop.recipe.section import BodySection
from spikeloop.shapes import POSE, Shape

TWIST = ("vx", "vy", "vz", "wx", "wy", "wz")
_MOST_LISTED = 100


class Actuator(NamedTuple):
    """The unit of an actuator's commands, and the bounds that they are clamped to."""

    unit: str
    low: float = -math.inf
    high: float = math.inf
    rest: float = 0.0
    """The command when no muscle pulls, such as a servo's initial angle."""


class Command(NamedTuple):
    actuator: str
    value: float
    unit: str


@dataclass(frozen=True)
class BodyState:
    """A copy of a body's state."""

    time_us: int
    positions: dict[str, float]
    velocities: dict[str, float]
    pose: tuple[float, ...]
    """Position in the world, then the quaternion (w, x, y, z)."""
    twist: tuple[float, ...]
    """Linear, then angular velocity, in the world frame."""
    contacts: dict[str, float]
    """Normal forces, N."""


class Body(ABC):
    """A body. A subclass names its parts, and writes `state` in `initialize` and `advance`.

    `state` has the rows `position.JOINT`, `velocity.JOINT`, `pose.x` … `pose.qz`, `twist.vx` …
    `twist.wz`, `contact.NAME` and the `extra_fields`, in that order, with one lane per point.
    A body that learns its names from a file sets them before it calls this constructor.
    """

    Parameters: ClassVar[type[BodySection]] = BodySection
    batched: ClassVar[bool] = False
    """True if it steps many points at once, each with its own entry of `sections`."""
    resumable: bool = False
    """True if `memory` is all that carries over, so that a killed service can rejoin."""

    joints: Sequence[str]
    actuators: Mapping[str, Actuator]
    slides: Sequence[str] = ()
    """Those of the joints whose position is in metres."""
    contacts: Sequence[str] = ()
    extra_fields: Sequence[str] = ()

    def __init__(self, recipes: Sequence[Recipe], memory: Memory | None = None) -> None:
        self.sections: list[Any] = [recipe.body for recipe in recipes]
        self.parameters = self.sections[0]
        self.memory = memory or Memory(len(recipes))
        self.commands = self.memory.allocate([f"command.{name}" for name in self.actuators])
        self.state = self.memory.allocate(
            [
                *(f"position.{name}" for name in self.joints),
                *(f"velocity.{name}" for name in self.joints),
                *(f"pose.{name}" for name in POSE),
                *(f"twist.{name}" for name in TWIST),
                *(f"contact.{name}" for name in self.contacts),
                *self.extra_fields,
            ]
        )
        self._time_us = 0

    @property
    def frames(self) -> list[str]:
        """What can carry an eye or a shape: each F for which `state` has F.x … F.qz."""
        return [name.removesuffix(".qw") for name in self.state.names if name.endswith(".qw")]

    @abstractmethod
    def initialize(self) -> None:
        """Write the initial state over zeros, and do any slow preparation."""

    @abstractmethod
    def advance(self, dt_us: int) -> None:
        """Integrate exactly `dt_us` under `commands`."""

    def shapes(self) -> list[Shape]:
        """How to draw the body. Without shapes, a view shows the sensed joint as a needle."""
        return []

    def before_checkpoint(self) -> None:  # noqa: B027
        """Copy into `memory` any state that an engine holds for itself."""

    def after_restore(self) -> None:  # noqa: B027
        """Copy that state back into the engine."""

    def reset(self) -> BodyState:
        self._time_us = 0
        self.commands.array[:] = self.state.array[:] = 0
        self.state["pose.qw"] = 1
        self.initialize()
        return self._snapshot()

    def step(self, commands: Iterable[Command], dt_us: int) -> BodyState:
        """Advance under one checked command per actuator. The plant checks once, and `advance`s."""
        commands = list(commands)
        self.check_commands({command.actuator: command.unit for command in commands})
        for name, value, _ in commands:
            _, low, high, _ = self.actuators[name]
            self.commands[f"command.{name}"] = min(max(value, low), high)
        self.advance(dt_us)
        self._time_us += dt_us
        return self._snapshot()

    def check_commands(self, units: Mapping[str, str]) -> None:
        """Refuse commands unless they name exactly this body's actuators, in their units."""
        for name, unit in units.items():
            require_part("actuator", name, self.actuators)
            if unit != self.actuators[name].unit:
                raise InputError(f"actuator {name!r} takes {self.actuators[name].unit}, not {unit}")
        if unmapped := [name for name in self.actuators if name not in units]:
            raise InputError(f"no command is mapped to the actuator {', '.join(unmapped)}")

    def _snapshot(self) -> BodyState:
        return BodyState(
            self._time_us,
            _values(self.state, "position", self.joints),
            _values(self.state, "velocity", self.joints),
            tuple(_values(self.state, "pose", POSE).values()),
            tuple(_values(self.state, "twist", TWIST).values()),
            _values(self.state, "contact", self.contacts),
        )


def require_part(kind: str, name: str, valid: Iterable[str], key: str = "") -> None:
    """Refuse a name that the body lacks, and list those that it has. `key` is who asked."""
    names = list(valid)
    if name not in names:
        if len(names) > _MOST_LISTED:
            closest = get_close_matches(name, names, n=_MOST_LISTED, cutoff=0)
            names = [*closest, f"and {len(names) - _MOST_LISTED} more"]
        problem = f"the body has no {kind} {name!r}; it has {', '.join(names) or 'none'}"
        raise InputError(f"{key}: {problem}" if key else problem)


def _values(state: Fields, group: str, names: Iterable[str]) -> dict[str, float]:
    return {name: float(state[f"{group}.{name}"][0]) for name in names}
