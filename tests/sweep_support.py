"""What the tests of sweeps and tuning share."""

import csv
from pathlib import Path

import spikeloop
from spikeloop.studies.sweep.row import Row
from support import CHECKOUT

EXAMPLES = CHECKOUT / "examples"


def read_rows(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def count_rows(path):
    return max(0, Path(path).read_bytes().count(b"\n") - 1) if Path(path).exists() else 0


def assert_rows_equal_runs(columns, recipe="joint", settings=None, indices=None):
    """Every figure of these rows is exactly what an ordinary run of the point gives."""
    keys = [name for name in columns if name not in Row._fields]
    for index in indices or range(len(columns["steady"])):
        row = {name: column[index].item() for name, column in columns.items()}
        run = spikeloop.simulate(recipe, (settings or {}) | {key: row[key] for key in keys})
        figures = {name: None if row[name] != row[name] else row[name] for name in Row._fields}
        assert figures == {name: run.summary[name] for name in Row._fields}
