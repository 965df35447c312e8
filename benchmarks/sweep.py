"""Sweeps beside Brian2's standalone C++, and tuning: `python -m benchmarks.sweep`.

We time a whole `spikeloop.sweep`, with numba loaded already: recipes, workers, synapses, the body,
the analysis and the CSV. Brian2 reports the CPU time of its run loop alone, for as many neurons, so
it is set beside our CPU time. Two cores are set beside one by the wall clock. Tuning is timed as a
command, from start to exit.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from statistics import median

import numpy as np

import spikeloop

from . import peers

VARY = {
    "drive.g_tonic": np.linspace(0.02, 0.08, 16),
    "muscles.increment": np.linspace(0.001, 0.008, 16),
}
NEURONS, WINDOWS, PEER_WINDOWS = 2 * 16 * 16, 30_000, 3_000
TARGETS = (0.63, 50), (0.69, 68)


def clocks_s():
    return np.array([time.perf_counter(), time.process_time()])


def us_per_neuron_window(workers):
    """By the wall clock, and in this process's CPU time."""
    began_s = clocks_s()
    rows = spikeloop.sweep(vary=VARY, workers=workers)
    elapsed_s = clocks_s() - began_s
    assert (rows["windows"] == WINDOWS).all()
    return 1e6 * elapsed_s / (NEURONS * WINDOWS)


def one_round():
    """Ours on one core (wall, CPU) and on two (wall), then Brian2 plain and unrolled."""
    theirs = (peers.brian2_standalone(NEURONS, PEER_WINDOWS, unrolled) for unrolled in (0, 1))
    ours = *us_per_neuron_window(1), us_per_neuron_window(2)[0]
    figures = [*ours, *(each["us_per_neuron_window"] for each in theirs)]
    print("round:", *(f"{us:.3f}" for us in figures), file=sys.stderr)
    return figures


def time_tuning(frequency_hz, excursion_deg):
    with tempfile.TemporaryDirectory() as folder:
        target = f"--frequency={frequency_hz}", f"--excursion={excursion_deg}"
        command = [
            sys.executable,
            "-m",
            "spikeloop",
            "tune",
            *target,
            "--workers=2",
            "-o",
            "a.toml",
        ]
        began_s = time.perf_counter()
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    print(f"\ntune took {time.perf_counter() - began_s:.1f} s (goal: under 60)")
    print(*(result.stdout or result.stderr).splitlines()[:2], sep="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    spikeloop.simulate(duration_s=0.01)
    one, cpu, two, plain, unrolled = np.array([one_round() for _ in range(rounds)]).T
    print(f"{'µs a neuron and window':28}{'median':>8}  ratio")
    print(f"{'sweep, one core':28}{median(one):8.3f}")
    print(f"{'sweep, one core, CPU time':28}{median(cpu):8.3f}")
    for name, us, ratios, meaning in (
        ("sweep, two cores", two, one / two, "as fast as one (goal: 1.8)"),
        ("Brian2 standalone", plain, plain / cpu, "our CPU time (goal: 3)"),
        ("Brian2 standalone, unrolled", unrolled, unrolled / cpu, "our CPU time"),
    ):
        print(f"{name:28}{median(us):8.3f}  {median(ratios):.2f} × {meaning}")
    for target in TARGETS:
        time_tuning(*target)


if __name__ == "__main__":
    main()
