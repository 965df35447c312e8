"""The sockets: each node binds one publisher, and subscribes to its peers."""

import fcntl
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack

import zmq

from spikeloop_protocol.addresses import LinkError, bind_address, check_address, socket_file
from spikeloop_protocol.messages import MAX_MESSAGE_BYTES

QUEUE_MESSAGES = 4096
"""Per connection and direction. Beyond it, messages to a slow reader are dropped."""
LINGER_MS = 200
"""For the last messages to leave, without hanging on a dead peer."""
RECONNECT_MS = 20

_NO_WAIT = int(zmq.DONTWAIT)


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
                raise LinkError(f"cannot bind {address}: {os.strerror(error.errno or 0)}") from None
            self.close = cleanup.pop_all().close
        self.send = socket.send

    def subscriptions(self) -> Iterator[tuple[bytes, bool]]:
        """Each topic that someone has subscribed to (True), or that its last reader has left."""
        for _ in range(QUEUE_MESSAGES):
            try:
                event = self._socket.recv(_NO_WAIT)
            except zmq.Again:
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
        socket.linger, socket.rcvhwm, socket.maxmsgsize = 0, QUEUE_MESSAGES, max_message_bytes
        socket.reconnect_ivl = RECONNECT_MS
        if secret_key:
            socket.curve_secretkey = secret_key
            socket.curve_publickey = socket.curve_serverkey = zmq.curve_public(secret_key)
        for topic in topics:
            socket.subscribe(topic)
        for node in addresses:
            self._connect(node)
        self.subscribe, self.close = socket.subscribe, socket.close

    def receive(self) -> bytes | None:
        try:
            return self._socket.recv(_NO_WAIT)
        except zmq.Again:
            return None

    def wait(self, timeout_ms: int) -> None:
        """Sleep until a message comes, or for so long."""
        self._socket.poll(timeout_ms)

    def reconnect(self, node: str) -> None:
        """libzmq never notices a half-open connection, nor returns after an oversized message."""
        try:
            self._socket.disconnect(self._addresses[node])
        finally:
            self._connect(node)

    def _connect(self, node: str) -> None:
        address = self._addresses[node]
        self._socket.ipv6 = address.startswith("tcp://[")
        try:
            self._socket.connect(address)
        except zmq.ZMQError as error:
            raise LinkError(
                f"cannot connect to {address}: {os.strerror(error.errno or 0)}"
            ) from None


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
