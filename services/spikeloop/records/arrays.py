"""Two-dimensional `.npy` files that are valid at every moment while they grow."""

import mmap
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from spikeloop.errors import InputError

_MAGIC = b"\x93NUMPY\x01\x00"
_HEADER_BYTES = 128
_BLOCK_BYTES = 2**24


class GrowingArray:
    """Rows reach the file before the header counts them, so a kill can't leave half a row."""

    def __init__(self, path: Path, dtype: DTypeLike, width: int, keep_rows: int = 0) -> None:
        self.rows = keep_rows
        self._dtype, self._width = np.dtype(dtype), width
        self._descriptor = os.open(path, os.O_WRONLY | os.O_CREAT, 0o666)
        self._write_header()
        os.ftruncate(self._descriptor, self._end())

    def append(self, rows: NDArray[Any]) -> None:
        if len(rows):
            write_at(self._descriptor, rows.astype(self._dtype, copy=False).tobytes(), self._end())
            self.rows += len(rows)
            self._write_header()

    def close(self) -> None:
        os.close(self._descriptor)

    def _end(self) -> int:
        return _HEADER_BYTES + self.rows * self._width * self._dtype.itemsize

    def _write_header(self) -> None:
        shape, size = (self.rows, self._width), _HEADER_BYTES - len(_MAGIC) - 2
        text = repr({"descr": self._dtype.str, "fortran_order": False, "shape": shape})
        header = _MAGIC + size.to_bytes(2, "little") + text.ljust(size - 1).encode() + b"\n"
        write_at(self._descriptor, header, 0)


def write_at(descriptor: int, content: bytes, offset: int) -> None:
    """A filling disk takes part of a write, and reports the error only on the next."""
    written = 0
    while written < len(content):
        written += os.pwrite(descriptor, content[written:], offset + written)


def map_array(path: Path, dtype: DTypeLike, width: int) -> NDArray[Any]:
    """A stored array, read-only, and read from disk only where it is used."""
    try:
        array: NDArray[Any] = np.lib.format.open_memmap(path, "r")
    except Exception as error:  # NumPy's header parser raises many types.
        raise InputError(f"{path} is unreadable: {error}") from None
    if array.dtype != dtype or array.shape[1:] != (width,):
        expected = f"{width} columns of {np.dtype(dtype)}"
        raise InputError(f"{path} holds {array.dtype} {array.shape}, not {expected}")
    return array


def read_array(path: Path, dtype: DTypeLike, width: int) -> NDArray[Any]:
    """Small arrays are copied, because each map holds a file open."""
    array = map_array(path, dtype, width)
    return np.array(array) if array.nbytes < _BLOCK_BYTES else np.asarray(array)


def blocks(array: NDArray[Any], multiple: int = 1) -> Iterator[NDArray[Any]]:
    """Consecutive slices, each a multiple of so many rows, in flat memory even from a map."""
    rows = multiple * max(1, _BLOCK_BYTES // max(1, abs(array.strides[0])) // multiple)
    owner: Any = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    for first in range(0, len(array), rows):
        yield array[first : first + rows]
        if isinstance(owner, mmap.mmap):
            owner.madvise(mmap.MADV_DONTNEED)
