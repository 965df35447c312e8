"""Which of a run's columns and spikes are shown, under what names and in what colours."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import cycle
from typing import Any

from spikeloop.recipe import PLANT
from spikeloop.records import Manifest
from spikeloop.views.scene import read_scene
from spikeloop.views.wiring import read_wiring

INK = "#27303d"
# Okabe and Ito's colours, which colour-blind readers can tell apart, and two more.
PALETTE = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7b5ea7", "#8c6d31")
MOST_COMMANDS = 6
MOST_VOLTAGE_PANELS = 3


@dataclass(frozen=True)
class Line:
    """The sum of some columns of a node, times a scale."""

    key: str
    label: str
    color: str
    node: str
    columns: tuple[str, ...]
    scale: float = 1.0


@dataclass(frozen=True)
class Panel:
    title: str
    unit: str
    lines: list[Line]


@dataclass(frozen=True)
class Raster:
    key: str
    label: str
    color: str
    node: str
    first_unit: int
    units: int


class Layout:
    """It needs only the manifests, so a live run gets the same one as its record."""

    def __init__(self, manifests: Mapping[str, Manifest]) -> None:
        self.header = header = next(iter(manifests.values())).header
        self.manifests = {node: manifests[node] for node in header.nodes if node in manifests}
        self.controllers = [node for node in header.nodes if node != PLANT]
        names = dict.fromkeys([*self.controllers, *header.channels])
        self.colors = dict(zip(names, cycle(PALETTE))) | {PLANT: INK}
        self.wiring = read_wiring(header)
        plant = self.manifests.get(PLANT)
        self.scene: dict[str, Any] | None
        self.scene, self.frame_columns = read_scene(plant) if plant else (None, [])
        self.joint = self.scene["joint"] if self.scene else None
        self.panels = [panel for panel in self._panels() if panel.lines]
        self.lines = [line for panel in self.panels for line in panel.lines]
        self.rasters = [raster for raster in self._rasters() if raster.node in self.manifests]

    def _panels(self) -> Iterator[Panel]:
        if self.joint is not None:
            sensed = (f"position.{self.joint}",)
            slide = self.manifests[PLANT].senses_a_slide
            name, unit, scale = (
                ("Position", "m", 1) if slide else ("Angle", "degrees", math.degrees(1))
            )
            yield Panel(name, unit, [Line("angle", self.joint, INK, PLANT, sensed, scale)])
        eyes = [name for name, (first, _) in self.header.channels.items() if first >= 2]
        yield Panel("Stimulus", "mean coverage", self._of_plant("stimulus", eyes))
        yield Panel("Activation", "", self._of_plant("activation", self.controllers))
        yield from self._commands()
        if contacts := tuple(f"contact.{name}" for name in self._group("contact")):
            yield Panel("Contact force", "N", [Line("contact", "sum", INK, PLANT, contacts)])
        voltages = [
            Line(f"voltage/{node}", label, self.colors[node], node, ("voltage_mv",))
            for node, manifest in self.manifests.items()
            if "voltage_mv" in manifest.columns
            for label in [node if self.header.units[node] == 1 else f"{node}, neuron 0"]
        ]
        if len(voltages) > MOST_VOLTAGE_PANELS:
            yield Panel("Voltage", "mV", voltages)
        else:
            yield from (Panel("Voltage", "mV", [line]) for line in voltages)

    def _commands(self) -> Iterator[Panel]:
        """A panel per unit. Of the actuators that one pattern drives, the first stands for all."""
        by_unit: dict[str, list[Line]] = {}
        mapped = self.wiring.motor.actuators if self.wiring else {}
        names, spare = self._group("command"), cycle(PALETTE[-2:1:-1])
        for pattern, actuator in list(mapped.items())[:MOST_COMMANDS]:
            matches = [pattern] if pattern in names else names
            if name := next((n for n in matches if n == pattern or fnmatchcase(n, pattern)), None):
                muscles = [
                    self.colors[muscle] for muscle in actuator.gains if muscle in self.colors
                ]
                color = muscles[0] if len(muscles) == 1 else next(spare)
                line = Line(f"command/{name}", name, color, PLANT, (f"command.{name}",))
                by_unit.setdefault(actuator.unit, []).append(line)
        for unit, lines in by_unit.items():
            yield Panel("Command", unit.replace("*", "·"), lines)

    def _group(self, group: str) -> list[str]:
        """The names N of the plant's columns GROUP.N."""
        columns = self.manifests[PLANT].columns if PLANT in self.manifests else []
        return [name[len(group) + 1 :] for name in columns if name.startswith(f"{group}.")]

    def _of_plant(self, group: str, names: list[str]) -> list[Line]:
        recorded = self._group(group)
        return [
            Line(f"{group}/{name}", name, self.colors[name], PLANT, (f"{group}.{name}",))
            for name in names
            if name in recorded
        ]

    def _rasters(self) -> Iterator[Raster]:
        for node in self.controllers:
            units = self.header.units.get(node, 1)
            yield Raster(f"motor/{node}", node, self.colors[node], node, 0, units)
        for name, (first, stop) in self.header.channels.items():
            if 0 <= first < stop <= self.header.units.get(PLANT, 0):
                label, color = f"{PLANT}.{name}", self.colors[name]
                yield Raster(f"sensory/{name}", label, color, PLANT, first, stop - first)
