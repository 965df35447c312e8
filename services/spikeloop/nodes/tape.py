"""A fixed buffer that collects a node's state and spikes, window by window."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spikeloop.compiling import bind, inlined, window_kernel
from spikeloop.memory import Floats, Integers
from spikeloop.nodes.base import Node

MAX_WINDOWS = 1024
MAX_SPIKES_PER_WINDOW = 100_000
_MAX_STATE_BYTES = 2**21
_SPARE_SPIKE_ROWS = 2**15

# What `capture` returns, as bits.
FULL, FAILED = 1, 2


class Stretch(NamedTuple):
    """Consecutive windows of one node. The arrays last until the next capture."""

    state: Floats
    """[window, column, point]"""
    spikes: Integers
    """A row (window, step, unit, point) per spike."""


class Tape:
    """Call `capture(window)` after each step, and `take()` at the latest when it says FULL.

    FAILED says that a point's state isn't finite or its spikes are impossible; `failed_at` has the
    first such window of each point, or -1.
    """

    def __init__(self, node: Node, steps: int, columns: Sequence[str] | None = None) -> None:
        memory = node.memory
        self.columns = list(memory.columns if columns is None else columns)
        row_bytes = 8 * max(1, len(self.columns)) * memory.points
        self.capacity = min(MAX_WINDOWS, max(16, _MAX_STATE_BYTES // row_bytes))
        self.failed_at = np.full(memory.points, -1)
        self._node = node
        # Filled now, so that no page is first touched against a deadline.
        self._state = np.full((self.capacity, len(self.columns), memory.points), 0.0)
        self._spikes = np.full((node.counts.size + _SPARE_SPIKE_ROWS, 5), 0)
        self._used = np.zeros(2, np.int64)
        rows = np.array([memory.columns[name] for name in self.columns], np.int64)
        self.capture = bind(
            _capture,
            *(memory.array, rows, node.counts, node.steps),
            *(self._state, self._spikes, self._used, self.failed_at, steps),
            later=(0,),
        )

    def take(self) -> Stretch:
        windows, spike_rows = self._used.tolist()
        self._used[:] = 0
        spikes = self._spikes[:spike_rows]
        return Stretch(self._state[:windows], spikes[:, :4].repeat(spikes[:, 4], axis=0))

    def take_run(self) -> tuple[Floats, Integers]:
        """For one point: its state and (window, step, unit) rows, short of a FAILED window."""
        state, spikes = self.take()
        if self.failed_at[0] >= 0:
            state, spikes = state[:-1], spikes[spikes[:, 0] < self.failed_at[0]]
        return state[:, :, 0], spikes[:, :3]

    def failure(self) -> str:
        """Why the first point FAILED."""
        memory = self._node.memory
        finite = np.isfinite(memory.array[:, 0])
        if finite.all():
            return "it emitted a spike count or a spike step that is out of range"
        named = (name for name, row in memory.columns.items() if not finite[row])
        return f"{next(named, 'its state')} is not finite"


@inlined
def _all_finite(values: Floats) -> bool:
    finite = True
    for value in values.flat:
        finite &= bool(abs(value) < math.inf)
    return finite


@window_kernel
def _capture(
    memory: Floats,
    rows: Integers,
    counts: Integers,
    steps: Integers,
    state: Floats,
    spikes: Integers,
    used: Integers,
    failed_at: Integers,
    steps_per_window: int,
    window: int,
) -> int:
    status, points = 0, memory.shape[1]
    if not _all_finite(memory):
        for i in range(points):
            if failed_at[i] < 0 and not _all_finite(memory[:, i]):
                failed_at[i], status = window, FAILED
    at, logged = used[0], used[1]
    if points == 1:  # A loop over one point costs more than the copy.
        for column in range(len(rows)):
            state[at, column, 0] = memory[np.uint64(rows[column]), 0]
    else:
        for column in range(len(rows)):
            for i in range(points):
                state[at, column, i] = memory[rows[column], i]
    for lane, count in enumerate(counts.flat):
        if count == 0:
            continue
        unit, i = divmod(lane, points)
        if failed_at[i] >= 0:
            continue
        step = steps[unit, i]
        if 0 < count <= MAX_SPIKES_PER_WINDOW and 0 <= step < steps_per_window:
            for field, value in enumerate((window, step, unit, i, count)):
                spikes[logged, field] = value
            logged += 1
        else:
            failed_at[i], status = window, FAILED
    used[0], used[1] = at + 1, logged
    full = at + 1 == len(state) or logged + counts.size > len(spikes)
    return status | (FULL if full else 0)
