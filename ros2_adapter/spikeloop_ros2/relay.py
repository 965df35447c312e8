"""The adapter's loop: one run, from the wait for its start to its last diagnostics."""

import gc
import time
from collections.abc import Callable, Sequence

from spikeloop.records import Manifest
from spikeloop.runtime.observer import Observer
from spikeloop_ros2 import OBSERVER, Options
from spikeloop_ros2.graph import Graph
from spikeloop_ros2.mirror import Mirror
from spikeloop_ros2.stand_in import StandIn
from spikeloop_ros2.start import Start

_CHORES_NS = 20_000_000
_POLL_S = 100e-6
"""No call sleeps on ZeroMQ and DDS at once, so a stand-in polls both."""
_EVENTS_AT_ONCE = 64


class Relay:
    def __init__(
        self,
        graph: Graph,
        options: Options,
        observer: Observer,
        start: Start,
        stand_ins: Sequence[StandIn] = (),
    ) -> None:
        self.mirror: Mirror | None = None
        """From the first news of a run."""
        self._graph, self._options, self._observer = graph, options, observer
        self._start: Start | None = start
        self._stand_ins = stand_ins

    @property
    def idle(self) -> bool:
        return self.mirror is None or self.mirror.silent

    def run(self, give_up: Callable[[], bool]) -> bool:
        """True once the run is over; False if `give_up` said so first."""
        gc.freeze()  # What exists by now is never scanned again.
        chores_ns = 0
        while True:
            busy = self._hear()
            for stand_in in self._stand_ins:
                busy |= stand_in.step(self.mirror)
            if (now_ns := time.monotonic_ns()) >= chores_ns:
                chores_ns = now_ns + _CHORES_NS
                self._do_chores()
                if self.mirror and self.mirror.over and all(it.done for it in self._stand_ins):
                    return True
                if give_up():
                    return False
            if busy:
                continue
            if self._stand_ins and self.mirror:
                time.sleep(_POLL_S)
            else:
                self._observer.wait(1 if self._stand_ins else _CHORES_NS // 1_000_000)

    def _hear(self) -> bool:
        """True if more may be waiting."""
        for _ in range(_EVENTS_AT_ONCE):
            if (event := self._observer.receive()) is None:
                return False
            run_id = self.mirror and self.mirror.run_id
            if isinstance(event, Manifest) and event.header.run_id != run_id:
                self._meet(event)
            if self.mirror:
                self.mirror.hear(event)
        return True

    def _meet(self, manifest: Manifest) -> None:
        graph = self._graph
        graph.open()
        graph.describe(manifest.header)
        if not graph.start_ns:
            graph.show_start(manifest.origin_unix_ns)
        self._start, graph.awaits_start = None, False
        self.mirror = Mirror(graph, manifest.header, self._options)
        graph.log.info(f"publishing run {manifest.header.run_id}")

    def _do_chores(self) -> None:
        if self.mirror:
            self.mirror.tend()
        elif self._start and self._start.ready(self._observer.heard):
            self._observer.announce(OBSERVER, self._start.origin_ns)
            self._start = None
