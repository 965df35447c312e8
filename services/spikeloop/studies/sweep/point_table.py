"""A user's CSV of parameter sets: a header of recipe keys, and a row per point."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from spikeloop.errors import InputError
from spikeloop.recipe import Recipe
from spikeloop.recipe.typed_files import read_text, split_table
from spikeloop.studies.sweep.points import Listed, parse_number
from spikeloop.studies.sweep.row import Row

MAX_CHARACTERS = 8_000_000
_IGNORED = {"", "id", "name", "label", *Row._fields}
_KEY = re.compile(rf"({'|'.join(Recipe.model_fields)})(\.[^\s,;|]+)?", re.IGNORECASE)
_NUMBER = re.compile(r"[-−+.,]*\d[-+.,\deE]*")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 may be over a thousand, or under two.


def read_points(path: Path) -> Listed:
    text = read_text(path, MAX_CHARACTERS)
    try:
        return _parse(text, path)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def _parse(text: str, path: Path) -> Listed:
    headings, lines = split_table(text, _names_a_key)
    if not (header := list(map(_heading, headings))):
        raise ValueError("no header row names a recipe key, such as drive.g_tonic")
    if not lines:
        raise ValueError("it needs a header of recipe keys, and a row of numbers for each point")
    first_named = next(at for at, name in enumerate(header) if name)  # After a data frame's index.
    for number, cells in lines:
        cells += [""] * (len(header) - len(cells))
        headed = zip_longest(header[first_named:], cells[first_named:])
        if any(cell and not name for name, cell in headed):
            raise ValueError(f"line {number} has a cell under no heading; is a comma out of place?")
    columns = [
        (at, name)
        for at, name in enumerate(header)
        if _is_varied(name, (cells[at] for _, cells in lines))
    ]
    numbers = (cells[at] for _, cells in lines for at, _ in columns)
    commas = any("," in cell and not _GROUPED.fullmatch(cell) for cell in numbers)
    points = [
        tuple(_number(cells[at], commas, f"line {number}: {key}") for at, key in columns)
        for number, cells in lines
    ]
    origins = [f"{path}: line {number}" for number, _ in lines]
    return Listed([key for _, key in columns], points, origins)


def _is_varied(heading: str, cells: Iterator[str]) -> bool:
    """Remarks are left out. Numbers never are, since their heading may be a mistyped key."""
    if heading in _IGNORED:
        return False
    return bool(_KEY.fullmatch(heading)) or any(map(_NUMBER.fullmatch, cells))


def _names_a_key(cells: list[str]) -> bool:
    return any(_KEY.fullmatch(cell) and cell.lower() not in _IGNORED for cell in cells)


def _heading(cell: str) -> str:
    """Keys start in lower case, but may go on to name a body's parts in any case."""
    return cell.lower() if cell[:1].isupper() else cell


def _number(cell: str, decimal_commas: bool, where: str) -> float:
    if _GROUPED.fullmatch(cell) and ("," in cell) != decimal_commas:
        whole, fraction = re.split("[.,]", cell)
        raise ValueError(
            f"{where}: {cell} is ambiguous; write {whole}{fraction} or {whole}.{fraction}0"
        )
    try:
        return parse_number(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        raise ValueError(f"{where} should be a number, not {cell!r:.40}") from None
