"""What makes two recipes the same model, wherever their files and sockets are."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from spikeloop.recipe.loading import flattened, is_file_key
from spikeloop.recipe.models import source_file
from spikeloop.recipe.schema import Recipe

_LONGEST_SHOWN = 80
_OPTICS = ("eyes.", "spheres.")
RUNNING_ONLY = ("name", "bus", "timing", "record")


def model_keys(recipe: Recipe) -> dict[str, str]:
    """Each key that can change a result, with its value as text. Files stand as their hashes."""
    tables = {name: table for name, table in recipe.tables().items() if name not in RUNNING_ONLY}
    for name, controller in tables["controllers"].items():  # As validated, so that 1 is 1.0.
        neuron = recipe.neuron_of(name).model_dump()
        controller["neuron"] = {key: neuron[key] for key in controller["neuron"]}
    keys = {name: _as_text(name, value) for name, value in flattened(tables)}
    if included := recipe.body.included_files():
        hashes = "".join(_hash(path.read_bytes()) for path in included)
        keys["body.included_files"] = _hash(hashes.encode())
    if recipe.eyes:
        optics = {name: text for name, text in keys.items() if name.startswith(_OPTICS)}
        keys["optics"] = "sha256:" + model_hash(optics)
    return keys


def model_hash(keys: Mapping[str, str]) -> str:
    return hashlib.sha256(json.dumps(keys, sort_keys=True).encode()).hexdigest()


def _as_text(name: str, value: Any) -> str:
    if isinstance(value, str) and is_file_key(name):
        return _hash(Path(value).read_bytes())
    if isinstance(value, str) and name.endswith(".model") and ":" in value:
        return f"{value.rpartition(':')[2]} in {_hash(source_file(value).read_bytes())}"
    text = json.dumps(value, sort_keys=True)
    return text if len(text) <= _LONGEST_SHOWN else _hash(text.encode())


def _hash(content: bytes) -> str:
    return "sha256:" + hashlib.sha256(content).hexdigest()
