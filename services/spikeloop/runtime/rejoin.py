"""Finds the part that a killed service left, and continues from its checkpoint."""

from pathlib import Path

import numpy as np

from spikeloop.errors import InputError
from spikeloop.records import Manifest
from spikeloop.records.arrays import map_array
from spikeloop.records.reading import SPIKES, read_manifests
from spikeloop.records.record import WINDOW
from spikeloop.records.writing import check_unused, check_writable
from spikeloop_protocol.lockstep import HISTORY_WINDOWS, Pairs


def unfinished_part(run: Path, node: str) -> Manifest | None:
    """None if the node has no part there yet. Anything else in its place is refused."""
    manifest = read_manifests(run).get(node)
    if manifest is None or manifest.outcome:
        check_unused(run / node)
        return None
    check_writable(run / node)
    return manifest


def check_one_run(run: Path, run_id: str | None) -> None:
    """Refuse a folder with parts of another run. Before the id is known, any that has ended."""
    for node, manifest in read_manifests(run).items():
        if manifest.header.run_id != run_id if run_id else manifest.outcome:
            raise InputError(f"{run / node} is part of an earlier run; choose another --out")


def recent_frames(part: Path, window: int) -> list[Pairs]:
    """The node's own frames before `window`, which a peer may yet ask for."""
    first_window = max(0, window - HISTORY_WINDOWS)
    spikes = map_array(part / SPIKES, np.int64, 3)
    first, stop = np.searchsorted(spikes[:, WINDOW], (first_window, window))
    frames: list[Pairs] = [[] for _ in range(first_window, window)]
    for spike_window, step, unit in spikes[first:stop].tolist():
        frames[spike_window - first_window] += step, unit
    return frames
