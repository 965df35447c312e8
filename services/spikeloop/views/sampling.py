"""Reduces a node's windows to what is drawn, in flat memory and without losing a peak or a miss."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from spikeloop.memory import Floats, Integers
from spikeloop.recipe import PLANT
from spikeloop.records import Part
from spikeloop.records.arrays import blocks
from spikeloop.records.record import STEP, UNIT, WINDOW, finish_us, missed
from spikeloop.views.detail import Detail, Grain
from spikeloop.views.layout import Layout, Line, Raster


@dataclass(frozen=True)
class Track:
    """`[key, sample]` arrays. Sample n stands for the `stride` windows from first + n · stride."""

    keys: list[str]
    first: int
    stride: int
    low: Floats
    high: Floats | None = None
    """None if each sample is one value."""


@dataclass(frozen=True)
class Marks:
    """Spikes, or windows of some kind. `at` is `[(tick, row), mark]`, in the order of time."""

    key: str
    tick_us: int
    at: Integers


@dataclass(frozen=True)
class Stretch:
    """Consecutive windows of one node."""

    node: str
    first: int
    stop: int
    tracks: list[Track]
    marks: list[Marks]


def sample(part: Part, layout: Layout, detail: Detail, first: int = 0) -> Stretch:
    """`first` is the window at which the part begins."""
    node, header = part.manifest.node, layout.header
    tracks = list(_state_tracks(part, layout, detail, first)) if len(part.state) else []
    rasters = (raster for raster in layout.rasters if raster.node == node)
    marks = [_spike_marks(part, raster, detail.rasters[raster.key]) for raster in rasters]
    if part.timing is not None and len(part.timing):
        finish = np.log10(np.maximum(finish_us(part.timing), 1, dtype=np.float64))
        extremes = _extremes(finish[np.newaxis], detail.line_windows)
        tracks.append(Track([f"finish/{node}"], first, detail.line_windows, *extremes))
        for kind, which in (("missed", missed(part.timing, header)), ("lost", np.isnan(finish))):
            windows, tick_us = first + np.flatnonzero(which), detail.misses.tick_us
            ticks = np.unique(windows * header.clock.window_us // tick_us)
            marks.append(Marks(f"{kind}/{node}", tick_us, np.array([ticks, np.zeros_like(ticks)])))
    return Stretch(node, first, first + len(part.state), tracks, marks)


def _state_tracks(part: Part, layout: Layout, detail: Detail, first: int) -> Iterator[Track]:
    index = {name: at for at, name in enumerate(part.manifest.columns)}
    lines = [line for line in layout.lines if line.node == part.manifest.node]
    moving = layout.frame_columns if part.manifest.node == PLANT else []
    framed, stride = [index[name] for name in moving], detail.frame_windows

    def values(line: Line, rows: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return line.scale * np.sum([rows[:, index[name]] for name in line.columns], axis=0)

    extremes, frames, window = [], [], first
    for rows in blocks(part.state, detail.line_windows):
        if lines:
            plotted = np.array([values(line, rows) for line in lines])
            extremes.append(_extremes(plotted, detail.line_windows))
        frames.append(rows[-window % stride :: stride, framed].T)
        window += len(rows)
    if lines:
        joined = (np.hstack(pieces) for pieces in zip(*extremes, strict=True))
        yield Track([line.key for line in lines], first, detail.line_windows, *joined)
    if moving:
        keys = [f"frame/{name}" for name in moving]
        yield Track(keys, first + -first % stride, stride, np.hstack(frames))


def _extremes(rows: Floats, windows: int) -> tuple[Floats, ...]:
    if windows == 1:
        return (rows,)
    starts = np.arange(0, rows.shape[1], windows)
    return np.fmin.reduceat(rows, starts, axis=1), np.fmax.reduceat(rows, starts, axis=1)


def _spike_marks(part: Part, raster: Raster, grain: Grain) -> Marks:
    clock, rows = part.manifest.header.clock, math.ceil(raster.units / grain.every)
    cells = [np.empty(0, np.int64)]
    for spikes in blocks(part.spikes):
        unit = spikes[:, UNIT] - raster.first_unit
        kept = np.flatnonzero((unit >= 0) & (unit < raster.units) & (unit % grain.every == 0))
        time_us = spikes[kept, WINDOW] * clock.window_us + spikes[kept, STEP] * clock.neural_us
        cells.append(np.unique(time_us // grain.tick_us * rows + unit[kept] // grain.every))
    return Marks(raster.key, grain.tick_us, np.array(np.divmod(np.concatenate(cells), rows)))
