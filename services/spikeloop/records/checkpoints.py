"""A node's latest state, in two alternating slots so that a torn write spares the older one."""

import os
import struct
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from spikeloop.memory import Floats
from spikeloop.records.arrays import write_at


class Checkpoint(NamedTuple):
    window: int
    """The next window to run."""
    memory: Floats


class CheckpointFile:
    def __init__(self, path: Path, values: int) -> None:
        self._path = path
        self._slot_bytes = 4 + 8 + 8 * values  # A checksum, the window, the memory.
        self._descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
        self._next_slot = 0

    def save(self, window: int, memory: Floats) -> None:
        body = struct.pack("<q", window) + memory.tobytes()
        slot = struct.pack("<I", zlib.crc32(body)) + body
        write_at(self._descriptor, slot, self._next_slot * self._slot_bytes)
        self._next_slot ^= 1

    def latest(self) -> Checkpoint | None:
        latest = None
        for index in range(2):
            slot = os.pread(self._descriptor, self._slot_bytes, index * self._slot_bytes)
            if slot[4:] and slot[:4] == struct.pack("<I", zlib.crc32(slot[4:])):
                (window,) = struct.unpack_from("<q", slot, 4)
                if latest is None or window > latest.window:
                    latest = Checkpoint(window, np.frombuffer(slot[12:]))
                    self._next_slot = index ^ 1
        return latest

    def discard(self) -> None:
        os.close(self._descriptor)
        self._path.unlink(missing_ok=True)
