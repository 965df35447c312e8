"""Populations, wiring, and users' own classes."""

from pathlib import Path

import numpy as np
import pytest

import spikeloop
from spikeloop import InputError, load_recipe
from spikeloop.runtime.loop import Loop
from support import PATIENT, cli
from sweep_support import EXAMPLES, assert_rows_equal_runs

SPREAD = {"controllers.flexor.neurons": 20, "controllers.flexor.spread.g_kca": 0.1}
METRONOME = """
import spikeloop

class Metronome(spikeloop.Neuron):
    class Parameters(spikeloop.NeuronSection):
        gain: float = spikeloop.key(2, "")
        every: int = spikeloop.key(10, "windows")

    fields = ("age",)

    def reset(self):
        self.state["voltage_mv"] = self.parameters["gain"]

    def step(self):
        self.state["age"] += 1
        self.fired[:] = self.state["age"] % self.options["every"] == 0
"""


def lane_values(settings, name="g_kca"):
    return Loop([load_recipe("joint", settings)]).nodes["flexor"].neuron.parameters[name]


@pytest.mark.parametrize(("flexors", "extensors"), [(3, 3), (70, 9)])
def test_identical_neurons_reproduce_the_single_neuron_run(flexors, extensors):
    sizes = {"controllers.flexor.neurons": flexors, "controllers.extensor.neurons": extensors}
    one, many = (spikeloop.simulate("joint", settings, duration_s=4) for settings in ({}, sizes))
    np.testing.assert_array_equal(many.angle_rad, one.angle_rad)
    np.testing.assert_array_equal(many["flexor"]["voltage_mv.2"], one["flexor"]["voltage_mv"])
    for channel, size in (("motor_flexor", flexors), ("motor_extensor", extensors)):
        expected = one.spike_windows(channel).repeat(size)
        np.testing.assert_array_equal(many.spike_windows(channel), expected)


def test_spread_is_seeded_and_has_the_asked_width():
    large = SPREAD | {"controllers.flexor.neurons": 4000}
    values = lane_values(large)
    assert np.log(values / 10).std() == pytest.approx(0.1, rel=0.05)
    assert np.median(values) == pytest.approx(10, rel=0.01)
    assert np.array_equal(values, lane_values(large | {"controllers.flexor.spread.g_na": 0.2}))
    assert not np.array_equal(values, lane_values(large | {"seed": 1}))
    assert set(lane_values(large, "g_na")) == {100}


@pytest.mark.slow
def test_a_spread_population_is_the_same_as_services():
    settings = SPREAD | PATIENT | {"duration_s": 1}
    record = spikeloop.simulate("joint", settings)
    assert len(set(np.bincount(record["flexor"].spikes[:, 2]))) > 1
    assert spikeloop.run("joint", settings, paced=False) == record


@pytest.mark.parametrize("neurons", [3, 100])
def test_a_frame_repeats_a_unit_for_each_of_its_spikes(neurons):
    node = Loop([load_recipe("joint", {"controllers.flexor.neurons": neurons})]).nodes["flexor"]
    node.counts[:, 0], node.steps[:, 0] = np.arange(neurons) % 3, np.arange(neurons) % 40
    pairs = [(unit % 40, unit) for unit in range(neurons) for _ in range(unit % 3)]
    assert node.pairs() == [number for pair in pairs for number in pair]


def test_populations_ride_in_a_sweep():
    vary = {"seed": [0, 1], "controllers.flexor.spread.g_kca": [0, 0.05, 0.2]}
    rows = spikeloop.sweep("joint", SPREAD, vary=vary, duration_s=1, workers=1)
    assert len(set(rows["spike_digest"])) == 5  # Without spread, the seed doesn't matter.
    assert_rows_equal_runs(rows, "joint", SPREAD | {"duration_s": 1})


def test_a_controller_that_nobody_hears_changes_nothing():
    listener = {"controllers.listener.inputs.sensory": ["flexor", "extensor"]}
    two, three = (spikeloop.simulate("joint", extra, duration_s=2) for extra in ({}, listener))
    np.testing.assert_array_equal(three.angle_rad, two.angle_rad)
    heard = three["listener"]["input.sensory"].sum()
    assert heard == sum(len(two[node].spikes_between(0, 1999)) for node in ("flexor", "extensor"))


def test_controllers_may_differ_in_model():
    Path("metronome.py").write_text(METRONOME)
    settings = {"controllers.extensor.neuron.model": "metronome:Metronome", "duration_s": 0.1}
    record = spikeloop.simulate("joint", settings)
    assert record.spike_windows("motor_extensor").tolist() == list(range(9, 100, 10))
    assert set(record["extensor"]["voltage_mv"]) == {2.0}
    assert len(set(record["flexor"]["voltage_mv"])) == 100


def test_a_users_whole_number_parameter_splits_batches():
    Path("metronome.py").write_text(METRONOME)
    settings = {"neuron.model": "metronome.py:Metronome", "duration_s": 0.1}
    vary = {"neuron.gain": [1, 2.5], "neuron.every": np.linspace(2, 8, 4)}
    rows = spikeloop.sweep("joint", settings, vary=vary, workers=2)
    assert len(set(rows["spike_digest"])) == 4
    assert_rows_equal_runs(rows, "joint", settings)


def test_a_whole_default_of_a_real_parameter_is_the_same_model_everywhere():
    source = (EXAMPLES / "wheel.py").read_text()
    Path("mine.py").write_text(
        source.replace("stiffness: float = key(0.02,", "stiffness: float = key(1,")
    )
    settings = {"body.model": "mine:Wheel", "body.evidence": "synthetic", "duration_s": 0.1}
    settings["motor.actuators.motor"] = {"unit": "N*m", "gains": {"flexor": 1}}
    rows = spikeloop.sweep("joint", settings, vary={"seed": [0]}, workers=1)
    assert_rows_equal_runs(rows, "joint", settings)


@pytest.mark.slow
def test_an_installed_module_reaches_the_services(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    settings = PATIENT | {"neuron.model": "lif:LeakyIntegrateAndFire", "duration_s": 0.5}
    record = spikeloop.run("joint", settings, paced=False)
    assert len(record["flexor"].spikes)
    assert record == spikeloop.simulate("joint", settings)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("class Other: pass", "has no attribute 'Mine'"),
        ("class Mine: pass", "not a subclass of spikeloop.Neuron"),
        ("def broken(:", "SyntaxError"),
        ("import spikeloop\nclass Mine(spikeloop.Neuron): pass", "cannot build flexor: TypeError"),
    ],
)
def test_a_broken_class_is_explained(source, message):
    Path("mine.py").write_text(source)
    with pytest.raises(InputError, match=message):
        spikeloop.simulate("joint", {"neuron.model": "mine.py:Mine"})


def test_a_model_that_cannot_be_built_leaves_no_sweep_file():
    Path("mine.py").write_text("import spikeloop\nclass Mine(spikeloop.Neuron): pass")
    options = "--set=neuron.model=mine:Mine", "--vary=seed=1,2", "--workers=2", "-o", "rows.csv"
    assert "cannot build flexor" in cli("sweep", *options, status=2).stderr
    assert not Path("rows.csv").exists()
