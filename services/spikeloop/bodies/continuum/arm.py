"""The arm as Python sees it: immutable, and a function of the state that it is given."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from spikeloop.bodies.continuum import dynamics, stepping, tables
from spikeloop.bodies.continuum.dynamics import Terms
from spikeloop.bodies.continuum.geometry import Geometry
from spikeloop.compiling import bind
from spikeloop.errors import InputError, ModelError
from spikeloop.memory import Floats
from spikeloop.recipe.rod import checks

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


@dataclass(frozen=True, eq=False)
class Arm(Geometry):
    """A continuum arm: the parts of a `Design`, the queries of `Geometry`, and how it moves."""

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_accelerate"}

    @property
    def effort_bounds(self) -> tuple[Floats, Floats]:
        """The lowest and the highest effort of each input. Commands are clipped to them."""
        low, high = self._model.threads.bounds[:, : self.input_count]
        return low, high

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
        arrays = q, qd, efforts, tip_pose, tip_twist
        return partial(stepping.bind_step(self._model, Terms.of(self._model), *arrays), dt_s)

    def _arguments(
        self, q: ArrayLike, qd: ArrayLike, efforts: ArrayLike
    ) -> tuple[Floats, Floats, Floats]:
        efforts = checks.finite("efforts", efforts, (self.input_count,)).copy()
        return self._state("q", q), self._state("qd", qd), efforts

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
