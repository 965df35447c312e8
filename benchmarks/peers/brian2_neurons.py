"""Tonically driven Elevate neurons as a Brian2 standalone C++ program on one thread."""

import json
import sys
from pathlib import Path

import brian2 as b2

from .brian2_elevate import elevate_group, run_time_us
from .elevate import G_TONIC


def main(neurons, windows, unrolled):
    # The build stays in the environment, so that a repeated measurement compiles little.
    build = Path(sys.prefix) / f"standalone-{neurons}-{unrolled:d}"
    b2.set_device("cpp_standalone", directory=str(build))
    group = elevate_group(neurons, unrolled)
    group.g_e = G_TONIC
    b2.Network(group).run(windows * b2.ms, namespace={})
    figures = {
        "us_per_neuron_window": run_time_us() / (neurons * windows),
        "spikes": int(group.crossings[0]),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
