"""Observers see the record as it is written, and can't disturb it."""

import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import zmq

from service_support import GENTLE, advance, options, undisturbed
from spikeloop.recipe import load_recipe
from spikeloop.runtime.bus import Bus, bus_in
from spikeloop.runtime.launcher import Launcher
from spikeloop.runtime.observer import Observer, Windows
from spikeloop_protocol.link import Publisher
from spikeloop_protocol.messages import Frame
from support import NODES, wait_until


def listen(observer, until):
    events = []

    def drained():
        events.extend(iter(observer.receive, None))
        return until()

    wait_until(drained)
    return events


def ended(observer):
    return sum(bool(manifest.outcome) for manifest in observer.manifests.values()) == len(NODES)


def test_a_named_observer_holds_the_start_and_sees_every_window():
    recipe = load_recipe("joint", GENTLE | {"timing.observers": ["test"], "duration_s": 0.5})
    with (
        Launcher(recipe, Path("run"), "observed", paced=True) as launcher,
        Observer(launcher.bus, frames=True) as observer,
    ):
        sockets = [Path(address[len("ipc://") :]) for address in launcher.bus.addresses.values()]
        wait_until(lambda: all(map(Path.exists, sockets)))
        time.sleep(0.3)
        assert observer.receive() is None and not any(Path("run").glob("*/manifest.json"))
        start_unix_ns = time.time_ns() + 300_000_000
        observer.announce("test", start_unix_ns)
        events = listen(observer, lambda: ended(observer))
        launcher.wait()
    assert observer.missed_windows == dict.fromkeys(NODES, 0)
    for node, part in undisturbed().parts.items():
        seen = [e.part for e in events if type(e) is Windows and e.part.manifest.node == node]
        for array in ("state", "spikes", "timing"):
            whole = np.concatenate([getattr(stretch, array) for stretch in seen])
            assert np.array_equal(whole, getattr(part, array))
        assert {e.window for e in events if type(e) is Frame and e.node == node} == {*range(500)}
        assert part.manifest.origin_unix_ns > start_unix_ns - 100_000_000


@pytest.mark.slow
def test_an_observer_that_never_comes_is_named(start):
    run = start("run", *options(timing__observers=["ros2"], timing__join_timeout_s=10))
    assert "the observer ros2 is not listening" in run.ends_with(3)


@pytest.mark.slow
def test_a_frozen_observer_disturbs_nothing_and_knows_its_gap(start):
    run = start("run", "--unpaced", *options())
    with Observer(wait_until(lambda: bus_in(Path("run"))), frames=True) as observer:
        listen(observer, lambda: len(observer._next_window) == len(NODES))
        advance(15_000)
        listen(observer, lambda: all(observer.missed_windows.values()))
        run.terminate()
        run.ends_with(143)
    undisturbed(reason="interrupted")


def test_an_observer_says_that_it_lacks_the_key():
    bus = Bus({"plant": "ipc://plant.sock"}, None)
    with (
        zmq.Context() as context,
        closing(Publisher(context, bus.addresses["plant"], zmq.curve_keypair()[1])),
        Observer(bus) as observer,
    ):
        assert listen(observer, lambda: observer.key_problems) == []
        assert "needs a key" in observer.key_problems.pop()
