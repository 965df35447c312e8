"""Where a run's services are: from a recipe, or from the note that a live run leaves."""

import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from spikeloop.errors import InputError
from spikeloop.folders import private_folder
from spikeloop.recipe import Recipe, load_recipe
from spikeloop.recipe.schema import KEY_FILE
from spikeloop.records.manifest import Strict, parse
from spikeloop_protocol.addresses import LinkError, check_address
from spikeloop_protocol.keys import read_key

NOTE = "bus.json"


@dataclass(frozen=True)
class Bus(Strict):
    addresses: dict[str, str]
    key_file: str | None

    def secret_key(self) -> bytes | None:
        return read_key(Path(self.key_file)) if self.key_file else None

    @contextmanager
    def noted_in(self, folder: Path) -> Iterator[None]:
        """Let observers find the bus from this folder. A note counts only while it is locked."""
        with (folder / f"{NOTE}.next").open("w") as draft:
            fcntl.flock(draft, fcntl.LOCK_EX)
            print(json.dumps(asdict(self)), file=draft, flush=True)
            note = Path(draft.name).replace(folder / NOTE)
            try:
                yield
            finally:
                note.unlink(missing_ok=True)


def bus_of(recipe: Recipe, sockets: Path | None = None) -> Bus:
    """A node with no address gets a socket in `sockets`, by default the user's private folder."""
    addresses = {
        node: recipe.bus.get(node) or f"ipc://{sockets or private_folder()}/{node}.sock"
        for node in recipe.nodes
    }
    bus = Bus(addresses, recipe.bus.get(KEY_FILE))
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


def find_bus(source: Path | Recipe | None) -> Bus:
    """A run folder's bus, or a recipe's. Without addresses, a live `run` comes before `serve`."""
    if isinstance(source, Path):
        if bus := bus_in(source):
            return bus
        raise InputError(f"{source}: no run is going on there")
    for bus in _live_notes(sorted(private_folder().glob(f"*/{NOTE}"), reverse=True)):
        if source is None or (not source.bus and [*bus.addresses] == source.nodes):
            return bus
    return bus_of(source or load_recipe())


def bus_in(run: Path) -> Bus | None:
    """The bus of the run that is being recorded in a folder, if it is still going."""
    return next(_live_notes([run / NOTE, *run.glob(f"*/{NOTE}")]), None)


def _live_notes(paths: list[Path]) -> Iterator[Bus]:
    """Not those that a killed process left, nor any that came with someone else's record."""
    for path in paths:
        with suppress(FileNotFoundError), path.open() as note:
            try:
                fcntl.flock(note, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                yield parse(Bus, note.read())
