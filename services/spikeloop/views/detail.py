"""How finely a run is shown: in full if it fits, and otherwise as finely as fits."""

import math
from dataclasses import dataclass

import numpy as np

from spikeloop.records import Record
from spikeloop.records.arrays import blocks
from spikeloop.records.record import UNIT, missed
from spikeloop.views.layout import Layout, Raster

# What a page holds of a run of up to SHORT_S. Longer runs get more, up to MOST_GROWTH times.
LINE_VALUES, FRAME_VALUES, SPIKES, MISSES = 600_000, 400_000, 300_000, 200_000
SHORT_S, MOST_GROWTH = 30, 5
FEWEST_ROWS = 32

LIVE_FRAME_US, LIVE_ROWS = 10_000, 128


@dataclass(frozen=True)
class Grain:
    """Marks are kept of one unit in `every`, and those of a unit in the same tick are merged."""

    tick_us: int
    every: int = 1


@dataclass(frozen=True)
class Detail:
    line_windows: int
    """Lines keep their lowest and highest value in each stretch of so many windows."""
    frame_windows: int
    """The body is drawn after one window in so many."""
    misses: Grain
    rasters: dict[str, Grain]


def fitted_detail(record: Record, layout: Layout, share: float = 1.0) -> Detail:
    """The finest detail within a share of a page's room."""
    windows, clock = record.windows, record.header.clock
    room = share * min(max(windows * record.window_s / SHORT_S, 1), MOST_GROWTH)
    timings = [part.timing for part in record.parts.values() if part.timing is not None]

    def stride(values_per_window: int, most: float) -> int:
        return max(1, math.ceil(windows * values_per_window / most))

    lines = len(layout.lines) + len(timings)
    whole_lines = stride(lines, room * LINE_VALUES) == 1
    misses = sum(int(missed(timing, record.header).sum()) for timing in timings)
    miss_windows = 1 if misses <= room * MISSES else stride(len(timings), room * MISSES)

    # The quiet rasters go first, and leave the room that they don't need to the others.
    counts = {raster: _count_spikes(record, raster) for raster in layout.rasters}
    rasters, left = {}, room * SPIKES
    for done, raster in enumerate(sorted(counts, key=counts.__getitem__)):
        allowed = min(left / (len(counts) - done), max(1, counts[raster]))
        left -= allowed
        every = max(1, min(math.ceil(counts[raster] / allowed), raster.units // FEWEST_ROWS))
        merged_us = stride(math.ceil(raster.units / every), allowed) * clock.window_us
        exact = counts[raster] <= allowed * every
        rasters[raster.key] = Grain(clock.neural_us if exact else merged_us, every)
    return Detail(
        line_windows=1 if whole_lines else stride(2 * lines, room * LINE_VALUES),
        frame_windows=stride(len(layout.frame_columns), room * FRAME_VALUES),
        misses=Grain(miss_windows * clock.window_us),
        rasters=rasters,
    )


def live_detail(layout: Layout) -> Detail:
    clock = layout.header.clock
    return Detail(
        line_windows=1,
        frame_windows=max(1, LIVE_FRAME_US // clock.window_us),
        misses=Grain(clock.window_us),
        rasters={
            raster.key: Grain(clock.neural_us, math.ceil(raster.units / LIVE_ROWS))
            for raster in layout.rasters
        },
    )


def _count_spikes(record: Record, raster: Raster) -> int:
    units = (spikes[:, UNIT] - raster.first_unit for spikes in blocks(record[raster.node].spikes))
    return sum(int(np.count_nonzero((unit >= 0) & (unit < raster.units))) for unit in units)
