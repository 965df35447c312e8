"""What several test modules share."""

import os

import pytest


def needs(present, what):
    """Skip for a user who lacks an optional tool; in CI its absence is a failure."""
    if not present:
        if os.environ.get("CI"):
            pytest.fail(f"CI must provide {what}")
        pytest.skip(f"needs {what}", allow_module_level=True)
