"""Writes the document, a block of windows at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any, TextIO

import numpy as np

from spikeloop.errors import InputError
from spikeloop.recipe import PLANT
from spikeloop.records.arrays import blocks
from spikeloop.records.canonical.fields import PREFIXES, dumps, fields_of, initial_state, places_of
from spikeloop.records.manifest import (
    RECORD_VERSION,
    SCHEMA,
)
from spikeloop.records.record import Record, Timing

_VALUES_PER_BLOCK = 2**16


def write_json(record: Record, file: TextIO) -> None:
    if record.missing_parts:
        raise InputError(f"the record lacks the part of {', '.join(record.missing_parts)}")
    manifests = {node: part.manifest for node, part in record.parts.items()}
    parts = {node: asdict(manifest) for node, manifest in manifests.items()}
    for part in parts.values():
        del part["schema"], part["version"], part["header"]
    head = {"fields": fields_of(manifests), "header": asdict(record.header), "parts": parts}
    file.write(dumps(head | {"schema": SCHEMA}).removesuffix("}") + ',"timing":')
    for opening, (node, its) in zip(
        "{" + "," * len(parts), sorted(record.parts.items()), strict=False
    ):
        file.write(f"{opening}{dumps(node)}:")
        file.writelines(["null"] if its.timing is None else _array(_timing_rows(its.timing)))
    file.write(f'}},"version":{RECORD_VERSION},"windows":')
    file.writelines(_array(_windows(record, head["fields"])))
    file.write("}")


def _node_of(group: str) -> str:
    return group.partition(".")[2] or PLANT


def _array(pieces: Iterable[list[Any]]) -> Iterator[str]:
    """One JSON array from consecutive pieces of it."""
    yield "["
    for index, piece in enumerate(pieces):
        yield "," * bool(index) + dumps(piece)[1:-1]
    yield "]"


def _timing_rows(timing: Timing) -> Iterator[list[Any]]:
    for block in blocks(timing):
        rows, lost = block.astype(float).round(3).tolist(), np.isnan(block).any(axis=1)
        yield [None if is_lost else row for row, is_lost in zip(rows, lost, strict=True)]


def _windows(record: Record, fields: dict[str, list[str]]) -> Iterator[list[Any]]:
    header, clock = record.header, record.header.clock
    places = {group: places_of(record[_node_of(group)].manifest, fields[group]) for group in fields}
    sampled = [initial_state(record[PLANT].manifest)[name] for name in fields["body"]]
    length = max(1, _VALUES_PER_BLOCK // (sum(map(len, fields.values())) + header.units[PLANT]))
    for first in range(0, record.windows, length):
        stop = min(first + length, record.windows)
        values = {
            group: record[_node_of(group)].state[first:stop, at].tolist()
            for group, at in places.items()
        }
        windows = []
        for row, window in enumerate(range(first, stop)):
            time_us, stepped = window * clock.window_us, values["body"][row]
            windows.append(
                {
                    "window": window,
                    **{group: values[group][row] for group in PREFIXES.values()},
                    "sampled": {"time_us": time_us, "body": sampled},
                    "stepped": {"time_us": time_us + clock.window_us, "body": stepped},
                    "inputs": [0] * header.units[PLANT],
                    "spikes": {node: [] for node in header.nodes if node != PLANT},
                    "internal": {node: values[f"internal.{node}"][row] for node in header.nodes},
                }
            )
            sampled = stepped
        for node, part in record.parts.items():
            for window, step, unit in part.spikes_between(first, stop).tolist():
                entry: Any = windows[window - first]
                if node == PLANT:
                    entry["inputs"][unit] += 1
                else:
                    time_us = window * clock.window_us + step * clock.neural_us
                    entry["spikes"][node].append((time_us, unit))
        yield windows
