"""The whole record as one canonical JSON document: sorted keys, no whitespace, finite numbers."""

from spikeloop.records.canonical.reading import read_json
from spikeloop.records.canonical.writing import write_json

__all__ = ["read_json", "write_json"]
