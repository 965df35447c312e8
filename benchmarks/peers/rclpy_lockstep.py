"""The unpaced lockstep on rclpy: three plain nodes on the standard executor, with no model."""

import json
import sys
import time

import rclpy
from rclpy.executors import SingleThreadedExecutor
from std_msgs.msg import Int64MultiArray

from . import lockstep

DEPTH = 1000


def serve(index, exchange, windows):
    """Return the length of the run in seconds."""
    rclpy.init()
    node, executor = rclpy.create_node(f"node{index}"), SingleThreadedExecutor()
    executor.add_node(node)
    latest = dict.fromkeys(lockstep.others(index), -1)

    def on_frame(peer, frame):
        if frame.data[0] != latest[peer] + 1:
            raise RuntimeError(f"node {peer}'s frames have a gap before window {frame.data[0]}")
        latest[peer] += 1

    publisher = node.create_publisher(Int64MultiArray, f"frames/node{index}", DEPTH)
    for peer in latest:
        topic = f"frames/node{peer}"
        node.create_subscription(Int64MultiArray, topic, lambda it, p=peer: on_frame(p, it), DEPTH)
    while publisher.get_subscription_count() < len(latest):
        time.sleep(0.01)
    origin = lockstep.agree_on_origin(exchange)
    time.sleep(max(0, origin - time.monotonic()))

    for window in range(windows):
        while min(latest.values()) < window - 1:
            executor.spin_once()
        publisher.publish(Int64MultiArray(data=[window, 1]))

    wall_s = time.monotonic() - origin
    exchange(None)  # Nobody hangs up on a node that is still reading.
    rclpy.shutdown()
    return wall_s


def main(windows):
    wall_s = lockstep.run_nodes(serve, lockstep.node_cpus(), windows)
    print(json.dumps({"windows_per_s": windows / max(wall_s)}))


if __name__ == "__main__":
    main(int(sys.argv[1]))
