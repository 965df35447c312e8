"""Starts a `serve` process for each node, and leaves none behind."""

import fcntl
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Collection
from contextlib import ExitStack, suppress
from pathlib import Path

from spikeloop.errors import InputError, StartError
from spikeloop.folders import private_folder
from spikeloop.recipe import Recipe
from spikeloop.recipe.printing import recipe_toml
from spikeloop.records.reading import MANIFEST
from spikeloop.runtime.bus import bus_of
from spikeloop.runtime.lifeline import LIFELINE, RUN_ID
from spikeloop.runtime.signals import STOP_SIGNALS

GRACE_S = 5.0
"""How long the others get to close their records once one service has ended."""
_TICK_S = 0.25


class Launcher(ExitStack):
    """Entering the context starts the services. Leaving it ends those that still run."""

    def __init__(
        self,
        recipe: Recipe,
        out: Path,
        run_id: str,
        *,
        paced: bool,
        log: str = "quiet",
        external: Collection[str] = (),
    ) -> None:
        """The caller speaks for the `external` nodes on `bus`."""
        super().__init__()
        self._recipe, self._out, self._run_id = recipe, out, run_id
        self._nodes = [node for node in recipe.nodes if node not in external]
        self._options = [
            f"--out={out.absolute()}",
            f"--log={log}",
            *(() if paced else ["--unpaced"]),
        ]
        self._services: dict[str, subprocess.Popen[bytes]] = {}
        self._lifelines: dict[str, socket.socket] = {}

    def __enter__(self) -> "Launcher":
        with ExitStack() as cleanup:
            # Sockets get a folder of their own: a short path, which no other run shares.
            prefix = f"{int(time.time()):x}-"
            folder = tempfile.TemporaryDirectory(prefix=prefix, dir=private_folder())
            private = Path(cleanup.enter_context(folder))
            self.bus = bus_of(self._recipe, private)
            cleanup.enter_context(self.bus.noted_in(private))
            if not self._out.exists():
                self._out.mkdir(parents=True, exist_ok=True)
                cleanup.callback(_remove_if_empty, self._out)
            _claim(self._out, cleanup)
            cleanup.enter_context(self.bus.noted_in(self._out))
            recipe = self._recipe.model_copy(update={"bus": self._recipe.bus | self.bus.addresses})
            (private / "recipe.toml").write_text(recipe_toml(recipe), encoding="utf-8")
            cleanup.callback(self._end_services)
            for node in self._nodes:
                self._start(node, private / "recipe.toml")
            self.push(cleanup.pop_all())
        return self

    def wait(self, on_tick: Callable[[], object] = lambda: None) -> None:
        """Until the run is over. Raises if it never began."""
        give_up_s = None
        while running := [
            node for node, service in self._services.items() if service.poll() is None
        ]:
            ended = [node for node in self._services if node not in running]
            if any(not self._began(node) for node in ended):
                break
            # After a kill, the others decide: the user may yet start that service again.
            if give_up_s is None and any(self._services[node].returncode >= 0 for node in ended):
                give_up_s = time.monotonic() + GRACE_S
            if give_up_s and time.monotonic() > give_up_s:
                break
            if select.select([self._lifelines[node] for node in running], [], [], _TICK_S)[0]:
                time.sleep(0.002)  # A lifeline closes just before its process can be reaped.
            else:
                on_tick()
        self._raise_if_not_begun()

    def _start(self, node: str, recipe_file: Path) -> None:
        self._lifelines[node], theirs = socket.socketpair()
        command = [sys.executable, "-m", "spikeloop", "serve", node, str(recipe_file)]
        environment = os.environ | {
            LIFELINE: str(theirs.fileno()),
            RUN_ID: self._run_id,
            # A service imports what this process would, users' models included.
            "PYTHONPATH": os.pathsep.join(sys.path),
            "PYTHONSAFEPATH": "1",
        }
        # A child inherits the block, so Ctrl-C can't reach it before its handlers exist.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        try:
            with theirs:
                self._services[node] = subprocess.Popen(
                    [*command, *self._options],
                    stdin=subprocess.DEVNULL,
                    env=environment,
                    pass_fds=[theirs.fileno()],
                )
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def _began(self, node: str) -> bool:
        return (self._out / node / MANIFEST).exists()

    def _raise_if_not_begun(self) -> None:
        for node, service in self._services.items():
            if service.returncode is not None and not self._began(node):
                problem = self._lifelines[node].recv(4096).decode(errors="replace")
                kind = InputError if service.returncode == 2 else StartError
                raise kind(
                    problem or f"{node} ended before the start, with status {service.returncode}"
                )

    def _end_services(self) -> None:
        for lifeline in self._lifelines.values():
            lifeline.close()
        give_up_s = time.monotonic() + GRACE_S
        try:
            for service in self._services.values():
                service.send_signal(signal.SIGCONT)  # A frozen one can still close its record.
            for service in self._services.values():
                with suppress(subprocess.TimeoutExpired):
                    service.wait(max(0.0, give_up_s - time.monotonic()))
        finally:
            for service in self._services.values():
                service.kill()
                service.wait()


def _claim(folder: Path, held: ExitStack) -> None:
    """Two runs that start together would both find the folder empty."""
    descriptor = os.open(folder, os.O_RDONLY)
    held.callback(os.close, descriptor)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(f"another run is using {folder}; choose another --out") from None


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
