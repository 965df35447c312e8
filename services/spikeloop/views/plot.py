"""A run as a Matplotlib figure, with the same panels as its report."""

import math

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spikeloop.memory import Floats
from spikeloop.records import Record
from spikeloop.views import facts
from spikeloop.views.detail import Detail, fitted_detail
from spikeloop.views.layout import Layout
from spikeloop.views.report import layout_of
from spikeloop.views.sampling import Marks, Stretch, sample

_RASTER_HEIGHT = 0.8


def plot(record: Record) -> Figure:
    layout = layout_of(record)
    detail = fitted_detail(record, layout)
    stretches = [sample(part, layout, detail) for part in record.parts.values()]
    heights = [*[1.0] * len(layout.panels), max(1.2, 0.3 * len(layout.rasters))]
    # Names are the user's text, in which a dollar sign starts no formula.
    with plt.rc_context({"text.parse_math": False}):
        figure = plt.figure(figsize=(10, 0.8 + 1.25 * sum(heights)), layout="constrained")
        *axes, raster = figure.subplots(
            len(heights), sharex=True, squeeze=False, height_ratios=heights
        )[:, 0]
        curves = _curves(stretches, record.window_s)
        for panel, panel_axes in zip(layout.panels, axes, strict=True):
            drawn = [
                panel_axes.plot(*curves.get(line.key, ([], [])), color=line.color, lw=0.8)[0]
                for line in panel.lines
            ]
            panel_axes.set_ylabel(f"{panel.title}\n({panel.unit})" if panel.unit else panel.title)
            labels, columns = [line.label for line in panel.lines], math.ceil(len(drawn) / 4)
            panel_axes.legend(
                drawn, labels, loc=(1.01, 0.1), frameon=False, fontsize="small", ncols=columns
            )
        marks = {marks.key: marks for stretch in stretches for marks in stretch.marks}
        _draw_rasters(raster, layout, detail, marks)
        raster.set(xlabel="Time (s)", xlim=(0, max(1, record.windows) * record.window_s))
        evidence = facts.evidence_verdict(record.header)
        name = f"{record.header.name}, {record.header.arm} arm"
        figure.suptitle(f"{name} ({evidence.headline}: {evidence.detail})")
    for each in figure.axes:
        each.spines[["top", "right"]].set_visible(False)
    return figure


def _curves(stretches: list[Stretch], window_s: float) -> dict[str, tuple[Floats, Floats]]:
    """Times and values by key. Where windows are merged, the curve visits both extremes."""
    curves = {}
    for track in (track for stretch in stretches for track in stretch.tracks):
        extremes = [track.low] if track.high is None else [track.low, track.high]
        middles = np.arange(track.low.shape[1]) * track.stride + (track.stride + 1) / 2
        time_s = np.repeat(middles * window_s, len(extremes))
        for key, values in zip(track.keys, np.stack(extremes, axis=2), strict=True):
            curves[key] = time_s, values.ravel()
    return curves


def _draw_rasters(axes: Axes, layout: Layout, detail: Detail, marks: dict[str, Marks]) -> None:
    labels = []
    for place, raster in enumerate(layout.rasters):
        (ticks, row), grain = marks[raster.key].at, detail.rasters[raster.key]
        rows = math.ceil(raster.units / grain.every)
        axes.plot(
            ticks * grain.tick_us / 1e6,
            place - _RASTER_HEIGHT * ((row + 0.5) / rows - 0.5),
            "|",
            color=raster.color,
            markersize=max(0.5, 16 / rows),
            markeredgewidth=0.5,
            rasterized=len(ticks) > 20_000,
        )
        labels.append(raster.label + (f" (1 in {grain.every})" if grain.every > 1 else ""))
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(max(1, len(labels)) - 0.5, -0.5)
