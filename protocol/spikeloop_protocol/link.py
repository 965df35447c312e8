"""The sockets: each node binds one publisher, and subscribes to its peers."""

import errno
import fcntl
import os
import select
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

import zmq

from spikeloop_protocol.addresses import LinkError, bind_address, check_address, socket_file
from spikeloop_protocol.messages import MAX_MESSAGE_BYTES
from spikeloop_protocol.monitor import KeyMonitor

QUEUE_MESSAGES = 4096
"""Per connection and direction. Beyond it, messages to a slow reader are dropped."""
LINGER_MS = 200
"""For the last messages to leave, without hanging on a dead peer."""
RECONNECT_MS, SLOWEST_TCP_RECONNECT_MS = 20, 200
"""Each try at a name is a DNS query."""
_CURVE_OVERHEAD_BYTES = 64

_NO_WAIT, _EVENTS, _READABLE = int(zmq.DONTWAIT), int(zmq.EVENTS), int(zmq.POLLIN)


class Publisher:
    """An XPUB socket: a PUB that also tells who has subscribed."""

    def __init__(self, context: zmq.SyncContext, address: str, secret_key: bytes | None) -> None:
        check_address(address, keyed=secret_key is not None)
        with ExitStack() as cleanup:
            if path := socket_file(address):
                _claim(cleanup, address)
            self._socket = socket = cleanup.enter_context(context.socket(zmq.XPUB))
            socket.linger, socket.sndhwm, socket.maxmsgsize = LINGER_MS, QUEUE_MESSAGES, 1024
            socket.xpub_verbose, socket.ipv6 = True, "[" in address and not path
            if secret_key:
                socket.curve_server, socket.curve_secretkey = True, secret_key
            try:
                socket.bind(bind_address(address))
            except zmq.ZMQError as error:
                raise LinkError(f"cannot bind {address}: {_cause(error)}") from None
            self.close = cleanup.pop_all().close
        self.send = socket.send

    def subscriptions(self) -> Iterator[tuple[bytes, bool]]:
        """Each topic that someone has subscribed to (True), or that its last reader has left."""
        for _ in range(QUEUE_MESSAGES):
            if (event := _receive(self._socket)) is None:
                return
            yield event[1:], event[:1] == b"\x01"


class Subscriber:
    def __init__(
        self,
        context: zmq.SyncContext,
        addresses: Mapping[str, str],
        secret_key: bytes | None,
        topics: Iterable[bytes],
        max_message_bytes: int = MAX_MESSAGE_BYTES,
    ) -> None:
        for address in addresses.values():
            check_address(address, keyed=secret_key is not None)
        self._addresses = addresses
        self._socket = socket = context.socket(zmq.SUB)
        socket.linger, socket.rcvhwm, socket.reconnect_ivl = 0, QUEUE_MESSAGES, RECONNECT_MS
        socket.maxmsgsize = max_message_bytes + _CURVE_OVERHEAD_BYTES
        # An observer never speaks, so only this tells it of a host that has gone.
        socket.tcp_keepalive, socket.tcp_keepalive_idle, socket.tcp_keepalive_intvl = 1, 2, 1
        if secret_key:
            socket.curve_secretkey = secret_key
            socket.curve_publickey = socket.curve_serverkey = zmq.curve_public(secret_key)
        for topic in topics:
            socket.subscribe(topic)
        self.subscribe, self.receive = socket.subscribe, partial(_receive, socket)
        self._signals = select.poll()
        self._signals.register(socket.fileno(), select.POLLIN)
        self.monitor = KeyMonitor(socket, keyed=secret_key is not None)
        try:
            for node in addresses:
                self._connect(node)
        except LinkError:
            self.close()
            raise

    def close(self) -> None:
        self.monitor.close()
        self._socket.close()

    def quiet(self) -> bool:
        """Whether nothing has come since `receive` gave None. The descriptor signals only edges."""
        return not self._signals.poll(0)

    def wait(self, timeout_ms: int) -> None:
        """Sleep until a message comes, or for so long."""
        self._socket.poll(timeout_ms)

    def reconnect(self, node: str) -> None:
        """libzmq never notices a half-open connection, nor returns after an oversized message."""
        with suppress(zmq.ZMQError):  # It may have given the address up already.
            self._socket.disconnect(self._addresses[node])
        self._connect(node)

    def _connect(self, node: str) -> None:
        address = self._addresses[node]
        self._socket.ipv6 = address.startswith("tcp://[")
        self._socket.reconnect_ivl_max = 0 if socket_file(address) else SLOWEST_TCP_RECONNECT_MS
        try:
            self._socket.connect(address)
        except zmq.ZMQError as error:
            raise LinkError(f"cannot connect to {address}: {_cause(error)}") from None


def _receive(socket: zmq.SyncSocket) -> bytes | None:
    """Asking first costs a third of the exception that an empty socket raises."""
    events: Any = socket.get(_EVENTS)
    return socket.recv(_NO_WAIT) if events & _READABLE else None


def _cause(error: zmq.ZMQError) -> str:
    if error.errno in (errno.EADDRNOTAVAIL, errno.ENODEV):
        return "it is not an address of this host"
    return os.strerror(error.errno or 0)


def _claim(cleanup: ExitStack, address: str) -> None:
    """libzmq would silently take over the socket of a live service, or delete a user's file."""
    path = socket_file(address)
    assert path
    if path.exists() and not path.is_socket():
        raise LinkError(f"cannot bind {address}: a file of that name exists")
    try:
        lock = cleanup.enter_context(path.with_name(path.name + ".lock").open("a"))
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise LinkError(f"cannot bind {address}: another service is using it") from None
    except OSError as error:
        raise LinkError(f"cannot bind {address}: {error.strerror}") from None
