"""The default recipe's flexor, as a node that needs only pyzmq and msgpack.

    python bare_node.py OWN_ADDRESS EXTENSOR_ADDRESS PLANT_ADDRESS

It follows docs/protocol.md, and prints the window of each of its spikes. It keeps no record, has no
key, never reconnects, and leaves leading and pacing to its peers.
"""

import math
import secrets
import sys
import time

import msgpack
import zmq

NODE, PEERS = "flexor", ("extensor", "plant")
PATIENCE_S = 120


class Flexor:
    """An Elevate neuron behind two synapses, in mV, ms and µS."""

    # Per gate: time constant, slope and midpoint.
    GATES = ((0.1, 0.2, -25), (1, -0.1, -40), (1, 0.1, -15), (1, 0.2, -45), (75, 0.1, -30))
    STEPS, STEP_MS = 40, 0.025

    def __init__(self):
        self.voltage, self.filtered = -60.0, [-60.0] * 5
        self.g_sensory = self.g_peer = 0.0

    def step(self, window, inputs):
        sensed, inhibited = inputs["plant"][1::2].count(0), len(inputs["extensor"]) // 2
        self.g_sensory = self.g_sensory * math.exp(-1 / 10) + 0.035 * sensed
        self.g_peer = self.g_peer * math.exp(-1 / 50) + 0.2 * inhibited
        g_exc = (0.5 if window < 20 else 0.04) + self.g_sensory
        crossings = [step for step in range(self.STEPS) if self.crosses_zero(g_exc)]
        return [crossings[0], 0] if crossings else []

    def crosses_zero(self, g_exc):
        v, openings = self.voltage, []
        for gate, (tau, slope, midpoint) in enumerate(self.GATES):
            u = self.filtered[gate] = v + (self.filtered[gate] - v) * math.exp(-self.STEP_MS / tau)
            openings.append(1 / (1 + math.exp(-slope * (u - midpoint))))
        m, h, n, c, q = openings
        gated = [(100 * m * h, 40), (65 * n + 10 * q, -90), (2 * c, 120)]
        channels = [*gated, (2, -50), (g_exc, 0), (self.g_peer, -80)]
        total = sum(g for g, _ in channels)
        target = (sum(g * reversal for g, reversal in channels) - 5) / total
        self.voltage = target + (v - target) * math.exp(-self.STEP_MS * total)
        return v <= 0 < self.voltage


class Node:
    def __init__(self, context, address, peer_addresses):
        self.publisher, self.subscriber = context.socket(zmq.PUB), context.socket(zmq.SUB)
        self.publisher.bind(address)
        self.subscriber.subscribe(b"C")
        for peer_address in peer_addresses:
            self.subscriber.connect(peer_address)
        self.token, self.run_id, self.model = secrets.token_hex(8), None, None
        self.echoes, self.echoed = {}, dict.fromkeys(PEERS, 0)
        self.window, self.sent, self.done = 0, {}, set()
        self.frames = {peer: {-1: []} for peer in PEERS}

    def run(self, neuron):
        self.wait(lambda: self.run_id, self.say_hello)
        windows = float(self.model["duration_s"]) * 1e6 / int(self.model["clock.window_us"])
        while self.window < windows - 0.5:
            inputs = {peer: self.frames[peer].pop(self.window - 1) for peer in PEERS}
            if pairs := neuron.step(self.window, inputs):
                print(self.window)
            self.send("frame", self.window, pairs)
            self.sent[self.window] = pairs
            self.sent.pop(self.window - 4096, None)
            self.window += 1
            self.wait(lambda: not self.needs(), self.say_status)
        leave_s = time.monotonic() + 0.5
        self.wait(
            lambda: self.done == {*PEERS} or time.monotonic() > leave_s,
            lambda: self.say_status(done=True),
        )
        self.say_status(done=True)

    def wait(self, condition, speak):
        """Listen until the condition holds, and speak every 10 ms."""
        began_s = spoke_s = time.monotonic()
        while not condition():
            if self.subscriber.poll(5):
                self.hear(*msgpack.unpackb(self.subscriber.recv()[1:]))
            if time.monotonic() > began_s + PATIENCE_S:
                self.stop("frame_timeout", NODE, f"{NODE} has waited for {PATIENCE_S} s")
            if time.monotonic() > spoke_s + 0.01:
                spoke_s = time.monotonic()
                speak()

    def hear(self, version, kind, run_id, peer, *fields):
        if version != 1:
            self.stop("mismatch", NODE, f"a peer speaks protocol version {version}")
        elif kind == "hello":
            self.hear_hello(run_id, peer, *fields)
        elif run_id != self.run_id:
            return
        elif kind == "stop":
            self.stop(*fields[1:])
        elif kind == "frame" and fields[0] >= self.window - 1:
            self.frames[peer][fields[0]] = fields[1]
        elif kind == "status":
            _, needs, done = fields
            first = needs.get(NODE, self.window)
            for window in range(first, min(first + 256, self.window)):
                self.send("frame", window, self.sent[window])
            if done:
                self.done.add(peer)

    def hear_hello(self, run_id, peer, token, sent_ns, echoes, model, *_):
        self.echoes[peer] = [token, sent_ns, time.monotonic_ns()]
        if self.run_id:
            if run_id is None:
                self.say_hello()
        elif NODE in echoes and echoes[NODE][0] == self.token:
            self.echoed[peer] += 1
            self.run_id, self.model = run_id, model

    def needs(self):
        last = self.window - 1
        return {peer: last for peer in PEERS if last not in self.frames[peer]}

    def say_hello(self):
        earliest_ns = 0 if min(self.echoed.values()) >= 3 else None
        now_ns = time.monotonic_ns()
        self.send("hello", self.token, now_ns, self.echoes, None, earliest_ns, None, self.window)

    def say_status(self, done=False):
        self.send("status", self.window, self.needs(), done)

    def stop(self, reason, culprit, detail):
        self.send("stop", self.token, reason, culprit, detail)
        sys.exit(f"{reason}: {detail}")

    def send(self, kind, *fields):
        self.publisher.send(b"C" + msgpack.packb([1, kind, self.run_id, NODE, *fields]))


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    context = zmq.Context()
    node = Node(context, sys.argv[1], sys.argv[2:])
    try:
        node.run(Flexor())
    finally:
        context.destroy(linger=200)
