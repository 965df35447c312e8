"""Disks that are full, folders that can't be written, and torn files."""

import os
import subprocess
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import spikeloop
from service_support import needs_namespaces, options, undisturbed
from spikeloop.errors import InputError
from spikeloop.records.checkpoints import CheckpointFile
from spikeloop.records.writing import PartWriter
from spikeloop.runtime.rejoin import recent_frames
from support import SPIKELOOP, cli

# Another user, who may read an interpreter in root's home but write nothing of ours.
AS_NOBODY = [
    *("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"),
    *("--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"),
]


@pytest.mark.parametrize("command", ["run --unpaced", pytest.param("sim", marks=pytest.mark.slow)])
def test_a_full_disk_gives_a_named_stop_and_a_readable_record(command, start):
    needs_namespaces("--mount")
    Path("disk").mkdir()
    script = (
        'mount -t tmpfs -o size=700k tmpfs disk; "$@"; status=$?; cp -r disk/run .; exit $status'
    )
    on_small_disk = ["unshare", "--mount", "sh", "-c", script, "sh", *SPIKELOOP]
    run = start(*command.split(), *options(out="disk/run"), program=on_small_disk)
    assert "write_error: cannot write the record: No space left on device" in run.ends_with(3)
    assert all(part.manifest.outcome for part in undisturbed(reason="write_error").parts.values())


@pytest.mark.slow
def test_a_full_log_does_not_end_a_run():
    with Path("/dev/full").open("w") as full:
        command = [*SPIKELOOP, "run", "--log=json", *options(0.2)]
        assert subprocess.run(command, stderr=full, stdout=subprocess.DEVNULL).returncode == 0
    undisturbed()


@pytest.mark.parametrize("command", [["run"], ["serve", "plant"]])
def test_an_unwritable_folder_fails_before_the_start(command):
    Path("file").touch()
    assert "file: Not a directory" in cli(*command, "--out=file/run", status=2).stderr


@pytest.mark.slow
def test_a_user_with_no_home_runs_a_read_only_install(start):
    needs_namespaces("--mount")
    scratch = Path(os.environ["TMPDIR"])
    os.chown(scratch, 65534, 65534)
    environment = {"PATH": os.environ["PATH"], "HOME": "/nonexistent", "TMPDIR": str(scratch)}
    as_nobody = {"program": [*AS_NOBODY, *SPIKELOOP], "env": environment}
    assert "Permission denied" in start("run", *options(1), **as_nobody).ends_with(2)
    start("run", *options(1, scratch / "run"), **as_nobody).ends_with(0, timeout_s=280)
    undisturbed(scratch / "run")
    assert any(scratch.glob("spikeloop-65534/kernels/**/*.nbc"))


def test_a_torn_checkpoint_spares_the_older_one():
    path = Path("checkpoint")
    file = CheckpointFile(path, 2)
    for window in (100, 200, 300):
        file.save(window, np.array([window, 0.5]))
    assert file.latest().window == 300
    with path.open("r+b") as torn:
        torn.write(b"torn" * 4)
    window, memory = CheckpointFile(path, 2).latest()
    assert (window, memory.tolist()) == (200, [200, 0.5])


def test_a_late_rejoin_reads_only_the_end_of_its_part():
    spikes = np.zeros((1_000_000, 3), np.int64)
    spikes[:, 0] = np.arange(len(spikes)) * 10
    np.save("spikes.npy", spikes)
    tracemalloc.start()
    try:
        frames = recent_frames(Path(), 9_999_991)
        assert tracemalloc.get_traced_memory()[1] < spikes.nbytes / 20
    finally:
        tracemalloc.stop()
    assert len(frames) == 4096 and frames[-11:] == [[0, 0], *[[]] * 9, [0, 0]]


def test_a_part_that_is_behind_its_checkpoint_is_not_padded():
    manifest = spikeloop.simulate(duration_s=0.1, out="run")["plant"].manifest
    with pytest.raises(InputError, match="has lost windows"):
        PartWriter(Path("run"), manifest, keep_windows=101)
    undisturbed()
