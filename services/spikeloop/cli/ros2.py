"""The command of the ROS 2 adapter."""

import sys
import time
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperCommand

from spikeloop.cli.options import BusSource, Duration, Out, Settings, bus_source, resolve
from spikeloop.cli.running import conclude, new_run
from spikeloop.errors import InputError
from spikeloop.runtime.signals import Signalled, interruptible, on_stop_signal
from spikeloop_ros2 import DEFAULT_RATE_HZ, SHARE, Options

_ROS_ARGS = "--ros-args"
_PATIENT = "timing.join_timeout_s=1e6"


class RosCommand(TyperCommand):
    """Leaves ROS what lies between each --ros-args and the next `--`, or the end."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ours: list[str] = []
        side, theirs = ours, ctx.meta.setdefault(_ROS_ARGS, [])
        for argument in args:
            if argument == _ROS_ARGS:
                side = theirs
            elif argument == "--" and side is theirs:
                side = ours
            else:
                side.append(argument)
        return super().parse_args(ctx, ours)


def _print_share(wanted: bool) -> None:
    if wanted:
        print(SHARE)
        raise typer.Exit


def ros2(
    context: typer.Context,
    source: BusSource = None,
    settings: Settings = None,
    duration: Duration = None,
    run: Annotated[
        bool | None,
        typer.Option(
            "--run/--attach",
            help="Start the services too, or only listen. The next two options imply --run.",
        ),
    ] = None,
    external: Annotated[
        list[str] | None,
        typer.Option(metavar="NODE", help="A ROS node plays this node. Repeatable."),
    ] = None,
    wait_for_start: Annotated[
        bool, typer.Option("--wait-for-start", help="Idle until a launcher sets start_ns.")
    ] = False,
    listener: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Hold the start until this ROS node has subscribed."),
    ] = None,
    out: Out = None,
    rate: Annotated[
        float, typer.Option(metavar="HZ", help="The rate of /joint_states and /clock.")
    ] = DEFAULT_RATE_HZ,
    clock: Annotated[bool, typer.Option("--clock", help="Publish model time on /clock.")] = False,
    share: Annotated[
        bool,
        typer.Option("--share", callback=_print_share, help="Print the launch file's folder."),
    ] = False,
) -> None:
    """Show a run as ROS 2 nodes, or let ROS nodes take part in it. Takes --ros-args too."""
    if not 1e-6 <= rate <= 1e6:
        raise InputError(f"--rate should be from 1e-06 to 1e+06 Hz, not {rate:g}")
    options = Options([*dict.fromkeys(external or ())], wait_for_start, listener or (), rate, clock)
    if run or (run is None and (external or wait_for_start)):
        patience = [_PATIENT] if wait_for_start else []
        settings = [*patience, *(settings or ())]
        _launch(source, settings, duration, out, options, context.meta[_ROS_ARGS])
    for option, value in (("--external", external), ("--out", out)):
        if value is not None:
            raise InputError(f"{option} needs --run: without it, the adapter only listens")
    _attach(source, settings, duration, options, context.meta[_ROS_ARGS])


def _attach(
    source: str | None,
    settings: list[str] | None,
    duration_s: float | None,
    options: Options,
    ros_arguments: list[str],
) -> NoReturn:
    from spikeloop.runtime.bus import Bus, find_bus

    named = bus_source(source, settings, duration_s)
    bus = find_bus(named)

    def newer() -> Bus | None:
        return None if isinstance(named, Path) else find_bus(named)

    _require_ros()
    from spikeloop_ros2.graph import ros
    from spikeloop_ros2.sessions import attach

    signals: list[int] = []
    on_stop_signal(signals.append)
    with ros(ros_arguments):
        attach(bus, options, lambda: bool(signals), newer)
    sys.exit(128 + signals[0])


def _launch(
    source: str | None,
    settings: list[str],
    duration_s: float | None,
    out: Path | None,
    options: Options,
    ros_arguments: list[str],
) -> NoReturn:
    from spikeloop.recipe.loading import DEFAULT_RECIPE
    from spikeloop_ros2.fitness import check_external

    recipe = resolve(source or DEFAULT_RECIPE, settings, duration_s)
    check_external(recipe, options.external)
    run_id, folder = new_run(out)
    _require_ros()
    from spikeloop.cli.progress import ProgressLine
    from spikeloop_ros2.graph import Graph, ros
    from spikeloop_ros2.sessions import launch

    progress, received = ProgressLine(folder, recipe), None
    with ros(ros_arguments), Graph(recipe.nodes, options.external, options.clock) as graph:
        try:
            with interruptible():
                launch(graph, recipe, options, folder, run_id, progress.show)
                progress.clear()
                if options.wait_for_start:
                    graph.log.info("the run has ended; the nodes stay until they are interrupted")
                while options.wait_for_start:
                    time.sleep(0.1)
        except Signalled as interrupt:
            received = interrupt.number
        finally:
            progress.clear()
    conclude(folder, received)


def _require_ros() -> None:
    try:
        import spikeloop_ros2.graph  # noqa: F401
    except ImportError as error:
        raise InputError(
            f"cannot import ROS 2 ({str(error).splitlines()[0]}): install ros-humble-ros-base, run "
            "`source /opt/ros/humble/setup.bash`, and use the Python that it was built for"
        ) from None
