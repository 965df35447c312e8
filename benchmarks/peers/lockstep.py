"""What the multi-process peers share: pinned nodes, a common origin, frames and the figures."""

import json
import multiprocessing
import os
import signal
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor

import msgpack

NODES = 3
WINDOW_S = 0.001
SETTLE_S = 1.0  # Subscriptions spread in this time.


def node_cpus():
    """A CPU for each node, round-robin on the allowed ones."""
    allowed = sorted(os.sched_getaffinity(0))
    return [allowed[node % len(allowed)] for node in range(NODES)]


def others(node):
    return [peer for peer in range(NODES) if peer != node]


def become_node(cpu, windows):
    """Pin this process and its future threads, and end it if a lost frame leaves it waiting."""
    os.sched_setaffinity(0, {cpu})
    signal.alarm(60 + windows // 100)


def run_nodes(program, cpus, windows, *arguments):
    """Run `program(node, exchange, windows, *arguments)` in a process per CPU; list the results.

    `exchange(value)` waits for all nodes to call it, and returns their values in node order.
    """
    with multiprocessing.Manager() as manager, ProcessPoolExecutor(len(cpus)) as pool:
        meeting = manager.list(cpus), manager.Barrier(len(cpus), timeout=60)
        futures = [
            pool.submit(_run_node, program, node, cpu, *meeting, windows, arguments)
            for node, cpu in enumerate(cpus)
        ]
        return [future.result() for future in futures]


def print_unpaced_rate(serve, windows):
    """`serve(node, exchange, windows, socket_folder)` returns the seconds that a node took."""
    with tempfile.TemporaryDirectory() as folder:
        wall_s = run_nodes(serve, node_cpus(), windows, folder)
    print(json.dumps({"windows_per_s": windows / max(wall_s)}))


def _run_node(program, node, cpu, board, barrier, windows, arguments):
    def exchange(value):
        board[node] = value
        barrier.wait()
        values = board[:]
        barrier.wait()
        return values

    become_node(cpu, windows)
    return program(node, exchange, windows, *arguments)


def agree_on_origin(exchange):
    return max(exchange(time.monotonic())) + SETTLE_S


def frame(node, window):
    """An empty frame: version, run id, node, window and spikes."""
    return msgpack.packb((1, "benchmark", node, window, ()))


class Inbox:
    """How far each of the other nodes has come. Every transport here keeps a sender's order."""

    def __init__(self, node):
        self.latest = dict.fromkeys(others(node), -1)

    def add(self, payload):
        _, _, sender, window, _ = msgpack.unpackb(payload)
        if window != self.latest[sender] + 1:
            raise RuntimeError(f"node {sender}'s frames have a gap before window {window}")
        self.latest[sender] = window

    def has(self, window):
        return min(self.latest.values()) >= window


def missed_share(lateness_s):
    """The share of windows in which any node is over a window late, from a list per node."""
    worst = [max(window) for window in zip(*lateness_s, strict=True)]
    return sum(late > WINDOW_S for late in worst) / len(worst)
