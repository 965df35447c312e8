"""What `sweep` and `tune` share: their workers' options, a progress bar, and how they stop."""

import multiprocessing
import os
import sys
import time
from typing import Annotated

import typer

from spikeloop.runtime.signals import exit_at_once, on_stop_signal

Workers = Annotated[
    int | None, typer.Option(metavar="N", help="How many processes to use. [default: one a core]")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")
]

_WIDTH = 20
_CLEAR = "\r\x1b[K"


class ProgressBar:
    """One line that is rewritten on a terminal, or a new line now and then in a log."""

    def __init__(self) -> None:
        self._terminal = sys.stderr.isatty()
        self._pause_s = 0.1 if self._terminal else 5
        self._due_s = time.monotonic() + self._pause_s

    def __enter__(self) -> "ProgressBar":
        return self

    def __exit__(self, *_: object) -> None:
        if self._terminal:
            print(end=_CLEAR, file=sys.stderr, flush=True)

    def show(self, done: int, total: int, remark: str) -> None:
        if (now_s := time.monotonic()) >= self._due_s:
            self._due_s = now_s + self._pause_s
            text = f"[{'#' * (_WIDTH * done // total):-<{_WIDTH}}] {done}/{total}  {remark}"
            line = _CLEAR + text if self._terminal else text + "\n"
            print(end=line, file=sys.stderr, flush=True)


def stop_on_signal(farewell: str) -> None:
    """Nothing is waiting to be saved, so end the workers and go."""

    def stop(number: int) -> None:
        try:
            for worker in multiprocessing.active_children():
                worker.kill()
                worker.join()
            os.write(2, f"{_CLEAR if os.isatty(2) else ''}{farewell}\n".encode())
        finally:
            exit_at_once(number)

    on_stop_signal(stop)
