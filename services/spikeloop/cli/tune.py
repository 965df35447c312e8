"""The command that finds a recipe with a wanted rhythm."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from spikeloop.cli.options import Duration, RecipeName, Settings, resolve
from spikeloop.cli.status import StatusLine
from spikeloop.cli.workers import Scheduler, Workers, stop_on_signal

if TYPE_CHECKING:
    from spikeloop.studies.sweep.row import Row


def tune(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE.toml", help="The recipe to write.")
    ],
    recipe: RecipeName = "joint",
    frequency: Annotated[
        float | None, typer.Option(metavar="HZ", help="The wanted frequency. [default: any]")
    ] = None,
    excursion: Annotated[
        float | None, typer.Option(metavar="DEG", help="The wanted swing. [default: any]")
    ] = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY[=LOW:HIGH]",
            help="A key to search. Repeatable. "
            "[default: drive.g_tonic, synapses.sensory.g_spike and muscles.increment]",
        ),
    ] = None,
    settings: Settings = None,
    duration: Duration = None,
    max_runs: Annotated[
        int | None, typer.Option(metavar="N", help="Give up after so many runs.")
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Find a recipe whose rhythm is steady, off the stops, and within 2% of a target."""
    resolved = resolve(recipe, settings, duration)
    from spikeloop.cli.printing import aligned
    from spikeloop.studies.summary import rhythm_verdict
    from spikeloop.studies.tune.running import tune_recipe
    from spikeloop.studies.tune.space import parse_key
    from spikeloop.studies.tune.target import Target

    target, keys = Target(frequency, excursion), [parse_key(text) for text in vary or ()]
    stop_on_signal("Interrupted.")
    with StatusLine() as bar:
        tuned = tune_recipe(
            resolved,
            target,
            keys,
            output,
            may_lengthen=duration is None,
            max_runs=max_runs,
            workers=workers,
            scheduler=scheduler,
            progress=lambda runs, most, best: bar.show_bar(runs, most, _best_so_far(best)),
        )
    values = [f"{key} = {value}" for key, value in tuned.settings.items()]
    lines = [
        (
            "Target",
            f"{target}: {'reached' if tuned.reached else 'not reached'} in {tuned.runs} runs",
        ),
        ("Verified" if tuned.reached else "Nearest", rhythm_verdict(tuned.summary)),
        *zip(["Values", *[""] * len(values)], values, strict=False),
        ("Recipe", str(output)),
    ]
    print(*aligned(lines), sep="\n")
    if not tuned.reached:
        print("Other keys, wider bounds (--vary) or more --max-runs may reach it.", file=sys.stderr)
        sys.exit(3)


def _best_so_far(row: "Row") -> str:
    from spikeloop.studies.rhythm import rhythm_text

    if not row.cycles:
        return "no rhythm yet"
    steady = "steady" if row.steady else "not steady"
    return f"best: {rhythm_text(row._asdict())}, {steady}"
