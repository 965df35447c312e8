"""Models in closed loop: the joint again, a third party's, a URDF, and users' mistakes."""

import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import spikeloop
from spikeloop.errors import InputError
from spikeloop.recipe import load_recipe
from spikeloop.recipe.identity import model_keys
from spikeloop.studies.summary import rhythm_verdict
from support import needs

needs(find_spec("mujoco"), "the extra mujoco")

TESTS = Path(__file__).parent
ZOO = {
    "body.file": TESTS / "data/mujoco/zoo.xml",
    "motor.actuators.geared": {"unit": "N*m", "gains": {"flexor": 1}},
    "motor.idle": ["*"],
}
TETRAHEDRON = "v 0 0 0\nv .1 0 0\nv 0 .1 0\nv 0 0 -.3\nf 1 2 3\nf 1 4 2\nf 1 3 4\nf 2 4 3\n"
LINK = """<link name="{}">
  <inertial><origin xyz="0 0 -0.1"/><mass value="0.01"/>
    <inertia ixx="0.004" iyy="0.004" izz="0.004" ixy="0" ixz="0" iyz="0"/></inertial>
  <visual><geometry><mesh filename="package://robot/meshes/absent.dae"/></geometry></visual>
  {}</link>"""
JOINT = """<joint name="{}" type="revolute"><parent link="{}"/><child link="{}"/>
  <origin xyz="0 0 -0.4"/><axis xyz="0 1 0"/><dynamics damping="0.02"/>
  <limit lower="-2" upper="2" effort="5" velocity="9"/></joint>"""
