"""Where batches run: in this process, on this machine's cores, or on a Dask cluster."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any, NamedTuple

from spikeloop.errors import InputError, WorkerError, missing_extra
from spikeloop.runtime.pinning import allowed_cpus

MAX_WORKERS = 1024
_CLUSTER_TIMEOUT_S = 10


class Workers(NamedTuple):
    start: Callable[..., Callable[[], Any]]
    """`start(function, *arguments)` gives a function that waits for the result."""
    size: Callable[[], int]
    """How many there are now. A cluster may grow and shrink."""


def open_workers(count: int | None, scheduler: str | None) -> AbstractContextManager[Workers]:
    """By default, one for each core. None of ours outlives the `with`, or this process."""
    if scheduler is not None:
        if count is not None:
            raise InputError("give workers or a scheduler, not both: a cluster has its own workers")
        return _cluster(scheduler)
    if count is None:
        count = len(allowed_cpus()) or os.cpu_count() or 1
    if not 1 <= count <= MAX_WORKERS:
        raise InputError(f"workers should be from 1 to {MAX_WORKERS}, not {count}")
    return nullcontext(Workers(partial, lambda: 1)) if count == 1 else _processes(count)


@contextmanager
def _processes(count: int) -> Iterator[Workers]:
    # Forked workers start at once, and don't run the user's script again.
    context, lifeline = multiprocessing.get_context("fork"), os.pipe()
    with ProcessPoolExecutor(count, context, _hold, lifeline) as pool:
        try:
            yield Workers(lambda *call: pool.submit(*call).result, lambda: count)
        except BrokenProcessPool:
            raise WorkerError("a worker crashed or was killed, perhaps for its memory") from None
        finally:
            for end in lifeline:
                os.close(end)


def _hold(read_end: int, write_end: int) -> None:
    """In a worker: exit when the parent lets go of the pipe, however that happens."""

    def exit_with_parent() -> None:
        os.read(read_end, 1)
        os._exit(0)

    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)  # A terminal's signals are the parent's to handle.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # A broken pool ends its workers with this.
    os.close(write_end)
    threading.Thread(target=exit_with_parent, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[Workers]:
    try:
        from distributed import Client, KilledWorker
        from distributed.utils import silence_logging_cmgr
    except ImportError:
        raise missing_extra("a scheduler needs Dask", "cluster") from None
    if not address.strip():  # Dask would start a cluster of its own.
        raise InputError("the scheduler's address is empty")
    try:
        client = Client(address, timeout=_CLUSTER_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None

    def start(*call: Any) -> Any:
        return client.submit(*call, pure=False).result

    with client:
        try:
            yield Workers(start, lambda: max(1, sum(client.nthreads().values())))
        except KilledWorker:
            raise WorkerError("one batch has killed several workers; see their logs") from None
        except Exception as error:
            if client.status == "running":
                raise
            with silence_logging_cmgr(logging.CRITICAL):  # It would log its attempt to reconnect.
                client.close()
            raise WorkerError(f"lost the Dask scheduler at {address}") from error
