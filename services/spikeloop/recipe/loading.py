"""From a name or a TOML file, its bases and the user's settings to a validated recipe."""

import os
from collections.abc import Iterator, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import tomli
from pydantic import ValidationError

from spikeloop.errors import InputError
from spikeloop.recipe.mistakes import explain
from spikeloop.recipe.schema import DEFAULT_MODEL, RECIPE_VERSION, Recipe, check_spread
from spikeloop.recipe.typed_files import read_text

Table = dict[str, Any]

BUILT_IN_FOLDER = Path(__file__).with_name("builtin")
DEFAULT_RECIPE = "joint"
NO_BASE = "none"
IN_PYTHON_PACKAGE = "python://"
MAX_RECIPE_BYTES = 1_000_000
MAX_BASES = 8
MAX_NESTING = 16


def built_in_names() -> list[str]:
    return sorted(path.stem for path in BUILT_IN_FOLDER.glob("*.toml"))


def load_recipe(
    source: str | Path | Recipe = DEFAULT_RECIPE, settings: Mapping[str, Any] | None = None
) -> Recipe:
    """A built-in recipe, a file or a recipe, with `settings` (by dotted key) on top."""
    tables = source.tables() if isinstance(source, Recipe) else _read(source, Path(), MAX_BASES)
    changes: Table = {}
    for dotted_key, value in (settings or {}).items():
        for name in reversed(dotted_key.split(".")):
            value = {name: _plain(value)}
        changes = _merged(changes, _anchored(value, Path()))
    return validate(_layered(tables, changes))


def parse_setting(text: str) -> tuple[str, Any]:
    """`KEY=VALUE` as typed in a shell, where strings lose their quotes."""
    name, equals, value = (part.strip() for part in text.partition("="))
    if not (name and equals):
        raise InputError(f"--set {text!r}: expected KEY=VALUE")
    try:
        parsed = tomli.loads(f"value = {value}")["value"]
    except (ValueError, RecursionError):
        try:
            parsed = float(value)  # TOML has no .5
        except ValueError:
            parsed = value
    return name, parsed


def validate(tables: Table) -> Recipe:
    """Build a recipe from plain data, or raise an InputError about the first thing wrong."""
    try:
        recipe = Recipe.model_validate(tables)
    except ValidationError as error:
        cause = error.errors()[0].get("ctx", {}).get("error")
        refusal = type(cause) if isinstance(cause, InputError) else InputError
        raise refusal(explain(error, (), tables, _usual_keys)) from None
    for name, controller in recipe.controllers.items():
        try:
            check_spread(controller.spread, recipe.neuron_of(name))
        except ValidationError as error:
            raise InputError(
                explain(error, ("controllers", name, "neuron"), tables, _usual_keys)
            ) from None
        except InputError as error:
            raise InputError(f"controllers.{name}.neuron: {error}") from None
        except ValueError as error:
            raise InputError(f"controllers.{name}.{error}") from None
    return recipe


def flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Every value of nested tables, by dotted key."""
    for name, value in table.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def is_file_key(name: str) -> bool:
    return name == "file" or name.endswith(("_file", ".file"))


def _read(source: str | Path, folder: Path, bases_left: int) -> Table:
    if source == NO_BASE:
        return {}
    built_in = source in built_in_names()
    path = BUILT_IN_FOLDER / f"{source}.toml" if built_in else folder / source
    tables = _parse(path)
    version, base = tables.pop("version", RECIPE_VERSION), tables.pop("base", DEFAULT_RECIPE)
    if version != RECIPE_VERSION:
        raise InputError(f"{path}: recipe version {version!r} is unknown; this is {RECIPE_VERSION}")
    if not isinstance(base, str):
        raise InputError(f"{path}: base should be the name of a recipe or a file, not {base!r}")
    if not bases_left:
        raise InputError(f"{path}: more than {MAX_BASES} bases deep; is it a base of itself?")
    tables.setdefault("name", path.stem)
    return _layered(_read(base, path.parent, bases_left - 1), _anchored(tables, path.parent))


def _parse(path: Path) -> Table:
    if not os.path.lexists(path):
        names = ", ".join(built_in_names())
        raise InputError(f"{path}: no such file, and not a built-in recipe ({names})")
    text = read_text(path, MAX_RECIPE_BYTES)
    try:
        return tomli.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: broken TOML: {error}") from None


def _plain(value: Any) -> Any:
    """What Python callers pass, such as NumPy numbers and paths, as TOML would give it."""
    if isinstance(value, Path):
        return str(value)
    if isinstance(value, tuple):
        return list(value)
    return value.tolist() if hasattr(value, "tolist") else value


def _anchored(value: Any, folder: Path, name: str = "", depth: int = 0) -> Any:
    """Make file names absolute while it is still known which folder they are relative to."""
    if depth > MAX_NESTING:
        raise InputError(f"{name}: nested more than {MAX_NESTING} deep")
    if isinstance(value, dict):
        return {key: _anchored(item, folder, key, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_anchored(item, folder, name, depth + 1) for item in value]
    if isinstance(value, str) and is_file_key(name):
        if value.startswith(IN_PYTHON_PACKAGE):
            return str(_installed_file(value))
        return str((folder / os.path.expanduser(value)).absolute())  # noqa: PTH111
    if isinstance(value, str) and name == "model" and ":" in value:
        module, _, class_name = value.rpartition(":")
        path = folder / (module if module.endswith(".py") else module.replace(".", "/") + ".py")
        return f"{path.resolve()}:{class_name}" if path.is_file() else value
    return value


def _installed_file(address: str) -> Path:
    """The file at `python://PACKAGE/PATH`. The package isn't imported."""
    package, _, inside = address.removeprefix(IN_PYTHON_PACKAGE).partition("/")
    found = find_spec(package) if package.isidentifier() else None
    if not (found and found.submodule_search_locations):
        raise InputError(f"{address}: no Python package {package!r} is installed")
    return Path(next(iter(found.submodule_search_locations)), inside)


def _layered(base: Table, changes: Table) -> Table:
    """Another model shares no parameters with the base's, and another body no actuators."""
    base = dict(base)
    for kind, default in DEFAULT_MODEL.items():
        old, new = base.get(kind), changes.get(kind)
        if isinstance(old, dict) and isinstance(new, dict):
            old_model = old.get("model", default)
            if new.get("model", old_model) != old_model:
                del base[kind]
            if kind == "body" and (kind not in base or "file" in new):
                base["motor"] = _without_actuators(base.get("motor", {}), changes.get("motor"))
    return _merged(base, changes)


def _without_actuators(motor: Any, changes: Any) -> Any:
    if isinstance(motor, dict) and isinstance(changes, dict) and "actuators" in changes:
        return motor | {"actuators": {}, "idle": []}
    return motor


def _merged(base: Table, changes: Table) -> Table:
    merged = dict(base)
    for name, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(name), dict)
        if both_tables and "model" in value and "model" in base[name]:
            both_tables = value["model"] == base[name]["model"]  # Others share no parameters.
        merged[name] = _merged(base[name], value) if both_tables else value
    return merged


def _usual_keys() -> list[str]:
    return [key for key, _ in flattened(load_recipe().tables())]
