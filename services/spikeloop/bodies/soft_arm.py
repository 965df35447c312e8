"""The continuum arm as a body. Its pose is the tip's, with the local x axis along the backbone.

Its joint `tip` is the heading of that axis, from the base's x axis towards the base's y axis.
Out of the plane, `tip_elevation` is its angle towards the base's z axis.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

import numpy as np

from spikeloop.bodies.base import TWIST, Actuator, Body
from spikeloop.bodies.continuum import stepping, tables
from spikeloop.bodies.continuum.algebra import compose
from spikeloop.bodies.continuum.dynamics import Terms
from spikeloop.bodies.continuum.geometry import rotate
from spikeloop.bodies.continuum.kinematics import trace_tip
from spikeloop.bodies.continuum.observing import observe
from spikeloop.compiling import bind
from spikeloop.memory import Floats, Integers, Memory
from spikeloop.recipe import Recipe
from spikeloop.recipe.continuum import ContinuumSection
from spikeloop.recipe.rod.design import Design
from spikeloop.shapes import POSE, Shape, Vector, tube

DRAWN_LINKS = 12  # Each adds seven columns to the record.
PLANE_TO_WORLD = 0.5**0.5, (0.5**0.5, 0.0, 0.0)  # The plane's y axis becomes the world's z.


class SoftArm(Body):
    Parameters = ContinuumSection
    resumable = True

    def __init__(self, recipes: Sequence[Recipe], memory: Memory | None = None) -> None:
        (recipe,) = recipes
        assert isinstance(recipe.body, ContinuumSection)
        design = self.design = recipe.body.design()
        self._model = tables.tabulate(design, _mount_in_world(design))
        self._cells = _cells_to_draw(self._model.rod)
        self._frames = [f"backbone{link}" for link in range(1, len(self._cells))]
        self.joints = ("tip",) if design.planar else ("tip", "tip_elevation")
        self.actuators = {
            thread.name: Actuator(thread.unit, *self._model.threads.bounds[:, path].tolist())
            for path, thread in enumerate(design.actuators)
        }
        self.extra_fields = [
            *(f"{group}.{label}" for group in ("q", "qd") for label in design.q_labels),
            *(f"{frame}.{name}" for frame in self._frames for name in POSE),
        ]
        super().__init__(recipes, memory)

    def initialize(self) -> None:
        size = len(self.design.q_labels)
        ends = np.cumsum([2 * len(self.joints), len(POSE), len(TWIST), size, size])
        angles, pose, twist, q, qd, frames = np.split(self.state.array.reshape(-1), ends)
        rod, terms = self._model.rod, Terms.of(self._model)
        efforts = self.commands.array.reshape(-1)
        self._step = stepping.bind_step(self._model, terms, q, qd, efforts, pose, twist)
        self._observe = bind(
            observe,
            rod.mount,
            terms.motion.poses,
            terms.motion.twists,
            self._cells[:-1],
            frames.reshape(-1, len(POSE)),
            angles.reshape(2, -1),
        )
        trace_tip(rod, terms.motion, q, qd, pose, twist)
        self._observe()

    def advance(self, dt_us: int) -> None:
        self._step(dt_us / 1e6)
        self._observe()

    def shapes(self) -> list[Shape]:
        design, (rod, threads, _) = self.design, self._model
        s_m = np.append(0.0, rod.cells[self._cells, tables.ARC_LENGTH])
        base_radius_m = design.segments[0].radius_m
        mount = tube([self._point(0, (0.0, 0.0, 0.0))], 1.3 * base_radius_m, "fixed")
        shapes = [mount, *self._backbone(s_m)]
        for path, thread in enumerate(design.threads):
            ((first, last),) = thread.routing.spans(len(design.segments))
            start_m, end_m = design.boundaries_m[[first, last + 1]]
            offsets_m = thread.routing.sample(s_m)[0][:, 0]
            inside = np.flatnonzero((s_m >= start_m) & (s_m <= end_m)).tolist()
            points = [self._point(index, offsets_m[index]) for index in inside]
            strongest = np.abs(threads.bounds[:, path]).max()
            shade = (f"command.{thread.name}", strongest) if strongest else None
            shapes.append(tube(points, base_radius_m / 8, thread.kind, shade))
        return shapes

    def _backbone(self, s_m: Floats) -> Iterator[Shape]:
        """A tube for each stretch of one radius, so a taper is drawn in steps."""

        def radius_m(link: int) -> float:
            middle_m, edges_m = s_m[link : link + 2].mean(), self.design.boundaries_m
            index = int(np.searchsorted(edges_m, middle_m)) - 1
            segment = self.design.segments[index]
            return float(segment.radius_at((middle_m - edges_m[index]) / segment.length_m))

        for radius, run in groupby(range(len(s_m) - 1), radius_m):
            links = list(run)
            ends = [*links, links[-1] + 1]
            yield tube([self._point(end, (0.0, 0.0, 0.0)) for end in ends], radius)

    def _point(self, index: int, offset_m: Vector) -> tuple[str | None, Vector]:
        """A point in one of the drawn sections, which count from the base."""
        if index:
            return [*self._frames, "pose"][index - 1], offset_m
        mount = self._model.rod.mount
        return None, mount[:3] + rotate(mount[3:7], np.asarray(offset_m))


def _mount_in_world(design: Design) -> Floats:
    """A body's world has z up, so a planar arm stands in the x–z plane."""
    if not design.planar:
        return design.mount
    x, y, z, w, i, j, k, gravity_x, gravity_y, _ = design.mount.tolist()
    w, axis = compose(PLANE_TO_WORLD, (w, (i, j, k)))
    return np.array([x, z, y, w, *axis, gravity_x, 0.0, gravity_y])


def _cells_to_draw(rod: tables.Rod) -> Integers:
    """Cells that end about evenly along each segment. The step traces them all anyway."""
    links = math.ceil(DRAWN_LINKS / len(rod.unstressed))
    cells = []
    for first, stop in pairwise(rod.starts[:, 0]):
        along_m = np.cumsum(rod.cells[first:stop, tables.LENGTH])
        wanted_m = along_m[-1] * np.arange(1, links + 1) / links
        cells.append(first + np.abs(along_m - wanted_m[:, None]).argmin(axis=1))
    return np.unique(cells)
