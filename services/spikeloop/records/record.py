"""A record in memory: each node's part, cut to the windows that they all share."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from spikeloop.errors import InputError
from spikeloop.memory import Floats, Integers
from spikeloop.recipe import PLANT
from spikeloop.recipe.section import nearest
from spikeloop.records.arrays import blocks
from spikeloop.records.manifest import COMPLETED, INCOMPLETE, Header, Manifest, Outcome

WINDOW, STEP, UNIT = range(3)
TIMING_COLUMNS = ("lag_us", "wait_us", "compute_us", "callback_us")
LAG, WAIT, COMPUTE, CALLBACK = range(4)

Timing = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Part:
    """One node's windows. `part["voltage_mv"]` is a column of its state."""

    manifest: Manifest
    state: Floats
    """[window, column], after each window."""
    spikes: Integers
    """A row (window, step, unit) per spike, in the order of the windows."""
    timing: Timing | None
    """[window, TIMING_COLUMNS]. NaN where a kill lost it; None if the run was in one process."""

    def __getitem__(self, column: str) -> Floats:
        columns = self.manifest.columns
        if column not in columns:
            node = self.manifest.node
            raise InputError(f"{node} has no column {column!r}; {nearest(column, columns)}")
        at = columns.index(column)
        return np.concatenate([np.empty(0), *(rows[:, at].copy() for rows in blocks(self.state))])

    def spikes_between(self, first_window: int, stop_window: int) -> Integers:
        first, stop = np.searchsorted(self.spikes[:, WINDOW], (first_window, stop_window))
        return self.spikes[first:stop]

    def between(self, first: int, stop: int) -> "Part":
        """Those windows. Spikes keep their own window numbers."""
        timing = None if self.timing is None else self.timing[first:stop]
        return Part(self.manifest, self.state[first:stop], self.spikes_between(first, stop), timing)


class Record:
    """`record["flexor"]` is a node's part. Parts that are on other hosts are `missing_parts`."""

    def __init__(self, parts: Mapping[str, Part], path: Path | None = None) -> None:
        self.path = path
        self.header = next(iter(parts.values())).manifest.header
        self.windows = min(len(part.state) for part in parts.values())
        nodes = self.header.nodes
        self.parts = {node: parts[node].between(0, self.windows) for node in nodes if node in parts}
        self.missing_parts = [node for node in nodes if node not in parts]

    def __getitem__(self, node: str) -> Part:
        if node not in self.parts:
            raise InputError(f"the record has no part {node!r}; {nearest(node, self.parts)}")
        return self.parts[node]

    def __repr__(self) -> str:
        return f"<record {self.header.run_id}: {self.windows} windows, {self.outcome.reason}>"

    def __eq__(self, other: object) -> bool:
        """The same record: model, spikes and states. The run id and timing are left out."""
        return (
            isinstance(other, Record)
            and self.header.model_hash == other.header.model_hash
            and self.parts.keys() == other.parts.keys()
            and all(
                np.array_equal(part.state, other[node].state)
                and np.array_equal(part.spikes, other[node].spikes)
                for node, part in self.parts.items()
            )
        )

    @property
    def outcome(self) -> Outcome:
        outcomes = {node: part.manifest.outcome for node, part in self.parts.items()}
        for outcome in outcomes.values():
            if outcome and outcome.reason != COMPLETED:
                return outcome
        for node, outcome in outcomes.items():
            if outcome is None:
                return Outcome(INCOMPLETE, node, f"{node} was killed, or is still running")
        if self.windows != self.header.planned_windows:
            return Outcome(INCOMPLETE, None, f"the windows from {self.windows} on are missing")
        return Outcome(COMPLETED, None, "")

    @property
    def window_s(self) -> float:
        return self.header.clock.window_us / 1e6

    @property
    def time_s(self) -> Floats:
        """The model time of each recorded state, which is the end of its window."""
        return np.arange(1, self.windows + 1) * self.header.clock.window_us / 1e6

    @property
    def joint(self) -> str | None:
        """The sensed joint, unless the plant is external or its part is missing."""
        return self[PLANT].manifest.description.get("joint") if PLANT in self.parts else None

    @cached_property
    def angle_rad(self) -> Floats:
        return self[PLANT][f"position.{self.joint}"]

    @cached_property
    def velocity_rad_s(self) -> Floats:
        return self[PLANT][f"velocity.{self.joint}"]

    @property
    def channels(self) -> dict[str, tuple[str, range]]:
        """The node and units of `motor_CONTROLLER` and `sensory_CHANNEL`."""
        header = self.header
        motor = {f"motor_{n}": (n, range(header.units[n])) for n in self.parts if n != PLANT}
        sensory = {f"sensory_{c}": (PLANT, range(*units)) for c, units in header.channels.items()}
        return motor | sensory if PLANT in self.parts else motor

    def spike_windows(self, channel: str, first: int = 0, stop: int | None = None) -> Integers:
        """The window of each spike of a channel, in the whole record or in those windows."""
        if channel not in self.channels:
            raise InputError(f"no channel {channel!r}; {nearest(channel, self.channels)}")
        node, units = self.channels[channel]
        spikes = self[node].spikes_between(first, self.windows if stop is None else stop)
        return spikes[(spikes[:, UNIT] >= units.start) & (spikes[:, UNIT] < units.stop), WINDOW]

    @cached_property
    def spike_digest(self) -> str | None:
        if self.missing_parts:
            return None
        return spike_digest({node: part.spikes for node, part in self.parts.items()})


def spike_digest(spikes: Mapping[str, Integers]) -> str:
    """SHA-256 over the sorted (node, window, step, unit) of each node's (window, step, unit)."""
    digest = hashlib.sha256()
    for node, rows in sorted(spikes.items()):
        digest.update(f"{node} {len(rows)}\n".encode())
        digest.update(rows[np.lexsort(rows.T[::-1])].astype("<i8", copy=False).tobytes())
    return digest.hexdigest()


def finish_us(timing: Timing) -> Timing:
    """From each window's release to the end of its callback."""
    return timing[:, LAG] + timing[:, CALLBACK]


def missed(timing: Timing, header: Header) -> NDArray[np.bool_]:
    """Which windows finished after their deadline. Only a paced run has deadlines."""
    return (finish_us(timing) > header.clock.window_us) & (header.pacing == "paced")
