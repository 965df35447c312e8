"""The table of commands."""

from typing import Annotated

import typer

from spikeloop import __version__
from spikeloop.cli import (
    doctor,
    experiments,
    keys,
    recipes,
    records,
    ros2,
    running,
    sweep,
    tune,
    views,
)

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"spikeloop {__version__}")
        raise typer.Exit


@app.callback()
def spikeloop(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Spiking-neuron control that is paced by the wall clock, lossless and deterministic."""


for command in (
    running.run,
    running.sim,
    running.serve,
    keys.key,
    recipes.recipe,
    records.summary,
    records.export,
    views.report,
    views.watch,
    experiments.replay,
    experiments.arms,
    sweep.sweep,
    tune.tune,
    doctor.doctor,
):
    app.command()(command)
app.command(cls=ros2.RosCommand)(ros2.ros2)
