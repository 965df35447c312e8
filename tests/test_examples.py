import subprocess

import numpy as np
import pytest

import spikeloop
from support import CHECKOUT, PATIENT, assert_matches_reference, cli
from sweep_support import EXAMPLES, assert_rows_equal_runs

RING = ("north", "east", "south", "west")


def example(name):
    return EXAMPLES / f"{name}.toml"


@pytest.mark.parametrize("name", ["ring", "lif", "wheel"])
def test_an_example_has_a_steady_rhythm(name):
    assert spikeloop.simulate(example(name)).summary["steady"]


@pytest.mark.parametrize("name", ["ring", pytest.param("lif", marks=pytest.mark.slow), "wheel"])
def test_an_example_is_the_same_as_services(name):
    settings = PATIENT | {"duration_s": 1}
    record = spikeloop.run(example(name), settings, paced=False)
    assert record.outcome.reason == "completed"
    assert record == spikeloop.simulate(example(name), settings)


@pytest.mark.parametrize(
    ("name", "key", "values"),
    [
        ("ring", "synapses.ring.tau_ms", [60, 80, 100]),
        ("lif", "neuron.threshold_mv", [-55, -52, -50]),
        ("wheel", "body.stiffness", [0.01, 0.05, 0.1]),
    ],
)
def test_an_example_can_be_swept(name, key, values):
    rows = spikeloop.sweep(example(name), vary={key: values}, duration_s=2, workers=2)
    assert len(set(rows["spike_digest"])) == 3
    assert_rows_equal_runs(rows, example(name), {"duration_s": 2})


def test_activity_goes_round_the_ring():
    record = spikeloop.simulate(example("ring"), duration_s=5)
    spikes = sorted((w, at) for at, name in enumerate(RING) for w in record[name].spikes[:, 0])
    moves = np.diff([at for window, at in spikes if window > 1000]) % len(RING)
    assert set(moves) == {0, 1}
    assert moves.sum() > 2 * len(RING)


@pytest.mark.parametrize("name", ["lif", "wheel"])
def test_a_users_class_can_be_replayed(name):
    spikeloop.simulate(example(name), duration_s=0.5, out="run")
    cli("replay", "run", "--recipe", example(name))


@pytest.mark.slow
@pytest.mark.timeout(3600)
def test_an_snnlab_stream_gives_the_reference_spikes(monkeypatch):
    monkeypatch.syspath_prepend(CHECKOUT)
    from benchmarks.peers.environments import environment

    requirements = "snnlab==0.28.2", "torch==2.13.0", f"--editable={CHECKOUT}"
    python = environment("snnlab-example", *requirements, python="3.11")
    command = "run", example("snnlab"), "--unpaced", "--duration=3", "--out=run"
    subprocess.run([python, "-m", "spikeloop", *command], check=True)
    assert_matches_reference(spikeloop.load("run"), windows=3000)
