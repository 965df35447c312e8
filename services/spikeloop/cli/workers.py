"""What `sweep` and `tune` share: their workers' options, and how they stop."""

import multiprocessing
import os
from typing import Annotated

import typer

from spikeloop.cli.status import CLEAR
from spikeloop.runtime.signals import exit_at_once, on_stop_signal

Workers = Annotated[
    int | None, typer.Option(metavar="N", help="How many processes to use. [default: one a core]")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")
]


def stop_on_signal(farewell: str) -> None:
    """Nothing is waiting to be saved, so end the workers and go."""

    def stop(number: int) -> None:
        try:
            for worker in multiprocessing.active_children():
                worker.kill()
                worker.join()
            os.write(2, f"{CLEAR if os.isatty(2) else ''}{farewell}\n".encode())
        finally:
            exit_at_once(number)

    on_stop_signal(stop)
