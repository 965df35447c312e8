"""Where a run's services are: from a recipe, or from the note that a live run leaves."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil

from spikeloop.errors import InputError
from spikeloop.folders import private_folder
from spikeloop.recipe import Recipe
from spikeloop.recipe.schema import KEY_FILE
from spikeloop.records.manifest import Strict, parse
from spikeloop_protocol.addresses import LinkError, check_address
from spikeloop_protocol.keys import read_key

NOTE = "bus.json"


@dataclass(frozen=True)
class Bus(Strict):
    addresses: dict[str, str]
    key_file: str | None
    pid: int
    """The process that described it."""

    def secret_key(self) -> bytes | None:
        return read_key(Path(self.key_file)) if self.key_file else None

    def leave_note(self, folder: Path) -> Path:
        """Let observers find the bus from this folder. Remove the note when the run ends."""
        draft = folder / f"{NOTE}.next"
        draft.write_text(json.dumps(asdict(self)))
        return draft.replace(folder / NOTE)


def bus_of(recipe: Recipe, sockets: Path | None = None) -> Bus:
    """A node with no address gets a socket in `sockets`, by default the user's private folder."""
    addresses = {
        node: recipe.bus.get(node) or f"ipc://{sockets or private_folder()}/{node}.sock"
        for node in recipe.nodes
    }
    bus = Bus(addresses, recipe.bus.get(KEY_FILE), os.getpid())
    key = KEY_FILE
    try:
        keyed = bus.secret_key() is not None
        for key, address in addresses.items():
            check_address(address, keyed)
            if (first := next(n for n in addresses if addresses[n] == address)) != key:
                raise LinkError(f"{address} is also the address of {first}")
    except LinkError as error:
        raise InputError(f"bus.{key}: {error}") from None
    return bus


def bus_in(run: Path) -> Bus | None:
    """The bus of the run that is being recorded in a folder, if it is still going."""
    return next(iter(_read_notes([run / NOTE, *run.glob(f"*/{NOTE}")])), None)


def launched_bus() -> Bus | None:
    """The bus of this user's latest `run` that is still going."""
    buses = _read_notes(sorted(private_folder().glob(f"*/{NOTE}"), reverse=True))
    return next((bus for bus in buses if psutil.pid_exists(bus.pid)), None)


def _read_notes(paths: list[Path]) -> list[Bus]:
    buses = []
    for path in paths:
        try:
            buses.append(parse(Bus, path.read_bytes()))
        except FileNotFoundError:
            continue
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
    return buses
