import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from shutil import which

import pytest

from spikeloop.cli.running import _explain_start
from spikeloop.recipe import load_recipe
from spikeloop.runtime import host, pinning, quota
from spikeloop.runtime.jitter import wake_up_delays_ns
from spikeloop.runtime.pinning import allowed_cpus, plan_cpus
from spikeloop.runtime.quota import cpu_quota
from support import cli, needs

JOINT = load_recipe()


def test_doctor_examines_the_cpus_that_it_is_allowed():
    needs(which("taskset"), "taskset")
    cpu = allowed_cpus()[-1]
    command = ["taskset", "-c", str(cpu), sys.executable, "-m", "spikeloop", "doctor"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert f"1 allowed: flexor on {cpu}, extensor on {cpu}, plant on {cpu}" in output
    assert "Allow 3 CPUs" in output
    for topic in ("Cores", "Quota", "Priority", f"Jitter, CPU {cpu}"):
        assert output.count(f"  {topic}  ") == 1


def test_doctor_refuses_a_bad_recipe():
    assert "timing.wait" in cli("doctor", "--set=timing.wait=nap", status=2).stderr


def test_a_system_that_cannot_pin_is_still_measured(monkeypatch):
    monkeypatch.setattr(host, "allowed_cpus", list)
    monkeypatch.setattr(host, "MEASURE_NS", 5_000_000)
    findings = {finding.topic: finding for finding in host.examine(JOINT)}
    assert list(findings) == ["CPUs", "Quota", "Priority", "Jitter"]
    assert "can't pin" in findings["CPUs"].found


@pytest.mark.parametrize(
    ("cores", "advice"),
    [("abcdabcd", ""), ("aabbccdd", "taskset -c 3,5,7"), ("abab", "3 physical cores")],
)
def test_threads_of_one_core_are_found(cores, advice):
    cpus = list(range(len(cores)))
    finding = host.judge_cores(plan_cpus(JOINT, cpus), cpus, dict(enumerate(cores)))
    assert advice in finding.advice and bool(advice) == bool(finding.advice)


def version_1(group, quota_us):
    return {f"cpu/{group}/cpu.cfs_quota_us": quota_us, f"cpu/{group}/cpu.cfs_period_us": 100_000}


@pytest.mark.parametrize(
    ("memberships", "files", "expected"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 1.5),
        ("0::/a/b", {"a/b/cpu.max": "max 100000"}, None),
        ("0::/a/b", {"a/b/cpu.max": "200000 100000", "a/cpu.max": "25000 50000"}, 0.5),
        ("0::/a", {"b/cpu.max": "50000 100000"}, None),
        ("0::/a:b", {"a:b/cpu.max": "50000 100000"}, 0.5),
        ("3:cpuset:/b\n2:cpu,cpuacct:/a\n0::/", version_1("a", 200_000) | version_1("b", 1000), 2),
        ("1:cpu:/docker/named-by-the-host", version_1(".", 50_000), 0.5),
        ("1:cpu:/", version_1(".", -1), None),
        (None, {}, None),
    ],
)
def test_the_tightest_quota_is_found(memberships, files, expected):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": memberships} if memberships else {}).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(f"{text}\n")
    assert cpu_quota(Path()) == expected


@pytest.mark.parametrize(
    ("cpus", "limit", "wait", "warns"),
    [
        (8, 2.5, "spin", True),
        (8, 3, "spin", False),
        (2, 2, "spin", False),
        (8, 1, "sleep", False),
        (8, None, "spin", False),
    ],
)
def test_run_warns_of_a_quota_that_throttles(cpus, limit, wait, warns, monkeypatch, capsys):
    monkeypatch.setattr(pinning, "allowed_cpus", lambda: list(range(cpus)))
    monkeypatch.setattr(quota, "cpu_quota", lambda: limit)
    _explain_start(load_recipe(settings={"timing.wait": wait}), Path())
    warnings = [line for line in capsys.readouterr().err.splitlines() if "quota" in line]
    assert len(warnings) == warns
    assert all("quota of 2.5" in line and "timing.wait=sleep" in line for line in warnings)


def test_a_user_without_privileges_is_told_which_limit_to_raise():
    def give_up_privileges():
        resource.setrlimit(resource.RLIMIT_RTPRIO, (0, 0))

    needs(which("setpriv"), "setpriv")
    no_capability = ["setpriv", "--bounding-set=-sys_nice"] if os.geteuid() == 0 else []
    command = [*no_capability, sys.executable, "-m", "spikeloop", "doctor"]
    output = subprocess.check_output(command, text=True, preexec_fn=give_up_privileges)
    assert "not allowed" in output and "rtprio" in output


@pytest.mark.parametrize("spin", [True, False])
def test_measuring_never_wakes_early_and_restores_the_affinity(spin):
    cpus, began_ns = allowed_cpus(), time.monotonic_ns()
    delays_ns = wake_up_delays_ns(cpus[0] if cpus else None, 1_000_000, 20, spin)
    assert time.monotonic_ns() - began_ns >= 20_000_000
    assert len(delays_ns) == 20 and min(delays_ns) >= 0
    assert allowed_cpus() == cpus


@pytest.mark.parametrize(("late", "warns"), [(10, False), (11, True)])
def test_jitter_is_judged_against_the_window(late, warns):
    finding = host.judge_jitter(JOINT, 3, [3_000_000] * late + [2000] * (1000 - late))
    assert f"2/3000/3000 µs late (p50/p99/max), {late / 10}%" in finding.found
    assert bool(finding.advice) == warns
