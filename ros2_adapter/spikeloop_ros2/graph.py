"""Our nodes in the ROS graph, with the stack's parameters, publishers and subscriptions."""

import math
import os
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.msg import SetParametersResult
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.duration import Duration
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import HistoryPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Int64MultiArray, String

from spikeloop.errors import InputError
from spikeloop.recipe import PLANT
from spikeloop.recipe.schema import JOINT_CHANNELS
from spikeloop.records import Header
from spikeloop_ros2 import messages, topics

START_NS = "start_ns"
DEPTH = 1000
FLUSH_S = 5.0
"""The longest wait for a subscriber. Fast DDS asks it for an acknowledgement every 3 s."""

_CLASSES = {
    messages.INTEGERS: Int64MultiArray,
    messages.STRING: String,
    messages.JOINT_STATE: JointState,
    messages.DIAGNOSTIC_ARRAY: DiagnosticArray,
    messages.CLOCK: Clock,
}
_RECIPE_KEYS = {
    "dt_ms": "clock.window_us",
    "timer_ms": "clock.window_us",
    "duration": "duration_s",
    "neurons": "controllers.NAME.neurons",
    "max_lag_ms": "timing.max_lag_ms",
}


@contextmanager
def ros(arguments: Sequence[str]) -> Iterator[None]:
    """`arguments` are what followed --ros-args."""
    # Shared memory between two users or containers lists the topics but carries no data.
    os.environ.setdefault("FASTDDS_BUILTIN_TRANSPORTS", "UDPv4")
    try:
        # rclpy's own handlers would shut the context down before we have said `finished`.
        options = SignalHandlerOptions.NO
        rclpy.init(args=["spikeloop", "--ros-args", *arguments], signal_handler_options=options)
    except RuntimeError as error:
        raise InputError(f"ROS cannot start: {str(error).splitlines()[0]}") from None
    try:
        yield
    finally:
        rclpy.shutdown()


def stack_parameters(header: Header, node: str) -> dict[str, float]:
    window_ms = header.clock.window_us / 1000
    return {
        "dt_ms": window_ms,
        "timer_ms": window_ms,
        "duration": (header.planned_windows or math.inf) * header.clock.window_us / 1e6,
        "neurons": header.units[header.nodes[0] if node == PLANT else node],
        "max_lag_ms": float(header.recipe["timing"]["max_lag_ms"]),
    }


def take(subscription: Any) -> tuple[Any, int] | None:
    """The next message and when it came, as the executor takes it but at a fraction of the cost."""
    with subscription.handle:
        taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
    return taken and (taken[0], taken[1]["received_timestamp"] or time.time_ns())


class _Polled(ReentrantCallbackGroup):  # type: ignore[misc]
    """Keeps the executor away from subscriptions that we `take` from ourselves."""

    def can_execute(self, entity: object) -> bool:
        return False


