"""The records that a node sends on diagnostics/NODE once control has ended."""

import json
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from spikeloop.memory import Floats, Integers
from spikeloop.recipe import PLANT
from spikeloop.records import COMPLETED, Manifest, Outcome, Part
from spikeloop.records.record import TIMING_COLUMNS, Timing, finish_us
from spikeloop.runtime.outcomes import INTERRUPTED
from spikeloop_protocol.terms import EXCESSIVE_LAG, FRAME_TIMEOUT
from spikeloop_ros2 import messages

RECORDS_PER_MESSAGE = 100
KEPT_RECORDS = 240_000
"""Of each kind. A longer run keeps its latest, so that an endless one doesn't fill the memory."""

Entry = dict[str, Any]

_STOP_REASONS = {COMPLETED: COMPLETED, EXCESSIVE_LAG: EXCESSIVE_LAG, FRAME_TIMEOUT: EXCESSIVE_LAG}


class Stretch(NamedTuple):
    """What the ticks of consecutive windows need."""

    first: int
    state: Floats
    spikes: Integers
    timing: Timing


class Ticks:
    """Turns one node's windows, in order, into `tick` records."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest, self._window_us = manifest, manifest.header.clock.window_us
        self._fields = _plant_fields(manifest) if manifest.node == PLANT else _voltages(manifest)
        self._columns = [manifest.columns.index(name) for name in chain(*self._fields.values())]
        self._once: Entry = {"cpu_affinity": manifest.cpus or []}
        self._finished_us = 0.0

    def cut(self, first: int, part: Part) -> Stretch:
        """Cheap enough to do during control. A run in one process has no timing, so zeros."""
        timing = np.zeros((len(part.state), len(TIMING_COLUMNS)), np.float32)
        if part.timing is not None:
            timing = np.nan_to_num(part.timing)
        return Stretch(first, part.state[:, self._columns], part.spikes, timing)

    def of(self, stretch: Stretch) -> Iterator[Entry]:
        is_plant = self._manifest.node == PLANT
        fired = [[0] * len(self._columns) for _ in stretch.state]
        for window, _, unit in stretch.spikes.tolist():
            if unit < len(self._columns):
                fired[window - stretch.first][unit] += 1
        rows = zip(stretch.state.tolist(), fired, stretch.timing.tolist(), strict=True)
        finishes_us = finish_us(stretch.timing).tolist()
        for at, (state, spikes, timing_us) in enumerate(rows):
            tick = self._timed(stretch.first + at, finishes_us[at], *timing_us) | self._once
            self._once = {}
            yield tick | (self._plant(state) if is_plant else _controller(state, spikes))

    def _timed(self, window: int, finish: float, *timing_us: float) -> Entry:
        lag, wait, compute, callback = timing_us
        unpaced = self._manifest.header.pacing == "unpaced"
        self._finished_us = finish + (self._finished_us if unpaced else window * self._window_us)
        return {
            "kind": "tick",
            "stamp_ns": self._manifest.origin_unix_ns + round(self._finished_us * 1000),
            "schedule_time_s": round(self._finished_us / 1e6, 9),
            "model_time_s": (window + 1) * self._window_us / 1e6,
            "wall_lag_ms": _ms(lag),
            "input_frame_wait_ms": _ms(wait),
            "compute_ms": _ms(compute),
            "callback_ms": _ms(callback),
            "deadline_lateness_ms": _ms(finish - self._window_us),
        }

    def _plant(self, state: list[float]) -> Entry:
        values = iter(state)
        entry: Entry = {
            field: [*islice(values, len(columns))] if field == "activation" else next(values)
            for field, columns in self._fields.items()
        }
        return entry | {name: int(entry[name]) for name in entry.keys() & {"limit_hits"}}


class Diary:
    """What a mirrored node has to tell, kept compact until control has ended."""

    def __init__(self, manifest: Manifest) -> None:
        self._ticks = Ticks(manifest)
        self._stretches: deque[Stretch] = deque()
        self._deliveries: deque[tuple[str, int, int, int, int]] = deque(maxlen=KEPT_RECORDS)
        self._next_sequence: dict[str, int] = {}

    def add_windows(self, first: int, part: Part) -> None:
        self._stretches.append(self._ticks.cut(first, part))
        while len(self._stretches) > 1 and self._stretches[1].first <= first - KEPT_RECORDS:
            self._stretches.popleft()

    def add_delivery(self, topic: str, spike: Iterable[int], received_ns: int) -> None:
        sequence, sent_ns, _, model_ns = spike
        missing = max(0, sequence - self._next_sequence.get(topic, 0))
        self._next_sequence[topic] = sequence + 1
        self._deliveries.append((topic, received_ns, sent_ns, model_ns, missing))

    def messages(self, outcome: Outcome) -> Iterator[bytes]:
        ticks = chain.from_iterable(map(self._ticks.of, self._stretches))
        deliveries = (
            {
                "kind": "delivery",
                "stamp_ns": received_ns,
                "sent_ns": sent_ns,
                "topic": topic,
                "source_model_time_ns": model_ns,
                "age_ms": (received_ns - sent_ns) / 1e6,
                "missing": missing,
            }
            for topic, received_ns, sent_ns, model_ns, missing in self._deliveries
        )
        return diary_messages(chain(ticks, deliveries), outcome)


def diary_messages(entries: Iterable[Entry], outcome: Outcome) -> Iterator[bytes]:
    """The stack knows three reasons, so any other early stop is an interruption."""
    finished = {"kind": "finished", "stop_reason": _STOP_REASONS.get(outcome.reason, INTERRUPTED)}
    remaining = chain(entries, [finished])
    while batch := [*islice(remaining, RECORDS_PER_MESSAGE)]:
        yield messages.string(json.dumps(batch, separators=(",", ":")))


def _ms(duration_us: float) -> float:
    return round(duration_us * 1000) / 1e6


def _controller(voltage: list[float], spikes: list[int]) -> Entry:
    return {
        "voltage": voltage,
        "spikes": spikes,
        "substep_voltage": [voltage],
        "substep_spikes": [spikes],
    }


def _voltages(manifest: Manifest) -> dict[str, list[str]]:
    return {"voltage": [name for name in manifest.columns if name.split(".")[0] == "voltage_mv"]}


def _plant_fields(manifest: Manifest) -> dict[str, list[str]]:
    """Another body than the joint leaves out what it doesn't have."""
    joint = manifest.description.get("joint")
    fields = {
        "angle": [f"position.{joint}"],
        "velocity": [f"velocity.{joint}"],
        "activation": [f"activation.{node}" for node in manifest.header.nodes if node != PLANT],
        "torque": [f"command.{joint}"],
        "gravity_torque": ["gravity_torque"],
        "limit_hits": ["limit_hits"],
    }
    return {field: names for field, names in fields.items() if {*names} <= {*manifest.columns}}
