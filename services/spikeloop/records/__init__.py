"""Writing, reading and exporting records. Opening one never imports or runs what it names."""

from spikeloop.records.manifest import COMPLETED, Header, Manifest, Outcome
from spikeloop.records.reading import read_folder
from spikeloop.records.record import Part, Record

__all__ = ["COMPLETED", "Header", "Manifest", "Outcome", "Part", "Record", "read_folder"]
