"""The commands that put a run to the test."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from spikeloop.cli.options import Duration, RecipeName, RunPath, Settings, resolve
from spikeloop.errors import InputError
from spikeloop.runtime.signals import interruptible


def replay(
    run: RunPath,
    recipe: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Supplies your classes and files, checked by hash."),
    ] = None,
    settings: Settings = None,
) -> None:
    """Feed a record's sensory counts again, and check that its spikes come out the same."""
    from spikeloop import api
    from spikeloop.recipe.loading import is_file_key, parse_setting

    for key, _ in map(parse_setting, settings or ()):
        if not (key.endswith(".model") or is_file_key(key)):
            raise InputError(f"--set {key}: a replay takes only classes and files from outside")
    own = resolve(recipe or "joint", settings, None) if recipe or settings else None
    record = api.load(run)
    with interruptible():
        difference = api.replay(record, own)
    if difference:
        print(f"The replay departs from the record in {difference}.")
        sys.exit(3)
    spikes = sum(len(part.spikes) for part in record.parts.values())
    print(f"The replay is exact: all {spikes} spikes of {record.windows} windows.")


def arms(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets a record per arm, and arms.html.")],
    recipe: RecipeName = "joint",
    settings: Settings = None,
    duration: Duration = None,
    silence: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="CONTROLLER or CONTROLLER.NEURON. [default: the last]"),
    ] = None,
) -> None:
    """Run and compare the five arms: intact, disconnected, shuffled, silenced and replay."""
    resolved = resolve(recipe, settings, duration)
    from spikeloop.cli.printing import aligned
    from spikeloop.records.writing import check_unused
    from spikeloop.studies.arms import run_arms
    from spikeloop.studies.summary import rhythm_verdict, spike_totals, summarise
    from spikeloop.views.arms import write_comparison

    check_unused(out)
    with interruptible():
        records, notes, passed = run_arms(out, resolved, silence or ())
        write_comparison(records, notes, out / "arms.html")
    rows: list[tuple[str, ...]] = [("arm", "motor spikes", "sensory spikes", "rhythm")]
    for arm, record in records.items():
        summary = summarise(record)
        rows.append((arm, *map(str, spike_totals(summary)), rhythm_verdict(summary)))
    print(*aligned(rows), "", *notes, f"The records and arms.html are in {out}.", sep="\n")
    sys.exit(0 if passed else 3)
