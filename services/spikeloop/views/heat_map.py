"""A sweep over two keys, as a picture of its frequency and its excursion."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator

from spikeloop.files import replacing
from spikeloop.records import COMPLETED
from spikeloop.studies.sweep.points import Axis, Grid
from spikeloop.studies.sweep.row import Row

_MOST_CELLS_A_SIDE = 500
_NO_RHYTHM, _FAILED = "#e6e6e6", "#c0392b"
_PANEL_POINTS = 250


def draw_heat_map(grid: Grid, rows: Iterable[Row], title: str, path: Path) -> None:
    """The first key runs across. A grid that is finer than the picture is thinned."""
    strides = [math.ceil(count / _MOST_CELLS_A_SIDE) for count in grid.shape]
    shape = [math.ceil(count / stride) for count, stride in zip(grid.shape, strides, strict=True)]
    cells = np.full((4, *shape[::-1]), np.nan)
    unit = "°"
    for index, row in enumerate(rows):
        x, y = divmod(index, grid.shape[1])
        if not (x % strides[0] or y % strides[1]):
            unit = "m" if row.excursion_m else unit
            swing = row.excursion_m or row.excursion_deg
            figures = row.frequency_hz, swing, row.steady, row.stop_reason != COMPLETED
            cells[:, y // strides[1], x // strides[0]] = np.array(figures, float)
    frequency, excursion, steady, failed = cells

    figure = Figure(figsize=(11, 4.8), dpi=130, layout="constrained")
    figure.suptitle(title, parse_math=False)
    panels = ("Frequency (Hz)", frequency), (f"Excursion ({unit})", excursion)
    extent = (-0.5, grid.shape[0] - 0.5, -0.5, grid.shape[1] - 0.5)
    steady_at = np.argwhere(steady.T) * strides
    dot_size = min(6, 0.7 * _PANEL_POINTS / max(shape))
    for axes, (name, values) in zip(figure.subplots(1, 2), panels, strict=True):
        place = {"origin": "lower", "aspect": "auto", "interpolation": "nearest", "extent": extent}
        ground = np.where(failed[..., np.newaxis], to_rgb(_FAILED), to_rgb(_NO_RHYTHM))
        axes.imshow(ground, **place)
        image = axes.imshow(np.where(failed, np.nan, values), cmap="viridis", **place)
        dots = axes.scatter(*steady_at.T, dot_size**2, "white", edgecolors="k", lw=dot_size / 8)
        if np.isfinite(values).any():
            figure.colorbar(image, ax=axes)
        axes.set_title(name)
        for side, key, axis in zip((axes.xaxis, axes.yaxis), grid.keys, grid.axes, strict=True):
            _label(side, key, axis)
    dots.set_label("steady")
    legend = [
        dots,
        Patch(color=_NO_RHYTHM, label="no rhythm"),
        Patch(color=_FAILED, label="stopped early or invalid"),
    ]
    figure.legend(handles=legend, loc="outside lower center", ncols=len(legend), frameon=False)
    with replacing(path) as file:
        figure.savefig(file.buffer, format="png")


def _label(side: Any, key: str, axis: Axis) -> None:
    """Cells are evenly spaced whatever their values, so ticks fall on cells."""

    def value_at(cell: float, _: int) -> str:
        return f"{axis[int(cell)]:.4g}" if 0 <= cell < len(axis) else ""

    side.set_label_text(key, parse_math=False)
    side.set_major_locator(MaxNLocator(7, integer=True, min_n_ticks=1))
    side.set_major_formatter(FuncFormatter(value_at))
