"""How far a run has come, read from its growing record so that the services do nothing for it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from spikeloop.recipe import PLANT
from spikeloop.records import Manifest
from spikeloop.records.arrays import map_array
from spikeloop.records.reading import STATE, TIMING, read_manifests
from spikeloop.records.record import TIMING_COLUMNS, missed


class Reading(NamedTuple):
    time_s: float
    angle_rad: float | None
    missed: int
    """Of the node that missed most."""


class Progress:
    def __init__(self, run: Path, nodes: list[str]) -> None:
        self._run = run
        self._manifests: dict[str, Manifest] = {}
        self._counted, self._missed = dict.fromkeys(nodes, 0), dict.fromkeys(nodes, 0)

    def read(self) -> Reading | None:
        """None before the first windows."""
        if len(self._manifests) < len(self._counted):
            self._manifests = read_manifests(self._run)
        if len(self._manifests) < len(self._counted):
            return None
        for node, manifest in self._manifests.items():
            timing = map_array(self._run / node / TIMING, np.float32, len(TIMING_COLUMNS))
            self._missed[node] += int(missed(timing[self._counted[node] :], manifest.header).sum())
            self._counted[node] = len(timing)
        plant = self._manifests[PLANT]
        state = map_array(self._run / PLANT / STATE, np.float64, len(plant.columns))
        angle = f"position.{plant.description.get('joint')}"
        known = len(state) and angle in plant.columns and not plant.senses_a_slide
        return Reading(
            time_s=len(state) * plant.header.clock.window_us / 1e6,
            angle_rad=float(state[-1, plant.columns.index(angle)]) if known else None,
            missed=max(self._missed.values()),
        )
