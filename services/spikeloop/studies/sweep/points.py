"""The points of a sweep: a grid, or a list of parameter sets."""

import math
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from numbers import Integral, Real
from typing import Any, Protocol

from spikeloop.errors import InputError
from spikeloop.studies.sweep.family import Point

MAX_POINTS = 10_000_000
_CHECKED_PER_AXIS = 32
_LARGEST = sys.float_info.max


class Points(Protocol):
    @property
    def keys(self) -> Sequence[str]: ...

    def __len__(self) -> int: ...

    def __getitem__(self, index: int) -> Point: ...

    def samples(self) -> Iterator[tuple[str, Point]]:
        """The points to check before starting, each after a prefix that says where it is from."""


class Steps:
    """Evenly spaced values, worked out in decimal so that 0.03 is the 0.03 that one would type."""

    def __init__(self, low: float, high: float, count: int) -> None:
        self._low, self._count = Fraction(str(low)), count
        self._step = (Fraction(str(high)) - self._low) / max(1, count - 1)

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> float:
        value = self._low + range(self._count)[index] * self._step
        return as_number(int(value) if value.denominator == 1 else float(value))


Axis = Steps | list[float]


class Grid:
    """Every combination, with the last key changing fastest. No point is stored."""

    def __init__(self, axes: Iterable[tuple[str, Axis]]) -> None:
        self.keys, self.axes = zip(*axes, strict=True)
        self.shape = tuple(map(len, self.axes))
        check_size(math.prod(self.shape))

    def __len__(self) -> int:
        return math.prod(self.shape)

    def __getitem__(self, index: int) -> Point:
        values = []
        for axis, count in zip(self.axes[::-1], self.shape[::-1], strict=True):
            index, at = divmod(index, count)
            values.append(axis[at])
        return tuple(values[::-1])

    def samples(self) -> Iterator[tuple[str, Point]]:
        first = self[0]
        for place, axis in enumerate(self.axes):
            for at in [*range(min(len(axis) - 1, _CHECKED_PER_AXIS)), -1]:
                yield "", (*first[:place], axis[at], *first[place + 1 :])


class Listed:
    """Parameter sets, in the user's order. `origins` name them in messages."""

    def __init__(self, keys: Sequence[str], points: list[Point], origins: list[str]) -> None:
        check_size(len(points))
        self.keys, self._points, self._origins = keys, points, origins

    def __len__(self) -> int:
        return len(self._points)

    def __getitem__(self, index: int) -> Point:
        return self._points[index]

    def samples(self) -> Iterator[tuple[str, Point]]:
        """Those most likely to be out of range: each key's extremes and its first fraction."""
        chosen = set()
        for column in zip(*self._points, strict=True):
            fraction = next((value for value in column if isinstance(value, float)), column[0])
            chosen |= {column.index(value) for value in (min(column), max(column), fraction)}
        return ((f"{self._origins[at]}: ", self[at]) for at in sorted(chosen))


def listed(columns: Mapping[str, Iterable[float]]) -> Listed:
    """From a column of values per key, as a dict or a data frame holds them."""
    values = {key: as_numbers(key, column) for key, column in columns.items()}
    if len({len(column) for column in values.values()}) > 1:
        raise InputError("the columns of points differ in length")
    points = list(zip(*values.values(), strict=True))
    return Listed(list(values), points, [f"point {at}" for at in range(len(points))])


def parse_axis(text: str) -> tuple[str, Axis]:
    """`KEY=LOW:HIGH:COUNT` or `KEY=A,B,C`."""
    key, _, values = (part.strip() for part in text.partition("="))
    try:
        if ":" not in values:
            return key, [parse_number(value) for value in values.split(",")]
        low, high, count = map(parse_number, values.split(":"))
    except ValueError:
        raise InputError(
            f"--vary {text!r}: expected KEY=LOW:HIGH:COUNT or KEY=A,B,C, with decimal points"
        ) from None
    if not isinstance(count, int) or count < 1 or (count == 1) != (low == high):
        raise InputError(
            f"--vary {text!r}: COUNT should be a whole number over 1, or 1 if LOW equals HIGH"
        )
    check_size(count)
    return key, Steps(low, high, count)


def parse_number(text: str) -> float:
    """Raises ValueError. Digits alone are read exactly, as a seed may need."""
    return as_number(int(text) if text.strip().isdecimal() else float(text))


def as_number(value: Any) -> float:
    """Whole numbers become `int`, which suits keys of either type."""
    real = isinstance(value, Real) and not isinstance(value, bool)
    if not (real and abs(value) <= _LARGEST):
        raise ValueError(f"{value!r:.40} is not a finite number")
    number = float(value)
    if isinstance(value, Integral) and abs(number) <= 2**63:
        return int(value)
    return int(number) if number.is_integer() and abs(number) < 2**63 else number


def as_numbers(key: str, values: Iterable[float]) -> list[float]:
    try:
        return [as_number(value) for value in values]
    except (TypeError, ValueError) as error:
        raise InputError(f"the values of {key}: {error}") from None


def check_size(points: int) -> None:
    if not 0 < points <= MAX_POINTS:
        raise InputError(f"a sweep has 1 to {MAX_POINTS:,} points, not {points:,}")
