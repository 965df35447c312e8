"""Coverage, the transducer and the shuffled order, through a plant that stands still."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats
from scipy.spatial.transform import Rotation

from spikeloop.nodes import Board, Plant
from spikeloop.recipe import load_recipe

TIP = np.array([0.2, 0, 0])


def recipe(eye=(), spheres=(), **other):
    return load_recipe(
        "joint",
        {
            "eyes.eye": {"evidence": "synthetic", "rings": 0, **dict(eye)},
            "spheres": {f"s{index}": sphere for index, sphere in enumerate(spheres)},
            "record.eye_columns": 1000,
            "arm": "disconnected",
            **other,
        },
    )


def plant(*recipes):
    return Plant(recipes, Board(recipes[0], len(recipes)))


def sphere(off_axis_deg, radius_deg, distance_m=2.0):
    off_axis, radius = math.radians(off_axis_deg), math.radians(radius_deg)
    start = TIP + distance_m * np.array([math.cos(off_axis), math.sin(off_axis), 0])
    return {"start_m": start.tolist(), "radius_m": distance_m * math.sin(radius)}


def column(node, name):
    return node.memory.array[node.memory.columns[name]]


def stimulus(*recipes):
    node = plant(*recipes)
    node.step(0)
    columns = range(len(recipes[0].channels["eye"]))
    return np.array([column(node, f"stimulus.eye.{index}") for index in columns]).squeeze()


@pytest.mark.parametrize("radius_deg", [0.01, 1, 4, 20, 85])
@pytest.mark.parametrize("beyond_edge_deg", [-8, -1, 0, 3, 12])
def test_coverage_is_the_integral_of_the_profile_over_the_disc(radius_deg, beyond_edge_deg):
    off_axis_deg, sigma = abs(radius_deg + beyond_edge_deg), 8.23 / 2.355

    def profile(y, x):
        return math.exp(-((x - off_axis_deg) ** 2 + y**2) / 2 / sigma**2) / 2 / math.pi / sigma**2

    def half_chord(x):
        return min(math.sqrt(radius_deg**2 - x**2), 10 * sigma)

    near = max(-radius_deg, off_axis_deg - 10 * sigma), min(radius_deg, off_axis_deg + 10 * sigma)
    expected = 2 * integrate.dblquad(profile, *near, 0, half_chord, epsabs=1e-10)[0]
    assert stimulus(recipe(spheres=[sphere(off_axis_deg, radius_deg)])) == pytest.approx(
        expected, abs=1e-8
    )


@pytest.mark.parametrize("fwhm_deg", [0.1, 1, 8.23, 90])
def test_coverage_is_the_rice_cdf_at_every_scale(fwhm_deg):
    random, sigma = np.random.default_rng(0), fwhm_deg / 2.355
    radii = np.exp(random.uniform(math.log(1e-3), math.log(89), 200))
    offsets = np.abs(radii + sigma * random.uniform(-8, 8, 200)).clip(max=180)
    points = [
        recipe({"fwhm_deg": fwhm_deg}, [sphere(offset, radius)])
        for offset, radius in zip(offsets, radii, strict=True)
    ]
    expected = stats.rice.cdf(radii / sigma, offsets / sigma)
    np.testing.assert_allclose(stimulus(*points), expected, rtol=0, atol=2e-8)


def test_a_column_takes_the_largest_coverage_of_any_sphere():
    spheres = [sphere(10, 9), sphere(-12, 14), sphere(170, 30)]
    alone = [stimulus(recipe({"rings": 4}, [one])) for one in spheres]
    assert np.array_equal(stimulus(recipe({"rings": 4}, spheres)), np.max(alone, axis=0))
    assert not alone[2].any()
    assert not stimulus(recipe({"rings": 4})).any()


def test_an_eye_moves_and_turns_with_its_frame():
    eye = {"position_m": [0.1, -0.2, 0.3], "azimuth_deg": 70, "elevation_deg": 25, "roll_deg": 40}
    eye |= {"rings": 2, "spacing_deg": 30, "fwhm_deg": 2}
    rest_rad, target = 0.7, 11
    frame = Rotation.from_euler("y", math.pi / 2 - rest_rad)
    azimuth, elevation = recipe(eye).eyes["eye"].directions[target]
    gaze = (
        frame
        * Rotation.from_euler("ZYX", [70, -25, 40], degrees=True)
        * Rotation.from_euler("ZY", [azimuth, -elevation], degrees=True)
    )
    start = frame.apply(TIP + eye["position_m"]) + gaze.apply([1, 0, 0])
    ball = {"start_m": start.tolist(), "radius_m": math.sin(math.radians(2 / 2.355))}
    expected = np.zeros(19)
    expected[target] = 1 - math.exp(-0.5)
    seen = stimulus(recipe(eye, [ball], **{"body.rest_rad": rest_rad}))
    np.testing.assert_allclose(seen, expected, atol=1e-7)


@pytest.mark.parametrize("mean", [0.05, 0.8, 3, 100])
def test_counts_are_poisson_and_independent(mean):
    node = plant(recipe({"rings": 8, "rest_hz": 1000 * mean}))
    counts = np.array([node.step(window) or node.counts[2:, 0].copy() for window in range(500)])
    edges = np.unique(stats.poisson.ppf([0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99], mean))
    observed = np.bincount(np.searchsorted(edges, counts.ravel()))
    chances = np.diff([0, *stats.poisson.cdf(edges, mean), 1])
    assert stats.chisquare(observed, chances * counts.size).pvalue > 1e-3
    for one, other in ((counts[1:], counts[:-1]), (counts[:, 1:], counts[:, :-1])):
        assert abs(np.corrcoef(one.ravel(), other.ravel())[0, 1]) < 0.012


def test_the_rate_runs_from_rest_to_covered():
    node = plant(recipe({"rest_hz": 9000, "covered_hz": 1000}, [sphere(0, 4)]))
    counts = [node.step(window) or node.counts[2, 0] for window in range(5000)]
    assert np.mean(counts) == pytest.approx(9 - 8 * column(node, "stimulus.eye")[0], rel=0.02)


def test_counts_depend_on_the_seed_and_the_window_alone():
    def counts(seed, windows):
        node = plant(recipe({"rings": 3, "rest_hz": 2000}, seed=seed))
        for window in windows:
            node.step(window)
        return node.counts.tolist()

    assert counts(1, range(50)) == counts(1, [49]) != counts(2, [49])
    assert counts(1, [2**40]) != counts(1, [2**40 + 2**32])


def shown_order(windows, seed):
    node = plant(recipe(arm="shuffled", seed=seed, duration_s=windows / 1000))
    return [node.step(n) or round(column(node, "world_time_s")[0] * 1000) for n in range(windows)]


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(1, 300), st.integers(0, 2**63 - 1))
def test_the_shuffled_order_shows_every_window_once(windows, seed):
    assert sorted(shown_order(windows, seed)) == list(range(windows))


def test_the_shuffled_order_keeps_no_trace_of_time():
    order = shown_order(5000, 0)
    for other in (range(5000), np.roll(order, 1), shown_order(5000, 1)):
        assert abs(np.corrcoef(order, other)[0, 1]) < 0.05
