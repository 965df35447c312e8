"""The Python interface: make a record, or open one."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from spikeloop.errors import InputError
from spikeloop.recipe import Recipe, load_recipe
from spikeloop.recipe.loading import DEFAULT_RECIPE
from spikeloop.records import Record, read_folder
from spikeloop.records.canonical import read_json
from spikeloop.records.table import table
from spikeloop.records.writing import check_spared, check_unused, new_run_id
from spikeloop.runtime.launcher import Launcher
from spikeloop.studies.replay import Difference, replay_into
from spikeloop.studies.summary import summarise

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from spikeloop.studies.tune.running import Tuned

Source = str | Path | Recipe
Settings = Mapping[str, Any] | None
Columns = Mapping[str, Iterable[float]]


class Run(Record):
    """A record, with its figures, its table and its pictures."""

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What `spikeloop summary --json` prints."""
        return summarise(self)

    def table(self) -> dict[str, NDArray[Any]]:
        """A row per window, for `pandas.DataFrame` or `polars.DataFrame`."""
        return table(self)

    def plot(self) -> "Figure":
        """The report's curves and spikes as a Matplotlib figure."""
        from spikeloop.views.plot import plot

        return plot(self)

    def report(self, path: str | Path | None = None) -> Path:
        """Write the HTML report, by default with the record, and say where it is."""
        from spikeloop.views.report import default_path, write_report

        if path is None:
            if self.path is None:
                raise InputError("this record isn't on disk, so its report needs a path")
            path = default_path(self.path)
        if self.path:
            check_spared(self.path, Path(path))
        write_report(self, self.summary, Path(path))
        return Path(path)


def load(path: str | Path) -> Run:
    """Open a run folder, or its JSON export."""
    record = read_json(Path(path)) if Path(path).is_file() else read_folder(Path(path))
    return Run(record.parts, record.path)


def simulate(
    recipe: Source = DEFAULT_RECIPE,
    settings: Settings = None,
    *,
    duration_s: float | None = None,
    out: str | Path | None = None,
) -> Run:
    """Run in this process, as fast as it goes. Without `out`, nothing stays on disk."""
    resolved = _resolve(recipe, settings, duration_s)
    from spikeloop.runtime.simulation import simulate_into  # Only now is numba needed.

    with _run_folder(out) as folder:
        simulate_into(folder, resolved, new_run_id())
        return _opened(folder, kept=out is not None)


def run(
    recipe: Source = DEFAULT_RECIPE,
    settings: Settings = None,
    *,
    duration_s: float | None = None,
    out: str | Path | None = None,
    paced: bool = True,
) -> Run:
    """Run as one pinned service per node. `outcome` says whether the run stopped early."""
    resolved = _resolve(recipe, settings, duration_s)
    with _run_folder(out) as folder:
        with Launcher(resolved, folder, new_run_id(), paced=paced) as launcher:
            launcher.wait()
        return _opened(folder, kept=out is not None)


def replay(record: Record, recipe: Source | None = None) -> Difference | None:
    """Where a replay first departs from the record, or None if it is exact.

    `recipe` supplies the classes and files that the run used. They are checked by hash.
    """
    with _run_folder(None) as folder:
        return replay_into(folder, record, None if recipe is None else load_recipe(recipe))


def sweep(
    recipe: Source = DEFAULT_RECIPE,
    settings: Settings = None,
    *,
    vary: Columns | None = None,
    points: Columns | str | Path | None = None,
    duration_s: float | None = None,
    out: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> dict[str, NDArray[Any]]:
    """Run every combination of the values in `vary`, or the rows of `points`.

    The result has a column per varied key and per figure. With `out`, it is a CSV too, and resumes.
    """
    from spikeloop.studies.sweep.running import sweep_columns

    resolved = _resolve(recipe, settings, duration_s)
    return sweep_columns(resolved, vary, points, Path(out) if out else None, workers, scheduler)


def tune(
    recipe: Source = DEFAULT_RECIPE,
    settings: Settings = None,
    *,
    frequency_hz: float | None = None,
    excursion_deg: float | None = None,
    vary: Iterable[str] | Mapping[str, tuple[float, float] | None] = (),
    duration_s: float | None = None,
    out: str | Path | None = None,
    max_runs: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> "Tuned":
    """Search the keys in `vary` for a steady rhythm. `reached` says whether it was found."""
    from spikeloop.studies.tune.running import tune_recipe
    from spikeloop.studies.tune.target import Target

    names = [vary] if isinstance(vary, str) else vary
    return tune_recipe(
        _resolve(recipe, settings, duration_s),
        Target(frequency_hz, excursion_deg),
        (names if isinstance(names, Mapping) else dict.fromkeys(names)).items(),
        Path(out) if out else None,
        may_lengthen=duration_s is None,
        max_runs=max_runs,
        workers=workers,
        scheduler=scheduler,
    )


def _resolve(recipe: Source, settings: Settings, duration_s: float | None) -> Recipe:
    duration = {} if duration_s is None else {"duration_s": duration_s}
    return load_recipe(recipe, {**(settings or {}), **duration})


@contextmanager
def _run_folder(out: str | Path | None) -> Iterator[Path]:
    if out is None:
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder)
    else:
        check_unused(Path(out))
        yield Path(out)


def _opened(folder: Path, kept: bool) -> Run:
    return Run(read_folder(folder).parts, folder if kept else None)
