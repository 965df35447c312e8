"""Proves that a record reproduces: its sensory counts are fed again, and nothing may differ."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from spikeloop.errors import InputError
from spikeloop.memory import Integers
from spikeloop.recipe import PLANT, Recipe
from spikeloop.recipe.identity import model_keys
from spikeloop.recipe.loading import BUILT_IN_FOLDER, is_file_key, validate
from spikeloop.records import Part, Record, read_folder
from spikeloop.records.record import WINDOW
from spikeloop.records.writing import new_run_id
from spikeloop.runtime.manifests import describe_run


class Difference(NamedTuple):
    window: int
    node: str
    what: str

    def __str__(self) -> str:
        return f"window {self.window}: {self.node} differs in its {self.what}"


def replay_into(out: Path, record: Record, own: Recipe | None = None) -> Difference | None:
    """Record the replay arm, and find where it departs. `own` supplies the user's files."""
    if record.missing_parts:
        raise InputError(f"cannot replay without the part of {', '.join(record.missing_parts)}")
    if not record.windows:
        raise InputError("the record has no window to replay")
    recipe = _recipe_of(record, own)
    header = describe_run(recipe, new_run_id(), "in_process")
    if (header.units, header.clock) != (record.header.units, record.header.clock):
        raise InputError("the record's header doesn't agree with its recipe")
    from spikeloop.runtime.loop import Loop  # After the checks, because numba loads slowly.
    from spikeloop.runtime.simulation import record_loop

    external = [node for node, part in record.parts.items() if part.manifest.external]
    if len(external) == len(record.parts):
        raise InputError("every node was external, so there is nothing to replay")
    fed = {node: np.array(record[node].spikes, order="C") for node in (PLANT, *external)}
    loop = Loop([recipe], fed=fed, absent=external)
    record_loop(loop, replace(header, arm="replay", planned_windows=record.windows), out)
    again = read_folder(out)
    difference = first_difference(record, again)
    if difference is None and again.windows < record.windows:
        outcome = again.outcome
        return Difference(again.windows, outcome.culprit or "the replay", f"ending ({outcome})")
    return difference


def first_difference(one: Record, other: Record) -> Difference | None:
    """In the spikes that a node emitted or heard, over the windows and parts that both have."""
    windows = min(one.windows, other.windows)
    differences = []
    for node in one.parts.keys() & other.parts.keys():
        ours, theirs = one[node].between(0, windows), other[node].between(0, windows)
        emitted = "sensory counts" if node == PLANT else "spikes"
        if (window := _first_unequal_spike(ours.spikes, theirs.spikes)) is not None:
            differences.append(Difference(window, node, emitted))
        differences += _unequal_inputs(ours, theirs)
    return min(differences, default=None)


def _first_unequal_spike(ours: Integers, theirs: Integers) -> int | None:
    shared = min(len(ours), len(theirs))
    unequal = np.flatnonzero((ours[:shared] != theirs[:shared]).any(axis=1))
    row = unequal[0] if len(unequal) else shared
    return min((int(rows[row, WINDOW]) for rows in (ours, theirs) if row < len(rows)), default=None)


def _unequal_inputs(ours: Part, theirs: Part) -> list[Difference]:
    return [
        Difference(int(window), ours.manifest.node, f"{name} count")
        for name in ours.manifest.columns
        if name.startswith("input.") and name in theirs.manifest.columns
        for window in np.flatnonzero(ours[name] != theirs[name])[:1]
    ]


def _recipe_of(record: Record, own: Recipe | None) -> Recipe:
    """The record's recipe. Code and files come from `own`, never from what the record names."""
    tables = _with_own_files(record.header.recipe, own and own.tables(), "")
    recipe = validate(tables | {"bus": {}, "duration_s": tables.get("duration_s") or math.inf})
    keys = model_keys(recipe)
    for key, recorded in record.header.model_keys.items():
        if keys.get(key) != recorded:
            raise InputError(
                f"{key} was {recorded} in the run, but is {keys.get(key, 'unset')} now"
            )
    return recipe


def _with_own_files(recorded: Any, own: Any, key: str) -> Any:
    if isinstance(recorded, dict):
        own = own if isinstance(own, dict) else {}
        return {
            name: _with_own_files(value, own.get(name), f"{key}.{name}".lstrip("."))
            for name, value in recorded.items()
        }
    if isinstance(recorded, list):
        own = dict(enumerate(own)) if isinstance(own, list) else {}
        return [_with_own_files(value, own.get(at), key) for at, value in enumerate(recorded)]
    is_class = key.endswith(".model") and ":" in str(recorded)
    if not (is_class or is_file_key(key)):
        return recorded
    path = Path(str(recorded))
    if not is_class and path.parent.parts[-3:] == BUILT_IN_FOLDER.parts[-3:]:
        return str(BUILT_IN_FOLDER / path.name)
    if own is None:
        raise InputError(f"the run used {path.name} as {key}; name its recipe with --recipe FILE")
    return own
