"""The command: its files, resuming, and stopping."""

import os
import signal
from pathlib import Path

import psutil
import pytest
from matplotlib.image import imread

import spikeloop
from spikeloop import InputError
from support import cli, wait_until
from sweep_support import count_rows, read_rows

VARY = {"drive.g_tonic": [0.04, 0.05, 0.06]}
LONG = (
    "sweep",
    "--vary=drive.g_tonic=0.02:0.08:100000",
    "--duration=1",
    "--workers=2",
    "-o",
    "a.csv",
)


def sweep(settings=None, vary=VARY, duration_s=0.2):
    spikeloop.sweep("joint", settings, vary=vary, duration_s=duration_s, out="a.csv", workers=1)
    return Path("a.csv").read_bytes()


def long_sweep(start, rows=1):
    process = start(*LONG, start_new_session=True)
    wait_until(lambda: count_rows("a.csv") >= rows or process.poll() is not None)
    workers = psutil.Process(process.pid).children(recursive=True)
    assert len(workers) == 2
    return process, workers


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_two_keys_give_rows_and_a_heat_map():
    axes = "--vary=drive.g_tonic=0.04:0.1:3", "--vary=muscles.increment=0.003,0.004"
    assert "6: 1 steady, 5 not steady" in cli("sweep", *axes, "-o", "new/a.csv").stdout
    rows = read_rows("new/a.csv")
    assert [list(row.values())[:3] for row in rows[1:3]] == [
        ["0.04", "0.004", "completed"],
        ["0.07", "0.003", "completed"],
    ]
    assert (rows[0]["steady"], rows[-1]["frequency_hz"]) == ("true", "")
    red, _, blue, _ = imread("new/a.png").T
    assert (red - blue > 0.5).mean() > 0.02  # The highest cell of each panel is yellow.

    Path("new/a.csv").unlink()
    assert "a.png exists" in cli("sweep", *axes, "-o", "new/a.csv", status=2).stderr


def test_a_table_of_points_is_not_overwritten_by_its_results():
    Path("points.csv").write_text("seed\n1\n2\n")
    command = "sweep", "--points=points.csv", "--duration=0.1", "-o"
    assert "is not from this sweep" in cli(*command, "points.csv", status=2).stderr
    cli(*command, "a.csv")
    assert [row["seed"] for row in read_rows("a.csv")] == ["1", "2"]


def test_resuming_from_any_cut_gives_the_same_file():
    whole = sweep()
    header_end = whole.index(b"\n") + 1
    for size in (0, 7, header_end - 1, header_end, header_end + 9, len(whole) - 1, len(whole)):
        Path("a.csv").write_bytes(whole[:size])
        assert sweep() == whole


def test_resuming_keeps_the_rows_that_are_there():
    header, first, *rest = sweep().splitlines(keepends=True)
    marked = header + first.replace(b"completed", b"kept")
    Path("a.csv").write_bytes(marked + rest[0][:30])
    assert sweep() == marked + b"".join(rest)


@pytest.mark.parametrize(
    ("other", "why"),
    [
        ({"settings": {"muscles.tau_ms": 81}}, "recipe, settings or duration differ"),
        ({"duration_s": 0.3}, "recipe, settings or duration differ"),
        ({"vary": {"drive.g_tonic": [0.04, 0.055, 0.06]}}, "line 3 has another point"),
        ({"vary": {"drive.g_tonic": [0.04, 0.05]}}, "line 4 has another point"),
        ({"vary": {"muscles.increment": [0.04, 0.05, 0.06]}}, "its header differs"),
    ],
)
def test_a_file_from_another_sweep_is_refused_and_left_alone(other, why):
    before = sweep() + b"torn"
    Path("a.csv").write_bytes(before)
    with pytest.raises(InputError, match=why):
        sweep(**other)
    assert Path("a.csv").read_bytes() == before


def test_a_damaged_row_is_refused():
    Path("a.csv").write_bytes(sweep().replace(b"0.05,completed,", b"0.05,"))
    with pytest.raises(InputError, match="line 3 is damaged"):
        sweep()


def test_ctrl_c_leaves_no_worker_and_the_sweep_resumes(start):
    process, workers = long_sweep(start)
    with pytest.raises(InputError, match="being written by another sweep"):
        sweep()
    os.killpg(process.pid, signal.SIGINT)
    assert "The same command resumes" in process.ends_with(130)
    assert not any(map(is_alive, workers))

    before, rows = Path("a.csv").read_bytes(), count_rows("a.csv")
    process, workers = long_sweep(start, rows + 1)
    process.kill()
    wait_until(lambda: not any(map(is_alive, workers)))
    assert f"Resuming after the {rows} rows" in process.output
    assert Path("a.csv").read_bytes().startswith(before)


def test_a_killed_worker_stops_the_sweep_with_its_rows_kept(start):
    process, workers = long_sweep(start)
    workers[0].kill()
    assert "a worker crashed or was killed" in process.ends_with(3)
    assert not any(map(is_alive, workers))
    assert count_rows("a.csv") > 0