MESH = (
    '<collision><geometry><mesh filename="package://robot/meshes/arm.obj"/></geometry></collision>'
)
URDF = f"""<robot name="robot"><link name="base"/>
{LINK.format("upper", MESH)}{LINK.format("lower", "")}
{JOINT.format("shoulder", "base", "upper")}{JOINT.format("elbow", "upper", "lower")}</robot>"""
URDF_RECIPE = """
[body]
model = "mujoco"
evidence = "engineered"
file = "robot/urdf/arm.urdf"
step_us = 500
motors = ["shoulder"]
servos.elbow = { kp = 2, kv = 0.1 }
initial.elbow = 0.5
[motor]
idle = ["elbow"]
actuators.shoulder = { unit = "N*m", gains = { flexor = 1, extensor = -1 } }
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder / name


@pytest.fixture
def urdf_recipe(tmp_path):
    files = {"robot/urdf/arm.urdf": URDF, "robot/meshes/arm.obj": TETRAHEDRON}
    return write(tmp_path / "project", files | {"arm.toml": URDF_RECIPE})


def test_the_joint_keeps_its_rhythm_in_mujoco():
    ours, theirs = (spikeloop.simulate(name).summary for name in ("joint", "joint-mujoco"))
    assert theirs["steady"]
    for figure in ("frequency_hz", "excursion_deg"):
        assert theirs[figure] == pytest.approx(ours[figure], rel=0.02)


def test_a_third_partys_pendulum_runs_in_closed_loop():
    needs(find_spec("dm_control"), "dm_control's model files")
    example = TESTS.parent / "examples/pendulum.toml"
    intact = spikeloop.simulate(example, duration_s=10)
    disconnected = spikeloop.simulate(example, {"arm": "disconnected"}, duration_s=10)
    assert intact.outcome.reason == "completed"
    assert all(len(intact.spike_windows(channel)) > 100 for channel in intact.channels)
    assert np.abs(intact.angle_rad - disconnected.angle_rad).max() > 0.2
    assert example.read_text() in (TESTS.parent / "docs/bodies.md").read_text()


def test_a_urdf_is_driven_by_the_actuators_that_the_recipe_adds(urdf_recipe):
    record = spikeloop.simulate(urdf_recipe, duration_s=3)
    plant = record["plant"]
    assert np.ptp(plant["position.shoulder"]) > 0.5
    assert len(record.spike_windows("sensory_extensor")) > 0
    np.testing.assert_allclose(plant["position.elbow"], 0.5, atol=0.05)
    assert [shape["type"] for shape in plant.manifest.description["shapes"]] == ["hull", "tube"]


def test_added_actuators_ignore_the_files_defaults(tmp_path):
    text = ZOO["body.file"].read_text()
    text = text.replace("<default>", '<default><general gear="7" forcerange="-.01 .01"/>')
    settings = {"body.file": write(tmp_path, {"zoo.xml": text}), "body.motors": ["pulled"]}
    settings["motor.actuators.pulled"] = {"unit": "N", "gains": {}, "offset": 1}
    record = spikeloop.simulate("joint-mujoco", ZOO | settings, duration_s=2)
    assert record["plant"]["position.pulled"][-1] == pytest.approx(1 / 20, rel=0.01)


def test_a_urdfs_hash_covers_its_meshes_and_not_its_place(urdf_recipe, tmp_path):
    copy = shutil.copytree(urdf_recipe.parent, tmp_path / "elsewhere")
    assert model_keys(load_recipe(copy / "arm.toml")) == model_keys(load_recipe(urdf_recipe))
    write(copy, {"robot/meshes/arm.obj": TETRAHEDRON.replace("-.3", "-.2")})
    assert model_keys(load_recipe(copy / "arm.toml")) != model_keys(load_recipe(urdf_recipe))


@pytest.mark.parametrize("edited", ["parts/arm.xml", "parts/deeper.xml", "assets/arm.obj"])
def test_an_mjcfs_hash_covers_its_includes_and_meshes(tmp_path, edited):
    files = {
        "assets/arm.obj": TETRAHEDRON,
        "parts/deeper.xml": '<mujoco><asset><mesh file="arm.obj"/></asset></mujoco>',
        "parts/arm.xml": '<mujoco><include file="parts/deeper.xml"/></mujoco>',
        "main.xml": '<mujoco><compiler meshdir="assets"/><include file="parts/arm.xml"/></mujoco>',
    }
    recipe = load_recipe("joint-mujoco", {"body.file": write(tmp_path, files)})
    before = model_keys(recipe)
    write(tmp_path, {edited: files[edited] + "\n"})
    assert model_keys(recipe)["body.included_files"] != before["body.included_files"]


def test_patterns_map_many_actuators_and_a_name_outranks_them():
    settings = {
        "motor.actuators.[sw]*": {"unit": "rad", "gains": {}, "offset": 0.25},
        "motor.actuators.wheel": {"unit": "rad/s", "gains": {}, "offset": 3},
        "body.initial.servo": 0.5,
    }
    plant = spikeloop.simulate("joint-mujoco", ZOO | settings, duration_s=0.01)["plant"]
    commands = [plant[f"command.{name}"][-1] for name in ("servo", "wheel", "cable")]
    assert commands == [0.75, 3, 0]


def test_an_eye_rides_on_any_link():
    settings = {
        "eyes.down": {"evidence": "synthetic", "frame": "link.ball", "rings": 0},
        "spheres.ahead": {"start_m": [0.1, 1, 0.05], "radius_m": 0.02},
    }
    seen = spikeloop.simulate("joint-mujoco", ZOO | settings, duration_s=0.5)["plant"]
    assert seen["stimulus.down"][0] < 0.01 < 0.99 < seen["stimulus.down"][-1]


def test_an_unstable_simulation_stops_and_is_not_reset(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    record = spikeloop.simulate("joint-mujoco", {"muscles.max_effort": 1e12}, duration_s=1)
    assert re.search("MuJoCo: .*unstable", record.outcome.detail)
    assert 0 < record.windows < 100
    assert np.isfinite(record["plant"].state).all()
    assert not list(tmp_path.iterdir())
    assert "WARNING" not in "".join(capfd.readouterr())


TORQUE = {"unit": "N*m", "gains": {}}
JOINTS = "it has geared, servo, wheel, pulled, flexed"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sensors.joint": "gear"}, f"sensors.joint: the body has no joint 'gear'; {JOINTS}"),
        ({"body.initial.x": 1}, f"body.initial: the body has no joint 'x'; {JOINTS}"),
        ({"body.motors": "x"}, f"body.motors: the body has no joint 'x'; {JOINTS}"),
        ({"body.motors": "servo"}, "repeated name 'servo'"),
        ({"body.keyframe": "x"}, "no keyframe 'x'; it has wound"),
        ({"body.pose_link": "x"}, "no link 'x'; it has geared, servo,"),
        ({"motor.actuators.x": TORQUE}, "no actuator 'x'; it has geared, servo, wheel, cable,"),
        ({"motor.actuators.servo": TORQUE}, "'servo' takes rad, not N*m"),
        ({"motor.actuators.s*": TORQUE, "motor.actuators.*o": TORQUE}, "both 's*' and '*o' match"),
        ({"motor.idle": ["servo", "wheel"]}, "nothing drives cable, muscle; map each"),
        ({"motor.idle": ["*", "x*"]}, "motor.idle: the body has no actuator 'x*'"),
        ({"body.step_us": 300}, "window_us = 1000 is not a multiple of the physics step, 300 µs"),
        ({"clock.window_us": 100}, "window_us = 100 is not a multiple of the physics step, 250"),
        ({"body.file": "absent.xml"}, "no such file"),
        ({"body.file": "python://absent/a.xml"}, "no Python package 'absent' is installed"),
    ],
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(InputError, match=re.escape(message)):
        spikeloop.simulate("joint-mujoco", ZOO | settings)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "model.xml"),
        ("<mujoco><worldbody>", "model.xml: XML"),
        ('<mujoco><include file="gone.xml"/></mujoco>', "gone.xml"),
        ("<mujoco/>", "no hinge or slide joint"),
        (URDF, "no folder above"),
    ],
    ids=range(5),
)
def test_a_bad_file_gets_one_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message) as refusal:
        spikeloop.simulate("joint-mujoco", {"body.file": write(tmp_path, {"model.xml": text})})
    assert "\n" not in str(refusal.value)


def test_without_the_extra_the_error_says_what_to_install():
    program = (
        "import sys, spikeloop; sys.modules['mujoco'] = None; spikeloop.simulate('joint-mujoco')"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "this body needs MuJoCo" in result.stderr and "'.[mujoco]'" in result.stderr


def test_a_slide_is_judged_in_metres():
    Path("cart.xml").write_text(
        '<mujoco><worldbody><body><joint name="rail" type="slide" axis="1 0 0" damping="0.02" '
        'stiffness="0.02"/><geom size="0.1" mass="0.005"/></body></worldbody>'
        '<actuator><motor name="push" joint="rail"/></actuator></mujoco>'
    )
    push = {"push": {"unit": "N", "gains": {"flexor": 1, "extensor": -1}}}
    settings = {"body.file": "cart.xml", "body.step_us": 1000, "motor.actuators": push}
    record = spikeloop.simulate("joint-mujoco", settings, duration_s=12, out="run")
    travel_m = np.ptp(record.table()["position_m"])
    assert record.summary["excursion_deg"] is None
    assert 0 < record.summary["excursion_m"] <= travel_m
    assert f"{record.summary['excursion_m']:.3g} m" in rhythm_verdict(record.summary)
    assert record.plot().axes[0].get_ylabel() == "Position\n(m)"
