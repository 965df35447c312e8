"""Services that are frozen, killed, restarted, late or told to stop."""

import json
import signal
import time
from itertools import permutations
from pathlib import Path

import numpy as np
import psutil
import pytest

import spikeloop
from service_support import advance, interrupt, options, outcomes, serve_all, undisturbed
from spikeloop.records.record import LAG
from support import NODES, recorded_windows, wait_until

slow = pytest.mark.slow


def each_node(quick):
    return [node if node == quick else pytest.param(node, marks=slow) for node in NODES]


def freeze(service, seconds):
    service.send_signal(signal.SIGSTOP)
    time.sleep(seconds)
    service.send_signal(signal.SIGCONT)


def kill(*services):
    for service in services:
        service.kill()
    for service in services:
        service.wait()


def test_short_freezes_change_nothing_but_the_misses(start):
    services = serve_all(start, *options(timing__wait="spin"), "--log=json")
    for service in services.values():
        advance(100)
        freeze(service, 0.3)
    advance(700)
    masks = {
        node: {tuple(psutil.Process(thread.id).cpu_affinity()) for thread in threads}
        for node, service in services.items()
        for threads in [psutil.Process(service.pid).threads()]
    }
    interrupt(services.values())
    record = undisturbed(reason="interrupted")
    for node, figures in record.summary["nodes"].items():
        assert figures["missed"] >= 3 * 290
        assert record[node].timing[:, LAG].min() >= 0  # No window starts before its release.
        assert masks[node] == {tuple(figures["cpus"])} and len(figures["cpus"]) == 1
        assert len([json.loads(line) for line in services[node].output.splitlines()]) < 20


@slow
@pytest.mark.parametrize("frozen", NODES)
def test_the_origin_does_not_move_after_a_freeze(frozen, start):
    services = serve_all(start, *options(5, timing__wait="spin"))
    advance()
    freeze(services[frozen], 0.3)
    for service in services.values():
        service.ends_with(0)
    for part in undisturbed().parts.values():
        lag_us, _, _, callback_us = part.timing[-1]
        assert part.timing[:, LAG].max() > 290_000
        assert part.manifest.wall_s == pytest.approx(4.999 + (lag_us + callback_us) / 1e6, abs=1e-4)


@pytest.mark.parametrize("frozen", each_node("extensor"))
def test_a_long_freeze_stops_all_and_names_the_node(frozen, start):
    services = serve_all(start, *options(timing__max_lag_ms=500))
    advance()
    services[frozen].send_signal(signal.SIGSTOP)
    for node in sorted(NODES, key=frozen.__eq__):
        services[node].send_signal(signal.SIGCONT)
        assert f"{frozen} is late" in services[node].ends_with(3)
    assert {(o.reason, o.culprit) for o in outcomes().values()} == {("excessive_lag", frozen)}
    undisturbed(reason="excessive_lag")


@slow
@pytest.mark.parametrize("pacing", [[], ["--unpaced"]])
@pytest.mark.parametrize("killed", NODES)
def test_a_kill_stops_the_others_and_loses_under_a_second(killed, pacing, start):
    limits = options(timing__max_lag_ms=500, timing__frame_timeout_s=1)
    services = serve_all(start, *limits, *pacing)
    advance(500)
    kill(services.pop(killed))
    for service in services.values():
        assert f"{killed} is late" in service.ends_with(3)
    record = undisturbed(reason="frame_timeout" if pacing else "excessive_lag")
    assert outcomes()[killed] is None
    assert max(recorded_windows("run", node) for node in NODES) - record.windows <= 1026
    assert "earlier run" in start("serve", killed, *limits, *pacing).ends_with(2)


def test_each_service_rejoins_under_the_default_out(start):
    arguments = options(out=None)
    services = serve_all(start, *arguments)
    run = wait_until(lambda: next(Path("runs").glob("*"), None))
    for killed in (["plant"], ["flexor", "extensor"]):
        advance(300, run)
        kill(*(services[node] for node in killed))
        services |= {node: start("serve", node, *arguments) for node in killed}
    advance(500, run)
    interrupt(services.values())
    record = undisturbed(run, "interrupted")
    assert [*Path("runs").iterdir()] == [run]
    assert [part.manifest.rejoins for part in record.parts.values()] == [1, 1, 1]


@slow
@pytest.mark.parametrize("pacing", [[], ["--unpaced"]])
@pytest.mark.parametrize("killed", [*([node] for node in NODES), ["extensor", "plant"]], ids=str)
def test_a_run_with_a_restart_completes(killed, pacing, start):
    arguments = [*options(30 if pacing else 5), *pacing]
    services = serve_all(start, *arguments)
    advance(5000 if pacing else 500)
    kill(*(services[node] for node in killed))
    services |= {node: start("serve", node, *arguments) for node in killed}
    for service in services.values():
        service.ends_with(0)
    for node, part in undisturbed().parts.items():
        assert part.manifest.rejoins == (node in killed)
        assert np.isnan(part.timing[:, LAG]).sum() <= (1026 if node in killed else 0)


