"""The key that all nodes and observers of a bus share: one CURVE secret key in a file.

The public half stays secret too, and CURVE never sends it in the clear. A publisher hangs up on a
subscriber whose first message isn't boxed for it, and must hold the secret half to be believed. So
without the file nobody reads or injects a message, and no ZAP handler is needed.
"""

import os
import struct
from pathlib import Path

import zmq
from zmq.utils import z85

from spikeloop_protocol.addresses import LinkError


def write_key(path: Path) -> None:
    """Make a new key that only this user can read. An existing file is never replaced."""
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(zmq.curve_keypair()[1] + b"\n")


def read_key(path: Path) -> bytes:
    try:
        with path.open(encoding="utf-8-sig") as file:
            secret_key = file.read(1000).strip().encode()
        if len(z85.decode(secret_key)) != 32:
            raise ValueError
        zmq.curve_public(secret_key)
    except OSError as error:
        raise LinkError(f"cannot read the key {path}: {error.strerror}") from None
    except (ValueError, KeyError, struct.error, zmq.ZMQError):
        raise LinkError(f"{path} is not a key; make one with `spikeloop key`") from None
    return secret_key
