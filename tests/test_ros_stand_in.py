"""Unmodified ROS nodes take the place of ours."""

from pathlib import Path

import pytest

import spikeloop
from ros_support import (
    EXAMPLES,
    GENTLE,
    PATIENCE_S,
    assert_topics_match_reference,
    interrupt,
    read_bag,
)
from support import CHECKOUT, NODES, assert_matches_reference, cli, recorded_windows, wait_until

slow = pytest.mark.slow


def stand_in(ros, nodes, duration_s, *options):
    external = [f"--external={node}" for node in nodes]
    return ros.adapter(*external, f"--duration={duration_s}", "--out=run", *GENTLE, *options)


def faulty_plant(ros, fault, *ros_arguments):
    parameters = "-p", "duration:=1.0", "-p", f"max_lag_ms:={PATIENCE_S}000.0", *ros_arguments
    return ros.python(CHECKOUT / "tests" / "ros_faulty_plant.py", fault, "--ros-args", *parameters)


@pytest.mark.parametrize(
    ("nodes", "duration_s"),
    [
        (["plant"], 1),
        (["flexor"], 1),
        pytest.param(["plant"], 30, marks=slow),
        pytest.param(["extensor"], 30, marks=slow),
        pytest.param(["flexor", "extensor"], 1, marks=slow),
        pytest.param(["extensor", "plant"], 1, marks=slow),
    ],
    ids=str,
)
def test_the_loop_gives_the_reference_spikes(ros, nodes, duration_s):
    theirs = [ros.example(node, duration_s) for node in nodes]
    output = stand_in(ros, nodes, duration_s).ends_with(0, PATIENCE_S)
    assert "WARN" not in output
    record = spikeloop.load("run")
    assert_matches_reference(record, windows=duration_s * 1000)
    assert [node for node in NODES if record.summary["nodes"][node]["external"]] == nodes
    for node in theirs:
        wait_until(lambda node=node: "completed" in node.output)
    cli("replay", "run")
    ros.python("-m", "spikeloop", "export", "run", "--format=rosbag", "-o", "run.mcap").ends_with(0)
    assert_topics_match_reference(read_bag("run.mcap"), record.windows)


@slow
def test_a_launcher_arms_a_mixed_stack_in_a_namespace(ros):
    namespace = "--ros-args", "-r", "__ns:=/arm"
    ros.example("plant", 1, *namespace)
    adapter = stand_in(ros, ["plant"], 1, "--wait-for-start", *namespace)
    ros.python(EXAMPLES / "launcher.py", "recording.json", *namespace).ends_with(0)
    interrupt(adapter)
    assert_matches_reference(spikeloop.load("run"), windows=1000)


@slow
def test_a_late_node_with_another_name_may_repeat_a_frame(ros):
    adapter = stand_in(ros, ["plant"], 1)
    wait_until(lambda: "waiting for a ROS node to publish /frames/plant" in adapter.output)
    faulty_plant(ros, "repeat", "-r", "__node:=my_arm")
    adapter.ends_with(0)
    assert_matches_reference(spikeloop.load("run"), windows=1000)


@slow
@pytest.mark.parametrize(
    ("fault", "reason", "detail"),
    [
        ("bad_step", "bad_frame", "a spike has the step 1"),
        ("gap", "bad_frame", "it is of window 101"),
        ("exit", "external_lost", "left the ROS graph"),
    ],
)
def test_a_fault_stops_the_run_by_name(ros, fault, reason, detail):
    faulty_plant(ros, fault)
    assert detail in stand_in(ros, ["plant"], 1).ends_with(3)
    record = spikeloop.load("run")
    assert (record.outcome.reason, record.outcome.culprit) == (reason, "plant")
    assert_matches_reference(record, windows=100)


@slow
@pytest.mark.parametrize("fault", ["SIGSTOP", "SIGKILL"])
def test_a_silent_node_is_blamed(ros, fault):
    faulty_plant(ros, fault)
    stand_in(ros, ["plant"], 1, "--set=timing.max_lag_ms=8000").ends_with(3)
    record = spikeloop.load("run")
    assert (record.outcome.reason, record.outcome.culprit) == ("excessive_lag", "plant")
    assert_matches_reference(record, windows=100)


@slow
def test_an_interrupt_closes_the_external_part_too(ros):
    ros.example("plant", 600)
    adapter = stand_in(ros, ["plant"], 600)
    wait_until(lambda: recorded_windows("run"))
    interrupt(adapter)
    parts = spikeloop.load("run").parts.values()
    assert [part.manifest.outcome.reason for part in parts] == ["interrupted"] * 3


def test_a_best_effort_publisher_is_named(ros):
    faulty_plant(ros, "best_effort")
    error = stand_in(ros, ["plant"], 1).ends_with(2).splitlines()[-1]
    assert "/plant has a QoS on /frames/plant" in error and "Best effort publisher" in error
    assert not Path("run").exists()


@slow
@pytest.mark.parametrize(
    ("parameter", "cause"),
    [("dt_ms:=2.0", "/plant has dt_ms = 2.0"), ("start_ns:=5", "/plant has been armed before")],
)
def test_a_node_that_disagrees_is_refused(ros, parameter, cause):
    ros.example("plant", 1, "-p", parameter)
    assert cause in stand_in(ros, ["plant"], 1).ends_with(2)
    assert not Path("run").exists()


@slow
def test_the_wait_for_a_node_ends(ros):
    output = stand_in(ros, ["plant"], 1, "--set=timing.join_timeout_s=3").ends_with(3)
    assert "join_timeout" in output and "a ROS node to publish /frames/plant" in output


@slow
def test_the_smoke_test_passes(ros):
    assert ros.python(EXAMPLES / "smoke_test.py").ends_with(0, PATIENCE_S).count("passed  ") == 3
