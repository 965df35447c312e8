"""The MuJoCo body beside MuJoCo itself: units, contacts, twist and checkpoints."""

import shutil
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from spikeloop.bodies.base import Command
from spikeloop.errors import InputError
from spikeloop.recipe import load_recipe
from support import needs

needs(find_spec("mujoco"), "the extra mujoco")

import mujoco as mj  # noqa: E402

from spikeloop.bodies.mujoco import MujocoBody  # noqa: E402

ZOO = Path(__file__).with_name("data") / "mujoco/zoo.xml"
COMMANDS = {"geared": 0.4, "servo": 0.3, "wheel": 2.0, "cable": -1.0, "muscle": 0.5}


def zoo(folder=None, option="", **keys):
    file = ZOO
    if option:
        file = Path(shutil.copy(ZOO, folder))
        file.write_text(file.read_text().replace("<default>", f"{option}<default>"))
    table = {"model": "mujoco", "evidence": "synthetic", "file": file, **keys}
    body = MujocoBody([load_recipe("joint", {f"body.{k}": v for k, v in table.items()})])
    body.reset()
    return body


def step(body, dt_us, **changes):
    values = COMMANDS | changes
    commands = [Command(name, values[name], it.unit) for name, it in body.actuators.items()]
    return body.step(commands, dt_us)


def test_commands_are_in_si_units_whatever_the_gear():
    body = zoo()
    assert {name: actuator.unit for name, actuator in body.actuators.items()} == {
        "geared": "N*m",
        "servo": "rad",
        "wheel": "rad/s",
        "cable": "N",
        "muscle": "activation",
    }
    assert body.actuators["geared"][1:3] == pytest.approx((-2, 0.5))
    state = step(body, 5_000_000)
    assert state.positions["geared"] == pytest.approx(0.4 / 2)
    assert state.positions["servo"] == pytest.approx(0.3)
    assert state.velocities["wheel"] == pytest.approx(2)
    assert state.positions["pulled"] == pytest.approx(1 / 20, rel=1e-4)
    assert state.positions["flexed"] < -0.05
    assert step(body, 5_000_000, geared=99).positions["geared"] == pytest.approx(0.5 / 2)


@pytest.mark.parametrize("integrator", ["Euler", "RK4", "implicit", "implicitfast"])
def test_it_follows_mujocos_own_steps_bit_for_bit(tmp_path, integrator):
    body = zoo(tmp_path, f'<option integrator="{integrator}"/>')
    data = mj.MjData(body.model)
    for window in range(300):
        step(body, 1000, geared=0.4 * np.sin(window / 9))
        data.ctrl = body.data.ctrl
        mj.mj_step(body.model, data, 4)
    assert data.ncon > 0
    assert np.array_equal(data.qpos, body.data.qpos)
    assert np.array_equal(data.qvel, body.data.qvel)


def test_pose_and_twist_are_those_of_the_stepped_state():
    body = zoo(pose_link="crate")
    state = step(body, 200_000)
    data = mj.MjData(body.model)
    data.qpos, data.qvel = body.data.qpos, body.data.qvel
    mj.mj_forward(body.model, data)
    crate, velocity = data.body("crate"), np.empty(6)
    mj.mj_objectVelocity(body.model, data, mj.mjtObj.mjOBJ_XBODY, crate.id, velocity, 0)
    assert np.abs(velocity[:3]).max() > 0.5
    assert state.pose == pytest.approx([*crate.xpos, *crate.xquat], abs=1e-12)
    assert state.twist == pytest.approx([*velocity[3:], *velocity[:3]], abs=1e-12)


@pytest.mark.parametrize("cone", ["pyramidal", "elliptic"])
def test_contacts_carry_the_weight_of_what_rests(tmp_path, cone):
    body = zoo(tmp_path, f'<option cone="{cone}"/>')
    assert not any(step(body, 1000).contacts.values())
    touching = {name: force for name, force in step(body, 2_000_000).contacts.items() if force}
    assert touching == pytest.approx({"ball": 2 * 9.81, "crate": 3 * 9.81}, rel=1e-4)


@pytest.mark.parametrize("integrator", ["Euler", "RK4"])
def test_a_checkpoint_restores_every_bit_in_the_middle_of_an_impact(tmp_path, integrator):
    first, second = (zoo(tmp_path, f'<option integrator="{integrator}"/>') for _ in range(2))
    assert step(first, 180_000).contacts["crate"] > 0
    first.before_checkpoint()
    second.memory.array[:] = first.memory.array
    second.after_restore()
    assert np.array_equal(first.data.qacc_warmstart, second.data.qacc_warmstart)
    for _ in range(300):
        step(first, 1000), step(second, 1000)
        assert np.array_equal(first.state.array, second.state.array)


def test_a_servo_rests_where_it_starts_or_where_the_keyframe_says():
    assert zoo(initial={"servo": 0.7}).actuators["servo"].rest == pytest.approx(0.7)
    wound = zoo(keyframe="wound")
    assert wound.reset().positions["servo"] == 0.2
    assert wound.actuators["servo"].rest == pytest.approx(0.4)


def test_part_of_a_physics_step_is_refused():
    with pytest.raises(InputError, match="100 µs is not a multiple of the physics step, 250 µs"):
        step(zoo(), 100)


def test_geoms_and_tendons_are_drawn_in_their_links_frames():
    shapes = zoo().shapes()
    assert [shape["height"] for shape in shapes if shape["type"] == "ground"] == [0]
    (crate,) = (shape["vertices"] for shape in shapes if shape.get("frame") == "link.crate")
    np.testing.assert_allclose(np.min(crate, axis=0), [-0.05, -0.1, -0.05])
    np.testing.assert_allclose(np.max(crate, axis=0), [0.15, 0.1, 0.05])
    (cable,) = (shape["points"] for shape in shapes if shape["role"] == "tendon")
    assert cable == [{"frame": None, "at": [3.5, 0, 1]}, {"frame": "link.pulled", "at": [0, 0, 0]}]
