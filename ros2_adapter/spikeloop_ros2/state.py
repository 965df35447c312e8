"""What any ROS tool understands: joint states, the clock, and each node's health."""

from collections.abc import Iterator

import numpy as np

from spikeloop.records import COMPLETED, Manifest, Outcome, Part
from spikeloop.records.record import LAG, missed
from spikeloop_ros2 import messages
from spikeloop_ros2.messages import ERROR, OK, STALE, WARN, Status
from spikeloop_ros2.topics import CLOCK, JOINT_STATES

HEALTH_PERIOD_NS = 1_000_000_000
_WARNING_SHARE = 0.01


class StateMessages:
    """Samples one node's windows at a rate in model time."""

    def __init__(self, manifest: Manifest, rate_hz: float, clock: bool) -> None:
        """With `clock`, model time is published, and is what the stamps are in."""
        self._clock, self._window_ns = clock, manifest.header.clock.window_us * 1000
        self._origin_ns = 0 if clock else manifest.origin_unix_ns
        self._every = max(1, round(1e9 / rate_hz / self._window_ns))
        at = {name: index for index, name in enumerate(manifest.columns)}
        self._joints = [name.partition(".")[2] for name in at if name.startswith("position.")]
        self._fields = [
            [at[name] for name in names] if {*names} <= {*at} else []
            for field in ("position", "velocity")
            for names in [[f"{field}.{joint}" for joint in self._joints]]
        ]
        actuators = manifest.header.recipe.get("motor", {}).get("actuators", {})
        # A command is an effort only if it is a torque on the joint itself.
        driven = all(actuators.get(joint, {}).get("unit") == "N*m" for joint in self._joints)
        self._fields.append([at[f"command.{joint}"] for joint in self._joints] if driven else [])

    def stamp_ns(self, window: int) -> int:
        return self._origin_ns + (window + 1) * self._window_ns

    def of(self, first: int, part: Part) -> Iterator[tuple[int, str, bytes]]:
        """Each message with its stamp and topic."""
        for at in range(-(first + 1) % self._every, len(part.state), self._every):
            stamp_ns = self.stamp_ns(first + at)
            if self._clock:
                yield stamp_ns, CLOCK, messages.clock(stamp_ns)
            if self._joints:
                fields = (part.state[at, columns].tolist() for columns in self._fields)
                joints = messages.joint_state(stamp_ns, self._joints, *fields)
                yield stamp_ns, JOINT_STATES, joints


class Health:
    """One node's misses and lag."""

    def __init__(self, manifest: Manifest) -> None:
        self._node, self._header = manifest.node, manifest.header
        self._windows = self._missed = self._recent_windows = self._recent_missed = 0
        self._lag_us = self._worst_lag_us = 0.0

    def add(self, first: int, part: Part) -> None:
        self._windows = first + len(part.state)
        self._recent_windows += len(part.state)
        if part.timing is not None:
            self._recent_missed += int(missed(part.timing, self._header).sum())
            self._lag_us = float(np.fmax.reduce(part.timing[:, LAG], initial=self._lag_us))

    def status(self, outcome: Outcome | None, lost_frames: int = 0) -> Status:
        """The level and the lag are of the windows since the last call."""
        self._missed += self._recent_missed
        self._worst_lag_us = max(self._worst_lag_us, self._lag_us)
        if outcome:
            level, message = OK if outcome.reason == COMPLETED else ERROR, str(outcome)
        elif not self._recent_windows:
            level, message = STALE, "no news"
        elif self._recent_missed > _WARNING_SHARE * self._recent_windows:
            level, message = WARN, "missing deadlines"
        else:
            level, message = OK, "running"
        values = {
            "windows": str(self._windows),
            "missed": str(self._missed),
            "lag_ms": f"{self._lag_us / 1000:.3f}",
            "max_lag_ms": f"{self._worst_lag_us / 1000:.3f}",
            "frames_not_mirrored": str(lost_frames),
        }
        self._recent_windows, self._recent_missed, self._lag_us = 0, 0, 0.0
        return Status(level, f"spikeloop: {self._node}", message, self._header.run_id, values)
