"""The commands that make a record."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from spikeloop.cli.options import (
    Duration,
    Log,
    LogStyle,
    Out,
    RecipeName,
    Settings,
    Unpaced,
    resolve,
)
from spikeloop.cli.views import leave_report
from spikeloop.errors import InputError, StartError
from spikeloop.runtime.lifeline import lifeline
from spikeloop.runtime.signals import Signalled, interruptible

if TYPE_CHECKING:
    from spikeloop.recipe import Recipe


def run(
    recipe: RecipeName = "joint",
    settings: Settings = None,
    duration: Duration = None,
    out: Out = None,
    unpaced: Unpaced = False,
    log: Log = LogStyle.quiet,
) -> None:
    """Run one pinned service per node, in real time."""
    resolved = resolve(recipe, settings, duration)
    from spikeloop.cli.progress import ProgressLine
    from spikeloop.runtime.launcher import Launcher

    run_id, folder = new_run(out)
    progress, signal = ProgressLine(folder, resolved), None
    try:
        launcher = Launcher(resolved, folder, run_id, paced=not unpaced, log=log.value)
        with interruptible(), launcher:
            if log is LogStyle.json:
                launcher.wait()
            else:
                _explain_start(resolved, folder)
                launcher.wait(progress.show)
    except Signalled as interrupt:
        signal = interrupt.number
    finally:
        progress.clear()
    conclude(folder, signal)


def sim(
    recipe: RecipeName = "joint",
    settings: Settings = None,
    duration: Duration = None,
    out: Out = None,
) -> None:
    """The same run in one process, as fast as it goes."""
    resolved = resolve(recipe, settings, duration)
    run_id, folder = new_run(out)
    from spikeloop.runtime.loop import Loop
    from spikeloop.runtime.manifests import describe_run
    from spikeloop.runtime.simulation import record_loop

    loop, signal = Loop([resolved]), None
    try:
        with interruptible():
            record_loop(loop, describe_run(resolved, run_id, "in_process"), folder)
    except Signalled as interrupt:
        signal = interrupt.number
    conclude(folder, signal)


def serve(
    node: Annotated[str, typer.Argument(metavar="NODE", help="A controller's name, or plant.")],
    recipe: RecipeName = "joint",
    settings: Settings = None,
    duration: Duration = None,
    out: Out = None,
    cpu: Annotated[int | None, typer.Option(metavar="N", help="The CPU to pin to.")] = None,
    unpaced: Unpaced = False,
    log: Log = LogStyle.text,
) -> None:
    """Run one node. It binds bus.NODE and connects to the other bus addresses."""
    launcher = lifeline()
    try:
        resolved = resolve(recipe, settings, duration)
        from spikeloop.runtime.serving import serve_node

        run_id = launcher.run_id if launcher else None
        status = serve_node(node, resolved, out, cpu, not unpaced, log.value, run_id)
    except (InputError, StartError) as error:
        if not launcher:
            raise
        launcher.report(str(error))
        status = 2 if isinstance(error, InputError) else 3
    sys.stdout.flush()
    os._exit(status)  # All is closed, and unloading numba would only keep the launcher waiting.


def new_run(out: Path | None) -> tuple[str, Path]:
    """A run id, and a folder that is free for it."""
    from spikeloop.records.writing import RUNS_FOLDER, check_unused, new_run_id

    run_id = new_run_id()
    folder = out or RUNS_FOLDER / run_id
    check_unused(folder)
    return run_id, folder


def conclude(folder: Path, signal: int | None) -> NoReturn:
    """Print the summary of a run that has ended, and exit with its status."""
    from spikeloop.api import load
    from spikeloop.cli.printing import print_summary
    from spikeloop.records import COMPLETED
    from spikeloop.records.reading import read_manifests

    if signal and not read_manifests(folder):
        sys.exit(128 + signal)
    record = load(folder)
    print_summary(record)
    if record.header.pacing != "in_process":
        leave_report(record, in_a_hurry=signal is not None)
    sys.exit(128 + signal if signal else 0 if record.outcome.reason == COMPLETED else 3)


def _explain_start(recipe: "Recipe", folder: Path) -> None:
    from spikeloop.runtime.host import judge_quota
    from spikeloop.runtime.pinning import allowed_cpus, plan_cpus
    from spikeloop.runtime.quota import cpu_quota

    if not (cpus := allowed_cpus()):
        print("This system can't pin a process, so the services float.", file=sys.stderr)
    elif len(cpus) < len(recipe.nodes):
        plan = ", ".join(f"{node} on {cpu}" for node, cpu in plan_cpus(recipe, cpus).items())
        print(f"{len(recipe.nodes)} services share {len(cpus)} CPUs: {plan}.", file=sys.stderr)
    if (quota := judge_quota(recipe, cpus, cpu_quota())).advice:
        print(f"warning: {quota.found}. {quota.advice}", file=sys.stderr)
    if observers := ", ".join(recipe.timing.observers):
        print(f"The start waits for {observers} to listen to {folder}.", file=sys.stderr)
