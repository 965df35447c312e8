"""Starts a mirror and listens to its frames. Run by `benchmarks.ros2`, on the Python that has ROS.

Saves each frame's window and the time at which DDS received it, by node.
"""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import rclpy
from std_msgs.msg import Int64MultiArray, String

from spikeloop_ros2.graph import DEPTH, take

NODES = ("flexor", "extensor", "plant")


def main(output, *options):
    command = [sys.executable, "-m", "spikeloop", "ros2", "--listener=listener", *options]
    with subprocess.Popen([*command, "--ros-args", "--log-level", "warn"]) as mirror:
        try:
            heard = listen(mirror)
        finally:
            mirror.send_signal(signal.SIGINT)
    Path(output).write_text(json.dumps(heard))


def listen(mirror):
    """Takes in batches, so that the listener's own cost stays out of the measurement."""
    rclpy.init()
    node = rclpy.create_node("listener")
    frames = {
        name: node.create_subscription(Int64MultiArray, f"frames/{name}", lambda _: None, DEPTH)
        for name in NODES
    }
    diary = node.create_subscription(String, "diagnostics/flexor", lambda _: None, 1)
    heard, ended = {name: [] for name in NODES}, False
    while not ended and mirror.poll() is None:
        time.sleep(0.02)
        ended = take(diary)
        for name, subscription in frames.items():
            while taken := take(subscription):
                heard[name].append((taken[0].data[0], taken[1]))
    return heard


if __name__ == "__main__":
    main(*sys.argv[1:])
