"""Sweeps on a real Dask cluster, on loopback."""

import shutil
import socket
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import psutil
import pytest

import spikeloop
from spikeloop import InputError, load_recipe
from spikeloop.studies.sweep import workers
from spikeloop.studies.sweep.batch import run_batch
from spikeloop.studies.sweep.family import Family
from support import needs, wait_until
from sweep_support import EXAMPLES

needs(find_spec("distributed"), "Dask")

# While the file `hold` exists, a step names its process and waits, so a kill lands mid-batch.
HELD = """
import os, pathlib, time
from spikeloop.neurons.elevate import Elevate

FOLDER = pathlib.Path({folder!r})

class Held(Elevate):
    started = False

    def step(self):
        while not self.started and (FOLDER / "hold").exists():
            (FOLDER / f"{{os.getpid()}}.pid").touch()
            time.sleep(0.01)
        self.started = True
        super().step()
"""


@pytest.fixture
def cluster():
    from distributed import LocalCluster

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    options = {"scheduler_kwargs": {"dashboard": False}, "memory_limit": 0, **loopback}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster


def test_a_killed_worker_changes_no_row(cluster, tmp_path):
    Path("held.py").write_text(HELD.format(folder=str(tmp_path)))
    vary = {"drive.g_tonic": np.linspace(0.02, 0.08, 200)}

    def sweep(out, **where):
        spikeloop.sweep(
            "joint", {"neuron.model": "held:Held"}, vary=vary, duration_s=2, out=out, **where
        )
        return Path(out).read_bytes()

    expected = sweep("local.csv", workers=1)
    Path("hold").touch()
    with ThreadPoolExecutor(1) as background:
        rows = background.submit(sweep, "cluster.csv", scheduler=cluster.scheduler_address)
        try:
            busy = wait_until(lambda: next(Path().glob("*.pid"), None))
            assert int(busy.stem) in [nanny.pid for nanny in cluster.workers.values()]
            psutil.Process(int(busy.stem)).kill()
        finally:
            Path("hold").unlink()
        assert rows.result() == expected


def test_a_users_file_travels_to_a_worker_that_lacks_it(tmp_path, monkeypatch):
    shutil.copy(EXAMPLES / "lif.py", "mine.py")
    settings = {"neuron.model": "mine.py:LeakyIntegrateAndFire", "duration_s": 0.2}
    family = Family(load_recipe("joint", settings), ["seed"])
    expected = run_batch(family, [(0,)])
    Path("mine.py").unlink()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    assert run_batch(family, [(0,)]) == expected
    assert expected[0].stop_reason == "completed"


def test_a_worker_with_other_data_files_refuses():
    Path("eye.csv").write_text("azimuth_deg,elevation_deg\n0,0\n")
    family = Family(load_recipe("looming", {"eyes.tip.columns_file": "eye.csv"}), ["seed"])
    Path("eye.csv").write_text("azimuth_deg,elevation_deg\n0,1\n")
    with pytest.raises(InputError, match="another version"):
        run_batch(family, [(0,)])


def test_a_scheduler_that_does_not_answer_is_explained(monkeypatch):
    monkeypatch.setattr(workers, "_CLUSTER_TIMEOUT_S", 0.3)
    with socket.socket() as closed, pytest.raises(InputError, match="cannot reach a Dask"):
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        spikeloop.sweep(vary={"seed": [1]}, scheduler=address, out="a.csv")
    assert not Path("a.csv").exists()
