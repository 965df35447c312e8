"""How columns are grouped in a window of the document, and how values are spelled."""

import json
from typing import Any

from spikeloop.errors import InputError
from spikeloop.recipe import PLANT
from spikeloop.records.manifest import (
    Manifest,
)

PREFIXES = {"command": "commands", "stimulus": "stimulus", "contact": "contacts"}
_PLANT_GROUPS = (*PREFIXES.values(), "body")


def fields_of(manifests: dict[str, Manifest]) -> dict[str, Any]:
    """The column behind each entry of a window's lists. `internal.NODE` has what is left."""
    fields: dict[str, list[str]] = {group: [] for group in _PLANT_GROUPS}
    for node, manifest in manifests.items():
        internal = fields[f"internal.{node}"] = []
        for name in manifest.columns:
            group = PREFIXES.get(name.partition(".")[0])
            group = group or ("body" if name in initial_state(manifest) else None)
            (fields[group] if group and node == PLANT else internal).append(name)
    return fields


def initial_state(manifest: Manifest) -> dict[str, float]:
    initial = manifest.description.get("initial")
    return initial if isinstance(initial, dict) else {}


def places_of(manifest: Manifest, names: list[str]) -> list[int]:
    place = {name: at for at, name in enumerate(manifest.columns)}
    return [place[name] for name in names]


def dumps(value: Any) -> str:
    try:
        return json.dumps(value, sort_keys=True, separators=(",", ":"), allow_nan=False)
    except ValueError:
        raise InputError("the record holds a number that isn't finite") from None
