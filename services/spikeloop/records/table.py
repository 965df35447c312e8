"""A record as a table with a row per window."""

import csv
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from spikeloop.recipe import PLANT
from spikeloop.records.record import Record

_VALUES_PER_BLOCK = 2**18


def table(record: Record, first: int = 0, stop: int | None = None) -> dict[str, NDArray[Any]]:
    """Short names for the main columns, then every other recorded column as NODE.COLUMN."""
    stop = record.windows if stop is None else min(stop, record.windows)
    windows = np.arange(first, stop)
    columns: dict[str, NDArray[Any]] = {
        "window": windows,
        "time_s": (windows + 1) * record.header.clock.window_us / 1e6,
    }
    recorded = {
        f"{node}.{name}": part.state[first:stop, at]
        for node, part in record.parts.items()
        for at, name in enumerate(part.manifest.columns)
    }
    slide = PLANT in record.parts and record[PLANT].manifest.senses_a_slide
    short_names = {
        f"{PLANT}.position.{record.joint}": "position_m" if slide else "angle_rad",
        f"{PLANT}.velocity.{record.joint}": "velocity_m_s" if slide else "velocity_rad_s",
        **{f"{node}.voltage_mv": f"{node}_mv" for node in record.parts},
    }
    columns |= {
        short: recorded.pop(name) for name, short in short_names.items() if name in recorded
    }
    for channel in record.channels:
        spike_windows = record.spike_windows(channel, first, stop)
        columns[channel] = np.bincount(spike_windows - first, minlength=len(windows))
    return columns | recorded


def write_csv(record: Record, file: TextIO) -> None:
    names = list(table(record, 0, 0))
    # A record from someone else could name a column like a formula.
    csv.writer(file, lineterminator="\n").writerow(map(as_spreadsheet_text, names))
    rows = max(1, _VALUES_PER_BLOCK // len(names))
    for first in range(0, record.windows, rows):
        columns = map(_as_text, table(record, first, first + rows).values())
        file.writelines(",".join(row) + "\n" for row in zip(*columns, strict=True))


def as_spreadsheet_text(text: str) -> str:
    return f"'{text}" if text.startswith(tuple("=+-@\t\r")) else text


def _as_text(column: NDArray[Any]) -> list[str]:
    """Printing floats is most of an export, and many columns hold few distinct values."""
    distinct, where = np.unique(column, return_inverse=True)
    text: list[str] = np.array([*map(repr, distinct.tolist())], object)[where].tolist()
    return text
