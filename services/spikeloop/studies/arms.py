"""Runs a recipe under all five arms, to show what the feedback causes."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from spikeloop.errors import InputError
from spikeloop.recipe import Recipe, load_recipe
from spikeloop.records import COMPLETED, Record, read_folder
from spikeloop.records.writing import new_run_id
from spikeloop.studies.replay import first_difference, replay_into


class Arms(NamedTuple):
    records: dict[str, Record]
    notes: list[str]
    passed: bool
    """Every arm completed, and the replay was exact."""


def run_arms(out: Path, recipe: Recipe, silence: Sequence[str] = ()) -> Arms:
    """By default the silenced arm silences what the recipe says, or else its last controller."""
    if recipe.windows is None:
        raise InputError("the arms need a finite duration_s")
    silenced = [*silence] or recipe.silenced or [*recipe.controllers][-1:]
    recipes = {
        arm: load_recipe(recipe, {"arm": arm, "silenced": silenced if arm == "silenced" else []})
        for arm in ("intact", "disconnected", "shuffled", "silenced")
    }
    from spikeloop.runtime.simulation import simulate_into  # After the checks: numba loads slowly.

    for arm, its_recipe in recipes.items():
        simulate_into(out / arm, its_recipe, new_run_id())
    records = {arm: read_folder(out / arm) for arm in recipes}
    notes = [f"silenced silences {', '.join(silenced)}."]
    for (arm, record), (other_arm, other) in combinations(records.items(), 2):
        if not (difference := first_difference(record, other)):
            notes.append(f"{other_arm} has the same spikes as {arm}.")
        elif arm == "intact":
            notes.append(f"{other_arm} departs from intact in {difference}.")
    early = [arm for arm, record in records.items() if record.outcome.reason != COMPLETED]
    notes += [f"{arm} stopped early: {records[arm].outcome}." for arm in early]
    if "intact" in early:
        return Arms(records, notes, passed=False)
    difference = replay_into(out / "replay", records["intact"], recipe)
    notes.append(
        f"replay FAILS in {difference}." if difference else "replay reproduces intact exactly."
    )
    records["replay"] = read_folder(out / "replay")
    return Arms(records, notes, passed=not (early or difference))
