"""How late this host lets a process start a window."""

import os
import time
from contextlib import ExitStack

import psutil

from spikeloop.runtime.pinning import allowed_cpus


def wake_up_delays_ns(cpu: int | None, window_ns: int, windows: int, spin: bool) -> list[int]:
    """Wait for each release on `cpu`, as a service with nothing to compute would."""
    with ExitStack() as cleanup:
        if cpu is not None:
            cleanup.callback(psutil.Process().cpu_affinity, allowed_cpus())
            psutil.Process().cpu_affinity([cpu])
        delays_ns, origin_ns = [], time.monotonic_ns()
        for window in range(1, windows + 1):
            while (early_ns := origin_ns + window * window_ns - time.monotonic_ns()) > 0:
                if spin:
                    os.sched_yield()
                else:
                    time.sleep(early_ns / 1e9)
            delays_ns.append(-early_ns)
        return delays_ns
