"""The programs that spikeloop is measured against.

Each function runs one of them in processes of its own and returns its figures. They need Linux,
and uv to build a third-party peer's environment on first use.
"""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from .environments import environment

CHECKOUT = Path(__file__).resolve().parents[2]
LOOPBACK_ONLY = ("unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh")

Figures = dict[str, float]


def plain(windows: int, paced: bool) -> Figures:
    """`finish_p99_us` of the worst node, `missed_share` and `windows_per_s`.

    Unpaced, a node's window is released when its last one finishes.
    """
    return _measure([sys.executable], "plain_lockstep", windows, paced)


def floor(windows: int) -> Figures:
    """`missed_share` of empty spinning loops."""
    return _measure([sys.executable], "spinning_floor", windows)


def bare_zeromq(windows: int) -> Figures:
    """`windows_per_s`, unpaced."""
    return _measure([sys.executable], "bare_zeromq", windows)


def zenoh(windows: int) -> Figures:
    """`windows_per_s`, unpaced."""
    python = environment("zenoh", "eclipse-zenoh==1.10.2", "msgpack")
    return _measure([*LOOPBACK_ONLY, python], "zenoh_lockstep", windows)


def dora(windows: int) -> Figures:
    """`windows_per_s`, unpaced."""
    python = environment("dora", "dora-rs==1.1.0", "dora-rs-cli==1.1.0", "msgpack")
    return _measure([*LOOPBACK_ONLY, python], "dora_lockstep", windows)


def rclpy(windows: int) -> Figures:
    """`windows_per_s`, unpaced."""
    return _measure(ros_python(), "rclpy_lockstep", windows)


def ros_python() -> list[str | Path]:
    """The Python that .ci/ros-environment builds, in a network namespace with only loopback."""
    python = CHECKOUT / os.environ.get("SPIKELOOP_ROS_ENVIRONMENT", ".venv-ros") / "bin" / "python"
    if not python.exists():
        sys.exit(f"{python} is missing; run .ci/ros-environment")
    return [*LOOPBACK_ONLY, "env", "ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST", python]


def brian2_loop(windows: int, unrolled: bool = False) -> Figures:
    """`us_per_window` of the joint's closed loop. Fails unless its spikes match the reference.

    Brian2 normally takes one time step per substep. `unrolled` writes a window's substeps out as
    one step, which spares it most of its Python overhead.
    """
    return _measure([_brian2()], "brian2_joint", windows, unrolled)


def brian2_standalone(neurons: int, windows: int, unrolled: bool = False) -> Figures:
    """`us_per_neuron_window`, and the `spikes` of each neuron under the default tonic drive."""
    return _measure([_brian2()], "brian2_neurons", neurons, windows, unrolled)


def snnlab(windows: int) -> Figures:
    """`us_per_window` of one neuron, and its `spikes` under the default tonic drive."""
    python = environment("snnlab", "snnlab==0.28.2", "torch==2.13.0", python="3.11")
    return _measure([python], "snnlab_stream", windows)


def _brian2() -> Path:
    return environment("brian2", "brian2==2.9.0", "numpy<2.3")


def _measure(python: Sequence[str | Path], module: str, *arguments: int) -> Figures:
    """Run a peer's module, whose last line of output is its figures as JSON."""
    command = [*python, "-m", f"{__name__}.{module}", *(f"{number:d}" for number in arguments)]
    output = subprocess.run(command, cwd=CHECKOUT, stdout=subprocess.PIPE, check=True).stdout
    figures: Figures = json.loads(output.splitlines()[-1])
    return figures
