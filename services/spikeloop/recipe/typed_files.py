"""Reads the text and CSV files that people type, or save from a spreadsheet."""

import csv
import io
from collections.abc import Callable, Iterator
from pathlib import Path

from spikeloop.errors import InputError

_MOST_LINES_ABOVE_HEADER = 100

Line = tuple[int, list[str]]
"""Its number in the file, and its cells."""


def read_text(path: Path, max_characters: int) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(max_characters + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    if len(text) > max_characters:
        raise InputError(f"{path}: over the limit of {max_characters:,} characters")
    return text


def split_table(text: str, is_header: Callable[[list[str]], bool]) -> tuple[list[str], list[Line]]:
    """The header, or [] if there is none, and the lines under it. It shows the delimiter."""
    for delimiter in ";\t,| ":  # With one column, a comma is left to be a decimal mark.
        lines = _lines(text, delimiter)
        for number, cells in lines:
            if number > _MOST_LINES_ABOVE_HEADER:
                break
            if is_header(cells):
                return cells, list(lines)
    return [], []


def _lines(text: str, delimiter: str) -> Iterator[Line]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            # A comment has a space, unlike a spreadsheet's #N/A.
            if any(cells) and cells[0].partition(" ")[0] != "#":
                yield reader.line_num, cells
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num}: {error}") from None
