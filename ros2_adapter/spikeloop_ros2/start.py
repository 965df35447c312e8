"""From the services' first hello to an agreed origin."""

import time
from collections.abc import Collection, Iterator

from spikeloop.errors import StartError
from spikeloop.records import Header
from spikeloop_protocol.terms import JOIN_TIMEOUT
from spikeloop_ros2 import Options
from spikeloop_ros2.arming import Remote
from spikeloop_ros2.discovery import Discovery
from spikeloop_ros2.graph import START_NS, Graph

LEAD_NS = 2_000_000_000
"""From arming to the origin, as under the stack's launcher."""
_FIRST_REMINDER_S = 4.0


class Start:
    """Poll `ready` until it is. Then `origin_ns` is the ROS time to start at, or None for now."""

    def __init__(self, graph: Graph, options: Options, header: Header | None) -> None:
        """There is a header if the services are our own."""
        self.origin_ns: int | None = None
        self.discovery = Discovery(graph, options.listeners)
        self._graph, self._options, self._header = graph, options, header
        self._remotes: dict[str, Remote] = {}
        self._began_s, self._remind_s = time.monotonic(), _FIRST_REMINDER_S
        graph.awaits_start = options.wait_for_start

    def ready(self, services_up: Collection[str]) -> bool:
        if not (missing := self._missing(services_up)):
            self._graph.awaits_start = False
            return True
        waited_s = time.monotonic() - self._began_s
        if self._header and waited_s > (limit_s := self._header.recipe["timing"]["join_timeout_s"]):
            raise StartError(f"{JOIN_TIMEOUT}: still waiting for {missing} after {limit_s:g} s")
        if waited_s > self._remind_s:
            self._remind_s *= 2
            self._graph.log.info(f"waiting for {missing}")
        return False

    def _missing(self, services_up: Collection[str]) -> str | None:
        graph, armed_by_others = self._graph, self._options.wait_for_start
        if self.origin_ns is None and (unready := next(self._unready(services_up), None)):
            return unready
        if armed_by_others:
            self.origin_ns = graph.start_ns or None
            return None if self.origin_ns else f"{START_NS} to be set on {', '.join(graph.nodes)}"
        if not self._remotes:
            return None
        self.origin_ns = origin_ns = self.origin_ns or time.time_ns() + LEAD_NS
        unarmed = [remote for remote in self._remotes.values() if not remote.armed(origin_ns)]
        return f"{unarmed[0].name}/set_parameters" if unarmed else None

    def _unready(self, services_up: Collection[str]) -> Iterator[str]:
        """In order: each step is taken only once those before it have passed."""
        graph, armed_by_others = self._graph, self._options.wait_for_start
        down = ", ".join(node for node in graph.nodes if node not in services_up)
        if down and armed_by_others:  # A launcher arms as soon as it sees the topics.
            yield f"the services of {down}"
        graph.open()
        settled = self.discovery.settled()
        yield from self.discovery.absent()
        for node in self._options.external:
            if not (remote := self._remote(node)).agrees(must_be_idle=not armed_by_others):
                yield f"{remote.name}/get_parameters"
        if down and self._header:
            yield f"the services of {down}"
        if not (settled or armed_by_others):
            yield "discovery to settle"

    def _remote(self, node: str) -> Remote:
        if node not in self._remotes:
            assert self._header
            name = self.discovery.external_names[node]
            self._remotes[node] = Remote(self._graph, self._header, node, name)
        return self._remotes[node]