class Graph(ExitStack):
    """The nodes exist at once and their topics after `open`. A thread answers their services."""

    def __init__(self, nodes: Sequence[str], external: Iterable[str], clock: bool) -> None:
        super().__init__()
        self.names, self._clock = nodes, clock
        self.nodes = {name: rclpy.create_node(name) for name in nodes if name not in external}
        self.host = [*self.nodes][-1]
        """Publishes what belongs to the whole run: the plant, unless that is external."""
        self.log = self.nodes[self.host].get_logger()
        self.awaits_start = False
        """Whether `start_ns` may be set now."""
        self.publishers: dict[str, Any] = {}
        self.frame_subscriptions: dict[str, Any] = {}
        self.spike_subscriptions: list[tuple[str, Any]] = []
        self._polled, self._closing = _Polled(), False
        executor = SingleThreadedExecutor()
        self._answering = threading.Thread(target=self._answer, args=[executor], daemon=True)
        for node in self.nodes.values():
            self.callback(node.destroy_node)
            _declare(node, START_NS, 0)
            node.add_on_set_parameters_callback(lambda asked, node=node: self._judge(node, asked))
            executor.add_node(node)
        self.callback(executor.shutdown)
        self._answering.start()
        self.callback(self._answering.join)
        self.callback(executor.create_task, lambda: setattr(self, "_closing", True))

    @property
    def start_ns(self) -> int:
        """0 until every node has been armed."""
        times_ns: list[int] = [node.get_parameter(START_NS).value for node in self.nodes.values()]
        return max(times_ns) if all(times_ns) else 0

    def open(self) -> None:
        """Every topic that is the same for all recipes with these nodes."""
        if self.frame_subscriptions:
            return
        for name in self.nodes:
            spikes = topics.spike_topics(name, JOINT_CHANNELS)
            self._advertise(name, [topics.frame_topic(name), *spikes, topics.diary_topic(name)])
            for other in self.names:
                if other != name:
                    subscription = self._subscribe(name, topics.frame_topic(other))
                    self.frame_subscriptions[other] = subscription
            for topic in topics.heard_spike_topics(name, self.names, JOINT_CHANNELS):
                self.spike_subscriptions.append((name, self._subscribe(name, topic)))
        wanted = {topics.JOINT_STATES: self.host == PLANT, topics.CLOCK: self._clock}
        self._advertise(self.host, [topics.DIAGNOSTICS, *filter(wanted.get, wanted)])

    def describe(self, header: Header) -> None:
        """Add a run's eyes, and its recipe as parameters. Refuses a `-p` that disagrees."""
        if PLANT in self.nodes:
            self._advertise(PLANT, topics.spike_topics(PLANT, header.channels))
        for name, node in self.nodes.items():
            for key, value in stack_parameters(header, name).items():
                if node.has_parameter(key):
                    node.set_parameters([Parameter(key, value=value)])
                elif (given := _declare(node, key, value)) != value:
                    raise InputError(f"-p {key}:={given}, but {_fixed(key, value)}")

    def show_start(self, start_ns: int) -> None:
        for node in self.nodes.values():
            node.set_parameters([Parameter(START_NS, value=start_ns)])

    def publish(self, topic: str, data: bytes) -> None:
        self.publishers[topic].publish(data)

    def flush(self) -> None:
        """Before leaving: wait until every reliable subscriber has what was published."""
        for publisher in self.publishers.values():
            if not publisher.wait_for_all_acked(Duration(seconds=FLUSH_S)):
                return

    def _answer(self, executor: Any) -> None:
        """Shutting an executor down under a spinning thread races, so a task ends this instead."""
        while not self._closing:
            executor.spin_once()

    def _advertise(self, node: str, names: Iterable[str]) -> None:
        for topic in names:
            if topic not in self.publishers:
                kind = topics.message_type(topic)
                keep_all = QoSProfile(history=HistoryPolicy.KEEP_ALL)
                qos = keep_all if kind == messages.STRING else DEPTH
                publisher = self.nodes[node].create_publisher(_CLASSES[kind], topic, qos)
                self.publishers[topic] = publisher

    def _subscribe(self, node: str, topic: str) -> Any:
        return self.nodes[node].create_subscription(
            Int64MultiArray, topic, lambda _: None, DEPTH, callback_group=self._polled
        )

    def _judge(self, node: Any, parameters: list[Any]) -> Any:
        """Others may set only `start_ns`, and only while it is awaited."""
        for asked in parameters if threading.current_thread() is self._answering else ():
            name = asked.name
            value = node.get_parameter_or(name).value
            if name in _RECIPE_KEYS and asked.value != value:
                return SetParametersResult(successful=False, reason=_fixed(name, value))
            if name == START_NS and asked.value != value and not self.awaits_start:
                reason = "this run is not waiting for a start; see --wait-for-start"
                return SetParametersResult(successful=False, reason=reason)
        return SetParametersResult(successful=True)


def _declare(node: Any, name: str, value: float) -> Any:
    """The value in force, which `-p` may have given."""
    try:
        return node.declare_parameter(name, value).value
    except rclpy.exceptions.ParameterException as error:
        raise InputError(f"-p {name}: {error}") from None


def _fixed(name: str, value: float) -> str:
    return f"the recipe makes {name} {value}; change it with --set {_RECIPE_KEYS[name]}=…"
