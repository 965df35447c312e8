"""Any ROS user's node, on the standard executor: saves what it hears until all have finished."""

import argparse
import json
import os
from collections import defaultdict
from pathlib import Path

import rclpy
import rclpy.node  # Before --user, who may not be able to read this Python.
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Int64MultiArray, String

NODES = ("flexor", "extensor", "plant")
parser = argparse.ArgumentParser()
parser.add_argument("--user", type=int)
parser.add_argument("--odd-qos", action="store_true")
options, _ = parser.parse_known_args()
heard, finished = defaultdict(list), set()


def nanoseconds(time):
    return time.sec * 10**9 + time.nanosec


def integers(message):
    assert not message.layout.dim and not message.layout.data_offset
    return message.data.tolist()


def joints(message):
    fields = message.name, message.position, message.velocity, message.effort
    return [nanoseconds(message.header.stamp), *map(list, fields)]


def health(message):
    return {
        it.name: {"level": ord(it.level), "message": it.message}
        | {pair.key: pair.value for pair in it.values}
        for it in message.status
    }


def listen(kind, topic, convert, name=None, **qos):
    def on_message(message):
        if not heard:
            print("hearing", flush=True)
        heard[name or topic].append(convert(message))
        if kind is String and '"finished"' in message.data:
            finished.add(topic)

    # Deep, because on a busy host this executor falls seconds behind.
    node.create_subscription(kind, topic, on_message, QoSProfile(depth=100_000, **qos))


with Path("heard.json").open("w") as file:
    if options.user:
        os.seteuid(options.user)
    rclpy.init()
    node = rclpy.create_node("listener")
    for name in NODES:
        listen(Int64MultiArray, f"frames/{name}", integers)
        listen(String, f"diagnostics/{name}", lambda message: message.data)
    for name in NODES[:2]:
        listen(Int64MultiArray, f"motor/{name}", integers)
        listen(Int64MultiArray, f"sensory/{name}", integers)
    listen(JointState, "joint_states", joints)
    listen(DiagnosticArray, "diagnostics", health)
    listen(Clock, "clock", lambda message: nanoseconds(message.clock))
    if options.odd_qos:
        best_effort, latched = ReliabilityPolicy.BEST_EFFORT, DurabilityPolicy.TRANSIENT_LOCAL
        listen(Int64MultiArray, "frames/plant", integers, "best_effort", reliability=best_effort)
        listen(Int64MultiArray, "frames/plant", integers, "latched", durability=latched)

    def count():
        return sum(map(len, heard.values()))

    while len(finished) < len(NODES):
        rclpy.spin_once(node)
    before = None
    while before != (before := count()):  # The other topics may still have a backlog.
        rclpy.spin_once(node, timeout_sec=0.3)
    json.dump(heard, file)
