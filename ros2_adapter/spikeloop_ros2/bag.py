"""A record as an MCAP bag of the mirror's topics. It needs no ROS."""

import tempfile
from collections.abc import Iterator
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Final

from spikeloop.errors import InputError, missing_extra
from spikeloop.recipe import PLANT
from spikeloop.records import Record
from spikeloop_ros2 import DEFAULT_RATE_HZ, messages, topics
from spikeloop_ros2.diary import Ticks, diary_messages
from spikeloop_ros2.state import HEALTH_PERIOD_NS, Health, StateMessages

_HUMBLE_READS: Final = 8
"""From version 9 on, the metadata holds QoS in a form that only Jazzy and later parse."""

Stamped = tuple[int, str, bytes]


def write_bag(record: Record, path: Path) -> None:
    """A bag's folder, or only its file if `path` ends in .mcap. It appears once it is whole."""
    try:
        from rosbags.rosbag2 import StoragePlugin, Writer
        from rosbags.typesys import Stores, get_typestore
    except ImportError:
        raise missing_extra("a bag needs rosbags", "rosbag") from None
    one_file = path.suffix == ".mcap"
    if path.exists() and not (one_file and path.is_file()):
        raise InputError(f"{path} exists, and a bag needs a new folder")
    types = get_typestore(Stores.ROS2_HUMBLE)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".bag-", dir=path.parent) as scratch:
            draft = Path(scratch, path.name)
            with Writer(draft, version=_HUMBLE_READS, storage_plugin=StoragePlugin.MCAP) as writer:
                connections = {
                    topic: writer.add_connection(
                        f"/{topic}", topics.message_type(topic), typestore=types
                    )
                    for topic in _topics(record)
                }
                for stamp_ns, topic, data in _messages(record):
                    writer.write(connections[topic], stamp_ns, data)
            (next(draft.glob("*.mcap")) if one_file else draft).replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def _topics(record: Record) -> Iterator[str]:
    yield topics.DIAGNOSTICS
    if record.joint:
        yield topics.JOINT_STATES
    for node, part in record.parts.items():
        yield topics.frame_topic(node)
        yield from topics.spike_topics(node, record.header.channels)
        if not part.manifest.external:
            yield topics.diary_topic(node)


def _messages(record: Record) -> Iterator[Stamped]:
    """In order. A window is stamped with its end on the run's schedule, so a bag plays evenly."""
    header, parts = record.header, record.parts
    state = StateMessages([*parts.values()][-1].manifest, DEFAULT_RATE_HZ, clock=False)
    writers = {node: topics.WindowMessages(node, header) for node in parts}
    health = {node: Health(part.manifest) for node, part in parts.items()}
    period = max(1, HEALTH_PERIOD_NS // 1000 // header.clock.window_us)
    for first in range(0, record.windows, period):
        stop = min(first + period, record.windows)
        stretch: list[Stamped] = []
        for node, whole in parts.items():
            part = whole.between(first, stop)
            health[node].add(first, part)
            units: dict[int, list[int]] = {window: [] for window in range(first, stop)}
            for window, _, unit in part.spikes.tolist():
                units[window].append(unit)
            for window, fired in units.items():
                stamp_ns = state.stamp_ns(window)
                stretch += [(stamp_ns, *sent) for sent in writers[node].of(window, fired, stamp_ns)]
            if node == PLANT and record.joint:
                stretch += state.of(first, part)
        yield from sorted(stretch, key=itemgetter(0))
        outcome = record.outcome if stop == record.windows else None
        end_ns = state.stamp_ns(stop - 1)
        statuses = [node.status(outcome) for node in health.values()]
        yield end_ns, topics.DIAGNOSTICS, messages.diagnostic_array(end_ns, statuses)
    for node, part in parts.items():
        if part.manifest.external:
            continue
        ticks = Ticks(part.manifest)
        entries = chain.from_iterable(
            ticks.of(ticks.cut(first, part.between(first, first + period)))
            for first in range(0, record.windows, period)
        )
        for data in diary_messages(entries, record.outcome):
            yield state.stamp_ns(record.windows), topics.diary_topic(node), data
