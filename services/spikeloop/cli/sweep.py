"""The command that runs a grid or a table of points."""

import sys
import time
from collections import Counter
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Annotated

import typer

from spikeloop.cli.options import Duration, RecipeName, Settings, resolve
from spikeloop.cli.status import StatusLine
from spikeloop.cli.workers import Scheduler, Workers, stop_on_signal
from spikeloop.errors import InputError, WorkerError

_RESUME = "The same command resumes the sweep."


def sweep(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE.csv", help="A row for each point.")
    ],
    recipe: RecipeName = "joint",
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=LOW:HIGH:COUNT", help="An axis of the grid; or KEY=A,B,C. Repeatable."
        ),
    ] = None,
    points: Annotated[
        Path | None,
        typer.Option(metavar="FILE.csv", help="In place of a grid: keys, then a row a point."),
    ] = None,
    settings: Settings = None,
    duration: Duration = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Run a grid of points, and write a row of rhythm figures for each.

    Two keys also give a heat map, FILE.png. An interrupted sweep resumes when it is run again.
    """
    if bool(vary) == bool(points):
        raise InputError("give either --vary KEY=LOW:HIGH:COUNT or --points FILE.csv")
    resolved = resolve(recipe, settings, duration)
    from spikeloop.cli.printing import aligned
    from spikeloop.studies.sweep.point_table import read_points
    from spikeloop.studies.sweep.points import Grid, parse_axis
    from spikeloop.studies.sweep.running import swept

    chosen = read_points(points) if points else Grid(map(parse_axis, vary or ()))
    grid = chosen if isinstance(chosen, Grid) and len(chosen.keys) == 2 else None
    picture = output.parent / f"{output.name.removesuffix('.csv')}.png"
    if grid and picture.exists() and not output.exists():
        raise InputError(f"{picture} exists, and the heat map would replace it; move it first")
    stop_on_signal(f"Interrupted. {_RESUME}")
    try:
        with StatusLine() as bar:
            progress = _progress(bar, len(chosen), output)
            with swept(resolved, chosen, output, workers, scheduler, progress) as results:
                kinds = Counter(
                    "steady" if row.steady else row.stop_reason for row in results.rows()
                )
                if grid:
                    from spikeloop.views.heat_map import draw_heat_map

                    draw_heat_map(grid, results.rows(), resolved.name, picture)
    except WorkerError as error:
        raise WorkerError(f"{error}. {_RESUME}") from None
    counts = {"steady": kinds.pop("steady", 0), "not steady": kinds.pop("completed", 0), **kinds}
    tally = ", ".join(f"{count} {kind}" for kind, count in counts.items())
    lines = [("Points", f"{len(chosen)}: {tally}"), ("Rows", str(output))]
    print(*aligned([*lines, ("Heat map", str(picture))] if grid else lines), sep="\n")


def _progress(bar: StatusLine, total: int, output: Path) -> Callable[[int], None]:
    began: tuple[float, int] | None = None

    def show(done: int) -> None:
        nonlocal began
        if began:
            left_s = (time.monotonic() - began[0]) * (total - done) / (done - began[1])
            bar.show_bar(done, total, f"{timedelta(seconds=round(left_s))} left")
        else:
            began = time.monotonic(), done
            if done:
                print(f"Resuming after the {done} rows in {output}.", file=sys.stderr)

    return show
