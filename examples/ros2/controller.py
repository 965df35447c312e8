"""One Elevate neuron as a plain ROS node. Conductances are in µS and voltages in mV.

python3 controller.py flexor --ros-args -p duration:=30.0
"""

import sys
from math import exp

from stack_node import SIDES, StackNode, main

STEP_MS = 0.025
GATES = [  # m, h, n, c and q: the decay per step, the slope and the midpoint.
    (exp(-STEP_MS / tau_ms), slope, midpoint)
    for tau_ms, slope, midpoint in [
        (0.1, 0.2, -25),
        (1, -0.1, -40),
        (1, 0.1, -15),
        (1, 0.2, -45),
        (75, 0.1, -30),
    ]
]
G_START, START_MS, G_TONIC = {"flexor": 0.5, "extensor": 0.0}, 20, 0.04


class Controller(StackNode):
    def __init__(self, side):
        super().__init__(side)
        self.side, self.channel = side, SIDES.index(side)
        self.g_sensory = self.g_peer = 0.0
        self.voltage, self.filtered = -60.0, [-60.0] * len(GATES)

    def step(self, heard):
        sensed, inhibited = heard["plant"].count(self.channel), len(heard[SIDES[1 - self.channel]])
        self.g_sensory = self.g_sensory * exp(-self.dt_ms / 10) + 0.035 * sensed
        self.g_peer = self.g_peer * exp(-self.dt_ms / 50) + 0.2 * inhibited
        local = G_START[self.side] if self.window * self.dt_ms < START_MS else G_TONIC
        steps = range(round(self.dt_ms / STEP_MS))
        crossings = [self.substep(local + self.g_sensory, self.g_peer) for _ in steps]
        if fired := int(any(crossings)):
            self.spike(f"motor/{self.side}", 0, self.window + 1)
        return [0] * fired, {
            "voltage": [self.voltage],
            "spikes": [fired],
            "substep_voltage": [[self.voltage]],
            "substep_spikes": [[fired]],
        }

    def substep(self, g_exc, g_inh):
        before, opening = self.voltage, []
        for at, (decay, slope, midpoint) in enumerate(GATES):
            self.filtered[at] = filtered = before + (self.filtered[at] - before) * decay
            opening.append(1 / (1 + exp(-slope * (filtered - midpoint))))
        m, h, n, c, q = opening
        g_na, g_k, g_ca, g_leak = 100 * m * h, 65 * n + 10 * q, 2 * c, 2
        total = g_exc + g_inh + g_na + g_k + g_ca + g_leak
        target = (-5 - 80 * g_inh + 40 * g_na - 90 * g_k + 120 * g_ca - 50 * g_leak) / total
        self.voltage = target + (before - target) * exp(-STEP_MS * total)
        return before <= 0 < self.voltage


if __name__ == "__main__":
    if not sys.argv[1:] or sys.argv[1] not in SIDES:
        sys.exit("usage: controller.py flexor|extensor [--ros-args ...]")
    main(lambda: Controller(sys.argv[1]))
