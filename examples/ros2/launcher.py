"""Waits for the stack's graph, arms its three nodes, and saves their diagnostics as JSON.

python3 launcher.py recording.json
"""

import json
import sys
import time
from pathlib import Path

import rclpy
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import HistoryPolicy, QoSProfile
from stack_node import NODES, heard_topics, spike_topics
from std_msgs.msg import String

LEAD_NS = 2_000_000_000
PATIENCE_S = 120


def graph_is_whole(node, clients):
    frames = [f"frames/{name}" for name in NODES]
    spikes = [topic for name in NODES for topic in spike_topics(name)]
    return (
        {*NODES} <= {*node.get_node_names()}
        and all(client.service_is_ready() for client in clients)
        and all(node.count_publishers(topic) == 1 for topic in frames + spikes)
        and all(node.count_subscribers(topic) == 2 for topic in frames)
        and all(
            sorted(it.node_name for it in node.get_subscriptions_info_by_topic(topic))
            == sorted(name for name in NODES if topic in heard_topics(name))
            for topic in spikes
        )
    )


def spin_until(node, condition, what):
    give_up_s = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > give_up_s:
            sys.exit(f"gave up waiting for {what}")
        rclpy.spin_once(node, timeout_sec=0.05)


def main(output):
    rclpy.init()
    node = rclpy.create_node("launcher")
    records = {name: [] for name in NODES}
    for name in NODES:
        node.create_subscription(
            String,
            f"diagnostics/{name}",
            lambda message, name=name: records[name].extend(json.loads(message.data)),
            QoSProfile(history=HistoryPolicy.KEEP_ALL),
        )
    clients = [node.create_client(SetParameters, f"{name}/set_parameters") for name in NODES]
    spin_until(node, lambda: graph_is_whole(node, clients), "the graph")

    start_ns = node.get_clock().now().nanoseconds + LEAD_NS
    start = Parameter("start_ns", value=start_ns).to_parameter_msg()
    answers = [client.call_async(SetParameters.Request(parameters=[start])) for client in clients]
    spin_until(node, lambda: all(answer.done() for answer in answers), "start_ns to be set")
    for answer in answers:
        if not (result := answer.result().results[0]).successful:
            sys.exit(f"start_ns was refused: {result.reason}")

    while not all(told and told[-1]["kind"] == "finished" for told in records.values()):
        rclpy.spin_once(node)
    Path(output).write_text(json.dumps({"start_ns": start_ns, "records": records}))
    reasons = {name: told[-1]["stop_reason"] for name, told in records.items()}
    print(reasons)
    rclpy.shutdown()
    sys.exit(0 if {*reasons.values()} == {"completed"} else 3)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit("usage: launcher.py OUTPUT.json [--ros-args ...]")
    main(sys.argv[1])
