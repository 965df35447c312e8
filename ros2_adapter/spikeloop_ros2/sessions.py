"""The adapter's two lives: beside services that run elsewhere, or with services of its own."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from threading import Event

from spikeloop.errors import StartError
from spikeloop.recipe import Recipe
from spikeloop.runtime.bus import Bus
from spikeloop.runtime.launcher import Launcher
from spikeloop.runtime.manifests import describe_run
from spikeloop.runtime.observer import Observer
from spikeloop.runtime.outcomes import interrupted
from spikeloop_ros2 import OBSERVER, Options
from spikeloop_ros2.graph import Graph
from spikeloop_ros2.relay import Relay
from spikeloop_ros2.stand_in import StandIn
from spikeloop_ros2.start import Start


def attach(
    bus: Bus, options: Options, stopped: Callable[[], bool], newer: Callable[[], Bus | None]
) -> None:
    """Mirror each run on a bus until `stopped`. Between runs, move to any `newer` bus."""
    while not stopped():
        with Graph([*bus.addresses], (), options.clock) as graph:
            graph.log.info("listening for a run; --run would start one")
            while not stopped() and [*bus.addresses] == graph.names:
                bus = _mirror_one_run(graph, bus, options, stopped, newer)


def _mirror_one_run(
    graph: Graph,
    bus: Bus,
    options: Options,
    stopped: Callable[[], bool],
    newer: Callable[[], Bus | None],
) -> Bus:
    with Observer(bus, frames=True) as observer:
        relay = Relay(graph, options, observer, Start(graph, options, None))
        over = relay.run(lambda: stopped() or (relay.idle and newer() not in (None, bus)))
    if relay.mirror and (over or not stopped()):
        relay.mirror.finish()
        graph.show_start(0)
    return newer() or bus


def launch(
    graph: Graph,
    recipe: Recipe,
    options: Options,
    out: Path,
    run_id: str,
    on_tick: Callable[[], object],
) -> None:
    """Run the services that aren't external, to the end. An interrupt still closes everything."""
    observers = sorted({*recipe.timing.observers, OBSERVER})
    timing = recipe.timing.model_copy(update={"observers": observers})
    recipe = recipe.model_copy(update={"timing": timing})
    header = describe_run(recipe, run_id, "paced")
    graph.describe(header)
    start, services_ended = Start(graph, options, header), Event()

    def relay_run(bus: Bus) -> None:
        with ExitStack() as held:
            observer = held.enter_context(Observer(bus, frames=True))
            stand_ins = [
                held.enter_context(StandIn(node, recipe, header, bus, out, start.discovery))
                for node in options.external
            ]
            relay = Relay(graph, options, observer, start, stand_ins)
            try:
                relay.run(lambda: services_ended.is_set() and relay.idle)
            finally:
                for stand_in in stand_ins:
                    stand_in.stop(interrupted(stand_in.node))
        if relay.mirror:
            relay.mirror.finish()
            graph.flush()

    def tick() -> None:
        if relaying.done():
            relaying.result()
        on_tick()

    with ThreadPoolExecutor(1) as pool:
        try:
            with Launcher(recipe, out, run_id, paced=True, external=options.external) as launcher:
                relaying = pool.submit(relay_run, launcher.bus)
                try:
                    launcher.wait(tick)
                except StartError:
                    services_ended.set()
                    relaying.result()  # If the relay failed, that is what stopped them.
                    raise
        finally:
            services_ended.set()
    relaying.result()
