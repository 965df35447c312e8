"""The loop beside its baselines and its peers: `python -m benchmarks [--peers]`.

Each round runs every contestant once, in turn. A row gives the medians over the rounds, and the
median of the rounds' ratios. spikeloop runs the real model, with recording on.
"""

import argparse
import subprocess
import sys
import tempfile
import time
import timeit
from collections import defaultdict
from statistics import median

import numpy as np

import spikeloop
from spikeloop.records.record import finish_us, missed
from spikeloop.runtime.loop import Loop

from . import peers

PACED_WINDOWS, UNPACED_WINDOWS, PEER_WINDOWS = 10_000, 30_000, 5_000


def completed(record):
    assert record.outcome.reason == "completed", record.outcome
    return record


def paced():
    """As for the baselines: the worst node's p99, and the windows that any node missed."""
    record = completed(spikeloop.run(duration_s=PACED_WINDOWS / 1000))
    timings = [part.timing for part in record.parts.values()]
    p99_us = max(np.percentile(finish_us(timing), 99) for timing in timings)
    return p99_us, np.any([missed(timing, record.header) for timing in timings], axis=0).mean()


def unpaced_windows_per_s():
    record = completed(spikeloop.run(duration_s=UNPACED_WINDOWS / 1000, paced=False))
    return record.windows / record.summary["wall_s"]


def sim_us_per_window():
    record = completed(spikeloop.simulate())
    return 1e6 * record.summary["wall_s"] / record.windows


def neuron_us_per_window(calls=50_000):
    neuron = Loop([spikeloop.load_recipe()]).nodes["flexor"].neuron
    neuron.g_exc[:] = 0.04
    return 1e6 * timeit.timeit(neuron.step, number=calls) / calls


def start_s():
    """From the command to the release of window 0."""
    with tempfile.TemporaryDirectory() as folder:
        began_ns = time.time_ns()
        command = [sys.executable, "-m", "spikeloop", "run", "--duration=0.1", "--out", folder]
        subprocess.run(command, check=True, capture_output=True)
        return (spikeloop.load(folder)["plant"].manifest.origin_unix_ns - began_ns) / 1e9


def one_round(with_peers):
    """Rows of (what, ours, the other's name, theirs)."""
    p99_us, missed_share = paced()
    plain = peers.plain(PACED_WINDOWS, paced=True)
    yield "1 kHz: finish p99, µs", p99_us, "plain", plain["finish_p99_us"]
    for name, figures in (("plain", plain), ("floor", peers.floor(PACED_WINDOWS))):
        yield "1 kHz: windows missed, %", 100 * missed_share, name, 100 * figures["missed_share"]

    rate = unpaced_windows_per_s()
    rivals = {"plain": peers.plain(UNPACED_WINDOWS // 2, paced=False)}
    rivals["bare libzmq"] = peers.bare_zeromq(UNPACED_WINDOWS)
    if with_peers:
        rivals |= {"Zenoh": peers.zenoh(UNPACED_WINDOWS), "dora-rs": peers.dora(PEER_WINDOWS)}
    for name, figures in rivals.items():
        yield "unpaced: windows/s", rate, name, figures["windows_per_s"]

    yield "command to window 0, s", start_s(), "goal", 2
    if with_peers:
        loop_us = sim_us_per_window()
        for name, unrolled in (("Brian2", False), ("Brian2, unrolled", True)):
            theirs = peers.brian2_loop(PEER_WINDOWS, unrolled)["us_per_window"]
            yield "sim: µs a window", loop_us, name, theirs
        neuron_us = neuron_us_per_window()
        yield (
            "one neuron: µs a window",
            neuron_us,
            "SNNLab",
            peers.snnlab(PEER_WINDOWS)["us_per_window"],
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--peers", action="store_true", help="install and run third-party peers too"
    )
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    spikeloop.simulate(duration_s=0.01)  # Fills the kernel cache.
    rows = defaultdict(list)
    for index in range(options.rounds):
        for what, ours, other, theirs in one_round(options.peers):
            rows[what, other].append((ours, theirs))
            print(f"round {index + 1}: {what}: {ours:.5g}; {other} {theirs:.5g}", file=sys.stderr)
    print(f"{'':26}{'spikeloop':>10}  {'beside':18}{'':>9}{'ours/theirs':>13}")
    for (what, other), pairs in rows.items():
        ours, theirs = map(median, zip(*pairs, strict=True))
        ratios = [mine / others for mine, others in pairs if others]
        ratio = f"{median(ratios):.3g}" if ratios else "-"
        print(f"{what:26}{ours:10.5g}  {other:18}{theirs:9.5g}{ratio:>13}")


main()
