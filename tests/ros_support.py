"""A real ROS 2 for tests: its own Python, in a network namespace that has only loopback."""

import json
import os
import signal
import subprocess
from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path

import pytest

from support import CHECKOUT, NODES, as_options, needs, reference, wait_until

ROS_PYTHON = CHECKOUT / os.environ.get("SPIKELOOP_ROS_ENVIRONMENT", ".venv-ros") / "bin" / "python"
EXAMPLES = CHECKOUT / "examples" / "ros2"
SPIKE_TOPICS = [f"{kind}/{side}" for kind in ("motor", "sensory") for side in NODES[:2]]
PATIENCE_S = 280  # On a crowded host, a loop through DDS runs many times slower than real time.
# Sleeping leaves the CPU to the ROS nodes, which matters on a small host.
GENTLE = as_options({"timing.wait": "sleep", "timing.max_lag_ms": PATIENCE_S * 1000})

TICK = {
    *("kind", "stamp_ns", "schedule_time_s", "model_time_s", "wall_lag_ms", "input_frame_wait_ms"),
    *("compute_ms", "callback_ms", "deadline_lateness_ms"),
}
CONTROLLER_TICK = TICK | {"voltage", "spikes", "substep_voltage", "substep_spikes"}
PLANT_TICK = TICK | {"angle", "velocity", "activation", "torque", "gravity_torque", "limit_hits"}

# Fast DDS finds its peers in /dev/shm too, so that is private as well.
_ISOLATE = "ip link set lo up multicast on && mount -t tmpfs tmpfs /dev/shm && echo up && exec cat"


class Ros:
    """Starts processes that see one another and nothing else."""

    def __init__(self, start):
        self._start = start
        as_root = os.getuid() == 0
        unshare = ["unshare", "-nm", *([] if as_root else ["--map-current-user", "--keep-caps"])]
        holder = start("sh", "-c", _ISOLATE, program=unshare, stdin=subprocess.PIPE)
        wait_until(lambda: holder.output or holder.poll() is not None)
        needs(holder.output == "up\n", f"network namespaces ({holder.output.strip()})")
        user = [] if as_root else ["--user", "--preserve-credentials"]
        self._enter = ["nsenter", f"--target={holder.pid}", "--net", "--mount", *user, "--wd=."]
        self.environment = os.environ | {
            "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
            "ROS_LOG_DIR": str(Path("ros-logs").absolute()),
        }

    def python(self, *arguments, **options):
        program = [*self._enter, ROS_PYTHON]
        return self._start(*arguments, program=program, env=self.environment, **options)

    def adapter(self, *arguments, **options):
        return self.python("-m", "spikeloop", "ros2", *arguments, **options)

    def example(self, node, duration_s, *ros_arguments):
        script = EXAMPLES / ("plant.py" if node == "plant" else "controller.py")
        parameters = "-p", f"duration:={duration_s:.3f}", "-p", f"max_lag_ms:={PATIENCE_S}000.0"
        return self.python(script, node, "--ros-args", *parameters, *ros_arguments)

    def listener(self, *arguments):
        return self.python(CHECKOUT / "tests" / "ros_listener.py", *arguments)


@pytest.fixture
def ros(start):
    needs(ROS_PYTHON.exists(), "the environment that .ci/ros-environment builds")
    return Ros(start)


def heard_by(listener):
    """What a listener has received, by topic, once every node has said `finished`."""
    listener.ends_with(0, PATIENCE_S)
    return json.loads(Path("heard.json").read_text())


def read_bag(path):
    """With Foxglove's reader, which shares nothing with the writer."""
    needs(find_spec("rosbags") and find_spec("mcap_ros2"), "rosbags and mcap-ros2-support")
    from mcap.reader import make_reader
    from mcap_ros2.decoder import DecoderFactory

    heard, stamps_ns = defaultdict(list), []
    with Path(path).open("rb") as file:
        reader = make_reader(file, validate_crcs=True, decoder_factories=[DecoderFactory()])
        assert reader.get_header().profile == "ros2"
        for _, channel, message, decoded in reader.iter_decoded_messages(log_time_order=False):
            heard[channel.topic[1:]].append(getattr(decoded, "data", decoded))
            stamps_ns.append(message.log_time)
    assert stamps_ns == sorted(stamps_ns)
    return heard


def interrupt(process, number=signal.SIGINT):
    process.send_signal(number)
    return process.ends_with(128 + number)


def spike_windows(topic, windows):
    expected = reference("default")["spike_windows"][topic.replace("/", "_")]
    return [window for window in expected if window < windows]


def reference_frames(node, windows):
    frames = [[window, 1] for window in range(windows)]
    sources = SPIKE_TOPICS[2:] if node == "plant" else [f"motor/{node}"]
    for unit, topic in enumerate(sources):
        for window in spike_windows(topic, windows):
            frames[window] += 0, unit
    return frames


def assert_topics_match_reference(heard, windows):
    """`heard` has the `data` of each message, by topic."""
    for node in NODES:
        assert heard[f"frames/{node}"] == reference_frames(node, windows)
    for topic in SPIKE_TOPICS:
        delay, spikes = topic.startswith("motor"), heard.get(topic, [])
        assert [(number, index, model_ns) for number, _, index, model_ns in spikes] == [
            (number, 0, (window + delay) * 1_000_000)
            for number, window in enumerate(spike_windows(topic, windows))
        ]
        assert [spike[1] for spike in spikes] == sorted(spike[1] for spike in spikes)


def records_in(diagnostics):
    batches = [json.loads(text) for text in diagnostics]
    assert all(0 < len(batch) <= 100 for batch in batches)
    return [record for batch in batches for record in batch]


def of_kind(kind, records):
    return [record for record in records if record["kind"] == kind]


def assert_ticks_match(records, record, node):
    ticks, part = of_kind("tick", records), record[node]
    assert records[-1] == {"kind": "finished", "stop_reason": "completed"}
    keys = PLANT_TICK if node == "plant" else CONTROLLER_TICK
    assert {*ticks[0]} == keys | {"cpu_affinity"}
    assert ticks[0]["cpu_affinity"] == (part.manifest.cpus or [])
    assert all({*tick} == keys for tick in ticks[1:])
    column = {key: [tick[key] for tick in ticks] for key in keys}
    assert column["model_time_s"] == record.time_s.tolist()
    if node == "plant":
        assert column["angle"] == record.angle_rad.tolist()
        assert column["velocity"] == record.velocity_rad_s.tolist()
        assert column["torque"] == part["command.hinge"].tolist()
        assert column["gravity_torque"] == part["gravity_torque"].tolist()
        assert column["limit_hits"] == part["limit_hits"].tolist()
        pairs = zip(part["activation.flexor"], part["activation.extensor"], strict=True)
        assert column["activation"] == [*map(list, pairs)]
    else:
        assert column["voltage"] == part["voltage_mv"][:, None].tolist()
        assert column["spikes"] == record.table()[f"motor_{node}"][:, None].tolist()
        for name in ("voltage", "spikes"):
            assert column[f"substep_{name}"] == [[values] for values in column[name]]
    for tick in ticks:
        finish_ms = tick["wall_lag_ms"] + tick["callback_ms"]
        assert tick["deadline_lateness_ms"] == pytest.approx(finish_ms - 1, abs=0.01)
        late_s = tick["schedule_time_s"] - tick["model_time_s"]
        assert late_s * 1000 == pytest.approx(finish_ms - 1, abs=0.01)
