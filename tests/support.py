"""What several test modules share."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

CHECKOUT = Path(__file__).parents[1]
DATA = CHECKOUT / "tests" / "data"
SPIKELOOP = (sys.executable, "-m", "spikeloop")
NODES = ("flexor", "extensor", "plant")
PATIENT = {"timing.max_lag_ms": 60_000, "timing.frame_timeout_s": 60}
"""For tests that aren't about the limits, which a busy machine must not fail."""


def needs(present, what):
    """Skip for a user who lacks an optional tool; in CI its absence is a failure."""
    if not present:
        if os.environ.get("CI"):
            pytest.fail(f"CI must provide {what}")
        pytest.skip(f"needs {what}", allow_module_level=True)


def reference(name):
    return json.loads((DATA / "joint" / f"{name}.json").read_text())


def reference_settings(name):
    """The settings that turn the default recipe into a reference run."""
    run = reference(name)
    return run["set"] | {key: run[key] for key in ("duration_s", "arm", "silenced") if key in run}


def assert_matches_reference(record, name="default", windows=None):
    """The record has exactly `windows` windows (by default all), equal to the reference's first."""
    run = reference(name)
    windows = round(run["duration_s"] * 1000) if windows is None else windows
    assert record.windows == windows
    for channel, expected in run["spike_windows"].items():
        assert record.spike_windows(channel).tolist() == [n for n in expected if n < windows]
    table, sampled = record.table(), np.array(run["samples"]["window"])
    within = sampled < windows
    tolerances = {"angle_rad": 1e-9, "velocity_rad_s": 1e-9, "flexor_mv": 1e-5, "extensor_mv": 1e-5}
    for column, tolerance in tolerances.items():
        if column in table:  # An external node has no state.
            expected = np.array(run["samples"][column])[within]
            np.testing.assert_allclose(table[column][sampled[within]], expected, 0, tolerance)


def as_options(settings):
    return [f"--set={key}={json.dumps(value)}" for key, value in settings.items()]


def cli(*arguments, status=0, **options):
    """Run a command to its end, and check its exit status."""
    command = [*SPIKELOOP, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == status, result.stdout + result.stderr
    assert "Traceback" not in result.stderr, result.stderr
    return result


def wait_until(condition, timeout_s=90):
    give_up_s = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < give_up_s, "timed out"
        time.sleep(0.01)
    return result


def recorded_windows(run, node="plant"):
    """How many windows a live service has written so far."""
    part = Path(run, node)
    return len(np.load(part / "state.npy", "r")) if (part / "manifest.json").exists() else 0
