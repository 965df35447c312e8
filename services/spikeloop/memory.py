"""The `[field, lane]` arrays that kernels work on, and names for their rows.

A *point* is one parameter set: a run has one, a sweep has many. A *lane* is a point, or one neuron
of a point, with the point varying fastest.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from spikeloop.errors import InputError

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Point = TypeVar("Point")

MAX_STATE_VALUES = 2**24


def per_point(points: Sequence[Point], values: Callable[[Point], Iterable[float]]) -> Floats:
    """Each point's values as a column of a `[field, point]` array."""
    return np.array([list(values(point)) for point in points], np.float64).T.copy()


class Fields:
    """A `[field, lane]` array whose rows have names: `fields["voltage_mv"]` is a view."""

    def __init__(self, names: Sequence[str], array: Floats) -> None:
        self.names = tuple(names)
        self.array = array
        self._rows: dict[str, Floats] = dict(zip(names, array, strict=True))

    def __getitem__(self, name: str) -> Floats:
        return self._rows[name]

    def __setitem__(self, name: str, value: Any) -> None:
        self._rows[name][:] = value

    def copy(self) -> "Fields":
        return Fields(self.names, self.array.copy())


class Memory:
    """All that one node carries from window to window, in one array: a checkpoint is a copy."""

    def __init__(self, points: int = 1) -> None:
        self.points = points
        self.columns: dict[str, int] = {}
        """The rows that a record keeps, by column name."""
        self._reserve = np.zeros((MAX_STATE_VALUES // points, points))  # Unused pages cost nothing.
        self._used_rows = 0

    @property
    def array(self) -> Floats:
        """What has been allocated so far, as `[row, point]`."""
        return self._reserve[: self._used_rows]

    def allocate(self, names: Sequence[str], *, width: int = 1, recorded: int = 1) -> Fields:
        """Zeroed fields of `width` lanes a point, of which the first `recorded` are recorded.

        Their columns are NAME, NAME.1, NAME.2, …. Consecutive calls give consecutive rows.
        """
        first = self._used_rows
        self._used_rows += len(names) * width
        if self._used_rows > len(self._reserve):
            raise InputError(f"a node's state is over the limit of {MAX_STATE_VALUES} values")
        for field, name in enumerate(names):
            for lane in range(min(width, recorded)):
                self.columns[f"{name}.{lane}" if lane else name] = first + field * width + lane
        return Fields(names, self.array[first:].reshape(len(names), width * self.points))
