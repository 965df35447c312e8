"""The state machine gives the undisturbed frames, or stops with a reason. It never hangs."""

import random
from dataclasses import replace
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fake_network import (
    FAULTS,
    FOR_EVER_MS,
    MS,
    NAMES,
    Fault,
    Network,
    Schedule,
    undisturbed_frames,
)
from spikeloop_protocol.lockstep import Lockstep
from spikeloop_protocol.terms import Start

REASONS = {"completed", "excessive_lag", "frame_timeout", "join_timeout", "cannot_rejoin"}
NODES = NAMES[:3]


def healing(schedule):
    """With a lag limit that covers the faults, and the time to notice and repair each."""
    faults_ms = sum(fault.for_ms + 350 for fault in schedule.faults)
    repairs_ms = schedule.windows * (schedule.latency_ms + schedule.jitter_ms + 300 * schedule.loss)
    return replace(schedule, patience_ms=faults_ms + repairs_ms + 2000 * schedule.loss + 50)


def draw_schedule(draw, heals):
    nodes = NAMES[: draw.randint(2, 4)]
    windows, slowness = draw.randint(1, 40), draw.choice([0.1, 1, 1, 10])
    lengths_ms = [1, 10, 100, 400] if heals else [10, 400, 2000, FOR_EVER_MS]
    faults = [
        Fault(
            draw.choice(FAULTS),
            draw.uniform(-30, 30) if draw.random() < 0.2 else draw.uniform(0, windows * slowness),
            draw.choice(lengths_ms),
            *draw.sample(nodes, 2),
        )
        for _ in range(draw.randint(0 if heals else 1, 4))
    ]
    # A run lives on in its nodes, so to heal it needs one that is never killed.
    faults = [f for f in faults if not (heals and f.kind == "kill" and f.node == survivor(faults))]
    schedule = Schedule(
        seed=draw.randrange(2**32),
        nodes=nodes,
        windows=windows,
        paced=draw.random() < 0.7,
        patience_ms=draw.choice([5, 50, 300]),
        loss=draw.choice([0, 0.01, 0.1, 0.3]),
        duplication=draw.choice([0, 0.3]),
        latency_ms=draw.choice([0.05, 0.5, 5]),
        jitter_ms=draw.choice([0, 1, 10]),
        faults=tuple(faults),
        early_faults=not heals and draw.random() < 0.3,
    )
    return healing(schedule) if heals else schedule


def survivor(faults):
    killed = [fault.node for fault in faults if fault.kind == "kill"]
    return next((name for name in NAMES[:2] if name not in killed), NAMES[0])


def check(schedule, heals):
    network, expected = Network(schedule).run(), undisturbed_frames(schedule)
    lost = {f.node for f in schedule.faults if f.kind in ("kill", "freeze") and f.for_ms > 10**6}
    for name, host in network.hosts.items():
        assert host.frames == expected[name][: len(host.frames)], schedule
        if host.ending or name not in lost:
            assert host.ending.reason in ({"completed"} if heals else REASONS), schedule
            if host.ending.reason == "completed":
                assert len(host.frames) == schedule.windows, schedule
            else:
                assert host.ending.culprit in schedule.nodes and host.ending.detail, schedule
    return network


def check_seeds(seeds):
    for seed in seeds:
        heals = seed % 3 > 0
        check(draw_schedule(random.Random(seed), heals), heals)


def test_the_first_fault_schedules():
    check_seeds(range(200))


@pytest.mark.slow
@pytest.mark.parametrize("thousand", range(10))
def test_ten_thousand_fault_schedules(thousand):
    check_seeds(range(1000 * thousand, 1000 * (thousand + 1)))


@settings(max_examples=60)
@given(draw=st.randoms(use_true_random=False), heals=st.booleans())
def test_any_fault_schedule(draw, heals):
    check(draw_schedule(draw, heals), heals)


