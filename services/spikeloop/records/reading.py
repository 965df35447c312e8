"""Opens a run folder, and refuses one that is damaged or that breaks causality."""

from pathlib import Path

import numpy as np

from spikeloop.errors import InputError
from spikeloop.recipe import PLANT
from spikeloop.recipe.identity import model_hash
from spikeloop.records.arrays import blocks, read_array
from spikeloop.records.manifest import Manifest, parse_manifest
from spikeloop.records.record import STEP, TIMING_COLUMNS, UNIT, WINDOW, Part, Record

MANIFEST, STATE, SPIKES, TIMING = "manifest.json", "state.npy", "spikes.npy", "timing.npy"


def read_folder(folder: Path) -> Record:
    manifests = read_manifests(folder)
    if not manifests:
        raise InputError(f"{folder}: no record here; a run folder holds NODE/{MANIFEST}")
    parts = {node: _read_part(folder / node, manifest) for node, manifest in manifests.items()}
    try:
        return checked_record(parts, folder)
    except InputError as error:
        raise InputError(f"{folder}: {error}") from None


def read_manifests(folder: Path) -> dict[str, Manifest]:
    """The parts in a run folder, by the name of their own folder."""
    manifests = {}
    for path in sorted(folder.glob(f"*/{MANIFEST}")):
        try:
            manifests[path.parent.name] = parse_manifest(path.read_bytes())
        except (InputError, OSError) as error:
            raise InputError(f"{path}: {error}") from None
    return manifests


def checked_record(parts: dict[str, Part], path: Path) -> Record:
    first = next(iter(parts.values())).manifest
    for node, part in parts.items():
        manifest, header = part.manifest, part.manifest.header
        if (header.run_id, header.units) != (first.header.run_id, first.header.units):
            raise InputError(f"{first.node} and {node} are parts of different runs")
        if (
            manifest.node != node
            or node not in header.nodes
            or header.units.keys() != {*header.nodes}
        ):
            raise InputError(f"{node} is not the node that its manifest describes")
        if model_hash(header.model_keys) != header.model_hash:
            raise InputError(f"{node}: model_hash is not the hash of model_keys")
        _check_spikes(part)
        if node == PLANT:
            _check_plant(part)
    return Record(parts, path)


def _read_part(folder: Path, manifest: Manifest) -> Part:
    # The state is written after the spikes and read before, so they cover it even during a run.
    state = read_array(folder / STATE, np.float64, len(manifest.columns))
    spikes = read_array(folder / SPIKES, np.int64, 3)
    if manifest.header.pacing == "in_process":
        return Part(manifest, state, spikes, None)
    timing = read_array(folder / TIMING, np.float32, len(TIMING_COLUMNS))
    if (lost := len(state) - len(timing)) > 0:
        timing = np.pad(timing, ((0, lost), (0, 0)), constant_values=np.nan)
    return Part(manifest, state, spikes, timing)


def _check_spikes(part: Part) -> None:
    node, header = part.manifest.node, part.manifest.header
    steps, previous_window = header.clock.window_us // header.clock.neural_us, 0
    for spikes in blocks(part.spikes):
        for problem, wrong in (
            ("is out of order", np.diff(spikes[:, WINDOW], prepend=previous_window) < 0),
            ("is outside its window", (spikes[:, STEP] < 0) | (spikes[:, STEP] >= steps)),
            ("has no such unit", (spikes[:, UNIT] < 0) | (spikes[:, UNIT] >= header.units[node])),
        ):
            if wrong.any():
                raise InputError(
                    f"window {spikes[wrong.argmax(), WINDOW]}: a spike of {node} {problem}"
                )
        previous_window = spikes[-1, WINDOW]


def _check_plant(plant: Part) -> None:
    manifest, clock = plant.manifest, plant.manifest.header.clock
    joint, center_rad = map(manifest.description.get, ("joint", "center_rad"))
    sensed = {f"position.{joint}", f"velocity.{joint}"} <= {*manifest.columns}
    if joint is not None and not (sensed and isinstance(center_rad, float)):
        raise InputError("the plant's description doesn't fit its columns")
    held = clock.control_us // clock.window_us
    for name in manifest.columns if held > 1 else ():
        if name.startswith("command."):
            changes = np.flatnonzero(np.diff(plant[name])) + 1
            if len(early := changes[changes % held != 0]):
                raise InputError(f"window {early[0]}: {name} changes between control ticks")
