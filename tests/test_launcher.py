"""`run` leaves no process behind, however it ends."""

import os
import signal
from pathlib import Path

import psutil
import pytest

from service_support import advance, options, outcomes, undisturbed
from spikeloop.folders import private_folder
from spikeloop.recipe import load_recipe
from spikeloop.runtime import pinning
from support import NODES, SPIKELOOP, cli, wait_until

slow = pytest.mark.slow


def services_of(run):
    def started():
        children = psutil.Process(run.pid).children()
        lines = {child: child.cmdline() for child in children}
        found = {line[4]: child for child, line in lines.items() if line[3:4] == ["serve"]}
        return len(found) == len(NODES) and found

    return wait_until(started)


def alive(services):
    def lives(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [node for node, process in services.items() if lives(process)]


def assert_nothing_left(services):
    assert not alive(services)
    assert not [*private_folder().glob("*/*.sock"), *Path().glob("run/**/bus.json")]


@pytest.mark.parametrize(
    ("number", "send"),
    [
        (signal.SIGINT, os.killpg),
        pytest.param(signal.SIGTERM, os.kill, marks=slow),
        pytest.param(signal.SIGHUP, os.killpg, marks=slow),
    ],
)
def test_a_signal_ends_the_run_with_a_summary(number, send, start):
    run = start("run", *options(), start_new_session=True)
    services = services_of(run)
    advance()
    send(run.pid, number)
    assert "interrupted" in run.ends_with(128 + number)
    assert_nothing_left(services)
    assert {outcome.reason for outcome in outcomes().values()} == {"interrupted"}
    undisturbed(reason="interrupted")


@pytest.mark.parametrize("send", [os.killpg, os.kill])
def test_ctrl_c_while_the_services_load(send, start):
    run = start("run", *options(timing__observers=["never"]), start_new_session=True)
    services = services_of(run)
    send(run.pid, signal.SIGINT)
    run.ends_with(130)
    assert_nothing_left(services)
    assert not Path("run").exists()


def test_the_services_end_when_the_launcher_is_killed(start):
    run = start("run", *options())
    services = services_of(run)
    advance()
    run.kill()
    wait_until(lambda: not alive(services))
    undisturbed(reason="interrupted")


@slow
def test_a_service_that_is_stuck_ends_when_the_launcher_is_killed(start):
    Path("stuck.py").write_text(
        "import pathlib, time\n"
        "from spikeloop.neurons.elevate import Elevate\n"
        "class Stuck(Elevate):\n"
        "    def step(self):\n"
        "        pathlib.Path('stuck').touch()\n"
        "        while True:\n"
        "            time.sleep(1)\n"
    )
    run = start("run", *options(neuron__model="stuck:Stuck"))
    services = services_of(run)
    wait_until(Path("stuck").exists)
    run.kill()
    wait_until(lambda: not alive(services))


@slow
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
def test_a_service_that_is_lost_is_named(number, start):
    run = start("run", *options(timing__max_lag_ms=500))
    services = services_of(run)
    advance()
    services["flexor"].send_signal(number)
    assert "excessive_lag: flexor is late" in run.ends_with(3)
    assert not alive(services)
    undisturbed(reason="excessive_lag")


def test_a_service_that_dies_before_the_start_is_named(start):
    run = start("run", *options(timing__observers=["never"]))
    services = services_of(run)
    services["plant"].kill()
    assert "error: plant ended before the start" in run.ends_with(3)
    assert_nothing_left(services)


@slow
def test_two_runs_at_once_and_one_in_a_deep_folder(start):
    deep = Path(*["a deep folder"] * 20)
    runs = [start("run", *options(2, out)) for out in ("run", "run", deep)]
    assert sorted(run.wait(120) for run in runs) == [0, 0, 2]
    assert any("choose another --out" in run.output for run in runs)
    assert undisturbed("run").header.run_id != undisturbed(deep).header.run_id


@slow
def test_only_allowed_cpus_are_chosen(start):
    cpu = pinning.allowed_cpus()[-1]
    confined = ["taskset", "--cpu-list", cpu, *SPIKELOOP]
    assert "3 services share 1 CPU" in start("run", *options(0.2), program=confined).ends_with(0)
    assert [part.manifest.cpus for part in undisturbed().parts.values()] == [[cpu]] * 3


def test_a_cpu_that_is_not_allowed_is_refused():
    assert "CPU 9999 is not allowed" in cli("serve", "plant", "--cpu=9999", status=2).stderr


def test_a_system_without_affinity_runs_unpinned(monkeypatch):
    monkeypatch.delattr(psutil.Process, "cpu_affinity")
    assert pinning.pin(load_recipe("joint"), "plant", 3, held=None) is None
