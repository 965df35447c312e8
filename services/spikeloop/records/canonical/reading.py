"""Reads the document, and refuses one that is malformed or that breaks causality."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from spikeloop.errors import InputError
from spikeloop.memory import Floats, Integers
from spikeloop.recipe import PLANT
from spikeloop.records.canonical.fields import PREFIXES, dumps, fields_of, initial_state, places_of
from spikeloop.records.manifest import (
    RECORD_VERSION,
    SCHEMA,
    Header,
    Manifest,
    Schema,
    Strict,
    Version,
    parse,
    parse_manifest,
)
from spikeloop.records.reading import checked_record
from spikeloop.records.record import Part, Record, Timing

MAX_JSON_BYTES = 2**30
MAX_INPUT_SPIKES = 2**27

Count = Annotated[int, Field(ge=0, lt=2**53)]
Duration = Annotated[float, Field(gt=-1e30, lt=1e30)]


@dataclass
class _State(Strict):
    time_us: int
    body: list[float]


@dataclass
class _Window(Strict):
    window: int
    commands: list[float]
    sampled: _State
    stimulus: list[float]
    inputs: list[Annotated[int, Field(ge=0, le=MAX_INPUT_SPIKES)]]
    """The plant's spikes, as a count per unit."""
    spikes: dict[str, list[tuple[Count, Count]]]
    """Per controller: (time_us, neuron)."""
    stepped: _State
    contacts: list[float]
    internal: dict[str, list[float]]
    """Per node: its other columns."""


@dataclass
class _Document(Strict):
    schema: Schema
    version: Version
    header: Header
    parts: dict[str, dict[str, Any]]
    fields: dict[str, list[str]]
    timing: dict[str, list[tuple[Duration, Duration, Duration, Duration] | None] | None]
    windows: list[_Window]


def read_json(path: Path) -> Record:
    try:
        if path.stat().st_size > MAX_JSON_BYTES:
            raise InputError(f"over the limit of {MAX_JSON_BYTES} bytes; use the run folder")
        document = parse(_Document, path.read_text(encoding="utf-8-sig"))
        return checked_record(_parts(document), path)
    except (InputError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: {error}") from None


def _parts(document: _Document) -> dict[str, Part]:
    header, windows = document.header, document.windows
    if PLANT not in header.nodes or not (
        document.parts.keys() == document.timing.keys() == header.units.keys() == {*header.nodes}
    ):
        raise InputError("parts and timing must have exactly the header's nodes")
    common = {"schema": SCHEMA, "version": RECORD_VERSION, "header": asdict(header)}
    if extra := [name for part in document.parts.values() for name in part if name in common]:
        raise InputError(f"{extra[0]} is an extra field of a part")
    manifests = {
        node: parse_manifest(dumps(document.parts[node] | common)) for node in header.nodes
    }
    if document.fields != fields_of(manifests):
        raise InputError("fields doesn't agree with the parts' columns")
    _check_windows(document, initial_state(manifests[PLANT]))
    return {
        node: Part(manifest, _state(document, manifest), _spikes(document, node), timing)
        for node, manifest in manifests.items()
        for timing in [_timing(document.timing[node], len(windows))]
    }


def _check_windows(document: _Document, initial: dict[str, float]) -> None:
    header, clock = document.header, document.header.clock
    nodes, last_stepped = {*header.nodes}, [initial[name] for name in document.fields["body"]]
    for index, entry in enumerate(document.windows):
        start_us, end_us = index * clock.window_us, (index + 1) * clock.window_us
        times_us = [time_us for spikes in entry.spikes.values() for time_us, _ in spikes]
        problem = None
        if entry.window != index:
            problem = f"is numbered {entry.window}"
        elif entry.internal.keys() != nodes or entry.spikes.keys() != nodes - {PLANT}:
            problem = "has a missing or an extra node"
        elif len(entry.inputs) != header.units[PLANT]:
            problem = "has a missing or an extra input count"
        elif entry.sampled.time_us > start_us or entry.stepped.time_us > end_us:
            problem = "has a state from the future"
        elif (entry.sampled.time_us, entry.stepped.time_us) != (start_us, end_us):
            problem = "has a state from the past"
        elif entry.sampled.body != last_stepped:
            problem = "sampled something other than the last stepped state"
        elif any(not start_us <= time_us < end_us for time_us in times_us):
            problem = "has a spike outside its window"
        elif any(time_us % clock.neural_us for time_us in times_us):
            problem = "has a spike between neural steps"
        if problem:
            raise InputError(f"window {index} {problem}")
        last_stepped = entry.stepped.body


def _state(document: _Document, manifest: Manifest) -> Floats:
    node, windows = manifest.node, document.windows
    groups = {f"internal.{node}": [entry.internal.get(node, []) for entry in windows]}
    if node == PLANT:
        groups |= {
            group: [getattr(entry, group) for entry in windows] for group in PREFIXES.values()
        }
        groups["body"] = [entry.stepped.body for entry in windows]
    for group, rows in groups.items():
        for index, row in enumerate(rows):
            if len(row) != len(document.fields.get(group, ())):
                raise InputError(f"window {index} has a missing or an extra value in {group}")
    state = np.zeros((len(windows), len(manifest.columns)))
    for group, rows in groups.items():
        if rows and rows[0]:
            state[:, places_of(manifest, document.fields[group])] = rows
    return state


def _spikes(document: _Document, node: str) -> Integers:
    clock, windows = document.header.clock, document.windows
    if node == PLANT:
        counts = np.array([entry.inputs for entry in windows] or [[]], np.int64)
        if counts.sum() > MAX_INPUT_SPIKES:
            raise InputError(f"the input counts sum to over the limit of {MAX_INPUT_SPIKES}")
        window, unit = counts.nonzero()
        return np.column_stack([window, 0 * window, unit]).repeat(counts[window, unit], axis=0)
    rows = [
        (entry.window, time_us % clock.window_us // clock.neural_us, unit)
        for entry in windows
        for time_us, unit in entry.spikes[node]
    ]
    return np.array(rows, np.int64).reshape(-1, 3)


def _timing(rows: list[Any] | None, windows: int) -> Timing | None:
    if rows is None:
        return None
    if len(rows) != windows:
        raise InputError(f"timing has {len(rows)} of {windows} windows")
    return np.array([row or (np.nan,) * 4 for row in rows], np.float32).reshape(-1, 4)
