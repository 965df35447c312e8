"""The soft arm in the loop."""

import numpy as np
import pytest

import spikeloop

both_recipes = pytest.mark.parametrize("name", ["soft-arm", "soft-arm-3d"])


@both_recipes
def test_the_rhythm_is_steady_and_the_sensors_read_the_tip(name):
    run = spikeloop.simulate(name)
    assert run.summary["steady"]
    assert run.summary["frequency_hz"] == pytest.approx(1.46, abs=0.02)
    assert run.summary["excursion_deg"] > 40
    tip_rad = run["plant"]["position.tip"]
    assert tip_rad[run.spike_windows("sensory_flexor") - 1].max() < -0.25
    assert tip_rad[run.spike_windows("sensory_extensor") - 1].min() > 0.25


def test_only_the_spatial_arm_leaves_its_plane():
    planar, spatial = (spikeloop.simulate(n, duration_s=2) for n in ("soft-arm", "soft-arm-3d"))
    assert np.ptp(planar["plant"]["pose.y"]) < 1e-12
    assert np.ptp(spatial["plant"]["pose.y"]) > 0.01


@both_recipes
def test_three_services_give_the_record_of_one_process(name):
    expected = spikeloop.simulate(name, duration_s=1)
    assert spikeloop.run(name, duration_s=1, paced=False) == expected


def test_a_crushed_arm_stops_the_run_and_says_why():
    crushing = {"muscles.max_effort": 1e5, "body.threads.flexor.max_effort": 1e5}
    run = spikeloop.simulate("soft-arm", crushing, duration_s=2)
    assert run.outcome.culprit == "plant"
    assert "folded" in run.outcome.detail
    assert 0 < run.windows < 2000
    assert np.isfinite(run["plant"].state).all()
