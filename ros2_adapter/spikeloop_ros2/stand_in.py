"""Speaks on the bus for a ROS node, and records its frames."""

from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from time import monotonic_ns

import numpy as np

from spikeloop.recipe import Recipe
from spikeloop.records import Header, Outcome
from spikeloop.records.record import LAG, TIMING_COLUMNS
from spikeloop.records.writing import PartWriter
from spikeloop.runtime.bus import Bus
from spikeloop.runtime.endpoint import Endpoint
from spikeloop.runtime.manifests import describe_part
from spikeloop.runtime.outcomes import write_error
from spikeloop.runtime.recorder import TELEMETRY_NS
from spikeloop.runtime.telemetry import Telemetry
from spikeloop_ros2.discovery import Discovery
from spikeloop_ros2.mirror import Mirror
from spikeloop_ros2.topics import read_frame

BAD_FRAME, EXTERNAL_LOST = "bad_frame", "external_lost"
_SUSPICIOUS_NS = 200_000_000


class StandIn(ExitStack):
    """Call `step` until `done`. Leaving the context closes the sockets."""

    def __init__(
        self, node: str, recipe: Recipe, header: Header, bus: Bus, out: Path, discovery: Discovery
    ) -> None:
        super().__init__()
        self.node, self.done = node, False
        self._header, self._out = header, out
        self._discovery = discovery
        self._endpoint = self.enter_context(Endpoint(node, recipe, header, bus, resuming=False))
        self._member = self._endpoint.member
        self._part: _ExternalPart | None = None
        self._checked_ns = 0

    def step(self, mirror: Mirror | None) -> bool:
        """Never waits. True if it passed a frame on, so that there may be more to do at once."""
        endpoint, member = self._endpoint, self._member
        if self.done:
            return False
        if not member.start:
            endpoint.audience.update()
            member.handshake.earliest_ns = endpoint.audience.earliest_ns
        may_run = any(endpoint.exchange(idle=False) for _ in self._header.nodes)
        try:
            if member.start and not self._part:
                header = replace(self._header, run_id=member.start.run_id)
                self._part = _ExternalPart(self._out, header, endpoint)
            if may_run and mirror and self._part:
                return self._pass_frame(mirror, self._part)
        except OSError as error:
            endpoint.stop(write_error(self.node, error))
        if member.ending:
            self.done = True
            if self._part:
                self._part.finish(Outcome(*member.ending), member.dropped)
        return False

    def stop(self, outcome: Outcome) -> None:
        self._endpoint.stop(outcome)
        self.step(None)

    def _pass_frame(self, mirror: Mirror, part: "_ExternalPart") -> bool:
        lockstep, node = self._member.lockstep, self.node
        due, release_ns = lockstep.window, lockstep.release_ns
        # An observer's frames are quicker, but only these are repaired when they are lost.
        for peer, pairs in lockstep.inputs.items():
            mirror.publish_frame(peer, due - 1, pairs)
        if (data := mirror.take_frame(node)) is None:
            self._check_presence(max(release_ns, lockstep.emitted_ns), due)
            return False
        try:
            window, pairs = read_frame(data, self._header.units[node])
            if window > due:
                raise ValueError(f"it is of window {window}, and a frame is never sent again")
            if window < due:
                return True
            self._endpoint.emit(pairs, now_ns := monotonic_ns())
        except ValueError as error:
            self.stop(
                Outcome(BAD_FRAME, node, f"{node} sent a bad frame for window {due}: {error}")
            )
            return False
        part.add(window, pairs, release_ns, now_ns)
        return True

    def _check_presence(self, since_ns: int, window: int) -> None:
        if (now_ns := monotonic_ns()) > max(since_ns, self._checked_ns) + _SUSPICIOUS_NS:
            self._checked_ns = now_ns
            if not self._discovery.publisher_of(self.node):
                detail = f"{self.node} left the ROS graph before window {window}"
                self.stop(Outcome(EXTERNAL_LOST, self.node, detail))


class _ExternalPart:
    """Frames, and no state. All that is known of its timing is the lag of each frame's arrival."""

    def __init__(self, out: Path, header: Header, endpoint: Endpoint) -> None:
        member = endpoint.member
        assert member.start
        self._origin_ns = self._last_ns = self._saved_ns = member.start.origin_ns
        manifest = describe_part(
            header, member.node, [], {}, external=True, origin_ns=self._origin_ns
        )
        self._writer, self._telemetry = PartWriter(out, manifest), Telemetry(endpoint, manifest)
        self._spikes: list[tuple[int, int, int]] = []
        self._lags_us: list[float] = []
        self._telemetry.wanted()

    def add(self, window: int, pairs: list[int], release_ns: int, now_ns: int) -> None:
        self._spikes += [(window, 0, unit) for unit in sorted(pairs[1::2])]
        self._lags_us.append((now_ns - release_ns) / 1000)
        self._last_ns = now_ns
        if now_ns > self._saved_ns + TELEMETRY_NS:
            self._save()

    def finish(self, outcome: Outcome, dropped_messages: int) -> None:
        self._writer.manifest.dropped_messages = dropped_messages
        with suppress(OSError):  # The part then reads as short, or as incomplete.
            self._save()
        with suppress(OSError):
            self._writer.finish(outcome, (self._last_ns - self._origin_ns) / 1e9)
        self._telemetry.publish_outcome()

    def _save(self) -> None:
        first, state = self._writer.windows, np.empty((len(self._lags_us), 0))
        spikes = np.array(self._spikes, np.int64).reshape(-1, 3)
        timing = np.zeros((len(state), len(TIMING_COLUMNS)), np.float32)
        timing[:, LAG] = self._lags_us
        self._spikes, self._lags_us, self._saved_ns = [], [], self._last_ns
        self._writer.append(state, spikes)
        self._writer.append_timing(timing)
        if self._telemetry.wanted():
            self._telemetry.publish(first, state, spikes, timing)
