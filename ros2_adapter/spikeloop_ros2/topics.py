"""The stack's topics: who publishes and hears each, and how a window becomes messages.

Names are relative, so that a namespace applies to them.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence

from spikeloop.recipe import PLANT
from spikeloop.records import Header
from spikeloop_ros2 import messages

JOINT_STATES, DIAGNOSTICS, CLOCK = "joint_states", "diagnostics", "clock"
STEPS_PER_WINDOW = 1

_TYPES = {
    JOINT_STATES: messages.JOINT_STATE,
    DIAGNOSTICS: messages.DIAGNOSTIC_ARRAY,
    CLOCK: messages.CLOCK,
}


def frame_topic(node: str) -> str:
    return f"frames/{node}"


def diary_topic(node: str) -> str:
    return f"{DIAGNOSTICS}/{node}"


def spike_topics(node: str, channels: Iterable[str]) -> list[str]:
    return [f"sensory/{channel}" for channel in channels] if node == PLANT else [f"motor/{node}"]


def heard_spike_topics(node: str, nodes: Iterable[str], channels: Iterable[str]) -> list[str]:
    """Every other controller's spikes, and the sensory channel that has the node's name."""
    motor = [f"motor/{other}" for other in nodes if other not in (node, PLANT)]
    return motor + spike_topics(PLANT, [channel for channel in channels if channel == node])


def message_type(topic: str) -> str:
    is_diary = topic.startswith(diary_topic(""))
    return messages.STRING if is_diary else _TYPES.get(topic, messages.INTEGERS)


class WindowMessages:
    """Turns one node's windows, in order, into its frames and spikes."""

    def __init__(self, node: str, header: Header) -> None:
        self._frames, self._topics = frame_topic(node), spike_topics(node, header.channels)
        self._first_units = [0]
        if node == PLANT:
            self._first_units = [first for first, _ in header.channels.values()]
        self._sent = [0] * len(self._topics)
        self._window_ns = header.clock.window_us * 1000
        self._spike_delay = 0 if node == PLANT else 1  # Sensors fire at a window's start.

    def of(self, window: int, units: Sequence[int], now_ns: int) -> Iterator[tuple[str, bytes]]:
        """The frame comes first, because a peer is waiting for it."""
        pairs = [0] * (2 * len(units))
        pairs[1::2] = units
        yield self._frames, messages.integers(window, STEPS_PER_WINDOW, *pairs)
        model_ns = (window + self._spike_delay) * self._window_ns
        for unit in units:
            at = bisect_right(self._first_units, unit) - 1
            index = unit - self._first_units[at]
            yield self._topics[at], messages.integers(self._sent[at], now_ns, index, model_ns)
            self._sent[at] += 1


def read_frame(data: Sequence[int], units: int) -> tuple[int, list[int]]:
    """The window and the flat (step, unit) pairs of a ROS frame, or a ValueError."""
    if len(data) < 2 or len(data) % 2:
        raise ValueError(f"its length is {len(data)}, not 2 and then 2 for each spike")
    window, steps, *pairs = data
    if window < 0:
        raise ValueError(f"its window is {window}")
    if steps != STEPS_PER_WINDOW:
        raise ValueError(f"it has {steps} steps per window, not {STEPS_PER_WINDOW}")
    for step, unit in zip(pairs[::2], pairs[1::2], strict=True):
        if step:
            raise ValueError(f"a spike has the step {step}, not 0")
        if not 0 <= unit < units:
            raise ValueError(f"a spike has the unit {unit}, outside 0 to {units - 1}")
    return window, pairs