@pytest.mark.parametrize("order", [*permutations(NODES)])
def test_any_start_order_gives_one_run_and_one_origin(order):
    network = Network(Schedule(latency_ms=0.2))
    network.launch_ms = dict(zip(order, (0, 700, 3000), strict=True))
    hosts = network.run().hosts.values()
    assert {host.ending.reason for host in hosts} == {"completed"}
    assert len({host.run_id for host in hosts}) == 1
    origins_ns = [host.member.start.origin_ns - host.offset_ns for host in hosts]
    assert max(origins_ns) - min(origins_ns) < 0.2 * MS  # Though the clocks are hours apart.
    for host, origin_ns in zip(hosts, origins_ns, strict=True):
        lags_ns = [began - origin_ns - n * MS for n, began in enumerate(host.began_ns)]
        assert min(lags_ns) >= 0 and max(lags_ns) < 0.1 * MS


@pytest.mark.parametrize(("latency_ms", "keeps_up"), [(0.9, True), (1.5, False)])
def test_latency_must_fit_in_a_window(latency_ms, keeps_up):
    network = Network(Schedule(windows=300, latency_ms=latency_ms, patience_ms=20)).run()
    reasons = {host.ending.reason for host in network.hosts.values()}
    assert reasons == {"completed" if keeps_up else "excessive_lag"}


@pytest.mark.parametrize("paced", [True, False])
@pytest.mark.parametrize("kind", ["freeze", "kill"])
@pytest.mark.parametrize("late", NODES)
def test_all_name_the_node_that_is_absent(late, kind, paced):
    fault = Fault(kind, 1, 2000 if kind == "freeze" else FOR_EVER_MS, late, None)
    network = Network(Schedule(windows=200, paced=paced, patience_ms=500, faults=(fault,))).run()
    endings = {host.ending[:2] for host in network.hosts.values() if host.member}
    assert endings == {("excessive_lag" if paced else "frame_timeout", late)}


def test_a_node_that_only_waits_for_the_absent_one_is_not_named():
    deaf = Fault("cut", 5.5, FOR_EVER_MS, "flexor", "plant")
    kill = Fault("kill", 8, FOR_EVER_MS, "plant", None)
    late_stop = Fault("stall", 490, 100, "flexor2", "flexor")
    hosts = Network(Schedule(patience_ms=500, faults=(deaf, kill, late_stop))).run().hosts
    assert hosts["flexor2"].ending.culprit == hosts["flexor"].ending.culprit == "plant"


@pytest.mark.parametrize("step_ms", [1.2, 3, 30])
@pytest.mark.parametrize("slow", NODES)
def test_all_name_the_node_that_cannot_keep_up(slow, step_ms):
    network = Network(Schedule(windows=1000, patience_ms=50))
    network.hosts[slow].step_ns = round(step_ms * MS)
    assert {host.ending[:2] for host in network.run().hosts.values()} == {("excessive_lag", slow)}


def test_windows_that_are_run_again_do_not_count_as_lag():
    lockstep = Lockstep("plant", Schedule(patience_ms=100).terms(), Start("run", 0, 20), 0)
    lockstep.resume(5, [[]] * 5, 0)
    assert (lockstep.overdue(120 * MS), lockstep.overdue(121 * MS)) == (False, True)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("odd", NODES)
def test_every_node_names_the_key_that_differs(odd, seed):
    network = Network(Schedule(seed=seed, loss=0.3))
    network.launch_ms[NODES[seed % 3]] = 3000
    for name, host in network.hosts.items():
        host.terms = network.schedule.terms({"seed": "0", "body.mass": str(name == odd)})
    for host in network.run().hosts.values():
        assert host.ending.reason == "mismatch" and "body.mass" in host.ending.detail
        assert not host.frames


def test_a_missing_peer_is_named():
    network = Network(Schedule())
    del network.launch_ms["flexor2"]
    network.run()
    for name in network.launch_ms:
        ending = network.hosts[name].ending
        assert ending == ("join_timeout", "flexor2", "still waiting for flexor2 after 5 s")


def test_a_run_that_lost_every_node_cannot_be_resumed():
    kills = tuple(Fault("kill", 10, 100, name, None) for name in NODES)
    network = Network(Schedule(faults=kills)).run()
    assert {host.ending.reason for host in network.hosts.values()} == {"cannot_rejoin"}
