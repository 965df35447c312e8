"""The CSV of a sweep. Rows are only ever appended, in order, so the file is its own checkpoint."""

import csv
import fcntl
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from spikeloop.errors import InputError
from spikeloop.recipe.identity import model_hash, model_keys
from spikeloop.records.table import as_spreadsheet_text
from spikeloop.studies.sweep.family import Family, Point
from spikeloop.studies.sweep.points import Points
from spikeloop.studies.sweep.row import Row

_LONGEST_LINE = 2**20
_PARSERS: dict[str, Any] = {
    **dict.fromkeys(("windows", "cycles", "stop_arrivals"), int),
    **dict.fromkeys(("frequency_hz", "excursion_deg", "excursion_m", "irregularity"), float),
    "steady": lambda cell: cell == "true",
}


class Results:
    def __init__(self, file: BinaryIO, path: Path, family: Family, points: Points) -> None:
        """Refuses, and leaves alone, a file that isn't the beginning of this very sweep."""
        self.count = 0
        self._file, self._path, self._keys = file, path, family.keys
        self._header = _line([*family.keys, *Row._fields])
        self._whole_bytes = 0
        last_run = None
        for cells, row in self._read():
            if self.count == len(points) or cells != list(map(_cell, points[self.count])):
                raise self._foreign(f"line {self.count + 2} has another point")
            if row.model_hash:
                last_run = points[self.count], row.model_hash
            self.count += 1
        if last_run and _hash_at(family, last_run[0]) != last_run[1]:
            raise self._foreign("its recipe, settings or duration differ")

    def extend(self, rows: Sequence[tuple[Point, Row]]) -> None:
        if self._file.tell() != self._whole_bytes:
            self._file.truncate(self._whole_bytes)  # A torn last line.
        lines = b"".join(_line([*point, *row]) for point, row in rows)
        self._file.write(lines if self._whole_bytes else self._header + lines)
        self._file.flush()
        self._whole_bytes = self._file.seek(0, io.SEEK_END)
        self.count += len(rows)

    def rows(self) -> Iterator[Row]:
        return (row for _, row in self._read())

    def _read(self) -> Iterator[tuple[list[str], Row]]:
        file, keys = self._file, len(self._keys)
        file.seek(0)
        header = file.read(len(self._header))
        if not self._header.startswith(header):
            raise self._foreign("its header differs")
        whole_bytes = len(header) if header == self._header else 0
        while (line := file.readline(_LONGEST_LINE)).endswith(b"\n"):
            try:
                cells = next(csv.reader([line.decode()]))
                yield cells[:keys], _row(cells[keys:])
            except (ValueError, TypeError, csv.Error):
                raise self._foreign(f"line {self.count + 2} is damaged") from None
            whole_bytes += len(line)
        if file.read(1):
            raise self._foreign(f"line {self.count + 2} is damaged")
        self._whole_bytes = whole_bytes

    def _foreign(self, why: str) -> InputError:
        return InputError(
            f"{self._path} exists, and is not from this sweep: {why}; choose another file"
        )


@contextmanager
def open_results(path: Path, family: Family, points: Points) -> Iterator[Results]:
    existed = path.exists()
    if existed and not path.is_file():
        raise InputError(f"{path} is not a regular file, which a sweep needs in order to resume")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise InputError(f"{path} is being written by another sweep") from None
        try:
            yield Results(file, path, family, points)
        finally:
            if not (existed or file.tell()):
                path.unlink()


def _hash_at(family: Family, point: Point) -> str | None:
    try:
        return model_hash(model_keys(family.recipe_at(point)))
    except InputError:
        return None


def _line(values: Iterable[Any]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(map(_cell, values))
    return text.getvalue().encode(errors="replace")


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return as_spreadsheet_text(value)
    return "" if value is None else str(value).lower()


def _row(cells: list[str]) -> Row:
    filled = {name: cell for name, cell in zip(Row._fields, cells, strict=True) if cell}
    return Row(**{name: _PARSERS.get(name, str)(cell) for name, cell in filled.items()})
