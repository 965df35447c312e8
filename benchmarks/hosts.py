"""Three hosts with a key, with and without 1% packet loss: `python -m benchmarks.hosts`.

Needs root and nftables. Each run is the default recipe's first 3 s, unpaced, and must give the
same record as a run in one process.
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import spikeloop
from spikeloop_protocol.keys import write_key

from .namespaces import Hosts

NODES = ("flexor", "extensor", "plant")
DURATION_S, ROUNDS = 3, 5


def windows_per_second(loss_percent, expected):
    with tempfile.TemporaryDirectory() as folder, Hosts(NODES, loss_percent) as hosts:
        key, run = Path(folder, "bus.key"), Path(folder, "run")
        write_key(key)
        options = [
            *(f"--set=bus.{node}=tcp://{node}.test:5555" for node in NODES),
            *(f"--set=bus.key_file={key}", f"--duration={DURATION_S}", f"--out={run}"),
            *("--unpaced", "--log=quiet"),
        ]
        serve = [sys.executable, "-m", "spikeloop", "serve"]
        services = [subprocess.Popen([*hosts.on(node), *serve, node, *options]) for node in NODES]
        statuses = [service.wait() for service in services]
        if any(statuses) or (record := spikeloop.load(run)) != expected:
            sys.exit(f"the run with {loss_percent}% loss is wrong; exit statuses: {statuses}")
        return record.windows / record.summary["wall_s"]


def main():
    expected = spikeloop.simulate(duration_s=DURATION_S)
    rounds = [[windows_per_second(loss, expected) for loss in (0, 1)] for _ in range(ROUNDS)]
    clean, lossy = map(median, zip(*rounds, strict=True))
    ratio = median(lossy / clean for clean, lossy in rounds)
    print(f"no loss  {clean:6.0f} windows/s")
    print(f"1% loss  {lossy:6.0f} windows/s, {ratio:.2f} of that")


if __name__ == "__main__":
    main()
