"""Tells from libzmq's socket events when a connection fails because of the key."""

from collections import Counter

import zmq
from zmq.utils.monitor import parse_monitor_message

_EVENTS = (
    zmq.EVENT_HANDSHAKE_SUCCEEDED
    | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
    | zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL
)
_HANG_UPS = 5
"""A publisher just hangs up on a wrong key. So does one that is killed, but only once."""


class KeyMonitor:
    """Create it before the socket connects, and call `problems` until it is closed."""

    def __init__(self, socket: zmq.SyncSocket, keyed: bool) -> None:
        address = f"inproc://monitor-{id(self)}"
        socket.monitor(address, _EVENTS)
        self._events = socket.context.socket(zmq.PAIR)
        self._events.rcvhwm = 0  # A full queue would block libzmq's I/O thread.
        self._events.connect(address)
        self._socket, self._keyed = socket, keyed
        self._hang_ups: Counter[str] = Counter()
        self._problems: dict[str, str] = {}

    def problems(self) -> list[str]:
        """A line for each address that we can't read for want of the right key."""
        while self._events.poll(0):
            event = parse_monitor_message(self._events.recv_multipart())
            self._note(event["event"], event["value"], event["endpoint"].decode())
        return [f"{address} {problem}" for address, problem in sorted(self._problems.items())]

    def close(self) -> None:
        if not self._events.closed:
            self._socket.monitor(None, 0)
            self._events.close(0)

    def _note(self, event: int, value: int, address: str) -> None:
        if event == zmq.EVENT_HANDSHAKE_SUCCEEDED:
            self._problems.pop(address, None)
            del self._hang_ups[address]
        elif event == zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL:
            self._hang_ups[address] += 1
            if self._hang_ups[address] == _HANG_UPS:
                cause = "its key is not ours" if self._keyed else "it needs a key"
                self._problems.setdefault(address, f"keeps hanging up, most likely because {cause}")
        elif value == zmq.PROTOCOL_ERROR_ZMTP_MECHANISM_MISMATCH:
            self._problems[address] = (
                "has no key, but we have one" if self._keyed else "needs a key, but we have none"
            )
