"""The package works outside the checkout, on the oldest and the newest Python."""

import os
import subprocess
from pathlib import Path
from shutil import which

import pytest

import spikeloop
from support import CHECKOUT, PATIENT, as_options, assert_matches_reference, needs


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("python", ["3.10", "3.13"])
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_runs_the_loop(source, python):
    needs(which("uv"), "uv")
    requirement = f"spikeloop @ git+{CHECKOUT.as_uri()}"
    if source == "wheel":
        subprocess.run(["uv", "build", "--quiet", "--out-dir=dist", CHECKOUT], check=True)
        (requirement,) = Path("dist").glob("*.whl")
    subprocess.run(["uv", "venv", "--quiet", f"--python={python}", "env"], check=True)
    subprocess.run(["uv", "pip", "install", "--quiet", "--python=env", requirement], check=True)

    command = ["env/bin/spikeloop", "run", "--duration=2", "--out=run", *as_options(PATIENT)]
    subprocess.run(command, check=True, env=os.environ | {"XDG_CACHE_HOME": str(Path.cwd())})
    assert_matches_reference(spikeloop.load("run"), windows=2000)
    assert "uPlot" in Path("run/report.html").read_text()
