"""Listens to a bus. However slow an observer is, the services don't notice."""

from contextlib import ExitStack
from typing import NamedTuple

import numpy as np
import zmq

from spikeloop.errors import InputError
from spikeloop.records import Manifest, Part
from spikeloop.records.manifest import parse_manifest
from spikeloop.records.record import TIMING_COLUMNS
from spikeloop.runtime.bus import Bus
from spikeloop.runtime.logs import log
from spikeloop_protocol.addresses import LinkError
from spikeloop_protocol.link import Subscriber
from spikeloop_protocol.messages import (
    CONTROL,
    MAX_TELEMETRY_BYTES,
    OBSERVER,
    TELEMETRY,
    Batch,
    Description,
    Frame,
    Message,
    decode,
)


class Windows(NamedTuple):
    """Consecutive windows of one node's part."""

    first: int
    part: Part


Event = Manifest | Windows | Frame
"""A node's manifest comes before its windows, and again, with an outcome, when it ends.

Frames come as they are sent, so one that is repaired comes twice or out of order.
"""


class Observer(ExitStack):
    def __init__(self, bus: Bus, *, frames: bool = False) -> None:
        super().__init__()
        self.manifests: dict[str, Manifest] = {}
        self.missed_windows = dict.fromkeys(bus.addresses, 0)
        """Per node: windows of its telemetry that were lost since the first that came."""
        self.key_problems: set[str] = set()
        """Each is logged once, when `receive` finds it."""
        self.heard: set[str] = set()
        """With `frames`: the nodes that are up, even if their run has not started."""
        self._next_window: dict[str, int] = {}
        topics = [CONTROL, TELEMETRY] if frames else [TELEMETRY]
        context = self.enter_context(zmq.Context())
        try:
            key = bus.secret_key()
            self._subscriber = Subscriber(context, bus.addresses, key, topics, MAX_TELEMETRY_BYTES)
        except LinkError as error:
            self.close()
            raise InputError(str(error)) from None
        self.callback(self._subscriber.close)

    def announce(self, name: str, start_unix_ns: int | None = None) -> None:
        """Release a run that has `name` in `timing.observers`, at once or for the given time."""
        when = "" if start_unix_ns is None else f"@{start_unix_ns}"
        self._subscriber.subscribe(OBSERVER + f"{name}{when}".encode())

    def wait(self, timeout_ms: int) -> None:
        self._subscriber.wait(timeout_ms)

    def receive(self) -> Event | None:
        """The next event, or None if there is none yet."""
        while (data := self._subscriber.receive()) is not None:
            try:
                if event := self._understand(decode(data)):
                    return event
            except ValueError:
                continue  # It shows as a gap.
        for problem in {*self._subscriber.monitor.problems()} - self.key_problems:
            self.key_problems.add(problem)
            log.warning("cannot listen", problem=problem)
        return None

    def _understand(self, message: Message) -> Event | None:
        if message.node not in self.missed_windows:
            return None
        self.heard.add(message.node)
        known = self.manifests.get(message.node)
        same_run = known is not None and known.header.run_id == message.run_id
        if isinstance(message, Description):
            if not same_run:
                self._next_window.pop(message.node, None)
            self.manifests[message.node] = parse_manifest(message.manifest)
            return self.manifests[message.node]
        if isinstance(message, Batch):
            return self._windows(message, known) if known and same_run else None
        return message if isinstance(message, Frame) else None

    def _windows(self, batch: Batch, manifest: Manifest) -> Windows | None:
        timing = np.frombuffer(batch.timing, np.float32).reshape(-1, len(TIMING_COLUMNS))
        state = np.frombuffer(batch.state).reshape(len(timing), len(manifest.columns))
        part = Part(manifest, state, np.frombuffer(batch.spikes, np.int64).reshape(-1, 3), timing)
        first, stop = batch.first_window, batch.first_window + len(state)
        expected = self._next_window.get(batch.node, first)
        if stop <= expected:
            return None  # A node that has rejoined runs some windows again.
        self.missed_windows[batch.node] += max(0, first - expected)
        self._next_window[batch.node] = stop
        seen = max(0, expected - first)
        spikes = part.spikes_between(first + seen, stop)
        return Windows(first + seen, Part(manifest, state[seen:], spikes, timing[seen:]))
