"""What needs no container engine. deploy/check.py does the rest."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from shutil import which

import pytest

from spikeloop import load, simulate
from support import (
    CHECKOUT,
    NODES,
    PATIENT,
    as_options,
    assert_matches_reference,
    cli,
    needs,
    recorded_windows,
    wait_until,
)

DEPLOY = CHECKOUT / "deploy"
PROGRAMS = Path(sys.executable).parent


@pytest.fixture
def services():
    """The services as Compose resolves them, given only the variables that a test sets."""
    plugin = which("docker") and subprocess.run(["docker", "compose"], capture_output=True)
    found = plugin and plugin.returncode == 0
    needs(found or which("docker-compose"), "Docker Compose")
    command = ["docker", "compose"] if found else ["docker-compose"]
    command += ["--file", CHECKOUT / "docker-compose.yml", "--env-file", os.devnull]

    def services(*options, **variables):
        outside = {name: os.environ[name] for name in os.environ if "SPIKELOOP" not in name}
        config = [*command, *options, "config", "--format=json"]
        return json.loads(subprocess.check_output(config, env=outside | variables))["services"]

    return services


@pytest.fixture
def up(services, start):
    """Start each service's own command, as a process of this host."""
    needs(which("flock"), "flock")
    path = os.pathsep.join(map(str, [DEPLOY, PROGRAMS, os.environ["PATH"]]))

    def up(options, **variables):
        options = " ".join([options, *as_options(PATIENT)])
        return {
            name: start(
                program=service["command"], env=os.environ | service["environment"] | {"PATH": path}
            )
            for name, service in services(SPIKELOOP_OPTIONS=options, **variables).items()
        }

    return up


def test_the_default_services_are_off_the_network_and_fit_any_host(services):
    default = services()
    assert default.keys() == {*NODES}
    assert len({service["image"] for service in default.values()}) == 1
    for service in default.values():
        assert service["network_mode"] == "none" and service["init"]
        assert "KILL" in service["cap_add"], "init could not pass on a stop signal"
        assert not {"ports", "cpuset", "cpus", "ulimits", "privileged"} & service.keys()


def test_the_ros2_profile_adds_the_adapter_to_the_same_bus(services):
    everything = services("--profile=ros2", SPIKELOOP_ROS2_OPTIONS="--help")
    adapter = everything["ros2"]
    assert adapter["volumes"] == everything["plant"]["volumes"]
    assert adapter["network_mode"] == adapter["ipc"] == "host"
    assert adapter["build"]["args"]["RUNTIME"] == "ros:humble"
    assert adapter["command"] == ["spikeloop", "ros2", "joint", "--help"]


def test_the_plant_concludes_its_own_run_among_others(up):
    cpu = min(os.sched_getaffinity(0))
    simulate(duration_s=0.1, out="runs/zzz")
    Path("my recipe.toml").write_text("duration_s = 1\n")
    nodes = up("", SPIKELOOP_RECIPE="my recipe.toml", SPIKELOOP_PLANT_CPU=str(cpu))
    outputs = {name: node.ends_with(0) for name, node in nodes.items()}
    (run,) = Path().glob("runs/2*")
    assert_matches_reference(load(run), windows=1000)
    assert load(run).summary["nodes"]["plant"]["cpus"] == [cpu]
    assert cli("summary", run).stdout in outputs["plant"]
    assert (run / "report.html").exists()


def test_a_refused_start_shows_no_earlier_run(up):
    simulate(duration_s=0.1, out="runs/earlier")
    for node in up("--set duration=1").values():
        assert len(node.ends_with(2).splitlines()) == 1


@pytest.mark.parametrize("stopped", ["plant", "flexor"])
def test_a_stop_signal_reaches_the_service(up, stopped):
    nodes = up("--duration inf")
    run = wait_until(lambda: next(Path().glob("runs/*"), None))
    wait_until(lambda: recorded_windows(run))
    nodes[stopped].send_signal(signal.SIGTERM)
    for name, node in nodes.items():
        node.ends_with(143 if name == stopped else 3)
    assert (load(run).outcome.reason, load(run).outcome.culprit) == ("interrupted", stopped)
    assert ("Rhythm" in nodes["plant"].output) == (stopped != "plant")


def test_a_command_given_no_run_takes_the_latest():
    assert "no record in runs/" in cli("summary", status=2).stderr
    for name in ("b", "c", "a"):
        simulate(duration_s=0.1, out=f"runs/{name}")
    assert cli("summary").stdout.endswith("runs/a\n")


def test_systemd_accepts_the_unit():
    needs(which("systemd-analyze"), "systemd-analyze")
    unit = (DEPLOY / "spikeloop@.service").read_text()
    Path("spikeloop@.service").write_text(unit.replace("/opt/spikeloop/bin", str(PROGRAMS)))
    verify = ["systemd-analyze", "verify", Path("spikeloop@plant.service").absolute()]
    result = subprocess.run(verify, capture_output=True, text=True)
    assert result.returncode == 0 and "spikeloop@" not in result.stderr, result.stderr
