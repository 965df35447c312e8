"""What needs no ROS: bags, the rules of a frame, refusals, and the joint's description."""

import math
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import spikeloop
from ros_support import assert_ticks_match, assert_topics_match_reference, read_bag, records_in
from spikeloop.errors import InputError
from spikeloop_ros2 import diary
from spikeloop_ros2.fitness import check_external
from spikeloop_ros2.topics import read_frame
from support import NODES, PATIENT, cli, needs


@pytest.fixture
def rosbags():
    needs(find_spec("rosbags"), "the rosbag extra")


@pytest.mark.parametrize("make", [spikeloop.simulate, spikeloop.run])
def test_a_bag_has_the_mirrors_topics(rosbags, make):
    record = make(settings=PATIENT, duration_s=1.5, out="run")
    cli("export", "run", "--format=rosbag", "-o", "bags/joint")
    assert sorted(path.name for path in Path("bags").rglob("*")) == [
        *("joint", "joint.mcap", "metadata.yaml")
    ]
    assert "version: 8" in Path("bags/joint/metadata.yaml").read_text()
    heard = read_bag("bags/joint/joint.mcap")
    assert_topics_match_reference(heard, 1500)
    for node in NODES:
        assert_ticks_match(records_in(heard[f"diagnostics/{node}"]), record, node)
    joints = heard["joint_states"]
    assert [[*it.position] for it in joints] == record.angle_rad[19::20, None].tolist()
    assert [[*it.effort] for it in joints] == record["plant"]["command.hinge"][
        19::20, None
    ].tolist()
    last = heard["diagnostics"][-1].status
    assert [(it.name, it.message) for it in last] == [
        (f"spikeloop: {n}", "completed") for n in NODES
    ]


def test_a_bag_keeps_populations_and_eyes(rosbags):
    record = spikeloop.simulate(
        "looming", {"controllers.flexor.neurons": 3}, duration_s=0.2, out="r"
    )
    cli("export", "r", "--format=rosbag", "-o", "looming.mcap")
    heard = read_bag("looming.mcap")
    for channel, (node, units) in record.channels.items():
        delay = node != "plant"
        assert [(ns, index) for _, _, index, ns in heard[channel.replace("_", "/", 1)]] == [
            ((window + delay) * 1_000_000, unit - units.start)
            for window, _, unit in record[node].spikes.tolist()
            if unit in units
        ]
    assert any(heard[f"sensory/{eye}"] for eye in record.header.recipe["eyes"])
    tick = records_in(heard["diagnostics/flexor"])[0]
    assert (len(tick["voltage"]), tick["spikes"]) == (3, [1, 1, 1])


def test_a_json_record_makes_a_bag_too(rosbags):
    spikeloop.simulate(duration_s=0.1, out="run")
    cli("export", "run", "--format=json", "-o", "run.json")
    cli("export", "run.json", "--format=rosbag", "-o", "run.mcap")
    assert_topics_match_reference(read_bag("run.mcap"), 100)


def test_a_bag_never_replaces_a_folder(rosbags):
    spikeloop.simulate(duration_s=0.01, out="run")
    assert "exists" in cli("export", "run", "--format=rosbag", "-o", "run", status=2).stderr
    assert spikeloop.load("run").windows == 10


def test_an_endless_run_keeps_only_its_latest_ticks(monkeypatch):
    monkeypatch.setattr(diary, "KEPT_RECORDS", 50)
    record = spikeloop.simulate(duration_s=0.01)
    part = record["plant"]
    kept = diary.Diary(part.manifest)
    for first in range(0, 1000, 10):
        kept.add_windows(first, part)
    ticks = records_in(data[8:-1] for data in kept.messages(record.outcome))[:-1]
    assert [round(tick["model_time_s"] * 1000) for tick in ticks] == [*range(941, 1001)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ([], "length is 0"),
        ([3, 1, 0], "length is 3"),
        ([-1, 1], "window is -1"),
        ([3, 40], "40 steps"),
        ([3, 1, 1, 0], "step 1"),
        ([3, 1, -1, 0], "step -1"),
        ([3, 1, 0, 2], "unit 2"),
        ([3, 1, 0, -1], "unit -1"),
    ],
)
def test_a_malformed_frame_is_named(data, cause):
    with pytest.raises(ValueError, match=cause):
        read_frame(data, units=2)


@pytest.mark.parametrize(
    ("external", "settings", "cause"),
    [
        (["plnt"], {}, "no node 'plnt'"),
        (NODES, {}, "every node"),
        (["flexor"], {"clock.latency_us": 500}, "no neural step"),
        (["plant"], {"arm": "disconnected"}, "acts inside plant"),
        (["flexor"], {"arm": "silenced", "silenced": ["flexor"]}, "acts inside flexor"),
    ],
)
def test_what_a_ros_node_cannot_play_is_refused(external, settings, cause):
    with pytest.raises(InputError, match=cause):
        check_external(spikeloop.load_recipe(settings=settings), external)


@pytest.mark.parametrize(
    ("option", "cause"), [("--rate=0", "--rate should be"), ("--out=run", "--out needs --run")]
)
def test_bad_options_are_named(option, cause):
    assert cause in cli("ros2", option, status=2).stderr


@pytest.mark.skipif(find_spec("rclpy") is not None, reason="this Python has ROS")
def test_without_ros_one_line_says_what_to_source():
    (line,) = cli("ros2", status=2).stderr.splitlines()
    assert "source /opt/ros/humble/setup.bash" in line


def test_the_urdf_moves_as_the_joint_does():
    needs(find_spec("mujoco"), "mujoco, to read a URDF")
    import mujoco

    share = Path(cli("ros2", "--share").stdout.strip())
    assert (share / "joint.launch.py").exists()
    model = mujoco.MjModel.from_xml_path(str(share / "joint.urdf"))
    data, plant = mujoco.MjData(model), spikeloop.simulate(duration_s=0.3)["plant"]
    data.joint("hinge").qpos = plant["position.hinge"][-1]
    mujoco.mj_forward(model, data)
    tip = [plant[f"pose.{axis}"][-1] for axis in "xyz"]
    np.testing.assert_allclose(data.body("arm").xipos, tip, atol=1e-9)
    np.testing.assert_allclose(model.joint("hinge").range, math.pi / 2 + np.array([-1, 1]), 1e-6)
