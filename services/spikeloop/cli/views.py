"""The commands that show a run in a browser."""

import os
import shlex
import sys
import threading
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from spikeloop.cli.options import BusSource, Duration, RunPath, Settings, bus_source

if TYPE_CHECKING:
    from spikeloop.api import Run

_QUICK_REPORT_WINDOWS = 120_000


def report(
    run: RunPath,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="PATH", help="Where to write. [default: RUN/report.html]"
        ),
    ] = None,
) -> None:
    """Write a run as one HTML page that works offline."""
    from spikeloop.api import load

    print(load(run).report(output))


def watch(
    source: BusSource = None,
    settings: Settings = None,
    duration: Duration = None,
    host: Annotated[
        str, typer.Option(help="The address to serve on. Whoever can reach it sees the run.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8765,
) -> None:
    """Serve a live page of the services that are running."""
    from spikeloop.runtime.bus import find_bus

    find = partial(find_bus, bus_source(source, settings, duration))
    bus = find()
    from spikeloop.runtime.logs import configure_logs
    from spikeloop.views.feed import Feed
    from spikeloop.views.server import Server
    from spikeloop.views.watching import Watcher

    configure_logs("quiet")
    os.nice(10)  # Where it shares a CPU with a service, the service comes first.
    feed = Feed()
    server = Server(host, port, feed)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.url, flush=True)
    Watcher(find, feed).watch(bus)


def leave_report(record: "Run", in_a_hurry: bool) -> None:
    """The last line of a run's summary. Whatever goes wrong here, the run stays as it ended."""
    sys.stdout.flush()
    if in_a_hurry and record.windows > _QUICK_REPORT_WINDOWS:
        print("Report  write it with: spikeloop report", shlex.quote(str(record.path)))
        return
    try:
        path = record.report()
    except Exception as error:
        print("warning: no report:", *str(error).splitlines(), file=sys.stderr)
    else:
        print(f"Report  {path}")
