"""What the example nodes share: the stack's topics, start-up and lockstep, in plain rclpy.

Nothing in this folder but the smoke test imports spikeloop.
"""

import json
import os
import time
from contextlib import suppress

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import HistoryPolicy, QoSProfile
from std_msgs.msg import Int64MultiArray, String

NODES = ("flexor", "extensor", "plant")
SIDES = NODES[:2]
DEPTH = 1000
PARAMETERS = {
    "dt_ms": 1.0,
    "timer_ms": 1.0,
    "duration": 30.0,
    "neurons": 1,
    "max_lag_ms": 1000.0,
    "start_ns": 0,
}


def spike_topics(node):
    return [f"sensory/{side}" for side in SIDES] if node == "plant" else [f"motor/{node}"]


def heard_topics(node):
    motor = [f"motor/{side}" for side in SIDES if side != node]
    return motor if node == "plant" else [*motor, f"sensory/{node}"]


class StackNode(Node):
    """A subclass defines `step`, and calls `spike` from it."""

    def __init__(self, role):
        super().__init__(role)
        self.settings = {
            name: self.declare_parameter(name, default).value
            for name, default in PARAMETERS.items()
        }
        self.dt_ms = self.settings["dt_ms"]
        self.dt_ns = round(self.dt_ms * 1e6)
        self.window, self.origin_ns, self.finished = 0, None, False
        self.records, self.waiting_since_ns = [], None
        self.inbox = {peer: {-1: []} for peer in NODES if peer != role}
        self.sequences = dict.fromkeys([*spike_topics(role), *heard_topics(role)], 0)

        self.frames = self.create_publisher(Int64MultiArray, f"frames/{role}", DEPTH)
        self.spikes = {
            topic: self.create_publisher(Int64MultiArray, topic, DEPTH)
            for topic in spike_topics(role)
        }
        keep_all = QoSProfile(history=HistoryPolicy.KEEP_ALL)
        self.diagnostics = self.create_publisher(String, f"diagnostics/{role}", keep_all)
        for peer in self.inbox:
            self.listen(f"frames/{peer}", self.on_frame, peer)
        for topic in heard_topics(role):
            self.listen(topic, self.on_spike, topic)
        self.timer = self.create_timer(self.settings["timer_ms"] / 1000, self.advance)

    def step(self, heard):
        """Given each peer's units of the last window: this window's units, and the new state."""
        raise NotImplementedError

    def spike(self, topic, index, model_windows):
        data = [self.sequences[topic], self.now_ns(), index, model_windows * self.dt_ns]
        self.spikes[topic].publish(Int64MultiArray(data=data))
        self.sequences[topic] += 1

    def listen(self, topic, callback, key):
        self.create_subscription(Int64MultiArray, topic, lambda it: callback(key, it.data), DEPTH)

    def now_ns(self):
        return self.get_clock().now().nanoseconds

    def on_frame(self, peer, data):
        window, steps, *pairs = data
        if steps != 1 or any(pairs[::2]):
            raise ValueError(f"bad frame from {peer}: {data}")
        if window >= self.window - 1:
            self.inbox[peer][window] = pairs[1::2]
            self.advance()

    def on_spike(self, topic, data):
        sequence, sent_ns, _, model_ns = data
        now_ns = self.now_ns()
        self.records.append(
            {
                "kind": "delivery",
                "stamp_ns": now_ns,
                "sent_ns": sent_ns,
                "topic": f"/{topic}",
                "source_model_time_ns": model_ns,
                "age_ms": (now_ns - sent_ns) / 1e6,
                "missing": sequence - self.sequences[topic],
            }
        )
        self.sequences[topic] = sequence + 1

    def advance(self):
        """Run every window that is due and has its inputs."""
        if self.origin_ns is None:
            if not (start_ns := self.get_parameter("start_ns").value):
                return
            self.origin_ns = start_ns - self.now_ns() + time.monotonic_ns()
        while not self.finished:
            now_ns = time.monotonic_ns()
            lag_ms = (now_ns - self.origin_ns - self.window * self.dt_ns) / 1e6
            if self.window >= self.settings["duration"] * 1000 / self.dt_ms - 0.5:
                self.finish("completed")
            elif lag_ms > self.settings["max_lag_ms"]:
                self.finish("excessive_lag")
            elif lag_ms < 0:
                return
            elif all(self.window - 1 in frames for frames in self.inbox.values()):
                self.run_window(now_ns, lag_ms)
            else:
                self.waiting_since_ns = self.waiting_since_ns or now_ns
                return

    def run_window(self, began_ns, lag_ms):
        heard = {peer: frames.pop(self.window - 1) for peer, frames in self.inbox.items()}
        units, state = self.step(heard)
        stepped_ns = time.monotonic_ns()
        pairs = [value for unit in units for value in (0, unit)]
        self.frames.publish(Int64MultiArray(data=[self.window, 1, *pairs]))
        ended_ns = time.monotonic_ns()
        tick = {
            "kind": "tick",
            "stamp_ns": self.now_ns(),
            "schedule_time_s": (ended_ns - self.origin_ns) / 1e9,
            "model_time_s": (self.window + 1) * self.dt_ms / 1000,
            "wall_lag_ms": lag_ms,
            "input_frame_wait_ms": (began_ns - (self.waiting_since_ns or began_ns)) / 1e6,
            "compute_ms": (stepped_ns - began_ns) / 1e6,
            "callback_ms": (ended_ns - began_ns) / 1e6,
            "deadline_lateness_ms": lag_ms + (ended_ns - began_ns) / 1e6 - self.dt_ms,
        }
        if self.window == 0:
            tick["cpu_affinity"] = sorted(os.sched_getaffinity(0))
        self.records.append(tick | state)
        self.window, self.waiting_since_ns = self.window + 1, None

    def finish(self, reason):
        self.finished = True
        self.timer.cancel()
        records = [*self.records, {"kind": "finished", "stop_reason": reason}]
        for first in range(0, len(records), 100):
            self.diagnostics.publish(String(data=json.dumps(records[first : first + 100])))
        self.get_logger().info(f"{reason} after {self.window} windows")


def main(make_node):
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(make_node())
