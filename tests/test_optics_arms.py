"""The looming recipe and its arms."""

import numpy as np
import pytest

import spikeloop
from spikeloop.recipe import load_recipe
from spikeloop.runtime.loop import Loop

HEAD_ON = {"spheres.ball.start_m": [1, 0, 0], "spheres.ball.velocity_m_s": [-4, 0, 0]}


def looming(arm, **settings):
    return spikeloop.simulate("looming", {"arm": arm, **settings}, duration_s=2)


def stimuli(record):
    plant = record["plant"]
    names = [name for name in plant.manifest.columns if name.startswith("stimulus.")]
    return np.column_stack([plant[name] for name in names])


@pytest.fixture(scope="module")
def disconnected():
    return looming("disconnected")


def test_intact_leaves_disconnected_in_the_first_window_that_sees_movement():
    # Without gravity the arm is still until the first motor spike arrives.
    still = {"body.gravity_m_s2": 0, "clock.latency_us": 300_000}
    intact, disconnected = looming("intact", **still), looming("disconnected", **still)
    sees_movement = np.flatnonzero(intact.angle_rad != np.pi / 2)[0] + 1
    assert sees_movement > 300
    for node, part in intact.parts.items():
        ours, theirs = part.between(0, sees_movement), disconnected[node].between(0, sees_movement)
        assert np.array_equal(ours.state, theirs.state)
        assert np.array_equal(ours.spikes, theirs.spikes)
    differs = (stimuli(intact) != stimuli(disconnected)).any(axis=1)
    assert differs[sees_movement:].all()
    assert not np.array_equal(*(it.spike_windows("sensory_tip") for it in (intact, disconnected)))


def test_the_eye_changes_what_the_arm_does():
    blind = looming("intact", **{"eyes.tip.covered_hz": 0})
    assert np.array_equal(blind.angle_rad, spikeloop.simulate(duration_s=2).angle_rad)
    assert not np.array_equal(blind.angle_rad, looming("intact").angle_rad)


def test_shuffled_keeps_the_stimuli_and_changes_their_order(disconnected):
    shuffled = looming("shuffled")
    order = np.rint(shuffled["plant"]["world_time_s"] * 1000).astype(int)
    assert np.array_equal(np.sort(order), np.arange(2000))
    assert (order != np.arange(2000)).mean() > 0.99
    assert np.array_equal(stimuli(shuffled), stimuli(disconnected)[order])
    ours, theirs = (
        np.bincount(it.spike_windows("sensory_tip"), minlength=2000)
        for it in (shuffled, disconnected)
    )
    assert not np.array_equal(ours, theirs[order])  # The counts are drawn afresh.
    assert ours.sum() == pytest.approx(theirs.sum(), rel=0.15)


def test_disconnected_input_ignores_motor_strength(disconnected):
    weak = looming("disconnected", **{"muscles.max_effort": 0.1})
    assert not np.array_equal(weak.angle_rad, disconnected.angle_rad)
    assert np.array_equal(stimuli(weak), stimuli(disconnected))
    assert np.array_equal(weak["plant"].spikes, disconnected["plant"].spikes)
    assert len(weak["plant"].spikes) > 100


def test_an_eye_inside_a_sphere_stops_the_run():
    record = looming("disconnected", **HEAD_ON, **{"spheres.ball.radius_m": 0.401})
    assert record.windows == 100
    assert "the eye 'tip' is inside the sphere 'ball' at 0.1 s" in record.outcome.detail


def plant_after(windows, recipes):
    loop = Loop(recipes)
    while loop.window < windows:
        loop.advance(windows)
        for tape in loop.tapes.values():
            tape.take()
    return loop.nodes["plant"].memory.array, loop.tapes["plant"].failed_at


@pytest.mark.parametrize("arm", ["intact", "shuffled"])
def test_a_point_among_many_sees_what_it_sees_alone(arm):
    changes = [
        {},
        {"seed": 5},
        {"eyes.tip.fwhm_deg": 20, "eyes.tip.spacing_deg": 3, "eyes.tip.azimuth_deg": 9},
        {"spheres.ball.radius_m": 1.5, "eyes.tip.rest_hz": 30, "body.damping": 0.01},
    ]
    recipes = [load_recipe("looming", {"arm": arm, "duration_s": 1, **it}) for it in changes]
    together, failed_at = plant_after(1000, recipes)
    assert (failed_at < 0).all()
    for point, recipe in enumerate(recipes):
        assert np.array_equal(together[:, point], plant_after(1000, [recipe])[0][:, 0])


def test_a_hit_fails_only_its_own_point():
    _, failed_at = plant_after(300, [load_recipe("looming", it) for it in ({}, HEAD_ON)])
    assert failed_at[0] < 0 < failed_at[1]


def test_a_large_eye_keeps_some_columns_and_every_spike():
    settings = {"eyes.tip.rings": 15, "eyes.tip.spacing_deg": 2}
    some = looming("intact", **settings, **{"record.eye_columns": 20})
    every = looming("intact", **settings, **{"record.eye_columns": 721})
    assert some.spike_digest == every.spike_digest
    shapes = some["plant"].manifest.description["shapes"]
    (columns,) = (shape["columns"] for shape in shapes if shape["type"] == "retina")
    assert len(columns) == 20
    assert np.ptp([column["elevation_deg"] for column in columns]) > 45
    for name in (column["column"] for column in columns):
        assert np.array_equal(some["plant"][name], every["plant"][name])
    mean = np.mean([every["plant"][f"stimulus.tip.{index}"] for index in range(721)], axis=0)
    np.testing.assert_allclose(some["plant"]["stimulus.tip"], mean, atol=1e-12)
