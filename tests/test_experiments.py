"""The clock, causality, replay, the arms and evidence."""

import json
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

import spikeloop
from spikeloop import InputError
from spikeloop.runtime.loop import Loop
from support import (
    PATIENT,
    as_options,
    assert_matches_reference,
    cli,
    recorded_windows,
    wait_until,
)

OWN_NEURON = """
from spikeloop import Neuron

class Regular(Neuron):
    def reset(self):
        pass

    def step(self):
        self.state["voltage_mv"] += 1
        self.fired[:] = self.state["voltage_mv"] % 7 == 0
        if self.state["voltage_mv"][0] == 101:
            {at_window_100}
"""


def own_neuron(at_window_100="pass"):
    Path("regular.py").write_text(OWN_NEURON.format(at_window_100=at_window_100))
    Path("own.toml").write_text('controllers.flexor.neuron.model = "regular:Regular"')
    return "own.toml"


def states(fed):
    """Each node's state over 200 windows, when the nodes hear `fed`."""
    loop = Loop([spikeloop.load_recipe()], fed=fed)
    loop.advance(200)
    return {node: tape.take_run()[0] for node, tape in loop.tapes.items()}


@pytest.mark.parametrize(
    ("source", "unit", "expected"),
    [
        ("flexor", 0, {"extensor": 101, "plant": 101}),
        ("extensor", 0, {"flexor": 101, "plant": 101}),
        ("plant", 0, {"flexor": 101}),
        ("plant", 1, {"extensor": 101}),
    ],
)
def test_one_more_spike_reaches_its_listeners_in_the_next_window(source, unit, expected):
    heard = {n: part.spikes for n, part in spikeloop.simulate(duration_s=0.2).parts.items()}
    row = np.searchsorted(heard[source][:, 0], 100)
    before = states(heard)
    after = states(heard | {source: np.insert(heard[source], row, (100, 0, unit), axis=0)})
    changes = {node: np.flatnonzero((before[node] != after[node]).any(axis=1)) for node in before}
    assert {node: windows[0] for node, windows in changes.items() if len(windows)} == expected


@pytest.mark.parametrize("control_us", [1000, 5000])
@pytest.mark.parametrize("latency_us", [0, 1500])
def test_each_spike_is_delivered_once_at_its_control_tick(latency_us, control_us):
    clock = {"clock.latency_us": latency_us, "clock.control_us": control_us}
    record = spikeloop.simulate(settings=clock, duration_s=3)
    for muscle in ("flexor", "extensor"):
        waiting, expected = record[muscle].spikes.tolist(), np.zeros(record.windows)
        assert len(waiting) > 50
        for tick_us in range(0, 3_000_000, control_us):
            while waiting:
                window, step, _ = waiting[0]
                if window * 1000 >= tick_us or window * 1000 + step * 25 + latency_us > tick_us:
                    break
                expected[tick_us // 1000] += 1
                waiting.pop(0)
        assert record["plant"][f"input.{muscle}"].tolist() == expected.tolist()
    changes = np.flatnonzero(np.diff(record["plant"]["command.hinge"])) + 1
    assert len(changes) and not (changes * 1000 % control_us).any()


def test_the_clock_works_the_same_in_services():
    clock = {"clock.latency_us": 1500, "clock.control_us": 5000, "duration_s": 1} | PATIENT
    assert spikeloop.run(settings=clock, paced=False) == spikeloop.simulate(settings=clock)


def test_a_disturbed_run_replays_and_an_altered_one_does_not(start):
    run = start("run", "--duration=2", "--out=run", *as_options(PATIENT))
    wait_until(lambda: recorded_windows("run"))
    service = psutil.Process(run.pid).children()[0]
    service.send_signal(signal.SIGSTOP)
    time.sleep(0.3)
    service.send_signal(signal.SIGCONT)
    run.ends_with(0)
    assert "exact" in cli("replay", "run").stdout

    cli("export", "run", "--format=json", "-o", "run.json")
    assert spikeloop.replay(spikeloop.load("run.json")) is None
    document = json.loads(Path("run.json").read_text())
    document["windows"][700]["inputs"][0] += 1
    Path("run.json").write_text(json.dumps(document))
    assert "window 700: plant" in cli("replay", "run.json", status=3).stdout


def test_a_replay_finds_a_moved_spike():
    spikeloop.simulate(duration_s=2, out="run")
    spikes = np.load("run/extensor/spikes.npy")
    spikes[5, 1] ^= 1
    np.save("run/extensor/spikes.npy", spikes)
    assert spikeloop.replay(spikeloop.load("run"))[:2] == (spikes[5, 0], "extensor")


def test_a_replay_takes_code_from_the_user_and_checks_it():
    spikeloop.simulate(own_neuron(), {"drive.g_tonic": 0.05}, duration_s=0.2, out="run")
    Path("moved").mkdir()
    for name in ("regular.py", "own.toml"):
        shutil.copy(name, "moved")
    Path("regular.py").write_text("open('imported', 'w')")
    record = spikeloop.load("run")
    with pytest.raises(InputError, match="--recipe"):
        spikeloop.replay(record)
    assert spikeloop.replay(record, "moved/own.toml") is None
    assert not Path("imported").exists()
    with pytest.raises(InputError, match=r"controllers\.flexor\.neuron\.model was Regular in sha"):
        spikeloop.replay(record, own_neuron("pass  # Edited."))


@pytest.mark.parametrize(
    ("fault", "message"),
    [("1 / 0", "ZeroDivisionError"), ("self.state.array[:] = float('nan')", "is not finite")],
)
def test_a_failing_model_stops_every_node_with_one_error(fault, message):
    in_process = spikeloop.simulate(own_neuron(fault))
    services = spikeloop.run("own.toml", PATIENT, paced=False)
    assert in_process == services
    assert in_process.windows == 100
    outcomes = {
        part.manifest.outcome for run in (in_process, services) for part in run.parts.values()
    }
    (outcome,) = outcomes
    assert (outcome.reason, outcome.culprit) == ("model_error", "flexor")
    assert message in outcome.detail


def test_arms():
    printed = cli("arms", "--out=arms", "--duration=2").stdout
    assert "shuffled has the same spikes as disconnected" in printed
    assert "replay reproduces intact exactly" in printed
    for arm, name in (("intact", "default"), ("replay", "default"), ("disconnected",) * 2):
        record = spikeloop.load(f"arms/{arm}")
        assert record.header.arm == arm
        assert_matches_reference(record, name, windows=2000)
    assert spikeloop.load("arms/silenced").summary["spikes"]["motor_extensor"] == 0
    assert Path("arms/arms.html").stat().st_size


def test_a_biological_run_needs_measured_components():
    measured = {"mode": "biological", "body.evidence": "measured"}
    with pytest.raises(InputError, match=r"but sensors is engineered, motor is engineered$"):
        spikeloop.simulate(settings=measured)
    measured |= {"sensors.evidence": "measured", "motor.evidence": "measured"}
    assert spikeloop.simulate(settings=measured, duration_s=0.01).header.mode == "biological"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"motor.actuators.hinge.unit": "N"}, r"takes N\*m, not N"),
        ({"motor.actuators.elbow": {"unit": "N", "gains": {}}}, "no actuator 'elbow'"),
    ],
)
def test_the_motor_map_is_checked_against_the_body(settings, message):
    with pytest.raises(InputError, match=message):
        spikeloop.simulate(settings=settings)
