"""Run the Compose file for real, on the engine that `docker` talks to: python deploy/check.py

It works in a copy of the checkout, and removes its containers and its volume afterwards.
COMPOSE names another command than `docker compose`. Arguments go to pytest.
On a busy host, allow more lag: SPIKELOOP_OPTIONS="--set timing.max_lag_ms=60000"
"""

import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

if __name__ == "__main__":
    sys.exit(pytest.main([__file__, "-vs", "-n0", "--timeout=1800", *sys.argv[1:]]))

from spikeloop import load
from support import CHECKOUT, NODES, assert_matches_reference, recorded_windows, wait_until

COMPOSE = shlex.split(os.environ.get("COMPOSE", "docker compose"))
OWNER = (os.getuid(), os.getgid()) if os.getuid() else (1234, 1234)
"""Of the copy. Run as root, the check plays a user who is not."""


def output_of(*command, env=None, **options):
    merged = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    result = subprocess.run(command, env=os.environ | (env or {}), **merged, **options)
    assert result.returncode == 0, result.stdout
    return result.stdout


def compose(*arguments, options=""):
    """`options` add to those of the caller's environment."""
    options = f"{os.environ.get('SPIKELOOP_OPTIONS', '')} {options}"
    environment = {"COMPOSE_PROJECT_NAME": "spikeloop-check", "SPIKELOOP_OPTIONS": options}
    return output_of(*COMPOSE, *arguments, env=environment)


def runs():
    return {*Path().glob("runs/*")}


def up_to_the_end(options=""):
    before = runs()
    log = compose("up", options=options)
    (run,) = runs() - before
    assert "Rhythm" in log and (run / "report.html").exists(), log
    assert load(run).outcome.reason == "completed", log
    return run, log


def up_until_under_way(options=""):
    before = runs()
    compose("up", "--detach", options=options)
    (run,) = wait_until(lambda: runs() - before)
    report = run / "report.html"
    wait_until(lambda: recorded_windows(run) > 2000 or report.exists())
    assert not report.exists(), f"the run ended by itself: {load(run).outcome}"
    return run


@pytest.fixture(scope="module", autouse=True)
def project(tmp_path_factory):
    copy = tmp_path_factory.mktemp("compose") / "project"
    shutil.copytree(CHECKOUT, copy, ignore=shutil.ignore_patterns(".*", "runs", "__pycache__"))
    shutil.copy(CHECKOUT / ".dockerignore", copy)
    output_of("chown", "-R", "{}:{}".format(*OWNER), copy)
    os.chdir(copy)
    compose("build")
    yield
    compose("down", "--volumes")


def test_plain_up_gives_the_reference_spikes_and_compiles_nothing():
    run, log = up_to_the_end()
    print(log)
    assert_matches_reference(load(run))
    for container in compose("ps", "--all", "--quiet").split():
        assert "/kernels/" not in output_of("docker", "diff", container)


def test_stop_is_prompt_and_keeps_the_record():
    run = up_until_under_way()
    began_s = time.monotonic()
    compose("stop")
    print(f"stopped in {(took_s := time.monotonic() - began_s):.2f} s")
    record = load(run)
    assert record.outcome.reason == "interrupted" and record.windows > 1000
    assert all(record[node].manifest.outcome for node in NODES)
    assert_matches_reference(record, windows=record.windows)
    assert took_s < 2


def test_up_works_again_even_after_a_kill():
    killed = up_until_under_way()
    compose("kill")
    run, _ = up_to_the_end()
    assert_matches_reference(load(run))
    assert load(killed).outcome.reason == "incomplete"


def test_a_killed_container_rejoins():
    run = up_until_under_way("--duration 10 --set timing.max_lag_ms=60000")
    container = compose("ps", "--quiet", "flexor").strip()
    for verb in ("kill", "start"):
        output_of("docker", verb, container)
    wait_until((run / "report.html").exists)
    assert load(run)["flexor"].manifest.rejoins == 1
    assert_matches_reference(load(run), windows=10_000)


def test_the_owner_reads_and_deletes_the_records():
    up_to_the_end("--duration 1")
    as_owner = {} if os.getuid() else {"user": OWNER[0], "group": OWNER[1], "extra_groups": []}
    output_of("sh", "-c", "cksum runs/*/*/* runs/*/report.html && rm -r runs", **as_owner)
    assert not Path("runs").exists()
