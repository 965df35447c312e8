"""The soft arm's tables in a recipe."""

import re
import subprocess
import sys

import pytest

from spikeloop.errors import InputError
from spikeloop.recipe import load_recipe
from spikeloop.recipe.identity import model_keys
from spikeloop.recipe.printing import recipe_toml

FLEXOR = "body.threads.flexor"
TENDON = {"kind": "tendon", "max_effort": 1, "routing": {"intercept_m": [0, 0.007, 0]}}
LAW = """
def parabola(s_m, bow):
    return (0, 0.005 + bow * s_m**2, 0), (0, 2 * bow * s_m, 0)
"""
BOWED = """
base = "soft-arm"
[body.threads.flexor.routing]
model = "law.py:parabola"
parameters = { bow = 0.1 }
"""


def bowed(folder, law=LAW):
    folder.mkdir(exist_ok=True)
    (folder / "law.py").write_text(law)
    (folder / "bowed.toml").write_text(BOWED)
    return load_recipe(folder / "bowed.toml")


@pytest.mark.parametrize("name", ["soft-arm", "soft-arm-3d", "bowed"])
def test_a_printed_recipe_loads_back(name, tmp_path):
    recipe = bowed(tmp_path) if name == "bowed" else load_recipe(name)
    (tmp_path / "printed.toml").write_text(recipe_toml(recipe), encoding="utf-8")
    assert load_recipe(tmp_path / "printed.toml") == recipe == load_recipe(recipe)


def test_the_spatial_recipe_has_a_helix_a_chamber_and_a_passive_path():
    body = load_recipe("soft-arm-3d").body
    assert body.threads["flexor"].routing.model == "helix"
    assert body.design().path_kinds == ("pressure_chamber", "tendon", "tendon", "passive")
    assert len(body.design().q_labels) == 2 * 6


def test_segments_go_by_number_and_threads_by_name_whatever_the_order_of_a_file():
    body = {
        "model": "continuum",
        "evidence": "synthetic",
        "segments": {str(n): {"length_m": n + 1, "radius_m": 0.01} for n in range(11, -1, -1)},
        "threads": {"b": TENDON, "a": TENDON},
    }
    design = load_recipe("joint", {"body": body}).body.design()
    assert [segment.length_m for segment in design.segments] == list(range(1, 13))
    assert [thread.name for thread in design.threads] == ["a", "b"]


def test_a_users_law_routes_a_thread_and_is_compared_by_content(tmp_path):
    recipe = bowed(tmp_path / "here")
    routing = recipe.body.design().actuators[1].routing
    assert routing.offset(routing.parameters, 0.1) == pytest.approx((0, 0.006, 0))
    assert routing.derivative(routing.parameters, 0.1) == pytest.approx((0, 0.02, 0))
    assert model_keys(bowed(tmp_path / "there")) == model_keys(recipe)
    assert model_keys(bowed(tmp_path / "edited", LAW.replace("5", "6"))) != model_keys(recipe)


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        ("1 / 0", "parabola gave no (offset, derivative) at s_m = 0: ZeroDivisionError"),
        ("0, 0.005, 0", "parabola gave no (offset, derivative)"),
        ("(s_m, 0, 0), (1, 0, 0)", "flexor: offset must have x = 0"),
        ("[(0, 0, 0)] * 2, [(0, 0, 0)] * 2", "gives 2 paths, but a thread is one"),
        ("(", "cannot load"),
    ],
)
def test_a_broken_law_is_refused_by_name(returned, message, tmp_path):
    with pytest.raises(InputError, match=re.escape(message)):
        bowed(tmp_path, f"def parabola(s_m, bow): return {returned}")


REFUSALS = {
    "flexor: intercept_m must have x = 0": {f"{FLEXOR}.routing.intercept_m": [0.001, 0, 0]},
    "flexor: a path in a planar arm must have z = 0": {f"{FLEXOR}.routing.slope": [0, 0, 0.1]},
    "flexor: span 0 to 2 is outside the arm": {f"{FLEXOR}.routing.last_segment": 2},
    "flexor: intercept_m must have shape": {f"{FLEXOR}.routing.intercept_m": [0, 0.007]},
    "flexor: a pressure_chamber needs area_m2": {f"{FLEXOR}.kind": "pressure_chamber"},
    f"{FLEXOR}: kind must be one of tendon": {f"{FLEXOR}.kind": "rope"},
    f"{FLEXOR}.routing: unknown model 'helical'": {f"{FLEXOR}.routing.model": "helical"},
    f"{FLEXOR}.routing.radius_m is missing": {f"{FLEXOR}.routing.model": "helix"},
    f"did you mean {FLEXOR}.max_effort?": {f"{FLEXOR}.max_efort": 1},
    "'a b' can't name a thread": {"body.threads.a b": TENDON},
    "segments[1]: radius_m must be positive": {"body.segments.1.radius_m": 0},
    "segments[0]: radius_m must be from 1e-15 to": {"body.segments.0.radius_m": 1e200},
    "body.segments.0.order: should be a whole number": {"body.segments.0.order": "x"},
    "body.threads.new.kind is missing": {"body.threads.new.max_effort": 1},
    "segments[0]: order must be 0 in a planar_pcs arm": {"body.segments.0.order": 1},
    "number the segments 0, 1, …, not 0, 1, 3": {"body.segments.3": {"length_m": 1, "radius_m": 1}},
    "base_pose must have shape (7,), not (3,)": {"body.host": "pcs"},
}


@pytest.mark.parametrize("message", REFUSALS)
def test_bad_geometry_is_refused_by_name(message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_recipe("soft-arm", REFUSALS[message])


def test_the_hinge_refuses_threads():
    message = "threads run through segments, and a joint body has none"
    with pytest.raises(TypeError, match=message) as refusal:
        load_recipe("joint", {FLEXOR: TENDON})
    assert isinstance(refusal.value, InputError)


@pytest.mark.parametrize(
    ("work", "unwanted"),
    [
        ("load_recipe('soft-arm-3d')", "numba"),
        (
            "from spikeloop.nodes import Board, build_node\n"
            "build_node('plant', [load_recipe()], Board(load_recipe())).step(0)",
            "continuum|soft_arm|recipe.rod",
        ),
    ],
    ids=["a recipe needs no compiler", "the joint needs no soft arm"],
)
def test_nobody_waits_for_what_they_do_not_use(work, unwanted):
    program = f"import sys\nfrom spikeloop.recipe import load_recipe\n{work}\nprint(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert "spikeloop.recipe" in modules
    assert not re.search(unwanted, modules)
