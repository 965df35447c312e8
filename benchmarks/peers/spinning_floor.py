"""The deadlines that the host itself misses: an empty spinning loop on each CPU that nodes use."""

import json
import sys
import time

from . import lockstep


def spin(node, exchange, windows):
    """Return how late each tick was seen, in seconds."""
    origin = lockstep.agree_on_origin(exchange)
    lateness_s = []
    for window in range(windows):
        tick = origin + window * lockstep.WINDOW_S
        while (now := time.monotonic()) < tick:
            pass
        lateness_s.append(now - tick)
    return lateness_s


def main(windows):
    lateness_s = lockstep.run_nodes(spin, sorted(set(lockstep.node_cpus())), windows)
    print(json.dumps({"missed_share": lockstep.missed_share(lateness_s)}))


if __name__ == "__main__":
    main(int(sys.argv[1]))