@slow
def test_strangers_cannot_join_or_end_a_run(start):
    services = serve_all(start, *options())
    advance(300)
    assert "another service is using it" in start("serve", "plant", *options(out="x")).ends_with(2)
    kill(services["plant"])
    assert "has no part of plant" in start("serve", "plant", *options(out="x")).ends_with(2)
    assert "seed is 7 on plant" in start("serve", "plant", *options(seed=7)).ends_with(2)
    services["plant"] = start("serve", "plant", *options())
    advance(500)
    interrupt(services.values())
    undisturbed(reason="interrupted")
    assert not Path("x").exists()


@slow
def test_a_run_whose_services_were_all_killed_stays_as_it_is(start):
    services = serve_all(start, *options())
    advance(300)
    kill(*services.values())
    windows = undisturbed(reason="incomplete").windows
    for service in serve_all(start, *options()).values():
        assert "cannot_rejoin" in service.ends_with(2)
    assert spikeloop.load("run").windows == windows


def test_a_mismatch_names_the_key_on_every_node(start):
    late = start("serve", "extensor", *options())
    wait_until(lambda: "waiting to start" in late.output)
    late.send_signal(signal.SIGSTOP)
    odd = start("serve", "plant", *options(body__damping=0.03))
    early = start("serve", "flexor", *options())
    wait_until(lambda: "body.damping" in early.output)
    late.send_signal(signal.SIGCONT)
    for service in (odd, early, late):
        assert "error: mismatch: body.damping is 0.0" in service.ends_with(2)
    assert not Path("run").exists()


def test_a_missing_peer_is_named_and_the_wait_ends(start):
    output = start("serve", "plant", *options(timing__join_timeout_s=1.5)).ends_with(3)
    assert "error: join_timeout: still waiting for flexor, extensor after 1.5 s" in output
    assert "peers=['flexor', 'extensor']" in output


@slow
@pytest.mark.parametrize("order", [*permutations(NODES)], ids="-".join)
def test_any_start_order(order, start):
    services = []
    for node in order:
        if services:
            wait_until(lambda: "waiting to start" in services[-1].output)
        if len(services) == 2 and order == NODES:
            time.sleep(10)
        services.append(start("serve", node, *options(0.5)))
    for service in services:
        service.ends_with(0)
    assert undisturbed().windows == 500


@slow
def test_a_name_that_begins_another_is_a_different_node(start):
    settings = {"controllers.flexor2": {"g_start": 0.5, "inputs": {"peer": ["flexor"]}}}
    record = spikeloop.run(settings=settings | {"timing.max_lag_ms": 60_000}, duration_s=1)
    assert record == spikeloop.simulate(settings=settings, duration_s=1)
    assert not np.array_equal(record["flexor"].spikes, record["flexor2"].spikes)


@pytest.mark.parametrize("number", [signal.SIGTERM, pytest.param(signal.SIGINT, marks=slow)])
@pytest.mark.parametrize("phase", ["loading", "joining"])
def test_a_signal_before_the_start_leaves_nothing(phase, number, start):
    service = start("serve", "plant", *options())
    maps = Path(f"/proc/{service.pid}/maps")
    if phase == "loading":
        wait_until(lambda: "numpy" in maps.read_text())
    else:
        wait_until(lambda: "waiting to start" in service.output)
    service.send_signal(number)
    service.ends_with(128 + number)
    assert not Path("run").exists()


@slow
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
@pytest.mark.parametrize("phase", ["waiting for a frame", "catching up"])
def test_a_signal_mid_run_leaves_a_record(phase, number, start):
    services = serve_all(start, *options())
    advance()
    plant, flexor = services["plant"], services["flexor"]
    flexor.send_signal(signal.SIGSTOP)
    wait_until(lambda: phase == "catching up" or phase in plant.output)
    if phase == "catching up":
        time.sleep(8)
        flexor.send_signal(signal.SIGCONT)
        advance(300)
    plant.send_signal(number)
    plant.ends_with(128 + number)
    flexor.send_signal(signal.SIGCONT)
    for node in ("flexor", "extensor"):
        assert len(services[node].ends_with(3).splitlines()) < 15
    record = undisturbed(reason="interrupted")
    assert {outcome.culprit for outcome in outcomes().values()} == {"plant"}
    assert phase != "catching up" or record["plant"].timing[-1, LAG] > 1e6


@slow
def test_memory_is_flat(start):
    services = serve_all(start, *options(), "--unpaced")
    processes = [psutil.Process(service.pid) for service in services.values()]
    advance(5000)
    before = np.array([process.memory_info().rss for process in processes])
    advance(20_000)
    after = np.array([process.memory_info().rss for process in processes])
    interrupt(services.values())
    assert (after - before).max() < 2**19 and after.max() < 200e6
