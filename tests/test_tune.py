from pathlib import Path

import pytest

import spikeloop
from spikeloop import InputError, load_recipe
from spikeloop.studies.sweep.row import Row
from spikeloop.studies.tune.space import Space, parse_key
from spikeloop.studies.tune.target import Target
from support import cli
from sweep_support import EXAMPLES

GOOD = Row("completed", 30_000, 0.6, 60.0, True, 10, 0.002, 0)


@pytest.mark.parametrize(
    ("frequency_hz", "excursion_deg"), [(0.63, 50), pytest.param(0.69, 68, marks=pytest.mark.slow)]
)
def test_the_written_recipe_has_the_rhythm(frequency_hz, excursion_deg):
    result = cli("tune", "--frequency", frequency_hz, "--excursion", excursion_deg, "-o", "a.toml")
    summary = spikeloop.simulate("a.toml").summary
    assert summary["steady"] and summary["stop_arrivals"] == 0
    assert summary["frequency_hz"] == pytest.approx(frequency_hz, rel=0.02)
    assert summary["excursion_deg"] == pytest.approx(excursion_deg, rel=0.02)
    assert f"{summary['frequency_hz']:.3f} Hz" in result.stdout


def test_an_unreachable_target_gives_the_nearest():
    options = "--frequency=0.6", "--excursion=170", "--max-runs=16", "-o", "a.toml"
    result = cli("tune", *options, status=3)
    summary = spikeloop.simulate("a.toml").summary
    assert "not reached in 16 runs" in result.stdout
    assert f"Nearest  {summary['frequency_hz']:.3f} Hz" in result.stdout
    assert Path("a.toml").read_text().startswith("# The nearest found to")


def test_workers_change_nothing_and_one_key_is_enough():
    options = {"frequency_hz": 2, "vary": {"body.stiffness": (0.1, 2)}, "max_runs": 192}
    one, two = (spikeloop.tune(**options, duration_s=11, workers=count) for count in (1, 2))
    assert (one.settings, one.runs) == (two.settings, two.runs)
    assert one.recipe.body.stiffness == one.settings["body.stiffness"]


def test_any_steady_rhythm_of_a_users_body():
    start = {"muscles.increment": 0.003, "synapses.sensory.g_spike": 0.035}
    assert not spikeloop.simulate(EXAMPLES / "wheel.toml", start).summary["steady"]
    vary = {"muscles.increment": (0.002, 0.005), "synapses.sensory.g_spike": (0.02, 0.06)}
    assert spikeloop.tune(EXAMPLES / "wheel.toml", start, vary=vary, out="a.toml").reached
    assert spikeloop.simulate("a.toml").summary["steady"]


def test_a_slow_target_lengthens_the_run():
    tuned = spikeloop.tune(frequency_hz=0.3, max_runs=1, workers=1)
    assert (tuned.reached, tuned.recipe.duration_s) == (False, 43)


@pytest.mark.parametrize(
    "change",
    [
        {"steady": False},
        {"stop_arrivals": 1},
        {"stop_reason": "model_error"},
        {"frequency_hz": 0.613},
        {"excursion_deg": 58.7},
    ],
)
def test_what_misses_a_target(change):
    assert Target(0.6, 60).reached_by(GOOD)
    assert not Target(0.6, 60).reached_by(GOOD._replace(**change))


@pytest.mark.parametrize(
    ("text", "ends_and_middle"),
    [
        ("muscles.tau_ms", [20, 80, 320]),
        ("neuron.current_na", [-20, -5, -1.25]),
        ("neuron.current_na=-6:2", [-6, -2, 2]),
        ("controllers.flexor.neuron.g_k=10:1000", [10, 100, 1000]),
        ("controllers.flexor.neurons=1:10", [1, 3, 10]),
    ],
)
def test_the_range_of_a_key(text, ends_and_middle):
    space = Space(load_recipe(), [parse_key(text)])
    assert [space.point_at([share])[0] for share in (0, 0.5, 1)] == ends_and_middle


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"frequency_hz": 0}, "the frequency should be"),
        ({"excursion_deg": float("nan")}, "the excursion should be"),
        ({"frequency_hz": 0.5, "duration_s": 10}, "must be 28 s or more"),
        ({"frequency_hz": 1e-5}, "limit of 10,000,000 windows"),
        ({"vary": ["drive.tonic"]}, "did you mean drive.g_tonic"),
        ({"vary": ["controllers.extensor.g_start"]}, "needs bounds"),
        ({"vary": {"drive.g_tonic": (2, 1)}}, "LOW under HIGH"),
        ({"vary": {"drive.g_tonic": (-1, 1)}}, "greater than or equal to 0"),
        ({"max_runs": 0}, "1 or more"),
        ({"out": "mine.toml"}, "mine.toml exists"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    Path("mine.toml").write_text("seed = 1")
    with pytest.raises(InputError, match=message):
        spikeloop.tune(**arguments)
    assert Path("mine.toml").read_text() == "seed = 1"
