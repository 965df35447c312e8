"""The bus as ROS 2 topics. Only `graph`, and the modules that use it, need rclpy."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

OBSERVER = "ros2"
"""The adapter's name in `timing.observers`."""
DEFAULT_RATE_HZ = 50.0
SHARE = Path(__file__).parent / "share"
"""The launch file, the joint's URDF and an RViz layout."""


@dataclass(frozen=True)
class Options:
    external: Sequence[str]
    """The nodes that ROS nodes play."""
    wait_for_start: bool
    listeners: Sequence[str]
    rate_hz: float
    clock: bool
