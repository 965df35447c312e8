"""Where an arm and its paths are, at any state."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from spikeloop.bodies.continuum import kinematics, tables
from spikeloop.errors import InputError
from spikeloop.memory import Floats
from spikeloop.recipe.rod import checks
from spikeloop.recipe.rod.design import Design
from spikeloop.recipe.rod.routing import NEGLIGIBLE
from spikeloop.recipe.rod.segments import STRAINS


def rotate(quaternions: Floats, vectors: Floats) -> Floats:
    w, axis = quaternions[..., :1], quaternions[..., 1:]
    return np.asarray(vectors + 2 * np.cross(axis, np.cross(axis, vectors) + w * vectors))


@dataclass(frozen=True, eq=False)
class Geometry(Design):
    """The kernels check nothing, so every argument is checked here."""

    def tip_pose(self, q: ArrayLike) -> Floats:
        """The tip's position and quaternion (w, x, y, z), whose sign is continuous in q."""
        return self._tip(q, np.zeros(len(self.q_labels)))[0]

    def tip_twist(self, q: ArrayLike, qd: ArrayLike) -> Floats:
        """The tip's linear velocity, then its angular velocity, in world axes."""
        return self._tip(q, qd)[1]

    def tip_angle_rad(self, q: ArrayLike) -> float:
        """A planar arm's heading from the world's x axis, not wrapped."""
        if not self.planar:
            raise InputError(f"only a planar_pcs arm has a tip angle; use tip_pose for {self.host}")
        rod, bend, lengths_m = self._model.rod, STRAINS.index("kappa_z"), np.diff(self.boundaries_m)
        bent = np.repeat(lengths_m, np.diff(rod.starts[:, 1])) * rod.axes[:, bend]
        unbent_rad = np.asarray(self.base_pose)[0] + lengths_m @ rod.unstressed[:, bend]
        return float(unbent_rad + bent @ self._state("q", q))

    def backbone_poses(self, q: ArrayLike, s_m: ArrayLike) -> Floats:
        """World poses at these undeformed arc lengths, along a new last axis of 7."""
        stops_m, state = self._arc_lengths(s_m), self._state("q", q)
        rod = tables.tabulate_rod(self, self.mount, np.unique(stops_m))
        motion = kinematics.Motion.of(rod)
        kinematics.trace_rod(rod, motion, state, np.zeros_like(state))
        motion.poses[:, :3] += rod.mount[:3]
        return motion.poses[np.searchsorted(rod.cells[:, tables.ARC_LENGTH], stops_m)]

    def backbone_points(self, q: ArrayLike, s_m: ArrayLike) -> Floats:
        return self.backbone_poses(q, s_m)[..., :3]

    def path_points(self, q: ArrayLike, s_m: ArrayLike) -> Floats:
        """World points, of shape (paths, len(s_m), 3). Outside its span a path stays at its end."""
        edges_m, wanted_m = self.boundaries_m, self._arc_lengths(s_m).ravel()
        stops_m, offsets_m = [], []
        for thread in self.threads:
            for path, (first, last) in enumerate(thread.routing.spans(len(self.segments))):
                stops_m.append(wanted_m.clip(edges_m[first], edges_m[last + 1]))
                offsets_m.append(thread.routing.sample(stops_m[-1])[0][:, path])
        shape = len(stops_m), len(wanted_m)
        poses = self.backbone_poses(q, np.reshape(stops_m, shape))
        return poses[..., :3] + rotate(poses[..., 3:], np.reshape(offsets_m, (*shape, 3)))

    def path_lengths(self, q: ArrayLike) -> Floats:
        return self._paths(q)[:, -1]

    def path_rates(self, q: ArrayLike, qd: ArrayLike) -> Floats:
        return self._paths(q)[:, :-1] @ self._state("qd", qd)

    @cached_property
    def _model(self) -> tables.Model:
        return tables.tabulate(self, self.mount)

    def _state(self, name: str, value: ArrayLike) -> Floats:
        return checks.finite(name, value, (len(self.q_labels),)).copy()

    def _arc_lengths(self, s_m: ArrayLike) -> Floats:
        s_m, length_m = checks.finite("s_m", s_m), self.length_m
        if ((s_m < 0) | (s_m > length_m + NEGLIGIBLE)).any():
            raise InputError(f"s_m must lie on the arm, from 0 to {length_m:g} m")
        return np.minimum(s_m, length_m)

    def _tip(self, q: ArrayLike, qd: ArrayLike) -> tuple[Floats, Floats]:
        rod, pose, twist = self._model.rod, np.empty(7), np.empty(6)
        state = self._state("q", q), self._state("qd", qd)
        kinematics.trace_tip(rod, kinematics.Motion.of(rod), *state, pose, twist)
        return pose, twist

    def _paths(self, q: ArrayLike) -> Floats:
        """A row per path: the gradient of its length, then the length."""
        rod, (routes, _), _ = self._model
        paths = np.empty((len(self.path_kinds), len(self.q_labels) + 1))
        kinematics.trace_paths(rod, routes, self._state("q", q), paths)
        return paths
