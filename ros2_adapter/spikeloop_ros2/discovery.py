"""Holds the start until DDS has matched: a frame published any sooner is lost for good."""

import time
from collections.abc import Collection, Iterator
from itertools import product
from typing import Any

from rclpy.qos import QoSCompatibility, qos_check_compatible

from spikeloop.errors import InputError
from spikeloop_ros2 import messages
from spikeloop_ros2.graph import Graph
from spikeloop_ros2.topics import frame_topic

QUIET_S = 1.0
"""DDS never says that it has found everyone, so wait until it has found nobody for this long."""


class Discovery:
    def __init__(self, graph: Graph, listeners: Collection[str]) -> None:
        """`listeners` are ROS nodes that must have subscribed."""
        self._graph, self._listeners = graph, listeners
        self._node = graph.nodes[graph.host]
        self.external_names: dict[str, str] = {}
        """What each external node is called in the graph."""
        self._matches: list[int] = []
        self._changed_s = 0.0

    def settled(self) -> bool:
        matches = [it.get_subscription_count() for it in self._graph.publishers.values()]
        if matches != self._matches:
            self._matches, self._changed_s = matches, time.monotonic()
        return time.monotonic() >= self._changed_s + QUIET_S

    def publisher_of(self, node: str) -> Any:
        """Who publishes an external node's frames, whatever its name; None while nobody does."""
        found = self._publishers(frame_topic(node))
        return next((it for it in found if it.node_name != "_NODE_NAME_UNKNOWN_"), None)

    def absent(self) -> Iterator[str]:
        """What the start still waits for. Raises if that can never come."""
        graph = self._graph
        for node in graph.names:
            if node not in graph.nodes:
                yield from self._absent_of_external(node)
        heard_by = [it for topic in graph.publishers for it in self._subscribers(topic)]
        names = {name for it in heard_by for name in (it.node_name, _full_name(it))}
        yield from (f"{name} to subscribe" for name in self._listeners if name not in names)

    def _absent_of_external(self, node: str) -> Iterator[str]:
        graph, topic = self._graph, frame_topic(node)
        resolved = graph.frame_subscriptions[node].topic_name
        if not (theirs := self.publisher_of(node)):
            yield f"a ROS node to publish {resolved}"
            return
        name = self.external_names[node] = _full_name(theirs)
        if len(self._publishers(topic)) > 1:
            yield f"{resolved} to have only one publisher"
        ours = {it.get_fully_qualified_name() for it in graph.nodes.values()}
        for subscriber in self._subscribers(topic):
            if _full_name(subscriber) in ours:
                _check(name, resolved, theirs, subscriber)
        for topic in map(frame_topic, graph.nodes):
            resolved = graph.publishers[topic].topic_name
            publishers = self._publishers(topic)
            subscribers = [it for it in self._subscribers(topic) if _full_name(it) == name]
            if len(publishers) != 1:
                yield f"{resolved} to have only one publisher"
            if not subscribers:
                yield f"{name} to subscribe to {resolved}"
            for publisher, subscriber in product(publishers, subscribers):
                _check(name, resolved, publisher, subscriber)

    def _publishers(self, topic: str) -> list[Any]:
        return [*self._node.get_publishers_info_by_topic(topic)]

    def _subscribers(self, topic: str) -> list[Any]:
        return [*self._node.get_subscriptions_info_by_topic(topic)]


def _full_name(endpoint: Any) -> str:
    return f"{endpoint.node_namespace.rstrip('/')}/{endpoint.node_name}"


def _check(name: str, topic: str, publisher: Any, subscriber: Any) -> None:
    """Both ends as discovery reports them, because only then are the defaults spelled alike."""
    for kind in {publisher.topic_type, subscriber.topic_type} - {messages.INTEGERS}:
        raise InputError(f"{name} has {topic} as {kind}, not {messages.INTEGERS}")
    compatibility, reason = qos_check_compatible(publisher.qos_profile, subscriber.qos_profile)
    if compatibility == QoSCompatibility.ERROR:
        reason = reason.replace("ERROR: ", "").strip(";")
        raise InputError(f"{name} has a QoS on {topic} that would carry no frames: {reason}")
