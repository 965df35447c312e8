"""The command line: argument parsing and printing, nothing else.

Each command imports what it needs when it runs, so that help and mistakes are answered at once.
"""

import os
import sys
from io import TextIOWrapper
from typing import cast

from spikeloop.errors import InputError, StartError, WorkerError
from spikeloop.runtime.signals import exit_at_once, on_stop_signal


def main() -> None:
    on_stop_signal(exit_at_once)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin, and we use none.
    cast(TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8", errors="replace")
    from spikeloop.cli.app import app

    try:
        app(prog_name="spikeloop")
    except InputError as error:
        _fail(str(error), 2)
    except (StartError, WorkerError) as error:
        _fail(str(error), 3)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 2)


def _fail(message: str, status: int) -> None:
    print("error:", *message.splitlines(), file=sys.stderr)
    sys.exit(status)
