"""Real services for tests that disturb them."""

import os
import socket
import subprocess
from pathlib import Path

import numpy as np

import spikeloop
from spikeloop.records.reading import read_manifests
from support import (
    NODES,
    PATIENT,
    as_options,
    assert_matches_reference,
    needs,
    recorded_windows,
    wait_until,
)

GENTLE = PATIENT | {
    "timing.wait": "sleep",
    "timing.max_lag_ms": 300_000,
    "timing.join_timeout_s": 300,
}
"""Spinning would only slow the other processes of a test."""


def needs_namespaces(*kinds):
    works = os.getuid() == 0 and not subprocess.run(["unshare", *kinds, "true"]).returncode
    needs(works, f"root, with unshare {' '.join(kinds)}")


def options(duration="inf", out="run", **settings):
    """`timing__max_lag_ms=5` stands for --set timing.max_lag_ms=5."""
    changes = GENTLE | {key.replace("__", "."): value for key, value in settings.items()}
    return [f"--duration={duration}", *([f"--out={out}"] if out else []), *as_options(changes)]


def serve_all(start, *arguments, **popen):
    return {node: start("serve", node, *arguments, **popen) for node in NODES}


def advance(windows=1, run="run"):
    """Wait until every part is so many windows ahead of where any is now."""
    goal = max(recorded_windows(run, node) for node in NODES) + windows

    def shortest():
        return min(recorded_windows(run, node) for node in NODES)

    while (reached := shortest()) < goal:  # However slow the machine, only a stall times out.
        wait_until(lambda: shortest() > reached)


def interrupt(services):
    """Stop one of them, which stops the others."""
    first, *others = services
    first.terminate()
    first.ends_with(143)
    for service in others:
        service.ends_with(3)


def outcomes(run="run"):
    return {node: manifest.outcome for node, manifest in read_manifests(Path(run)).items()}


def undisturbed(run="run", reason="completed"):
    """The record, once it is known to hold what a run without faults gives, bit for bit."""
    record = spikeloop.load(run)
    assert record.outcome.reason == reason, record.outcome
    assert record.windows > 0 and not record.missing_parts
    expected = spikeloop.simulate(duration_s=record.windows / 1000)
    for node, part in record.parts.items():
        assert np.array_equal(part.spikes, expected[node].spikes)
        assert np.array_equal(part.state, expected[node].state)
    if record.windows <= 30_000:
        assert_matches_reference(record, windows=record.windows)
    return record


def free_ports(count, host="127.0.0.1"):
    """Ports that the system won't hand to an outgoing connection while a service starts."""
    ports = []
    for port in np.random.default_rng().permutation(range(20_000, 30_000)).tolist():
        with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
            try:
                probe.bind((host, port))
            except OSError:
                continue
        ports.append(port)
        if len(ports) == count:
            return ports
    raise OSError(f"no free port on {host}")


def tcp_bus(host="127.0.0.1"):
    return {
        f"bus__{node}": f"tcp://{host}:{port}"
        for node, port in zip(NODES, free_ports(len(NODES)), strict=True)
    }
