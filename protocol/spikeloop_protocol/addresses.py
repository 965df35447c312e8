"""Which addresses the bus accepts."""

import ipaddress
from pathlib import Path
from urllib.parse import urlsplit

import zmq


class LinkError(ValueError):
    """An address or a key that can't be used. The message says why."""


def socket_file(address: str) -> Path | None:
    return Path(address.removeprefix("ipc://")) if address.startswith("ipc://") else None


def check_address(address: str, keyed: bool) -> None:
    """Without a key, only files and loopback will do."""
    if (path := socket_file(address)) is not None:
        if str(path).startswith(("@", "*")) or not path.name:
            raise LinkError(f"{address} should name a file")
        if len(bytes(path)) > zmq.IPC_PATH_MAX_LEN:
            raise LinkError(f"{address} is over a socket's limit of {zmq.IPC_PATH_MAX_LEN} bytes")
    elif not is_loopback(host_and_port(address)[0]) and not keyed:
        raise LinkError(
            f"{address} is not loopback, so it needs bus.key_file; make one with `spikeloop key`"
        )


def host_and_port(address: str) -> tuple[str, int]:
    try:
        parts = urlsplit(address)
        plain = address == f"tcp://{parts.netloc}" and not {"@", ";"} & {*address}
        if plain and parts.hostname and parts.port:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise LinkError(f"{address!r} should be ipc://PATH or tcp://HOST:PORT")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def bind_address(address: str) -> str:
    """libzmq binds numbers, not names. A name may mean any interface, and then there is a key."""
    if socket_file(address):
        return address
    host, port = host_and_port(address)
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return f"tcp://{'127.0.0.1' if is_loopback(host) else '*'}:{port}"
    return address
