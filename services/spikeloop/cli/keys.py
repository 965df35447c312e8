"""The command that makes a bus's key."""

from pathlib import Path
from typing import Annotated

import typer

from spikeloop.errors import InputError


def key(
    path: Annotated[Path, typer.Argument(metavar="[FILE]", help="A new file.")] = Path("bus.key"),
) -> None:
    """Make the key that a bus needs beyond this host."""
    from spikeloop_protocol.keys import write_key

    try:
        write_key(path)
    except FileExistsError:
        raise InputError(f"{path} exists, and a key never overwrites; name another file") from None
    print(f"Wrote {path}. Copy it to each host, keep it secret, and name it in bus.key_file.")
