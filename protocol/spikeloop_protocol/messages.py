"""Every message on the bus: a topic byte, then the msgpack array [version, kind, *fields]."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import msgpack

PROTOCOL_VERSION = 1
MAX_MESSAGE_BYTES, MAX_TELEMETRY_BYTES = 2**20, 2**26
CONTROL, TELEMETRY = b"C", b"T"
OBSERVER = b"~"
"""An observer subscribes to ~NAME to say that it listens. It sorts last, so it arrives last."""
_MAX_BYTES = {CONTROL: MAX_MESSAGE_BYTES, TELEMETRY: MAX_TELEMETRY_BYTES}
_SMALL_BYTES = 1024


class ProtocolError(ValueError):
    """A message that can't be understood, or is too big to be sent."""


class VersionError(ProtocolError):
    """A message of another version of the protocol."""


class Frame(NamedTuple):
    """A node's spikes in one window, as flat (neural step, unit) pairs."""

    run_id: str
    node: str
    window: int
    pairs: list[int]


class Hello(NamedTuple):
    """Repeated while a node joins. A node that has started answers with the run and its origin."""

    run_id: str | None
    node: str
    token: str
    """Tells this process from an earlier one of the same name."""
    sent_ns: int
    """All of a hello's times are on its sender's monotonic clock."""
    echoes: dict[str, tuple[str, int, int]]
    """Per peer: the token and `sent_ns` of its latest hello, and when that was received."""
    model: dict[str, str] | None
    """None accepts whatever the others run."""
    earliest_ns: int | None
    """The earliest origin that the sender agrees to. None until it is ready."""
    origin_ns: int | None
    window: int


class Status(NamedTuple):
    """Repeated while a node is kept waiting."""

    run_id: str
    node: str
    window: int
    """The next that the sender will run."""
    needs: dict[str, int]
    """Per peer: the first window to send again."""
    done: bool
    """The sender has run every window, and has every peer's last frame."""


class Stop(NamedTuple):
    """Ends the run early on every node."""

    run_id: str | None
    node: str
    token: str
    reason: str
    culprit: str
    detail: str


class Description(NamedTuple):
    """For each observer that arrives: the manifest of the node's part of the record, as JSON."""

    run_id: str
    node: str
    manifest: str


class Batch(NamedTuple):
    """For observers: consecutive windows of the node's part, as little-endian arrays."""

    run_id: str
    node: str
    first_window: int
    state: bytes
    spikes: bytes
    timing: bytes


Message = Frame | Hello | Status | Stop | Description | Batch
_Check = Callable[[Any], bool]


def _is(kind: type) -> _Check:
    return lambda value: type(value) is kind


def _optional(check: _Check) -> _Check:
    return lambda value: value is None or check(value)


def _map_of(check: _Check) -> _Check:
    return lambda value: (
        type(value) is dict and all(_text(k) and check(v) for k, v in value.items())
    )


def _echo(value: Any) -> bool:
    return (
        type(value) is list and len(value) == 3 and _name(value[0]) and all(map(_time, value[1:]))
    )


def _pairs(value: Any) -> bool:
    return type(value) is list and not len(value) % 2 and {*map(type, value)} <= {int}


def _window(value: Any) -> bool:
    return type(value) is int and 0 <= value < 2**53


def _time(value: Any) -> bool:
    return type(value) is int and abs(value) < 2**60


def _name(value: Any) -> bool:
    """A run id becomes a folder's name."""
    return type(value) is str and bool(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", value))


def _reason(value: Any) -> bool:
    return _name(value) and value != "completed"


_text, _bytes = _is(str), _is(bytes)
_KINDS: dict[str, tuple[Any, tuple[_Check, ...]]] = {
    "frame": (Frame, (_text, _text, _window, _pairs)),
    "hello": (
        Hello,
        (
            *(_optional(_name), _text, _name, _time, _map_of(_echo), _optional(_map_of(_text))),
            *(_optional(_time), _optional(_time), _window),
        ),
    ),
    "status": (Status, (_text, _text, _window, _map_of(_window), _is(bool))),
    "stop": (Stop, (_optional(_text), _text, _text, _reason, _name, _text)),
    "description": (Description, (_text, _text, _text)),
    "batch": (Batch, (_text, _text, _window, _bytes, _bytes, _bytes)),
}
_HEADS = {
    kind: (TELEMETRY if kind in (Description, Batch) else CONTROL, (PROTOCOL_VERSION, name))
    for name, (kind, _) in _KINDS.items()
}
_pack = msgpack.Packer().pack


def encode(message: Message) -> bytes:
    topic, head = _HEADS[type(message)]
    data: bytes = topic + _pack(head + message)
    if len(data) > MAX_MESSAGE_BYTES and topic == CONTROL:
        raise ProtocolError(f"a {head[1]} of {len(data)} bytes is over {MAX_MESSAGE_BYTES}")
    return data


def decode(data: bytes) -> Message:
    """The message, with every field of its proper type, or a ProtocolError."""
    try:
        if len(data) > _SMALL_BYTES:
            _check_size(data)
        items = msgpack.unpackb(data[1:])
    except ProtocolError:
        raise
    except (ValueError, OverflowError, msgpack.UnpackException) as error:
        raise ProtocolError(f"not one msgpack value: {error!r:.100}") from None
    if type(items) is not list or len(items) < 2 or type(items[0]) is not int:
        raise ProtocolError("not an array that starts with a version and a kind")
    version, name, *fields = items
    if version != PROTOCOL_VERSION:
        raise VersionError(f"a peer speaks protocol version {version}; this is {PROTOCOL_VERSION}")
    kind, checks = _KINDS.get(name, (None, ())) if type(name) is str else (None, ())
    if kind is None or len(fields) != len(checks) or data[:1] != _HEADS[kind][0]:
        raise ProtocolError("no kind of message has this topic, name and number of fields")
    for field, check, value in zip(kind._fields, checks, fields, strict=True):
        if not check(value):
            raise ProtocolError(f"the {field} of a {name} has the wrong type or range")
    message: Message = kind._make(fields)
    return message


def _check_size(data: bytes) -> None:
    """msgpack reserves the length that an array claims, so nested claims could take gigabytes."""
    if len(data) > (limit := _MAX_BYTES.get(data[:1], 0)):
        raise ProtocolError(f"a message of {len(data)} bytes is over its topic's limit of {limit}")
    unpacker = msgpack.Unpacker(read_size=len(data), max_buffer_size=len(data))
    unpacker.feed(data[1:])
    unpacker.skip()
