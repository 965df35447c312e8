"""The arm as Python sees it: checked once, immutable, and a function of the state it is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from spikeloop.bodies.continuum import assembly, checks, dynamics, kinematics, stepping, tables
from spikeloop.bodies.continuum.checks import Floats
from spikeloop.bodies.continuum.dynamics import Terms
from spikeloop.bodies.continuum.routing import NEGLIGIBLE
from spikeloop.bodies.continuum.segments import (
    HOST_STRAINS,
    MAX_QUADRATURE_POINTS,
    STRAINS,
    Host,
    Segment,
)
from spikeloop.bodies.continuum.threads import Actuator, PassivePath
from spikeloop.compiling import bind
from spikeloop.errors import InputError, ModelError

MAX_WINDOW_S = 60.0  # A kernel cannot be interrupted.


class Dynamics(NamedTuple):
    """The terms of M q̈ + coriolis + gravity + elastic + damping = A u."""

    inertia_matrix: Floats
    coriolis_force: Floats
    gravity_force: Floats
    elastic_force: Floats
    damping_force: Floats


class Energy(NamedTuple):
    """Their sum is the arm's whole energy."""

    kinetic_j: float
    gravitational_j: float
    elastic_j: float


def _rotate(quaternions: Floats, vectors: Floats) -> Floats:
    w, axis = quaternions[..., :1], quaternions[..., 1:]
    return np.asarray(vectors + 2 * np.cross(axis, np.cross(axis, vectors) + w * vectors))


