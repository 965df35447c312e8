"""A run appears in a real ROS graph as the stack's three nodes."""

import json
import os
import signal
from pathlib import Path

import pytest

import spikeloop
from ros_support import (
    EXAMPLES,
    GENTLE,
    PATIENCE_S,
    SPIKE_TOPICS,
    assert_ticks_match,
    assert_topics_match_reference,
    heard_by,
    interrupt,
    of_kind,
    records_in,
    spike_windows,
)
from support import NODES, assert_matches_reference, needs, recorded_windows, wait_until

HELD = '--set=timing.observers=["ros2"]'
SHORT_AND_WHOLE = [1.5, pytest.param(30, marks=pytest.mark.slow)]


def test_the_adapter_runs_on_the_python_and_numpy_of_humble(ros):
    versions = "import sys, numpy; print(*sys.version_info[:2], numpy.__version__[:2])"
    assert ros.python("-c", versions).ends_with(0) == "3 10 1.\n"


@pytest.mark.parametrize("duration_s", SHORT_AND_WHOLE)
def test_a_listener_hears_the_whole_reference_run(ros, start, duration_s):
    listener, adapter = ros.listener("--odd-qos"), ros.adapter("--listener=listener")
    start("run", f"--duration={duration_s}", "--out=run", HELD, *GENTLE).ends_with(0, PATIENCE_S)
    heard, record = heard_by(listener), spikeloop.load("run")
    assert_matches_reference(record, windows=round(duration_s * 1000))
    assert_topics_match_reference(heard, record.windows)
    for node in NODES:
        assert_ticks_match(records_in(heard[f"diagnostics/{node}"]), record, node)
        status = heard["diagnostics"][-1][f"spikeloop: {node}"]
        assert (status["level"], status["message"]) == (0, "completed")
        assert int(status["missed"]) == record.summary["nodes"][node]["missed"]
        assert (status["windows"], status["frames_not_mirrored"]) == (str(record.windows), "0")

    plant = record["plant"]
    assert heard["joint_states"] == [
        [
            plant.manifest.origin_unix_ns + (window + 1) * 1_000_000,
            ["hinge"],
            *([plant[f"{field}.hinge"][window]] for field in ("position", "velocity", "command")),
        ]
        for window in range(19, record.windows, 20)
    ]
    assert "clock" not in heard

    # Each QoS either delivers, or is named.
    assert heard["best_effort"] and "latched" not in heard
    assert adapter.poll() is None
    assert "DURABILITY" in interrupt(adapter, signal.SIGTERM)


@pytest.mark.parametrize("duration_s", SHORT_AND_WHOLE)
def test_a_launcher_arms_and_records_our_nodes(ros, duration_s):
    adapter = ros.adapter("--wait-for-start", f"--duration={duration_s}", "--out=run", *GENTLE)
    ros.python(EXAMPLES / "launcher.py", "recording.json").ends_with(0, PATIENCE_S)
    wait_until(lambda: "the nodes stay" in adapter.output)
    assert adapter.poll() is None
    interrupt(adapter)
    recording, record = json.loads(Path("recording.json").read_text()), spikeloop.load("run")
    assert_matches_reference(record, windows=round(duration_s * 1000))
    hears = {
        "flexor": ["motor/extensor", "sensory/flexor"],
        "extensor": ["motor/flexor", "sensory/extensor"],
        "plant": SPIKE_TOPICS[:2],
    }
    for node, records in recording["records"].items():
        assert_ticks_match(records, record, node)
        assert of_kind("tick", records)[0]["stamp_ns"] > recording["start_ns"] - 1_000_000
        deliveries = of_kind("delivery", records)
        assert sorted((it["topic"], it["source_model_time_ns"]) for it in deliveries) == sorted(
            (f"/{topic}", (window + topic.startswith("motor")) * 1_000_000)
            for topic in hears[node]
            for window in spike_windows(topic, record.windows)
        )
        for it in deliveries:
            assert it["age_ms"] == (it["stamp_ns"] - it["sent_ns"]) / 1e6
            assert it["missing"] == 0


def test_another_user_hears_a_remapped_run_with_a_clock(ros):
    needs(os.getuid() == 0, "root")
    del ros.environment["ROS_AUTOMATIC_DISCOVERY_RANGE"]  # As in a container; still loopback only.
    remapping = "--ros-args", "-r", "__ns:=/arm", "-r", "joint_states:=/angles"
    listener = ros.listener("--user=65534", *remapping, "--disable-external-lib-logs")
    options = "--run", "--duration=0.5", "--clock", "--rate=10", "--listener=/arm/listener"
    ros.adapter(*options, *remapping, "--", *GENTLE).ends_with(0)
    heard = heard_by(listener)
    assert_topics_match_reference(heard, 500)
    assert heard["clock"] == [tenth * 100_000_000 for tenth in range(1, 6)]
    assert [stamp_ns for stamp_ns, *_ in heard["joint_states"]] == heard["clock"]


