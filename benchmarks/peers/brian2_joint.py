"""The whole rotary-joint loop in Brian2's Cython runtime, with no Python callbacks."""

import json
import math
import sys
from pathlib import Path

import brian2 as b2
import numpy as np

from .brian2_elevate import elevate_group, run_time_us
from .elevate import G_TONIC

REFERENCE = Path(__file__).resolve().parents[2] / "tests/data/joint/default.json"
REST_RAD = math.pi / 2

# A side is a controller with its muscle and its sensor: 0 is the flexor and 1 the extensor.
SIDE = """
motor : 1
peer_motor : 1 (linked)
sensory : 1
g_sensory : 1
activation : 1
next_sensing : 1
window : 1
angle : 1 (linked)
"""
EMIT = """
motor = int(crossings > 0)
crossings = 0
"""
SIDE_WINDOW = f"""
g_sensory = g_sensory * exp(-1 / 10) + 0.035 * sensory
g_i = g_i * exp(-1 / 50) + 0.2 * peer_motor
g_e = int(window < 20) * 0.5 * (1 - i) + int(window >= 20) * {G_TONIC} + g_sensory
sensory = int((2 * i - 1) * (angle - {REST_RAD}) > 0.25 and window >= next_sensing)
next_sensing += sensory * (window + 10 - next_sensing)
activation = clip(activation * exp(-1 / 80) + 0.003 * motor, 0, 1)
window += 1
"""
JOINT = """
angle : 1
velocity : 1
flexor : 1 (linked)
extensor : 1 (linked)
"""
JOINT_WINDOW = f"""
passive = 0.02 * velocity + 0.02 * (angle - {REST_RAD}) + 0.003924 * sin(angle)
velocity += 0.001 * (0.8 * (flexor - extensor) - passive) / 0.00508
angle += 0.001 * velocity
velocity *= int(abs(angle - {REST_RAD}) <= 1)
angle = clip(angle, {REST_RAD - 1}, {REST_RAD + 1})
"""


def simulate(windows, unrolled):
    """Return the windows in which each channel spiked."""
    b2.prefs.codegen.target = "cython"
    clock = b2.Clock(1 * b2.ms)
    sides = elevate_group(2, unrolled, SIDE)
    joint = b2.NeuronGroup(1, JOINT, clock=clock)
    joint.angle = REST_RAD
    joint.flexor = b2.linked_var(sides, "activation", index=[0])
    joint.extensor = b2.linked_var(sides, "activation", index=[1])
    sides.peer_motor = b2.linked_var(sides, "motor", index=[1, 0])
    sides.angle = b2.linked_var(joint, "angle")
    for order, (group, code) in enumerate(
        [(sides, EMIT), (sides, SIDE_WINDOW), (joint, JOINT_WINDOW)]
    ):
        group.run_regularly(code, clock=clock, when="start", order=order)
    monitor = b2.StateMonitor(sides, ["motor", "sensory"], True, clock=clock, when="end")
    b2.Network(sides, joint, monitor).run(windows * b2.ms, namespace={})

    # A window's motor spike is emitted at the start of the next.
    motor = np.column_stack([monitor.motor[:, 1:], sides.crossings[:]])
    return {
        f"{kind}_{side}": np.flatnonzero(spikes[row]).tolist()
        for kind, spikes in (("motor", motor), ("sensory", monitor.sensory))
        for row, side in enumerate(("flexor", "extensor"))
    }


def check(spike_windows, windows):
    """Refuse to time a model that differs from ours."""
    reference = json.loads(REFERENCE.read_text())
    end = min(windows, 1000 * reference["duration_s"])
    for channel, expected in reference["spike_windows"].items():
        if [n for n in spike_windows[channel] if n < end] != [n for n in expected if n < end]:
            sys.exit(f"Brian2's {channel} spikes differ from {REFERENCE}")


def main(windows, unrolled):
    check(simulate(windows, unrolled), windows)
    print(json.dumps({"us_per_window": run_time_us() / windows}))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
