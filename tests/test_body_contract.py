"""What every built-in recipe's body promises. A new recipe joins by being built in."""

import math

import numpy as np
import pytest

import spikeloop
from body_support import assert_replays, needs_extra_of
from spikeloop.bodies.base import Command
from spikeloop.errors import InputError
from spikeloop.nodes import Board, Plant
from spikeloop.recipe import load_recipe
from spikeloop.recipe.loading import built_in_names
from spikeloop.recipe.models import model_class
from spikeloop.recipe.printing import recipe_toml
from spikeloop.shapes import POSE

# The start-up drive is strong enough to move every body, whatever its sensors say.
SHORT = {"duration_s": 0.2, "drive.g_tonic": 0.5}


@pytest.fixture(scope="module", params=built_in_names())
def recipe(request):
    recipe = load_recipe(request.param, SHORT)
    needs_extra_of(recipe.body.model)
    return recipe


@pytest.fixture(scope="module")
def record(recipe, tmp_path_factory):
    return spikeloop.simulate(recipe, out=tmp_path_factory.mktemp(recipe.name) / "run")


def new_body(recipe):
    body = model_class("body", recipe.body.model)([recipe])
    body.reset()
    return body


def nudge(body):
    """A small command that differs between actuators, so that antagonists don't cancel."""
    return [
        Command(name, actuator.rest + 0.02 / (1 + index), actuator.unit)
        for index, (name, actuator) in enumerate(body.actuators.items())
    ]


def states(body, windows=30):
    return [body.step(nudge(body), 1000) for _ in range(windows)]


def test_it_is_deterministic_and_reset_leaves_no_trace(recipe):
    body, twin = new_body(recipe), new_body(recipe)
    start, first = body.reset(), states(body)
    assert first[-1].positions != start.positions
    assert states(twin) == first
    assert body.reset() == start
    assert states(body) == first


def test_it_integrates_just_the_time_asked(recipe):
    body = new_body(recipe)
    assert [state.time_us for state in states(body, 3)] == [1000, 2000, 3000]
    before = states(body)[-1]
    assert body.step(nudge(body), 0).positions == before.positions
    # The clock could be right and the physics not, so ask how far the fastest joint went.
    joint = max(before.velocities, key=lambda name: abs(before.velocities[name]))
    for dt_us in (1000, 2000):
        after = body.step(nudge(body), dt_us)
        speed = (before.velocities[joint] + after.velocities[joint]) / 2
        elapsed_s = (after.positions[joint] - before.positions[joint]) / speed
        assert elapsed_s == pytest.approx(dt_us / 1e6, rel=0.05)
        assert after.time_us == before.time_us + dt_us
        before = after


def test_it_refuses_commands_that_it_would_have_to_guess_at(recipe):
    body = new_body(recipe)
    first, *others = nudge(body)
    for commands in (
        others,
        [first._replace(unit="furlong"), *others],
        [first, *others, first._replace(actuator="unheard of")],
    ):
        with pytest.raises(InputError):
            body.step(commands, 1000)


def test_its_record_is_finite_and_shows_movement(record):
    assert record.outcome.reason == "completed"
    assert all(np.isfinite(part.state).all() for part in record.parts.values())
    assert np.ptp(record.angle_rad) > 0
    assert "measured" not in record.header.evidence.values()


def test_its_shapes_move_with_recorded_frames(record):
    plant = record["plant"]
    shapes = plant.manifest.description["shapes"]
    frames = {it.get("frame") for shape in shapes for it in shape.get("points", [shape])} - {None}
    assert frames
    for frame in {*frames, "pose"}:
        assert math.hypot(*(plant[f"{frame}.{part}"][-1] for part in POSE[3:])) == pytest.approx(1)


def test_a_checkpoint_carries_on_bit_for_bit(recipe):
    board = Board(recipe)
    board.heard[0, 0] = 1  # The first controller fires in every window.
    plant = Plant([recipe], board)
    assert plant.resumable

    def carry_on(plant, windows):
        for window in windows:
            plant.step(window)
        return plant.checkpoint().copy()

    halfway = carry_on(plant, range(50))
    end, last_spikes = carry_on(plant, range(50, 100)), plant.pairs()
    successor = Plant([recipe], board)
    successor.restore(halfway)
    assert np.array_equal(carry_on(successor, range(50, 100)), end)
    assert successor.pairs() == last_spikes


def test_its_printed_recipe_loads_back(recipe, tmp_path):
    (tmp_path / "printed.toml").write_text(recipe_toml(recipe), encoding="utf-8")
    assert load_recipe(tmp_path / "printed.toml") == recipe


def test_it_replays_exactly(record):
    assert_replays(record.path)


def test_three_processes_give_the_same_record_as_one(recipe, record):
    assert spikeloop.run(recipe, paced=False) == record
