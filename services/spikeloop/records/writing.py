"""Writes one node's part of a run folder, as the run goes."""

import os
import secrets
import tempfile
import time
from pathlib import Path

import numpy as np

from spikeloop.errors import InputError
from spikeloop.memory import Floats, Integers
from spikeloop.records.arrays import GrowingArray, map_array
from spikeloop.records.manifest import Manifest, Outcome
from spikeloop.records.reading import MANIFEST, SPIKES, STATE, TIMING
from spikeloop.records.record import TIMING_COLUMNS, WINDOW, Timing

RUNS_FOLDER = Path("runs")
_NEXT_MANIFEST = "manifest.next"
_ROOM_FOR_OUTCOME = 8192


def new_run_id() -> str:
    return time.strftime("%Y%m%d-%H%M%S-") + secrets.token_hex(3)


def check_writable(folder: Path) -> None:
    """Find out before anything starts, and without leaving a folder behind."""
    existing = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise InputError(f"cannot write in {existing}: {error.strerror}") from None


def check_unused(folder: Path) -> None:
    check_writable(folder)
    if folder.is_dir() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty, and a run never overwrites; choose another --out")


def check_spared(record: Path, output: Path) -> None:
    """Refuse to write over the record that is being read."""
    own = [
        record,
        *(path for name in (MANIFEST, STATE, SPIKES, TIMING) for path in record.glob(f"*/{name}")),
    ]
    if output.is_file() and any(map(output.samefile, own)):
        raise InputError(f"{output} is the record itself; choose another output")


class PartWriter:
    """A new part, or with `keep_windows` an unfinished one that continues from that window."""

    def __init__(self, run: Path, manifest: Manifest, keep_windows: int | None = None) -> None:
        self.manifest = manifest
        self.folder = folder = run / manifest.node
        windows, spike_rows = keep_windows or 0, 0
        if keep_windows is None:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / STATE).touch(exist_ok=False)
        elif len(map_array(folder / STATE, np.float64, len(manifest.columns))) < windows:
            raise InputError(f"{folder} has lost windows that came before its checkpoint")
        else:
            spikes = map_array(folder / SPIKES, np.int64, 3)
            spike_rows = int(np.searchsorted(spikes[:, WINDOW], windows))
        self._state = GrowingArray(folder / STATE, np.float64, len(manifest.columns), windows)
        self._spikes = GrowingArray(folder / SPIKES, np.int64, 3, spike_rows)
        self._timing = None
        if manifest.header.pacing != "in_process":
            self._timing = GrowingArray(folder / TIMING, np.float32, len(TIMING_COLUMNS), windows)
        (folder / _NEXT_MANIFEST).touch()
        size = self._publish_manifest()
        # Claimed now, so that even a full disk has room to say how the run ended.
        (folder / _NEXT_MANIFEST).write_bytes(b" " * (size + _ROOM_FOR_OUTCOME))

    @property
    def windows(self) -> int:
        return self._state.rows

    def append(self, state: Floats, spikes: Integers) -> None:
        """A window is in the record once its state is, so that goes last."""
        self._spikes.append(spikes)
        self._state.append(state)

    def append_timing(self, timing: Timing) -> None:
        """Comes after `append`, whose duration it includes."""
        assert self._timing
        self._timing.append(timing)

    def finish(self, outcome: Outcome, wall_s: float) -> None:
        for array in filter(None, (self._state, self._spikes, self._timing)):
            array.close()
        self.manifest.outcome, self.manifest.wall_s = outcome, wall_s
        self._publish_manifest()

    def _publish_manifest(self) -> int:
        with (self.folder / _NEXT_MANIFEST).open("r+") as file:
            size = file.write(self.manifest.to_json())
            file.truncate()
        (self.folder / _NEXT_MANIFEST).replace(self.folder / MANIFEST)
        return size
