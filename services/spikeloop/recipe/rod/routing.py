"""Where paths run: an offset d(s) in the cross-section, over a range of segments."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spikeloop.errors import InputError
from spikeloop.memory import Floats
from spikeloop.recipe.rod import checks

Law = Callable[[Any, float], ArrayLike]

# Leaves room for rounding in a user's law, such as cos(π/2).
NEGLIGIBLE = 1e-12


def _offsets(name: str, value: ArrayLike) -> Floats:
    array = np.atleast_2d(checks.finite(name, value))
    if array.ndim != 2 or array.shape[1] != 3 or not len(array):
        raise InputError(f"{name} must have shape (3,) or (paths, 3), not {np.shape(value)}")
    if np.abs(array[:, 0]).max() > NEGLIGIBLE:
        raise InputError(f"{name} must have x = 0: x runs along the backbone")
    return array


@dataclass(frozen=True, eq=False, kw_only=True)
class Routing(ABC):
    """A family of paths. Arc length s counts from the arm's base, wherever a path begins.

    Spans are inclusive and count from zero: one for all paths, or one each. By default a path
    runs from the base to the tip.
    """

    first_segment: int | Sequence[int] = 0
    last_segment: int | Sequence[int] | None = None

    def __post_init__(self) -> None:
        for name in ("first_segment", "last_segment"):
            if getattr(self, name) is None and name == "last_segment":
                continue
            index = checks.finite(name, getattr(self, name))
            checks.one_each(name, index, self.count)
            if (index % 1).any():
                raise InputError(f"{name} must be a whole number, not {index.tolist()}")
            checks.freeze(self, **{name: tuple(map(int, index)) if index.ndim else int(index)})

    @property
    @abstractmethod
    def count(self) -> int:
        """The number of paths."""

    @abstractmethod
    def sample(self, s_m: Floats) -> tuple[Floats, Floats]:
        """d and d′ at these arc lengths, each of shape (points, paths, 3)."""

    def spans(self, segments: int) -> NDArray[np.int64]:
        """The first and last segment of each path, in an arm that has this many."""
        last_segment = segments - 1 if self.last_segment is None else self.last_segment
        spans = np.empty((self.count, 2))
        spans[:, 0], spans[:, 1] = self.first_segment, last_segment
        for first, last in spans:
            if min(first, last) < 0 or max(first, last) >= segments:
                raise InputError(
                    f"span {first:g} to {last:g} is outside the arm's segments 0 to {segments - 1}"
                )
            if first > last:
                raise InputError(f"first_segment {first:g} comes after last_segment {last:g}")
        return spans.astype(np.int64)


@dataclass(frozen=True, eq=False)
class LinearRouting(Routing):
    """d = intercept + slope · s. Each is an array of shape (paths, 3), or one vector for all."""

    intercept_m: ArrayLike
    slope: ArrayLike = (0.0, 0.0, 0.0)

    def __post_init__(self) -> None:
        intercept_m, slope = (
            _offsets("intercept_m", self.intercept_m),
            _offsets("slope", self.slope),
        )
        if len(intercept_m) != len(slope) and 1 not in (len(intercept_m), len(slope)):
            raise InputError(
                f"intercept_m and slope differ in shape: {intercept_m.shape} and {slope.shape}"
            )
        checks.freeze(self, intercept_m=intercept_m, slope=slope)
        super().__post_init__()

    @property
    def count(self) -> int:
        return max(len(np.asarray(self.intercept_m)), len(np.asarray(self.slope)))

    def sample(self, s_m: Floats) -> tuple[Floats, Floats]:
        slope = np.asarray(self.slope)
        offset_m = np.asarray(self.intercept_m) + slope * s_m[:, None, None]
        return offset_m, np.broadcast_to(slope, offset_m.shape)


@dataclass(frozen=True, eq=False)
class CustomRouting(Routing):
    """Any other law: `offset(parameters, s_m)` and its `derivative(parameters, s_m)`.

    Both are plain Python, take one arc length anywhere on the arm and return shape (3,) or
    (paths, 3). They are tabulated when the arm is built, never called while it steps.
    """

    offset: Law
    derivative: Law
    parameters: Hashable = ()

    def __post_init__(self) -> None:
        try:
            hash(self.parameters)
        except TypeError:
            raise InputError("parameters must be immutable, such as a tuple of numbers") from None
        super().__post_init__()

    @property
    def count(self) -> int:
        return len(_offsets("offset", self.offset(self.parameters, 0.0)))

    def sample(self, s_m: Floats) -> tuple[Floats, Floats]:
        tables = np.empty((2, len(s_m), self.count, 3))
        for name, table in zip(("offset", "derivative"), tables, strict=True):
            for row, s in zip(table, s_m.tolist(), strict=True):
                value = _offsets(name, getattr(self, name)(self.parameters, s))
                if value.shape != row.shape:
                    raise InputError(f"{name} must have shape {row.shape}, not {value.shape}")
                row[:] = value
        return tables[0], tables[1]


def _helix(parameters: tuple[float, float, float], s_m: float) -> ArrayLike:
    radius_m, wavenumber_rad_m, phase_rad = parameters
    angle_rad = wavenumber_rad_m * s_m + phase_rad
    return 0.0, radius_m * math.cos(angle_rad), radius_m * math.sin(angle_rad)


def _helix_derivative(parameters: tuple[float, float, float], s_m: float) -> ArrayLike:
    radius_m, wavenumber_rad_m, phase_rad = parameters
    return _helix((radius_m * wavenumber_rad_m, wavenumber_rad_m, phase_rad + math.pi / 2), s_m)


def helical_routing(
    radius_m: float,
    wavenumber_rad_m: float,
    phase_rad: float = 0.0,
    *,
    first_segment: int = 0,
    last_segment: int | None = None,
) -> CustomRouting:
    """One path that winds about the backbone, from +y towards +z."""
    return CustomRouting(
        _helix,
        _helix_derivative,
        (radius_m, wavenumber_rad_m, phase_rad),
        first_segment=first_segment,
        last_segment=last_segment,
    )
