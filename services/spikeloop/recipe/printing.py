"""A recipe as commented TOML that loads back to the same recipe."""

from collections.abc import Iterator
from typing import Any

import tomli_w

from spikeloop.recipe.loading import NO_BASE
from spikeloop.recipe.schema import RECIPE_VERSION, Recipe
from spikeloop.recipe.section import Section

_COMMENT_COLUMN = 28


def recipe_toml(recipe: Recipe) -> str:
    head = [_assignment("version", RECIPE_VERSION), _assignment("base", NO_BASE)]
    return "\n".join([*head, *_lines(recipe, "")]) + "\n"


def _lines(section: Section, prefix: str) -> Iterator[str]:
    """A section's own keys, then its tables, as TOML requires."""
    below: list[tuple[str, Section]] = []
    plain = section.model_dump(exclude_none=True)
    for name, field in type(section).model_fields.items():
        value = getattr(section, name)
        if isinstance(value, Section):
            below.append((name, value))
        elif isinstance(value, dict) and any(isinstance(item, Section) for item in value.values()):
            below += [(f"{name}.{_key(entry)}", item) for entry, item in value.items()]
        else:
            line = f"# {name} is unset" if value is None else _assignment(name, plain[name])
            yield f"{line:<{_COMMENT_COLUMN}}  # {field.description}" if field.description else line
    for name, table in below:
        yield f"\n[{prefix}{name}]"
        yield from _lines(table, f"{prefix}{name}.")


def _assignment(name: str, value: Any) -> str:
    return f"{_key(name)} = {_inline(value)}"


def _key(name: str) -> str:
    return tomli_w.dumps({name: 0}).removesuffix(" = 0\n")


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(_assignment(name, item) for name, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_inline, value)) + "]"
    return tomli_w.dumps({"v": value}).removeprefix("v = ").removesuffix("\n")
