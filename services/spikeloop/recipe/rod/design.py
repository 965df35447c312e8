"""Fitting an arm's parts together, and refusing those that don't fit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from spikeloop.errors import InputError
from spikeloop.memory import Floats
from spikeloop.recipe.rod import checks
from spikeloop.recipe.rod.routing import NEGLIGIBLE
from spikeloop.recipe.rod.segments import (
    HOST_STRAINS,
    MAX_QUADRATURE_POINTS,
    STRAINS,
    Host,
    Segment,
)
from spikeloop.recipe.rod.threads import Actuator, PassivePath
from spikeloop.recipe.section import NoSegmentsError

MAX_COORDINATES = 256
GRAVITY_M_S2 = 9.81

Self = TypeVar("Self", bound="Design")


@dataclass(frozen=True, eq=False)
class Design:
    """A rod in segments, and the threads that run through it. It is checked once, and immutable.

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

    def __post_init__(self) -> None:
        for name in ("segments", "actuators", "passive"):
            checks.freeze(self, **{name: tuple(getattr(self, name))})
        if self.threads and (self.host in ("joint", "hinge") or not self.segments):
            raise NoSegmentsError(f"threads run through segments, and this {self.host} has none")
        checks.one_of("host", self.host, HOST_STRAINS)
        checks.whole("quadrature_points", self.quadrature_points, 2, MAX_QUADRATURE_POINTS)
        checks.freeze(
            self,
            q_labels=self._label_coordinates(),
            path_kinds=tuple(each.kind for each in self.threads for _ in range(each.routing.count)),
            input_count=sum(each.routing.count for each in self.actuators),
        )
        self._check_mount()
        self._check_routings()

    @property
    def planar(self) -> bool:
        return self.host == "planar_pcs"

    @property
    def threads(self) -> tuple[Actuator | PassivePath, ...]:
        return *self.actuators, *self.passive

    @property
    def boundaries_m(self) -> Floats:
        """The arc lengths of the base, the joins and the tip."""
        return np.cumsum([0.0, *(segment.length_m for segment in self.segments)])

    @property
    def length_m(self) -> float:
        return float(self.boundaries_m[-1])

    @property
    def mount(self) -> Floats:
        """The base's position and unit quaternion, then gravity, all in three dimensions."""
        pose, gravity = np.asarray(self.base_pose), np.asarray(self.gravity_m_s2)
        if self.planar:
            angle, x, y = pose
            return np.array([x, y, 0, math.cos(angle / 2), 0, 0, math.sin(angle / 2), *gravity, 0])
        return np.array([*pose[:3], *pose[3:] / math.hypot(*pose[3:]), *gravity])

    def quadrature(self) -> tuple[Floats, Floats]:
        """Gauss–Legendre points along the arm, and weights, in m: each has a row per segment."""
        nodes, weights = np.polynomial.legendre.leggauss(self.quadrature_points)
        lengths_m = np.array([[segment.length_m] for segment in self.segments])
        points_m = self.boundaries_m[:-1, None] + lengths_m * (nodes + 1) / 2
        return points_m, lengths_m * weights / 2

    def with_actuator(self: Self, index: int, **changes: Any) -> Self:
        """A copy in which one actuator has other values or routing coefficients."""
        return self._with("actuators", index, changes)

    def with_passive(self: Self, index: int, **changes: Any) -> Self:
        """A copy in which one passive family has other values or routing coefficients."""
        return self._with("passive", index, changes)

    def _with(self: Self, name: str, index: int, changes: dict[str, Any]) -> Self:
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

    def _label_coordinates(self) -> tuple[str, ...]:
        labels = []
        for index, segment in enumerate(self.segments):
            with checks.naming(f"segments[{index}]"):
                segment.unstressed(self.host)
                for component, order in segment.modes(self.host):
                    if order >= self.quadrature_points:
                        raise InputError(f"order {order} needs more than {order} quadrature_points")
                    suffix = f".{order}" if self.host == "gvs" else ""
                    labels.append(f"segment{index}.{STRAINS[component]}{suffix}")
            if len(labels) > MAX_COORDINATES:
                raise InputError(f"an arm can have at most {MAX_COORDINATES} coordinates")
        if not labels:
            raise InputError("an arm needs a segment with an active strain")
        return tuple(labels)

    def _check_mount(self) -> None:
        upright = (math.pi / 2, 0, 0) if self.planar else (0, 0, 0, 0.5**0.5, 0, -(0.5**0.5), 0)
        down = (0, -GRAVITY_M_S2) if self.planar else (0, 0, -GRAVITY_M_S2)
        for name, default in (("base_pose", upright), ("gravity_m_s2", down)):
            value = default if getattr(self, name) is None else getattr(self, name)
            checks.freeze(self, **{name: checks.finite(name, value, (len(default),))})
        if not self.planar and not np.asarray(self.base_pose)[3:].any():
            raise InputError("the quaternion of base_pose must not be zero")

    def _check_routings(self) -> None:
        s_m = np.append(self.quadrature()[0], self.boundaries_m)
        for group in ("actuators", "passive"):
            for index, thread in enumerate(getattr(self, group)):
                with checks.naming(thread.name or f"{group}[{index}]"):
                    thread.routing.spans(len(self.segments))
                    sampled = np.array(thread.routing.sample(s_m))
                    if self.planar and np.abs(sampled[..., 2]).max() > NEGLIGIBLE:
                        raise InputError("a path in a planar arm must have z = 0")
