"""A whole sweep: check it, skip what its file already holds, and run the rest."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spikeloop.errors import InputError
from spikeloop.recipe import Recipe
from spikeloop.studies.sweep.family import Family
from spikeloop.studies.sweep.point_table import read_points
from spikeloop.studies.sweep.points import Grid, Points, as_numbers, listed
from spikeloop.studies.sweep.results import Results, open_results
from spikeloop.studies.sweep.row import Row
from spikeloop.studies.sweep.workers import open_workers


@contextmanager
def swept(
    recipe: Recipe,
    points: Points,
    out: Path,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int], None] = lambda rows: None,
) -> Iterator[Results]:
    """The complete results. `progress` hears the rows found in the file, then each new count."""
    family, pool = Family(recipe, points.keys), open_workers(workers, scheduler)
    for origin, point in points.samples():
        try:
            family.recipe_at(point)
        except InputError as error:
            raise InputError(f"{origin}{error}") from None
    with open_results(out, family, points) as results:
        if results.count < len(points):
            from spikeloop.studies.sweep.schedule import Schedule  # Only now is numba needed.

            with pool as started:
                schedule = Schedule(family, next(points.samples())[1], started)
                progress(results.count)
                for stretch in schedule.stretches(points, results.count):
                    results.extend(stretch)
                    progress(results.count)
        yield results


def sweep_columns(
    recipe: Recipe,
    vary: Mapping[str, Iterable[float]] | None,
    table: Mapping[str, Iterable[float]] | str | Path | None,
    out: Path | None,
    workers: int | None,
    scheduler: str | None,
) -> dict[str, NDArray[Any]]:
    points: Points
    if vary and table is None:
        points = Grid((key, as_numbers(key, values)) for key, values in vary.items())
    elif table is not None and not vary:
        points = read_points(Path(table)) if isinstance(table, str | Path) else listed(table)
    else:
        raise InputError("give either vary or points")
    with (
        tempfile.TemporaryDirectory() as folder,
        swept(recipe, points, out or Path(folder, "rows.csv"), workers, scheduler) as results,
    ):
        rows = [(*points[at], *row) for at, row in enumerate(results.rows())]
    columns = zip([*points.keys, *Row._fields], zip(*rows, strict=True), strict=True)
    return {name: _array(name, values) for name, values in columns}


def _array(name: str, values: tuple[Any, ...]) -> NDArray[Any]:
    """A missing figure is NaN, and missing text is empty."""
    missing = "" if name in ("spike_digest", "model_hash") else np.nan
    return np.array([missing if value is None else value for value in values])
