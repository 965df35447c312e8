"""Where reports are written, and the ready plot."""

import io
import signal
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest

import spikeloop
from spikeloop.cli.views import leave_report
from spikeloop.records import arrays
from spikeloop.views import detail
from support import PATIENT, as_options, cli, recorded_windows, wait_until


@pytest.fixture(autouse=True)
def no_windows_open():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def test_a_report_goes_with_its_record_unless_told_otherwise():
    spikeloop.simulate(duration_s=0.2, out="run")
    assert cli("report", "run").stdout == "run/report.html\n"
    cli("export", "run", "--format=json", "-o", "run.json")
    assert spikeloop.load("run.json").report() == Path("run.report.html")
    cli("report", "run", "-o", "elsewhere/page.html")
    assert Path("elsewhere/page.html").read_text() == Path("run/report.html").read_text()
    assert "cannot write" in cli("report", "run", "-o", "elsewhere", status=2).stderr
    with pytest.raises(spikeloop.InputError, match="needs a path"):
        spikeloop.simulate(duration_s=0.01).report()


def test_a_report_imports_neither_numba_nor_matplotlib():
    spikeloop.simulate(duration_s=0.01, out="run")
    program = "import spikeloop, sys; spikeloop.load('run').report(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "spikeloop.views.report" in modules
    assert not {"numba", "matplotlib"} & {*modules}


def test_an_interrupted_run_leaves_its_report(start):
    run = start("run", "--out=run", "--duration=inf", *as_options(PATIENT))
    wait_until(lambda: recorded_windows("run"))
    run.send_signal(signal.SIGINT)
    assert run.ends_with(130).endswith("Record  run\nReport  run/report.html\n")
    assert Path("run/report.html").read_text().startswith("<!doctype html>")


def test_a_report_that_fails_changes_neither_summary_nor_status(start):
    run = start("run", "--out=run", "--duration=0.2", *as_options(PATIENT))
    wait_until(Path("run").exists)
    Path("run/report.html").mkdir()
    output = run.ends_with(0)
    assert "Ended   completed" in output
    assert "warning: no report: cannot write run/report.html" in output


def test_ctrl_c_does_not_wait_for_the_report_of_a_long_run(capsys):
    leave_report(spikeloop.simulate(duration_s=121, out="long run"), in_a_hurry=True)
    assert "spikeloop report 'long run'" in capsys.readouterr().out
    assert not Path("long run/report.html").exists()


def test_the_plot_holds_the_record():
    record = spikeloop.simulate("joint", {"name": r"$\nonsense$"}, duration_s=2)
    figure = record.plot()
    angle, *_, spikes = figure.axes
    np.testing.assert_allclose(angle.lines[0].get_xdata(), record.time_s)
    np.testing.assert_allclose(angle.lines[0].get_ydata(), np.degrees(record.angle_rad))
    assert [len(line.get_xdata()) for line in spikes.lines] == [*record.summary["spikes"].values()]
    figure.savefig(io.BytesIO())


def test_a_long_run_keeps_the_extremes_of_each_stretch(monkeypatch):
    monkeypatch.setattr(detail, "LINE_VALUES", 1200)
    monkeypatch.setattr(arrays, "_BLOCK_BYTES", 5000)
    record = spikeloop.simulate(duration_s=2)
    low, high = record.plot().axes[3].lines[0].get_ydata().reshape(-1, 2).T
    stretches = record["flexor"]["voltage_mv"].reshape(len(low), -1)
    assert stretches.shape[1] > 1
    np.testing.assert_array_equal([low, high], [stretches.min(axis=1), stretches.max(axis=1)])


def test_a_record_of_one_part_and_no_windows_is_plotted():
    flexor = spikeloop.simulate(duration_s=0.01)["flexor"]
    figure = spikeloop.Run({"flexor": flexor.between(0, 0)}).plot()
    assert [axes.get_ylabel() for axes in figure.axes] == ["Voltage\n(mV)", ""]
    figure.savefig(io.BytesIO())