@dataclass(frozen=True, eq=False)
class Arm:
    """A rod in segments, and the threads that run through it.

    A planar arm lies in the world's x–y plane; its `base_pose` is (θ, x, y) and its gravity has two
    components. Any other pose is a position and then a quaternion (w, x, y, z). By default the arm
    stands upright at the origin.

    Paths are numbered through the actuators in order, and then through the passive paths.
    """

    host: Host
    segments: Sequence[Segment]
    actuators: Sequence[Actuator] = ()
    passive: Sequence[PassivePath] = ()
    base_pose: ArrayLike | None = None
    gravity_m_s2: ArrayLike | None = None
    quadrature_points: int = 9
    q_labels: tuple[str, ...] = field(init=False, repr=False)
    path_kinds: tuple[str, ...] = field(init=False, repr=False)
    input_count: int = field(init=False, repr=False)
    _model: tables.Model = field(init=False, repr=False)

    def __post_init__(self) -> None:
        checks.one_of("host", self.host, HOST_STRAINS)
        checks.whole("quadrature_points", self.quadrature_points, 2, MAX_QUADRATURE_POINTS)
        for name in ("segments", "actuators", "passive"):
            checks.freeze(self, **{name: tuple(getattr(self, name))})
        kinds = [each.kind for each in self.actuators for _ in range(each.routing.count)]
        springs = ["passive"] * sum(each.routing.count for each in self.passive)
        labels = assembly.label(self.host, self.segments, self.quadrature_points)
        pose, gravity, mount = assembly.mount(self.host, self.base_pose, self.gravity_m_s2)
        rod = tables.tabulate_rod(
            self.host, self.segments, mount, self.quadrature_points, np.empty(0)
        )
        threads = assembly.thread(self.host, rod, self.actuators, self.passive)
        checks.freeze(
            self,
            base_pose=pose,
            gravity_m_s2=gravity,
            q_labels=labels,
            path_kinds=(*kinds, *springs),
            input_count=len(kinds),
            _model=tables.Model(rod, threads, tables.tabulate_material(rod, self.segments)),
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_accelerate"}

    @property
    def length_m(self) -> float:
        return float(tables.boundaries_m(self.segments)[-1])

    @property
    def effort_bounds(self) -> tuple[Floats, Floats]:
        """The lowest and the highest effort of each input. Commands are clipped to them."""
        values = self._model.threads.values[: self.input_count]
        return values[:, tables.MIN_EFFORT].copy(), values[:, tables.MAX_EFFORT].copy()

    # Updates

    def with_actuator(self, index: int, **changes: Any) -> "Arm":
        """A copy in which one actuator has other values or routing coefficients."""
        return self._with("actuators", index, changes)

    def with_passive(self, index: int, **changes: Any) -> "Arm":
        """A copy in which one passive family has other values or routing coefficients."""
        return self._with("passive", index, changes)

    # Geometry

    def tip_pose(self, q: ArrayLike) -> Floats:
        """The tip's position and quaternion (w, x, y, z), whose sign is continuous in q."""
        return self._tip(q, np.zeros(len(self.q_labels)))[0]

    def tip_twist(self, q: ArrayLike, qd: ArrayLike) -> Floats:
        """The tip's angular velocity, then its linear velocity, in world axes."""
        return self._tip(q, qd)[1]

    def tip_angle_rad(self, q: ArrayLike) -> float:
        """A planar arm's heading from the world's x axis, not wrapped."""
        if self.host != "planar_pcs":
            raise InputError(f"only a planar_pcs arm has a tip angle; use tip_pose for {self.host}")
        rod, bend = self._model.rod, STRAINS.index("kappa_z")
        lengths_m = np.diff(tables.boundaries_m(self.segments))
        bent = np.repeat(lengths_m, np.diff(rod.starts[:, 1])) * rod.axes[:, bend]
        unbent_rad = np.asarray(self.base_pose)[0] + lengths_m @ rod.unstressed[:, bend]
        return float(unbent_rad + bent @ self._state("q", q))

    def backbone_poses(self, q: ArrayLike, s_m: ArrayLike) -> Floats:
        """World poses at these undeformed arc lengths, along a new last axis of 7."""
        stops_m = self._arc_lengths(s_m)
        mount, state = self._model.rod.mount, self._state("q", q)
        rod = tables.tabulate_rod(
            self.host, self.segments, mount, self.quadrature_points, np.unique(stops_m)
        )
        motion = kinematics.Motion.of(rod)
        kinematics.trace_rod(rod, motion, state, np.zeros_like(state))
        motion.poses[:, :3] += mount[:3]
        return motion.poses[np.searchsorted(rod.cells[:, tables.ARC_LENGTH], stops_m)]

    def backbone_points(self, q: ArrayLike, s_m: ArrayLike) -> Floats:
        return self.backbone_poses(q, s_m)[..., :3]

    def path_points(self, q: ArrayLike, s_m: ArrayLike) -> Floats:
        """World points, of shape (paths, len(s_m), 3). Outside its span a path stays at its end."""
        edges_m = tables.boundaries_m(self.segments)
        wanted_m = self._arc_lengths(s_m).ravel()
        stops_m, offsets_m = [], []
        for routing in assembly.routings(self.actuators, self.passive).values():
            for path, (first, last) in enumerate(routing.spans(len(self.segments))):
                stops_m.append(wanted_m.clip(edges_m[first], edges_m[last + 1]))
                offsets_m.append(routing.sample(stops_m[-1])[0][:, path])
        shape = len(stops_m), len(wanted_m)
        poses = self.backbone_poses(q, np.reshape(stops_m, shape))
        return poses[..., :3] + _rotate(poses[..., 3:], np.reshape(offsets_m, (*shape, 3)))

    def path_lengths(self, q: ArrayLike) -> Floats:
        return self._paths(q)[:, -1]

    def path_rates(self, q: ArrayLike, qd: ArrayLike) -> Floats:
        return self._paths(q)[:, :-1] @ self._state("qd", qd)

    # Actuation and dynamics

    def actuator_coordinates(self, q: ArrayLike) -> Floats:
        """Signed lengths, or volumes for pressure chambers: effort times their change is work."""
        return self._actuation(q)[-1, :]

    def actuation_matrix(self, q: ArrayLike) -> Floats:
        """A, of shape (q, inputs): the transposed Jacobian of the actuator coordinates."""
        return self._actuation(q)[:-1]

    def dynamics(self, q: ArrayLike, qd: ArrayLike) -> Dynamics:
        qd = self._state("qd", qd)
        terms = self._terms(self._state("q", q), qd)
        return Dynamics(
            inertia_matrix=terms.matrices[dynamics.INERTIA],
            coriolis_force=terms.forces[dynamics.CORIOLIS],
            gravity_force=terms.forces[dynamics.GRAVITATIONAL],
            elastic_force=terms.forces[dynamics.ELASTIC],
            damping_force=terms.matrices[dynamics.DAMPING] @ qd,
        )

    def energy(self, q: ArrayLike, qd: ArrayLike) -> Energy:
        q, qd = self._state("q", q), self._state("qd", qd)
        rod, (_, values), material = self._model
        terms = self._terms(q, qd)
        moment = rod.cells[:, tables.MASS] @ (terms.motion.poses[:, :3] + rod.mount[:3])
        stretch_m = terms.paths[:, -1] - values[:, tables.REST_LENGTH]
        springs = values[:, tables.SPRING] @ stretch_m**2
        return Energy(
            kinetic_j=float(qd @ terms.matrices[dynamics.INERTIA] @ qd) / 2,
            gravitational_j=-float(moment @ rod.mount[tables.GRAVITY :]),
            elastic_j=float(q @ material[dynamics.STIFFNESS] @ q + springs) / 2,
        )

    def acceleration(self, q: ArrayLike, qd: ArrayLike, efforts: ArrayLike) -> Floats:
        """Forward dynamics: q̈."""
        qdd = np.empty(len(self.q_labels))
        try:
            q = np.ascontiguousarray(q, np.float64)
            qd = np.ascontiguousarray(qd, np.float64)
            efforts = np.ascontiguousarray(efforts, np.float64)
        except (TypeError, ValueError):
            q, qd, efforts = self._arguments(q, qd, efforts)
        fits = q.shape == qd.shape == qdd.shape and efforts.shape == (self.input_count,)
        if fits and self._accelerate(q, qd, efforts, qdd):
            return qdd
        self._arguments(q, qd, efforts)  # Only now, since it costs more than the dynamics.
        raise ModelError("the arm has no finite acceleration in this state")

    # Stepping

    def step(
        self, q: ArrayLike, qd: ArrayLike, efforts: ArrayLike, dt_s: float
    ) -> tuple[Floats, Floats]:
        """The state after `dt_s` under constant efforts. In a loop, `bind_step` is faster."""
        q, qd, efforts = self._arguments(q, qd, efforts)
        self.bind_step(q, qd, efforts, np.empty(7), np.empty(6), dt_s)()
        return q, qd

    def bind_step(
        self,
        q: Floats,
        qd: Floats,
        efforts: Floats,
        tip_pose: Floats,
        tip_twist: Floats,
        dt_s: float,
    ) -> Callable[[], None]:
        """Compile now, and return a call that advances these very arrays by `dt_s`.

        Each call reads `efforts`, updates `q` and `qd`, and writes `tip_pose` and `tip_twist`. It
        creates no array and remembers nothing, so a copy of q and qd is a checkpoint.
        """
        size = len(self.q_labels)
        for name, array, length in (
            ("q", q, size),
            ("qd", qd, size),
            ("efforts", efforts, self.input_count),
            ("tip_pose", tip_pose, 7),
            ("tip_twist", tip_twist, 6),
        ):
            usable = isinstance(array, np.ndarray) and array.dtype == np.float64
            if not (usable and array.flags.carray and array.shape == (length,)):
                raise InputError(f"{name} must be a writable, contiguous array of {length} float64")
        dt_s = float(checks.positive("dt_s", checks.finite("dt_s", dt_s, ())))
        if dt_s > MAX_WINDOW_S:
            raise InputError(f"dt_s must be at most {MAX_WINDOW_S:g}, not {dt_s:g}")
        if np.shares_memory(q, qd):
            raise InputError("q and qd must not share memory")
        scratch = Terms.of(self._model), stepping.scratch_for(self._model)
        reached = bind(
            stepping.step, self._model, *scratch, q, qd, efforts, tip_pose, tip_twist, dt_s
        )

        def advance() -> None:
            if not reached():
                raise ModelError(f"the arm folded or diverged under efforts {efforts.tolist()}")

        return advance

    # Helpers. The kernels check nothing, so every argument is checked here.

    def _with(self, name: str, index: int, changes: dict[str, Any]) -> "Arm":
        families, count = list(getattr(self, name)), len(self.segments)
        with checks.naming(f"{name}[{index}]"):
            if not -len(families) <= index < len(families):
                raise InputError(f"the arm has only {len(families)}")
            before = families[index].routing
            if not np.array_equal(before.spans(count), changes.get("routing", before).spans(count)):
                raise InputError("the number of paths and their spans are fixed: build a new Arm")
            families[index] = replace(families[index], **changes)
        updated: dict[str, Any] = {name: families}
        return replace(self, **updated)

    def _state(self, name: str, value: ArrayLike) -> Floats:
        return checks.finite(name, value, (len(self.q_labels),)).copy()

    def _arguments(
        self, q: ArrayLike, qd: ArrayLike, efforts: ArrayLike
    ) -> tuple[Floats, Floats, Floats]:
        efforts = checks.finite("efforts", efforts, (self.input_count,)).copy()
        return self._state("q", q), self._state("qd", qd), efforts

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
        rod, (routes, _), _ = self._model
        paths = np.empty((len(self.path_kinds), len(self.q_labels) + 1))
        kinematics.trace_paths(rod, routes, self._state("q", q), paths)
        return paths

    def _actuation(self, q: ArrayLike) -> Floats:
        scales = self._model.threads.values[:, tables.SCALE]
        return (self._paths(q).T * scales)[:, : self.input_count]

    def _terms(self, q: Floats, qd: Floats) -> Terms:
        terms = Terms.of(self._model)
        dynamics.evaluate(self._model, terms, q, qd, np.zeros(self.input_count))
        return terms

    @cached_property
    def _accelerate(self) -> Callable[[Floats, Floats, Floats, Floats], bool]:
        """Its scratch space is safe to share: a kernel holds the interpreter's lock as it runs."""
        terms = Terms.of(self._model)
        return bind(dynamics.accelerate, self._model, terms, later=(np.empty(0),) * 4)
