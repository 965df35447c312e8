"""A recipe, and the keys in which the points of a sweep differ from it."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from spikeloop import __version__
from spikeloop.errors import InputError
from spikeloop.files import replacing
from spikeloop.folders import cache_folder
from spikeloop.recipe import Recipe
from spikeloop.recipe.identity import RUNNING_ONLY, model_hash, model_keys
from spikeloop.recipe.loading import flattened, validate

Point = tuple[float, ...]
"""A value for each varied key. Whole numbers are `int`."""

MAX_WINDOWS = 10_000_000


class Family:
    """Plain data, so that it travels to workers. It takes the user's Python files along."""

    def __init__(self, recipe: Recipe, keys: Sequence[str]) -> None:
        self.keys = tuple(keys)
        for key in keys:
            if key.partition(".")[0] in RUNNING_ONLY:
                raise InputError(f"{key} changes no result, so there is no use in varying it")
            if self.keys.count(key) > 1:
                raise InputError(f"{key} is varied twice")
        self._tables, self._identity = recipe.tables(), _identity(recipe)
        self._sources = {
            key: Path(file).read_bytes()
            for key, value in flattened(self._tables)
            if key.endswith(".model") and (file := str(value).rpartition(":")[0]).endswith(".py")
        }

    def recipe_at(self, point: Point) -> Recipe:
        tables = self._tables
        for key, value in zip(self.keys, point, strict=True):
            tables = _assigned(tables, key.split("."), value, key)
        recipe = validate(tables)
        if not recipe.windows or recipe.windows > MAX_WINDOWS:
            raise InputError(
                f"duration_s = {recipe.duration_s:g} is over the limit of {MAX_WINDOWS:,} "
                "windows a point"
            )
        return recipe

    def settle(self) -> None:
        """On a worker: unpack the user's files if they aren't here, and check the rest."""
        for key, source in self._sources.items():
            file, _, name = _entry(self._tables, key).rpartition(":")
            if not (Path(file).is_file() and Path(file).read_bytes() == source):
                model = f"{_unpacked(source, Path(file).name)}:{name}"
                self._tables = _assigned(self._tables, key.split("."), model, key)
        if _identity(validate(self._tables)) != self._identity:
            raise InputError("a worker has another version of spikeloop or of the recipe's files")


def value_of(recipe: Recipe, key: str) -> Any:
    """What a key holds, or None if it is unset or unknown."""
    tables = recipe.tables()
    for name, controller in tables["controllers"].items():
        controller["neuron"] = recipe.neuron_of(name).model_dump()
    return _entry(tables, key)


def rides_in_lanes(recipe: Recipe, key: str) -> bool:
    """Whether points that differ in this key can share a batch: it sets no clock and no size."""
    _, in_neuron, inside = f".{key}".partition(".neuron.")
    if key == "duration_s" or (in_neuron and "." in inside):
        return False
    return key == "seed" or isinstance(value_of(recipe, key), float)


def _identity(recipe: Recipe) -> tuple[str, str]:
    return __version__, model_hash(model_keys(recipe))


def _entry(tables: Any, key: str) -> Any:
    for name in key.split("."):
        if isinstance(tables, list):
            tables = {str(at): item for at, item in enumerate(tables)}
        tables = tables.get(name) if isinstance(tables, dict) else None
    return tables


def _assigned(table: Any, path: list[str], value: Any, key: str) -> Any:
    """A copy with one value changed. A number in the path picks an item of a list."""
    if not path:
        return value
    name, *rest = path
    if isinstance(table, dict):
        return table | {name: _assigned(table.get(name, {}), rest, value, key)}
    if isinstance(table, list) and name in map(str, range(len(table))):
        at = int(name)
        return [*table[:at], _assigned(table[at], rest, value, key), *table[at + 1 :]]
    raise InputError(f"unknown key {key}: {table!r:.60} has no {name!r}")


def _unpacked(source: bytes, name: str) -> Path:
    path = cache_folder() / "models" / hashlib.sha256(source).hexdigest()[:16] / name
    if not path.exists():
        with replacing(path) as file:
            file.buffer.write(source)
    return path
