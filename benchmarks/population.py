"""The largest population that holds 1 kHz on one core: `python -m benchmarks.population`.

One controller of Elevate neurons, with spread, runs in real time against the joint, which has a
core of its own. A size *holds* if every run completes, and the median share of windows that either
node misses is within one point of the share for a single neuron, which is what the host costs.
"""

import argparse
from statistics import median

import numpy as np

import spikeloop
from spikeloop.records.record import missed

SIZES = 1, 500, 1000, 1500, 2000, 2500, 3000, 3500, 4000, 5000, 6000, 8000
DURATION_S = 2
ALLOWANCE = 0.01


def recipe(neurons):
    tables = spikeloop.load_recipe().tables()
    inputs = {"sensory": ["plant.flexor"]}
    tables["controllers"] = {"flexor": {"neurons": neurons, "inputs": inputs}}
    tables["controllers"]["flexor"]["spread"] = {"g_kca": 0.05, "g_leak": 0.05}
    tables["motor"]["actuators"]["hinge"]["gains"] = {"flexor": 1}
    return spikeloop.Recipe.model_validate(tables)


def one_run(neurons):
    """The missed share, the controller's callback p50 and p99 in µs, and its rate in Hz."""
    record = spikeloop.run(recipe(neurons), duration_s=DURATION_S)
    late = np.any([missed(part.timing, record.header) for part in record.parts.values()], axis=0)
    callback_us = record.summary["nodes"]["flexor"]["callback_us"]
    rate_hz = len(record["flexor"].spikes) / neurons / record.summary["duration_s"]
    share = late.mean() if record.outcome.reason == "completed" else np.inf
    return share, callback_us["p50"], callback_us["p99"], rate_hz


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    print(f"{'neurons':>8}{'missed':>9}{'callback p50':>14}{'p99, µs':>9}{'rate, Hz':>10}")
    largest, hosts_share = 0, None
    for neurons in SIZES:
        runs = np.array([one_run(neurons) for _ in range(rounds)])
        share, p50_us, p99_us, rate_hz = map(median, runs.T)
        print(f"{neurons:8}{share:9.2%}{p50_us:14.0f}{p99_us:9.0f}{rate_hz:10.0f}", flush=True)
        hosts_share = share if hosts_share is None else hosts_share
        if hosts_share > 5 * ALLOWANCE:
            raise SystemExit("This host is too busy to hold 1 kHz even with one neuron.")
        if np.isinf(runs).any() or share > hosts_share + ALLOWANCE:
            break
        largest = neurons
    print(f"The largest that holds 1 kHz: {largest} neurons (goal: 1000 or more)")


if __name__ == "__main__":
    main()
