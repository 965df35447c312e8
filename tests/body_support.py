"""What the tests of several bodies share."""

import subprocess
import sys
from importlib.util import find_spec

import pytest

from support import needs


def needs_extra_of(model):
    if model == "fly" and sys.version_info < (3, 12):
        pytest.skip("FlyGym 2 doesn't exist for this Python")
    if module := {"mujoco": "mujoco", "fly": "flygym"}.get(model):
        needs(find_spec(module), f"the extra {model}")


def assert_replays(folder):
    command = [sys.executable, "-m", "spikeloop", "replay", folder]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
