"""Kernels for the shape of the rod and of the paths through it."""

import math
from typing import NamedTuple

import numpy as np

from spikeloop.bodies.continuum.algebra import (
    STILL,
    ZERO,
    add,
    adjoint,
    apply,
    bracket,
    compose,
    cross,
    dot,
    exponential,
    load,
    plus,
    power,
    rotation_of,
    scaled,
    store,
    tangent,
    times,
)
from spikeloop.bodies.continuum.tables import (
    BASE_POSITION,
    BASE_QUATERNION,
    LENGTH,
    OFFSET_Y,
    OFFSET_Z,
    PATH_WEIGHT,
    SLOPE_Y,
    SLOPE_Z,
    Rod,
)
from spikeloop.compiling import window_kernel
from spikeloop.memory import Floats

MAGNUS = math.sqrt(3) / 12


class Motion(NamedTuple):
    """The end of every cell, in world axes.

    Positions and twists are about the base, so that a distant mount costs no precision.
    """

    poses: Floats  # (cells, 7): position, quaternion w x y z
    twists: Floats  # (2 · cells, 6): each cell's J q̇, then its J̇ q̇
    jacobian: Floats  # (cells · width, 6): the columns for the cell's own segment

    @staticmethod
    def of(rod: Rod) -> "Motion":
        cells, width, _ = rod.basis.shape
        return Motion(np.empty((cells, 7)), np.empty((2 * cells, 6)), np.empty((cells * width, 6)))


@window_kernel
def trace_rod(rod: Rod, motion: Motion, q: Floats, qd: Floats) -> None:
    """Walk from base to tip by one Magnus step a cell, which is exact for constant strain."""
    starts, cells, basis, axes, unstressed, mount = rod
    poses, twists, jacobian = motion
    width = basis.shape[1]
    k = BASE_QUATERNION
    orientation = mount[k], (mount[k + 1], mount[k + 2], mount[k + 3])
    position, velocity, acceleration = ZERO, STILL, STILL
    for segment in range(len(unstressed)):
        first, count = starts[segment, 1], starts[segment + 1, 1] - starts[segment, 1]
        for cell in range(starts[segment, 0], starts[segment + 1, 0]):
            early = late = load(unstressed, segment)
            early_rate = late_rate = STILL
            for j in range(count):
                axis, value, rate = load(axes, first + j), q[first + j], qd[first + j]
                early = plus(early, scaled(basis[cell, j, 0] * value, axis))
                late = plus(late, scaled(basis[cell, j, 1] * value, axis))
                early_rate = plus(early_rate, scaled(basis[cell, j, 0] * rate, axis))
                late_rate = plus(late_rate, scaled(basis[cell, j, 1] * rate, axis))

            # Ω = h (ξ₁ + ξ₂) / 2 + √3 h² [ξ₁, ξ₂] / 12, its rate, and Ω̈ when q̈ = 0.
            half, curl = cells[cell, LENGTH] / 2, MAGNUS * cells[cell, LENGTH] ** 2
            omega = plus(scaled(half, plus(early, late)), scaled(curl, bracket(early, late)))
            omega_rate = plus(
                scaled(half, plus(early_rate, late_rate)),
                scaled(curl, plus(bracket(early_rate, late), bracket(early, late_rate))),
            )
            omega_drift = scaled(2 * curl, bracket(early_rate, late_rate))
            turn, shift, a, b, drift = exponential(omega, omega_rate)

            rotation = rotation_of(orientation)
            relative = STILL
            for j in range(count):
                axis, at_early, at_late = (
                    load(axes, first + j),
                    basis[cell, j, 0],
                    basis[cell, j, 1],
                )
                lever = plus(scaled(curl * at_early, late), scaled(-curl * at_late, early))
                change = plus(scaled(half * (at_early + at_late), axis), bracket(axis, lever))
                column = adjoint(rotation, position, tangent(omega, a, b, change))
                relative = plus(relative, scaled(qd[first + j], column))
                if cell > starts[segment, 0]:
                    column = plus(column, load(jacobian, (cell - 1) * width + j))
                store(jacobian, cell * width + j, column)

            drift = adjoint(rotation, position, plus(drift, tangent(omega, a, b, omega_drift)))
            acceleration = plus(acceleration, plus(drift, bracket(velocity, relative)))
            velocity = plus(velocity, relative)
            position = add(position, apply(rotation, shift))
            orientation = compose(orientation, turn)
            store(twists, 2 * cell, velocity)
            store(twists, 2 * cell + 1, acceleration)
            poses[cell, 0], poses[cell, 1], poses[cell, 2] = position
            poses[cell, 3] = orientation[0]
            poses[cell, 4], poses[cell, 5], poses[cell, 6] = orientation[1]


@window_kernel
def trace_tip(rod: Rod, motion: Motion, q: Floats, qd: Floats, pose: Floats, twist: Floats) -> None:
    """The tip's pose, linear velocity and angular velocity, all in the world frame."""
    trace_rod(rod, motion, q, qd)
    tip = len(motion.poses) - 1
    for k in range(7):
        pose[k] = motion.poses[tip, k]
    angular, linear = load(motion.twists, 2 * tip)
    twist[0], twist[1], twist[2] = add(linear, cross(angular, (pose[0], pose[1], pose[2])))
    twist[3], twist[4], twist[5] = angular
    for k in range(3):
        pose[k] += rod.mount[BASE_POSITION + k]


@window_kernel
def trace_paths(rod: Rod, routes: Floats, q: Floats, paths: Floats) -> bool:
    """Fill each row of `paths` with a path's gradient ∫ Bᵀ (d × t, t) ds, then its length.

    Returns whether every path runs forward. If one doesn't, the rod has folded through itself.
    """
    starts, _, basis, axes, unstressed, _ = rod
    length, forward = len(q), True
    paths[:] = 0.0
    for segment in range(len(unstressed)):
        first, count = starts[segment, 1], starts[segment + 1, 1] - starts[segment, 1]
        for cell in range(starts[segment, 0], starts[segment + 1, 0]):
            strain = load(unstressed, segment)
            for j in range(count):
                strain = plus(
                    strain, scaled(basis[cell, j, 2] * q[first + j], load(axes, first + j))
                )
            for path in range(len(paths)):
                weight = routes[cell, path, PATH_WEIGHT]
                if weight == 0.0:
                    continue
                offset = 0.0, routes[cell, path, OFFSET_Y], routes[cell, path, OFFSET_Z]
                slope = 0.0, routes[cell, path, SLOPE_Y], routes[cell, path, SLOPE_Z]
                along = add(add(strain[1], cross(strain[0], offset)), slope)
                forward &= along[0] > 0.0
                stretch = math.sqrt(dot(along, along))
                pull = times(weight / stretch, along)
                wrench = cross(offset, pull), pull
                paths[path, length] += weight * stretch
                for j in range(count):
                    paths[path, first + j] += basis[cell, j, 2] * power(
                        load(axes, first + j), wrench
                    )
    return forward
