"""A whole tuning: search, write the recipe, and verify it with an ordinary run."""

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spikeloop.errors import InputError
from spikeloop.files import replacing
from spikeloop.recipe import Recipe, load_recipe
from spikeloop.recipe.printing import recipe_toml
from spikeloop.records import read_folder
from spikeloop.records.writing import check_writable, new_run_id
from spikeloop.studies.summary import rhythm_verdict, summarise
from spikeloop.studies.sweep.row import Row
from spikeloop.studies.sweep.workers import open_workers
from spikeloop.studies.tune.space import Bounds, Space
from spikeloop.studies.tune.target import Progress, Target


@dataclass(frozen=True)
class Tuned:
    reached: bool
    """If not, the rest describes the nearest that was found."""
    settings: dict[str, float]
    recipe: Recipe
    summary: dict[str, Any]
    """Of the ordinary run that verified the recipe."""
    runs: int


def tune_recipe(
    recipe: Recipe,
    target: Target,
    keys: Iterable[tuple[str, Bounds]],
    out: Path | None,
    *,
    may_lengthen: bool,
    max_runs: int | None,
    workers: int | None,
    scheduler: str | None,
    progress: Progress = lambda runs, most, best: None,
) -> Tuned:
    if recipe.duration_s < (needed_s := target.shortest_run_s):
        if not may_lengthen:
            raise InputError(f"to judge {target}, the duration must be {needed_s} s or more")
        window_us = recipe.clock.window_us
        windows = -(-needed_s * 1_000_000 // window_us)
        recipe = load_recipe(recipe, {"duration_s": windows * window_us / 1e6})
    space, pool = Space(recipe, keys), open_workers(workers, scheduler)
    if out:
        _check_free(out)
    from spikeloop.studies.tune.search import search  # Only now is numba needed.

    with pool as started:
        point, runs = search(space, target, started, max_runs, progress)
    text = recipe_toml(space.family.recipe_at(point))
    found, summary = _verified(text)
    reached = target.reached_by(Row(*(summary[name] for name in Row._fields)))
    if out:
        _check_free(out)
        with replacing(out) as file:
            file.write(f"# {'Tuned to' if reached else 'The nearest found to'} {target}.\n")
            file.write(f"# A run gives: {rhythm_verdict(summary)}.\n{text}")
    return Tuned(reached, dict(zip(space.family.keys, point, strict=True)), found, summary, runs)


def _check_free(out: Path) -> None:
    if out.exists():
        raise InputError(f"{out} exists; choose another file")
    out.parent.mkdir(parents=True, exist_ok=True)
    check_writable(out.parent)


def _verified(toml: str) -> tuple[Recipe, dict[str, Any]]:
    """Load the text as a user would, and run it as `sim` does."""
    from spikeloop.runtime.simulation import simulate_into

    with tempfile.TemporaryDirectory() as folder:
        file, run = Path(folder, "tuned.toml"), Path(folder, "run")
        file.write_text(toml, encoding="utf-8")
        recipe = load_recipe(file)
        simulate_into(run, recipe, new_run_id())
        return recipe, summarise(read_folder(run))
