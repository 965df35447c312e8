import math

import numba
import numpy as np
import pytest

from spikeloop import load_recipe
from spikeloop.numerics import exp
from spikeloop.runtime.loop import Loop


@numba.njit(error_model="numpy")
def exp_of_each(values):
    results = np.empty_like(values)
    for at in range(len(values)):
        results[at] = exp(values[at])
    return results


def arguments():
    random = np.random.default_rng(0)
    halfway_between_doublings = (np.arange(-1000, 1000) + 0.5) * math.log(2)
    spans = [random.uniform(-span, span, 20_000) for span in (1e-9, 1, 30, 700)]
    return np.concatenate([*spans, halfway_between_doublings])


def test_exp_is_good_to_rounding():
    values = arguments()
    expected = np.array([math.exp(value) for value in values])
    assert (np.abs(exp_of_each(values) - expected) / np.spacing(expected)).max() <= 4


def test_exp_saturates_and_passes_nan_on():
    low, high = exp(-700.0), exp(700.0)
    results = exp_of_each(np.array([0.0, -1e9, -math.inf, 1e9, math.inf, math.nan]))
    np.testing.assert_array_equal(results, [1, low, low, high, high, math.nan])
    assert low > 0 and math.isfinite(high)


def test_exp_rounds_alike_in_a_vector_and_alone():
    values = arguments()
    assert exp_of_each(values).tolist() == [exp(value) for value in values]


def final_states(recipes):
    loop = Loop(recipes, columns={})
    while loop.window < 600:
        loop.advance(600)
        for tape in loop.tapes.values():
            tape.take()
    return np.vstack([node.memory.array for node in loop.nodes.values()])


@pytest.fixture(scope="module")
def points():
    recipes = [
        load_recipe("joint", {"drive.g_tonic": 0.02 + at / 1000, "neuron.g_k": 60 + at / 10})
        for at in range(77)
    ]
    return recipes, np.hstack([final_states([recipe]) for recipe in recipes])


@pytest.mark.parametrize("lanes", [2, 7, 8, 9, 17, 31, 64, 65, 77])
def test_a_lanes_position_changes_no_bit(points, lanes):
    recipes, alone = points
    order = np.random.default_rng(lanes).permutation(len(recipes))[:lanes]
    assert final_states([recipes[at] for at in order]).tobytes() == alone[:, order].tobytes()