@pytest.mark.slow
def test_a_mirror_joins_freezes_and_leaves_without_disturbing_the_run(ros, start):
    run = start("run", "--duration=inf", "--out=run", *GENTLE)
    wait_until(lambda: recorded_windows("run"))
    listener, adapter = ros.listener(), ros.adapter("run")
    wait_until(lambda: "publishing run" in adapter.output and "hearing" in listener.output)
    adapter.send_signal(signal.SIGSTOP)
    frozen_at = recorded_windows("run")
    wait_until(lambda: recorded_windows("run") > frozen_at + 12_000, PATIENCE_S)
    adapter.send_signal(signal.SIGCONT)
    wait_until(lambda: "the mirror fell behind" in adapter.output)
    interrupt(adapter)

    adapter = ros.adapter("run")
    wait_until(lambda: "publishing run" in adapter.output)
    interrupt(run)
    heard, record = heard_by(listener), spikeloop.load("run")
    windows = [frame[0] for frame in heard["frames/plant"]]
    assert windows[0] > 0 and windows == sorted({*windows})
    assert records_in(heard["diagnostics/plant"])[-1]["stop_reason"] == "interrupted"
    again = spikeloop.simulate(duration_s=record.windows / 1000)
    assert record.spike_digest == again.spike_digest
    interrupt(adapter)


@pytest.mark.slow
def test_a_launcher_arms_services_that_run_elsewhere(ros, start):
    adapter = ros.adapter("--attach", "--wait-for-start")
    for attempt in "ab":
        options = "--duration=0.5", f"--out={attempt}", HELD, *GENTLE
        services = [start("serve", node, *options) for node in NODES]
        ros.python(EXAMPLES / "launcher.py", "recording.json").ends_with(0)
        for service in services:
            service.ends_with(0)
        record = spikeloop.load(attempt)
        assert_matches_reference(record, windows=500)
        start_ns = json.loads(Path("recording.json").read_text())["start_ns"]
        assert record["plant"].manifest.origin_unix_ns > start_ns - 1_000_000
    interrupt(adapter)


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_still_says_finished(ros, number):
    listener = ros.listener()
    adapter = ros.adapter("--run", "--duration=inf", "--out=run", "--listener=listener", *GENTLE)
    wait_until(lambda: recorded_windows("run"))
    interrupt(adapter, number)
    heard = heard_by(listener)
    assert spikeloop.load("run").outcome.reason == "interrupted"
    for node in NODES:
        assert records_in(heard[f"diagnostics/{node}"])[-1]["stop_reason"] == "interrupted"


@pytest.mark.slow
def test_parameters_show_the_recipe_and_refuse_to_differ(ros):
    adapter = ros.adapter("--wait-for-start", "--duration=4", "--out=run")
    script = """
import rclpy
from rclpy.parameter import Parameter, parameter_value_to_python
from rclpy.parameter_client import AsyncParameterClient
rclpy.init()
node = rclpy.create_node("asker")
client = AsyncParameterClient(node, "flexor")
def answer(ask):
    while not (client.wait_for_services() and (future := ask())):
        pass
    rclpy.spin_until_future_complete(node, future, timeout_sec=2)
    return future.result() or answer(ask)
names = ["dt_ms", "timer_ms", "duration", "neurons", "max_lag_ms", "start_ns"]
while not (values := answer(lambda: client.get_parameters(names)).values):
    pass
print([*map(parameter_value_to_python, values)])
print(answer(lambda: client.set_parameters([Parameter("duration", value=5.0)])).results[0].reason)
"""
    output = ros.python("-c", script).ends_with(0)
    assert "[1.0, 1.0, 4.0, 1, 1000.0, 0]" in output
    assert "--set duration_s" in output
    interrupt(adapter)
    assert not Path("run").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-p", "duration:=5.0"], "-p duration:=5.0, but the recipe makes duration 30.0"),
        pytest.param(["-p", "dt_ms:=fast"], "-p dt_ms", marks=pytest.mark.slow),
        pytest.param(["--nonsense"], "--nonsense", marks=pytest.mark.slow),
        pytest.param(["-r", "__ns:=a b"], "ROS cannot start", marks=pytest.mark.slow),
    ],
)
def test_bad_ros_arguments_are_named(ros, arguments, cause):
    output = ros.adapter("--run", "--ros-args", *arguments).ends_with(2)
    assert cause in output.splitlines()[-1]
    assert not Path("runs").exists()
