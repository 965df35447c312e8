"""A sweep's rows."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import spikeloop
from spikeloop import InputError, load_recipe
from spikeloop.studies.sweep import batch
from spikeloop.studies.sweep.family import Family
from spikeloop.studies.sweep.points import Grid, parse_axis
from spikeloop.studies.sweep.schedule import Schedule
from spikeloop.studies.sweep.workers import Workers, open_workers
from sweep_support import assert_rows_equal_runs

FRAGILE = """
import spikeloop
from spikeloop.neurons.elevate import Elevate

class Fragile(Elevate):
    def step(self):
        super().step()
        if (self.fired * self.parameters["g_k"] > 70).any():
            raise RuntimeError("=1+1, and\\nmore")
"""


def swept(vary, recipe="joint", **settings):
    """Rows that have been compared with ordinary runs."""
    rows = spikeloop.sweep(recipe, settings, vary=vary, workers=1)
    assert_rows_equal_runs(rows, recipe, settings)
    return rows


def batch_sizes(*axes, workers=1, **settings):
    grid, sizes = Grid(map(parse_axis, axes)), []

    def start(function, family, points):
        if function is not batch.run_batch:
            return lambda: None
        sizes.append(len(points))
        return lambda: [None] * len(points)

    family = Family(load_recipe("joint", settings), grid.keys)
    rows = Schedule(family, grid[0], Workers(start, lambda: workers)).stretches(grid)
    assert [point for stretch in rows for point, _ in stretch] == list(
        map(grid.__getitem__, range(len(grid)))
    )
    return sizes


def test_whole_rows_equal_runs_steady_or_at_the_stops():
    rows = swept({"drive.g_tonic": [0.04, 0.1], "muscles.increment": [0.003, 0.03]})
    assert rows["steady"][0] and rows["frequency_hz"][0] == pytest.approx(0.573, abs=1e-3)
    assert rows["stop_arrivals"].max() > 0


def test_batch_size_and_workers_change_no_row(monkeypatch):
    vary = {"synapses.peer.tau_ms": np.linspace(30, 60, 10), "body.damping": np.arange(7) / 100}
    for workers, most in ((1, 64), (3, 64), (2, 5), (1, 9)):
        monkeypatch.setattr(batch, "_MOST_POINTS", most)
        out = f"{workers}-{most}.csv"
        rows = spikeloop.sweep(vary=vary, duration_s=8, workers=workers, out=out)
    assert len({file.read_bytes() for file in Path().glob("*.csv")}) == 1
    assert_rows_equal_runs(rows, settings={"duration_s": 8}, indices=[0, 34, 69])


@pytest.mark.parametrize(
    ("key", "values"),
    [
        ("clock.neural_us", [25, 50]),
        ("clock.window_us", [500, 1000]),
        ("clock.latency_us", [0, 5000]),
        ("clock.control_us", [1000, 20000]),
        ("duration_s", [0.5, 1]),
        ("controllers.flexor.neurons", [1, 3]),
        ("controllers.flexor.neuron.g_kca", [8.5, 10.5]),
        ("controllers.flexor.g_start", [0.1, 0.5]),
        ("drive.start_ms", [5, 50]),
        ("neuron.tau_q_ms", [50, 75]),
        ("motor.actuators.hinge.gains.flexor", [0.5, 2]),
        ("sensors.center_rad", [1.4, 1.6]),
        ("sensors.interval_ms", [5, 20]),
        ("body.rest_rad", [0, 1.5]),
    ],
)
def test_any_numeric_key(key, values):
    rows = swept({"drive.g_tonic": [0.04, 0.05], key: values}, duration_s=1.5)
    assert len(set(rows["spike_digest"])) == 4


def test_eyes_ride_in_lanes_and_lists_have_numbered_items():
    vary = {"eyes.tip.rings": [1, 2], "seed": [0, 1], "spheres.ball.start_m.0": [0.7, 1.5]}
    rows = spikeloop.sweep("looming", vary=vary, duration_s=1, workers=1)
    for at, (rings, seed, x_m) in enumerate(zip(*(rows[key] for key in vary), strict=True)):
        settings = {"eyes.tip.rings": rings, "seed": seed, "spheres.ball.start_m": [x_m, 0.45, 0.4]}
        run = spikeloop.simulate("looming", settings, duration_s=1)
        assert rows["spike_digest"][at] == run.spike_digest
    assert len(set(rows["spike_digest"])) > 4


def test_a_body_that_takes_one_point_at_a_time():
    swept({"muscles.increment": [0.002, 0.003]}, "soft-arm", duration_s=0.3)


def test_a_point_that_diverges_is_a_row_that_says_so():
    light = {"body.tip_mass_kg": 0, "body.inertia_kg_m2": 1e-9, "duration_s": 1}
    rows = swept({"muscles.max_effort": [0.8, 1e308, 0.9]}, **light)
    assert rows["stop_reason"].tolist() == ["completed", "model_error", "completed"]
    assert "position.hinge is not finite" in rows["stop_detail"][1]


def test_an_eye_inside_a_sphere_fails_its_own_point():
    rows = swept({"spheres.ball.radius_m": [0.4, 3.9, 0.5]}, "looming", duration_s=1)
    assert rows["stop_reason"].tolist() == ["completed", "model_error", "completed"]


def test_a_model_that_raises_fails_its_own_point():
    Path("fragile.py").write_text(FRAGILE)
    settings = {"neuron.model": "fragile.py:Fragile", "duration_s": 0.2}
    rows = swept({"neuron.g_k": [60, 65, 71, 66, 67]}, **settings)
    assert (rows["stop_reason"] == "completed").tolist() == [True, True, False, True, True]


def test_an_impossible_combination_is_a_row_that_says_so():
    vary = {"clock.window_us": [1000, 500], "clock.neural_us": [25, 200]}
    rows = spikeloop.sweep(vary=vary, duration_s=0.1, workers=1)
    assert rows["stop_reason"].tolist() == [*["completed"] * 3, "invalid"]
    assert "500 is not a multiple of neural_us = 200" in rows["stop_detail"][3]


def test_too_many_spikes_fail_only_the_point_that_has_them(monkeypatch):
    monkeypatch.setattr(batch, "MAX_SPIKES", 300)
    rows = spikeloop.sweep(vary={"drive.g_tonic": [0.04, 0.05, 1, 0.06]}, duration_s=1, workers=1)
    assert rows["stop_reason"].tolist() == ["completed", "completed", "over_limit", "completed"]


def test_only_clocks_and_sizes_split_batches():
    assert batch_sizes("drive.g_tonic=0:1:64", "seed=0:1:2") == [64, 64]
    assert batch_sizes("drive.g_tonic=0:1:40", "clock.neural_us=25,50") == [40, 40]
    assert batch_sizes("drive.g_tonic=0:1:32", workers=2) == [16, 16]


def test_long_runs_and_large_populations_take_fewer_lanes():
    assert batch_sizes("seed=0:7:8", duration_s=5000) == [2, 2, 2, 2]
    assert batch_sizes("seed=0:1:2", **{"controllers.flexor.neurons": 20_000}) == [1, 1]


def test_a_grid_at_the_limit_starts_in_little_memory():
    grid = Grid(map(parse_axis, ["drive.g_tonic=0:1:5000000", "seed=0,1"]))
    with open_workers(1, None) as workers:
        schedule = Schedule(
            Family(load_recipe("joint", {"duration_s": 0.01}), grid.keys), grid[0], workers
        )
        tracemalloc.start()
        rows = next(schedule.stretches(grid))
        _, peak_bytes = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert len(rows) == 64
    untouched_reserves = 3 * 8 * 2**24  # One for each node's state, whatever the grid.
    assert peak_bytes - untouched_reserves < 20e6


def test_points_may_be_columns():
    columns = {"drive.g_tonic": np.array([0.04, 0.05]), "seed": [2**62 + 1, 3.0]}
    rows = spikeloop.sweep(points=columns, duration_s=0.2, workers=1)
    assert rows["seed"].tolist() == [2**62 + 1, 3]
    assert_rows_equal_runs(rows, settings={"duration_s": 0.2})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "either vary or points"),
        ({"vary": {"seed": []}}, "1 to 10,000,000 points"),
        ({"vary": {"seed": ["1"]}}, "not a finite number"),
        ({"vary": {"drive.g_tonic": 0.04}}, "the values of drive.g_tonic"),
        ({"points": {"seed": [1], "drive.g_tonic": [1, 2]}}, "differ in length"),
        ({"vary": {"drive.g_tonik": [1]}}, "did you mean drive.g_tonic"),
        ({"vary": {"seed.low": [1]}}, "unknown key seed.low"),
        ({"vary": {"arm": [1]}}, "arm: should be"),
        ({"vary": {"seed": [1, 1.5]}}, "seed: should be a valid integer, not 1.5"),
        ({"vary": {"muscles.tau_ms": [1, 0]}}, "greater than 0"),
        ({"vary": {"timing.max_lag_ms": [1]}}, "changes no result"),
        ({"vary": {"seed": [1]}, "duration_s": np.inf}, "limit of 10,000,000 windows"),
        ({"vary": {"duration_s": [1, 1e5]}}, "limit of 10,000,000 windows"),
        ({"vary": {"seed": [1]}, "workers": 0}, "from 1 to 1024"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(arguments, message):
    with pytest.raises(InputError, match=message):
        spikeloop.sweep(**arguments, out="rows.csv")
    assert not Path("rows.csv").exists()
