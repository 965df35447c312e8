"""The ROS 2 mirror at 1 kHz, and our loop beside rclpy's: `python -m benchmarks.ros2`.

Needs the environment that .ci/ros-environment builds. A frame's latency runs from the end of its
node's step, when it goes on the bus, to its arrival in another process's DDS subscription.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import numpy as np

import spikeloop
from spikeloop.records.record import COMPUTE, LAG, missed

from . import peers

UNPACED_S, RCLPY_WINDOWS = 20, 3000


def completed(duration_s, settings=None, paced=True):
    settings = {"timing.max_lag_ms": 60_000, **(settings or {})}  # A stall is a figure, not a stop.
    record = spikeloop.run(settings=settings, duration_s=duration_s, paced=paced)
    if record.outcome.reason != "completed":
        sys.exit(f"a run stopped early: {record.outcome}")
    return record


def missed_percent(record):
    """The windows that any node missed."""
    misses = [missed(part.timing, record.header) for part in record.parts.values()]
    return 100 * np.any(misses, axis=0).mean()


def mirrored(duration_s):
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "heard.json")
        bus = {f"bus.{node}": f"ipc://{folder}/{node}" for node in spikeloop.load_recipe().nodes}
        command = [*peers.ros_python(), "-m", "benchmarks.ros2_listener", output]
        command += [f"--set={key}={address}" for key, address in bus.items()]
        with subprocess.Popen(command, cwd=peers.CHECKOUT):
            record = completed(duration_s, bus | {"timing.observers": ["ros2"]})
        heard = json.loads(output.read_text())
    lost, latencies_us = 0, []
    for node, part in record.parts.items():
        windows, received_ns = np.array(heard[node]).T
        if (np.diff(windows) <= 0).any():
            sys.exit(f"the frames of {node} came out of order")
        lost += record.windows - len(windows)
        sent_us = windows * 1000.0 + part.timing[windows, LAG] + part.timing[windows, COMPUTE]
        latencies_us.append((received_ns - part.manifest.origin_unix_ns) / 1000 - sent_us)
    p50_us, p99_us = np.percentile(np.concatenate(latencies_us), (50, 99))
    return lost, p50_us, p99_us, missed_percent(record)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1, help="of paced runs, with and without")
    parser.add_argument("--duration", type=float, default=30, help="of a paced run, in seconds")
    parser.add_argument("--unpaced-rounds", type=int, default=5)
    options = parser.parse_args()
    spikeloop.simulate(duration_s=0.01)  # Fills the kernel cache.

    rounds = [
        (*mirrored(options.duration), missed_percent(completed(options.duration)))
        for _ in range(options.rounds)
    ]
    lost, *figures = zip(*rounds, strict=True)
    p50_us, p99_us, missed_with, missed_without = map(median, figures)
    print(f"frames lost     {sum(lost)} of {3000 * options.duration * options.rounds:.0f}")
    print(f"added latency   p50 {p50_us:.0f} µs, p99 {p99_us:.0f} µs")
    print(f"windows missed  {missed_with:.2f}% with the mirror, {missed_without:.2f}% without")

    rates = []
    for _ in range(options.unpaced_rounds):
        record = completed(UNPACED_S, paced=False)
        theirs = peers.rclpy(RCLPY_WINDOWS)["windows_per_s"]
        rates.append((record.windows / record.summary["wall_s"], theirs))
    ours, theirs = map(median, zip(*rates, strict=True))
    ratio = median(ours / theirs for ours, theirs in rates)
    print(f"unpaced         {ours:.0f} windows/s, rclpy {theirs:.0f}: {ratio:.1f} times")


if __name__ == "__main__":
    main()
