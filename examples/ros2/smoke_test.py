"""Checks the adapter on your own ROS 2, in under a minute and on this host only.

source /opt/ros/humble/setup.bash; python3 smoke_test.py
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import spikeloop

HERE = Path(__file__).resolve().parent
DURATION_S, MAX_LAG_MS, TIMEOUT_S = 2.0, 60_000.0, 180
ENVIRONMENT = os.environ | {"ROS_LOCALHOST_ONLY": "1"}
# A namespace of its own keeps the test apart from any stack that is running.
ROS_ARGS = ["--ros-args", "-r", f"__ns:=/smoke_test_{os.getpid()}"]


@contextmanager
def running(*arguments):
    with subprocess.Popen([sys.executable, *map(str, arguments)], env=ENVIRONMENT) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)


def adapter(out, *options):
    limits = f"--duration={DURATION_S}", f"--set=timing.max_lag_ms={MAX_LAG_MS}"
    return running("-m", "spikeloop", "ros2", *options, *limits, f"--out={out}", *ROS_ARGS)


def under_a_launcher(out, expected):
    recording = out.with_suffix(".json")
    with (
        adapter(out, "--wait-for-start"),
        running(HERE / "launcher.py", recording, *ROS_ARGS) as launcher,
    ):
        if launcher.wait(TIMEOUT_S):
            return False
    records = json.loads(recording.read_text())["records"]["plant"]
    return [it["angle"] for it in records if it["kind"] == "tick"] == expected.angle_rad.tolist()


def with_a_ros_node(out, expected, node, script):
    parameters = "-p", f"duration:={DURATION_S}", "-p", f"max_lag_ms:={MAX_LAG_MS}"
    with (
        running(HERE / script, node, *ROS_ARGS, *parameters),
        adapter(out, f"--external={node}") as ours,
    ):
        if ours.wait(TIMEOUT_S):
            return False
    record = spikeloop.load(out)
    return all(
        record.spike_windows(channel).tolist() == expected.spike_windows(channel).tolist()
        for channel in expected.channels
    )


def main():
    if subprocess.run([sys.executable, "-c", "import rclpy"], capture_output=True).returncode:
        sys.exit("This Python has no rclpy: run `source /opt/ros/humble/setup.bash` first.")
    expected = spikeloop.simulate(duration_s=DURATION_S)
    with tempfile.TemporaryDirectory() as folder:
        passed = {
            "a launcher arms and records our nodes": under_a_launcher(Path(folder, "a"), expected),
            "a ROS plant": with_a_ros_node(Path(folder, "b"), expected, "plant", "plant.py"),
            "a ROS flexor": with_a_ros_node(Path(folder, "c"), expected, "flexor", "controller.py"),
        }
    for name, ok in passed.items():
        print("passed" if ok else "FAILED", name, sep="  ")
    sys.exit(0 if all(passed.values()) else 1)


if __name__ == "__main__":
    main()
