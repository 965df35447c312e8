"""The five standard messages that we send, in ROS 2's wire format (little-endian CDR).

rclpy publishes these bytes as they are and a bag stores them as they are, so both get the same.
"""

import struct
from collections.abc import Mapping, Sequence
from typing import NamedTuple

INTEGERS = "std_msgs/msg/Int64MultiArray"
STRING = "std_msgs/msg/String"
JOINT_STATE = "sensor_msgs/msg/JointState"
DIAGNOSTIC_ARRAY = "diagnostic_msgs/msg/DiagnosticArray"
CLOCK = "rosgraph_msgs/msg/Clock"

OK, WARN, ERROR, STALE = range(4)

_LITTLE_ENDIAN_CDR = b"\0\1\0\0"


class Status(NamedTuple):
    level: int
    name: str
    message: str
    hardware_id: str
    values: Mapping[str, str]


def integers(*values: int) -> bytes:
    """With an empty layout. Written out in one call, because every frame and spike is one."""
    return _LITTLE_ENDIAN_CDR + struct.pack(f"<8xI4x{len(values)}q", len(values), *values)


def string(text: str) -> bytes:
    return _Writer().text(text).done()


def clock(time_ns: int) -> bytes:
    return _Writer().time(time_ns).done()


def joint_state(stamp_ns: int, names: Sequence[str], *fields: Sequence[float]) -> bytes:
    """`fields` are the positions, velocities and efforts."""
    writer = _Writer().header(stamp_ns).count(names)
    for name in names:
        writer.text(name)
    for values in fields:
        writer.count(values).numbers("d", *values)
    return writer.done()


def diagnostic_array(stamp_ns: int, statuses: Sequence[Status]) -> bytes:
    writer = _Writer().header(stamp_ns).count(statuses)
    for level, name, message, hardware_id, values in statuses:
        writer.numbers("B", level).text(name).text(message).text(hardware_id).count(values)
        for key, value in values.items():
            writer.text(key).text(value)
    return writer.done()


class _Writer:
    def __init__(self) -> None:
        self._body = bytearray()

    def numbers(self, code: str, *values: float) -> "_Writer":
        """A number is aligned to its own size."""
        if values:
            self._body += bytes(-len(self._body) % struct.calcsize(code))
            self._body += struct.pack(f"<{len(values)}{code}", *values)
        return self

    def count(self, items: Sequence[object] | Mapping[str, str]) -> "_Writer":
        return self.numbers("I", len(items))

    def text(self, text: str) -> "_Writer":
        encoded = text.encode() + b"\0"
        self.count(encoded)._body += encoded
        return self

    def time(self, time_ns: int) -> "_Writer":
        return self.numbers("I", *divmod(time_ns, 10**9))

    def header(self, stamp_ns: int) -> "_Writer":
        return self.time(stamp_ns).text("")

    def done(self) -> bytes:
        return _LITTLE_ENDIAN_CDR + self._body
