"""What this host offers to a real-time run, and what to do where it falls short."""

import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from shutil import which
from typing import NamedTuple

from spikeloop.recipe import Recipe
from spikeloop.runtime.jitter import wake_up_delays_ns
from spikeloop.runtime.pinning import allowed_cpus, plan_cpus
from spikeloop.runtime.quota import cpu_quota

MEASURE_NS = 1_000_000_000
"""For each CPU in use."""
TOLERATED_LATE_SHARE = 0.01
_SLEEP = "--set timing.wait=sleep"


class Finding(NamedTuple):
    topic: str
    found: str
    advice: str = ""
    """Empty if all is well."""


def examine(recipe: Recipe) -> Iterator[Finding]:
    cpus = allowed_cpus()
    plan = plan_cpus(recipe, cpus) if cpus else {}
    yield judge_cpus(cpus, plan)
    if plan:
        yield judge_cores(plan, cpus, {cpu: _core_of(cpu) for cpu in cpus})
    yield judge_quota(recipe, cpus, cpu_quota())
    yield judge_priority(_may_be_real_time())
    window_ns = recipe.clock.window_us * 1000
    windows = max(1, MEASURE_NS // window_ns)
    used: Sequence[int | None] = sorted({*plan.values()}) or [None]
    for cpu in used:
        delays_ns = wake_up_delays_ns(cpu, window_ns, windows, recipe.timing.wait == "spin")
        yield judge_jitter(recipe, cpu, delays_ns)


def judge_cpus(cpus: list[int], plan: Mapping[str, int]) -> Finding:
    if not cpus:
        advice = "Use Linux for punctual runs. The results are the same either way."
        return Finding("CPUs", "this system can't pin a process", advice)
    places = ", ".join(f"{node} on {cpu}" for node, cpu in plan.items())
    advice = (
        f"Services that share a CPU take turns. Allow {len(plan)} CPUs, with taskset, "
        "a container's cpuset or a virtual machine's settings."
    )
    return Finding("CPUs", f"{len(cpus)} allowed: {places}", advice * (len(cpus) < len(plan)))


def judge_cores(plan: Mapping[str, int], cpus: list[int], cores: Mapping[int, str]) -> Finding:
    """`cores` names the physical core of each allowed CPU."""
    used = sorted({*plan.values()})
    twins = [f"{a} and {b}" for a in used for b in used if a < b and cores[a] == cores[b]]
    if not twins:
        return Finding("Cores", "the CPUs in use are on separate cores")
    apart = sorted({cores[cpu]: cpu for cpu in cpus}.values())[-len(used) :]
    advice = "They slow each other down. " + (
        f"Start spikeloop under `taskset -c {','.join(map(str, apart))}`."
        if len(apart) == len(used)
        else f"If deadlines are missed, use a host with {len(used)} physical cores."
    )
    return Finding("Cores", f"CPUs {', '.join(twins)} are threads of one core", advice)


def judge_quota(recipe: Recipe, cpus: list[int], quota: float | None) -> Finding:
    if quota is None:
        return Finding("Quota", "no CPU quota")
    found, spinning = f"a CPU quota of {quota:g}", min(len(cpus), len(recipe.nodes))
    if recipe.timing.wait != "spin" or quota >= spinning:
        return Finding("Quota", found)
    advice = f"Limit CPUs with a cpuset instead, or {_SLEEP}."
    return Finding("Quota", f"{found} will throttle services that spin on {spinning} CPUs", advice)


def judge_priority(allowed: bool) -> Finding:
    """Never a warning: the services don't ask for it, and most runs don't need it."""
    # The kernel throttles a real-time process that never sleeps.
    how = f"allowed: on a busy host, use `chrt --fifo 10` with {_SLEEP}"
    if not allowed:
        how = "not allowed: for a busy host, raise the rtprio limit (ulimit -r) to 10"
    return Finding("Priority", f"real-time priority is {how}")


def judge_jitter(recipe: Recipe, cpu: int | None, delays_ns: list[int]) -> Finding:
    delays_us = sorted(delay_ns / 1000 for delay_ns in delays_ns)
    count = len(delays_us)
    late_share = sum(delay_us > recipe.clock.window_us for delay_us in delays_us) / count
    spread = "/".join(f"{delays_us[at]:.0f}" for at in (count // 2, count * 99 // 100, -1))
    found = f"wakes {spread} µs late (p50/p99/max), {late_share:.1%} by over a window"
    advice = (
        "Expect as many missed deadlines. Move other work off this CPU, use real-time priority, "
        "or lengthen clock.window_us."
    )
    topic = "Jitter" if cpu is None else f"Jitter, CPU {cpu}"
    return Finding(topic, found, advice * (late_share > TOLERATED_LATE_SHARE))


def _core_of(cpu: int) -> str:
    siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
    return siblings.read_text() if siblings.exists() else str(cpu)


def _may_be_real_time() -> bool:
    """Limits, capabilities and cgroups all have a say, so only a try tells."""
    command = ["chrt", "--fifo", "10", "true"]
    return bool(which("chrt")) and subprocess.run(command, capture_output=True).returncode == 0
