"""A service's windows, on their way from the tape to the disk and to the observers."""

from array import array
from contextlib import suppress
from pathlib import Path

import numpy as np

from spikeloop.nodes import Node
from spikeloop.nodes.tape import Tape
from spikeloop.records import Manifest, Outcome
from spikeloop.records.checkpoints import CheckpointFile
from spikeloop.records.record import TIMING_COLUMNS
from spikeloop.records.writing import PartWriter
from spikeloop.runtime.telemetry import Telemetry

TELEMETRY_NS, SAVE_NS = 20_000_000, 500_000_000
CHECKPOINT = "checkpoint.bin"
_CHECKPOINT_WINDOWS = 256


class Recorder:
    """After each window: `save` if `save_at_ns` has come, extend `timing_ns`, then `complete`."""

    def __init__(
        self, run: Path, manifest: Manifest, node: Node, tape: Tape, telemetry: Telemetry, lost: int
    ) -> None:
        """A part that has rejoined resumes at its checkpoint. Its timing before `lost` is gone."""
        self.timing_ns = array("q")
        """TIMING_COLUMNS for each window since the last `complete`."""
        self.look_at_ns = self.save_at_ns = self._checkpoint_at_ns = 0
        self._node, self._tape, self._telemetry, self._lost = node, tape, telemetry, lost
        (run / node.name).mkdir(parents=True, exist_ok=True)
        self._checkpoints = CheckpointFile(run / node.name / CHECKPOINT, node.memory.array.size)
        self._checkpointed = 0
        if checkpoint := self._checkpoints.latest():
            node.restore(checkpoint.memory)
            self._checkpointed = checkpoint.window
        self.writer = PartWriter(run, manifest, self._checkpointed if manifest.rejoins else None)

    def look_for_observers(self, now_ns: int) -> None:
        """Once `look_at_ns` has come. They get shorter stretches than the disk needs."""
        self.look_at_ns = now_ns + TELEMETRY_NS
        if self._telemetry.wanted():
            self.save_at_ns = now_ns

    def save(self) -> None:
        self._first, self._saved = self.writer.windows, self._tape.take_run()
        self.writer.append(*self._saved)

    def complete(self, now_ns: int) -> None:
        timing_us = np.array(self.timing_ns, np.float32).reshape(-1, len(TIMING_COLUMNS))
        timing_us /= 1000
        del self.timing_ns[:]
        timing_us[: max(0, self._lost - self._first)] = np.nan
        self.writer.append_timing(timing_us)
        self._telemetry.publish(self._first, *self._saved, timing_us)
        overdue = self.writer.windows - self._checkpointed >= _CHECKPOINT_WINDOWS
        self.save_at_ns = now_ns + SAVE_NS
        if overdue or now_ns >= self._checkpoint_at_ns:
            self._checkpoint_at_ns, self._checkpointed = self.save_at_ns, self.writer.windows
            if self._node.resumable:
                self._checkpoints.save(self.writer.windows, self._node.checkpoint())

    def finish(self, outcome: Outcome, wall_s: float) -> None:
        self._checkpoints.discard()
        with suppress(OSError):  # The part then reads as incomplete.
            self.writer.finish(outcome, wall_s)
        self._telemetry.publish_outcome()
