"""Turns a validation error into one line that names the key, and the nearest valid one."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError

from spikeloop.recipe.section import nearest

Keys = Callable[[], Iterable[str]]


def explain(
    error: ValidationError, prefix: tuple[str, ...], tables: dict[str, Any], usual_keys: Keys
) -> str:
    """About the first thing wrong in `tables`, where the validated part starts at `prefix`."""
    first = error.errors()[0]
    path = [*prefix, *map(str, first["loc"])]
    where = ".".join(path)
    context = first.get("ctx", {})
    if first["type"] == "unknown_key":
        return _unknown_key(path, context["name"], context["valid"], usual_keys)
    if first["type"] == "missing":
        if len(path) == 3 and path[0] in ("controllers", "synapses"):
            others = [name for name in tables[path[0]] if name != path[1]]
            if close := get_close_matches(path[1], others, n=1):
                return f"{where} is missing; did you mean {path[0]}.{close[0]}?"
        return f"{where} is missing"
    if first["type"] == "value_error":
        return f"{where}: {context['error']}" if where else str(context["error"])
    message = first["msg"].removeprefix("Input ")
    if first["type"] in ("model_type", "dict_type"):
        message = "should be a table"
    return f"{where}: {message}, not {first['input']!r:.60}"


def _unknown_key(path: list[str], name: str, valid: list[str], usual_keys: Keys) -> str:
    typed = ".".join([*path, name])
    if close := get_close_matches(name.lower(), valid, n=1):
        return f"unknown key {typed}; did you mean {'.'.join([*path, close[0]])}?"
    # It may be a good key under the wrong table.
    everywhere = {key.rpartition(".")[2]: key for key in usual_keys()}
    if close := get_close_matches(name.lower(), everywhere, n=1, cutoff=0.8):
        return f"unknown key {typed}; did you mean {everywhere[close[0]]}?"
    return f"unknown key {typed}; {nearest(name, valid)}"
