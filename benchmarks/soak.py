"""A long paced run, with each service's memory: `python -m benchmarks.soak [SECONDS]`."""

import sys
import tempfile
import time

import psutil

import spikeloop


def main(duration_s=600.0):
    spikeloop.simulate(duration_s=0.01)  # A service that compiles keeps more memory.
    with tempfile.TemporaryDirectory() as folder:
        command = ["-m", "spikeloop", "run", f"--duration={duration_s}", f"--out={folder}"]
        run, began_s = psutil.Popen([sys.executable, *command]), time.monotonic()
        for share in (0.05, 0.25, 0.5, 0.75, 0.99):
            time.sleep(max(0, began_s + share * duration_s - time.monotonic()))
            sizes = [f"{service.memory_info().rss / 1e6:.1f}" for service in run.children()]
            print(f"after {share * duration_s:g} s the services hold {', '.join(sizes)} MB")
        assert run.wait() == 0
        assert spikeloop.load(folder) == spikeloop.simulate(duration_s=duration_s)
        print("The record has every window, and equals that of sim.")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
