"""Publishes one run, as an observer hears it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from spikeloop.records import Header, Manifest, Outcome
from spikeloop.records.manifest import INCOMPLETE
from spikeloop.runtime.observer import Event, Windows
from spikeloop_protocol.messages import Frame
from spikeloop_ros2 import Options, messages, topics
from spikeloop_ros2.diary import Diary
from spikeloop_ros2.graph import Graph, take
from spikeloop_ros2.state import HEALTH_PERIOD_NS, Health, StateMessages

_DELIVERIES_NS = 50_000_000
_LAST_SPIKES_NS, _SILENCE_NS = 100_000_000, 2_000_000_000


@dataclass
class _Stream:
    """One of our nodes."""

    messages: topics.WindowMessages
    next_window: int | None
    lost_frames: int = 0


class Mirror:
    def __init__(self, graph: Graph, header: Header, options: Options) -> None:
        """With an external node no frame may be skipped, so the stand-in fills any gap."""
        self.run_id = header.run_id
        self._graph, self._options = graph, options
        self._lossless = len(graph.nodes) < len(graph.names)
        self._streams = {
            node: _Stream(topics.WindowMessages(node, header), 0 if self._lossless else None)
            for node in graph.nodes
        }
        self._manifests: dict[str, Manifest] = {}
        self._diaries: dict[str, Diary] = {}
        self._health: dict[str, Health] = {}
        self._state: StateMessages | None = None
        self._stamp_ns = 0
        self._heard_ns = self._deliveries_ns = time.monotonic_ns()
        self._health_ns = self._heard_ns + HEALTH_PERIOD_NS

    @property
    def silent(self) -> bool:
        return time.monotonic_ns() > self._heard_ns + _SILENCE_NS

    @property
    def over(self) -> bool:
        """All have ended, or one has and the rest, which may have been killed, stay silent."""
        ended = sum(bool(manifest.outcome) for manifest in self._manifests.values())
        if ended == len(self._graph.names):
            return time.monotonic_ns() > self._heard_ns + _LAST_SPIKES_NS
        return bool(ended) and self.silent

    def hear(self, event: Event) -> None:
        self._heard_ns = time.monotonic_ns()
        if isinstance(event, Frame):
            if event.run_id == self.run_id:
                self.publish_frame(event.node, event.window, event.pairs)
        elif isinstance(event, Windows):
            self._hear_windows(event)
        elif isinstance(event, Manifest):
            self._hear_manifest(event)

    def publish_frame(self, node: str, window: int, pairs: Sequence[int]) -> None:
        """Each window once and in order, however often the bus repeats it."""
        if not (stream := self._streams.get(node)):
            return
        gap = 0 if stream.next_window is None else window - stream.next_window
        if gap < 0 or (gap and self._lossless):
            return
        if gap:
            stream.lost_frames += gap
            problem = f"the mirror fell behind, and skips {gap} frames of {node} before {window}"
            self._graph.log.warning(problem, throttle_duration_sec=5)
        stream.next_window = window + 1
        for topic, data in stream.messages.of(window, pairs[1::2], time.time_ns()):
            self._graph.publish(topic, data)

    def take_frame(self, node: str) -> Sequence[int] | None:
        """The data of an external node's next ROS frame."""
        taken = take(self._graph.frame_subscriptions[node])
        return taken[0].data if taken else None

    def tend(self) -> None:
        """What is due by the clock."""
        now_ns = time.monotonic_ns()
        if now_ns >= self._deliveries_ns:
            self._deliveries_ns = now_ns + _DELIVERIES_NS
            self._take_deliveries()
        if now_ns >= self._health_ns:
            self._health_ns = now_ns + HEALTH_PERIOD_NS
            self._publish_health()

    def finish(self) -> None:
        """Once control has ended: the last health, and the diaries."""
        self._take_deliveries()
        self._publish_health()
        outcomes = {node: manifest.outcome for node, manifest in self._manifests.items()}
        fallback = next(filter(None, outcomes.values()), Outcome(INCOMPLETE, None, ""))
        for node, diary in self._diaries.items():
            for data in diary.messages(outcomes[node] or fallback):
                self._graph.publish(topics.diary_topic(node), data)

    def _hear_manifest(self, manifest: Manifest) -> None:
        node = manifest.node
        if node not in self._manifests:
            self._health[node] = Health(manifest)
            if node in self._streams:
                self._diaries[node] = Diary(manifest)
            if node == self._graph.host:
                self._state = StateMessages(manifest, self._options.rate_hz, self._options.clock)
        self._manifests[node] = manifest

    def _hear_windows(self, windows: Windows) -> None:
        node = windows.part.manifest.node
        if windows.part.manifest.header.run_id != self.run_id:
            return
        self._health[node].add(*windows)
        if node in self._diaries:
            self._diaries[node].add_windows(*windows)
        if self._state and node == self._graph.host:
            for stamp_ns, topic, data in self._state.of(*windows):
                self._stamp_ns = stamp_ns
                self._graph.publish(topic, data)

    def _take_deliveries(self) -> None:
        for node, subscription in self._graph.spike_subscriptions:
            topic = subscription.topic_name
            while node in self._diaries and (taken := take(subscription)):
                spike, received_ns = taken
                if len(spike.data) == 4:
                    self._diaries[node].add_delivery(topic, spike.data, received_ns)

    def _publish_health(self) -> None:
        lost = {node: stream.lost_frames for node, stream in self._streams.items()}
        statuses = [
            self._health[node].status(self._manifests[node].outcome, lost.get(node, 0))
            for node in self._graph.names
            if node in self._health
        ]
        stamp_ns = self._stamp_ns if self._options.clock else time.time_ns()
        self._graph.publish(topics.DIAGNOSTICS, messages.diagnostic_array(stamp_ns, statuses))
