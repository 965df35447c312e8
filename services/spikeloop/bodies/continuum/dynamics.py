"""Kernels for M q̈ + c + F_gravity + F_elastic + D q̇ = A u."""

import math
from typing import NamedTuple

import numpy as np

from spikeloop.bodies.continuum.algebra import (
    STILL,
    ZERO,
    Screw,
    Vector,
    add,
    apply,
    cross,
    inlined,
    load,
    plus,
    power,
    rotation_of,
    store,
    times,
)
from spikeloop.bodies.continuum.kinematics import Motion, trace_paths, trace_rod
from spikeloop.bodies.continuum.tables import (
    DAMPER,
    GRAVITY,
    MASS,
    MAX_EFFORT,
    MIN_EFFORT,
    REST_LENGTH,
    ROTARY_INERTIA,
    SCALE,
    SPRING,
    Model,
    Rod,
)
from spikeloop.compiling import window_kernel
from spikeloop.memory import Floats

# Mass, first moment, and the second moment's diagonal and (yz, zx, xy), all about the base.
Inertia = tuple[float, Vector, Vector, Vector]

# Rows of Terms.matrices and Terms.forces. The net force is A u less the three before it.
STIFFNESS, DAMPING, INERTIA, FACTOR = range(4)
CORIOLIS, GRAVITATIONAL, ELASTIC, NET = range(4)


class Terms(NamedTuple):
    """The equation of motion at one state. It is scratch space: nothing carries over."""

    motion: Motion
    momenta: Floats  # (coordinates, 6): the momentum of the whole arm, per unit of each q̇
    paths: Floats  # (paths, coordinates + 1): gradient, length
    matrices: Floats  # (4, coordinates, coordinates)
    forces: Floats  # (4, coordinates)

    @staticmethod
    def of(model: Model) -> "Terms":
        size, paths = len(model.rod.axes), len(model.threads.values)
        shapes = (size, 6), (paths, size + 1), (4, size, size), (4, size)
        return Terms(Motion.of(model.rod), *map(np.empty, shapes))


@inlined
def disc(mass: float, rotary: float, position: Vector, normal: Vector) -> Inertia:
    """A round section has twice the rotary inertia about its normal as about a diameter."""
    (x, y, z), (a, b, c) = position, normal
    diagonal = add(
        times(mass, (y * y + z * z, z * z + x * x, x * x + y * y)),
        times(rotary, (1 + a * a, 1 + b * b, 1 + c * c)),
    )
    products = add(times(-mass, (y * z, z * x, x * y)), times(rotary, (b * c, c * a, a * b)))
    return mass, times(mass, position), diagonal, products


@inlined
def momentum(inertia: Inertia, twist: Screw) -> Screw:
    mass, moment, (xx, yy, zz), (yz, zx, xy) = inertia
    spin = apply(((xx, xy, zx), (xy, yy, yz), (zx, yz, zz)), twist[0])
    return add(spin, cross(moment, twist[1])), add(times(mass, twist[1]), cross(twist[0], moment))


@inlined
def add_inertial_terms(
    rod: Rod, motion: Motion, momenta: Floats, matrices: Floats, forces: Floats
) -> None:
    """M, c and F_gravity, from tip to base.

    To a segment's coordinates, all that lies beyond it is one rigid body. So the segment's last
    cell, which has no mass of its own, stands for the rest of the arm.
    """
    starts, cells, basis, _, _, mount = rod
    poses, twists, jacobian = motion
    width = basis.shape[1]
    lift = -mount[GRAVITY], -mount[GRAVITY + 1], -mount[GRAVITY + 2]
    beyond, beyond_wrench = (0.0, ZERO, ZERO, ZERO), STILL
    for segment in range(len(starts) - 2, -1, -1):
        first, count = starts[segment, 1], starts[segment + 1, 1] - starts[segment, 1]
        last = starts[segment + 1, 0] - 1
        for cell in range(last, starts[segment, 0] - 1, -1):
            inertia, wrench = beyond, beyond_wrench
            if cell < last:
                position = poses[cell, 0], poses[cell, 1], poses[cell, 2]
                turn = poses[cell, 3], (poses[cell, 4], poses[cell, 5], poses[cell, 6])
                normal = rotation_of(turn)[0]
                inertia = disc(cells[cell, MASS], cells[cell, ROTARY_INERTIA], position, normal)
                angular, linear = load(twists, 2 * cell)
                spin, drive = momentum(inertia, (angular, linear))
                gyroscopic = add(cross(angular, spin), cross(linear, drive)), cross(angular, drive)
                wrench = plus(momentum(inertia, load(twists, 2 * cell + 1)), gyroscopic)
                beyond_wrench = plus(beyond_wrench, wrench)
                beyond = (
                    beyond[0] + inertia[0],
                    add(beyond[1], inertia[1]),
                    add(beyond[2], inertia[2]),
                    add(beyond[3], inertia[3]),
                )
            weight = cross(inertia[1], lift), times(inertia[0], lift)
            for j in range(count):
                column = load(jacobian, cell * width + j)
                moved = momentum(inertia, column)
                store(momenta, first + j, plus(load(momenta, first + j), moved))
                forces[CORIOLIS, first + j] += power(column, wrench)
                forces[GRAVITATIONAL, first + j] += power(column, weight)
                for i in range(j + 1):
                    other = load(jacobian, cell * width + i)
                    matrices[INERTIA, first + j, first + i] += power(other, moved)
        for i in range(first, first + count):
            column = load(jacobian, last * width + i - first)
            for j in range(first + count, len(momenta)):
                matrices[INERTIA, j, i] = power(column, load(momenta, j))
            for j in range(i + 1, len(momenta)):
                matrices[INERTIA, i, j] = matrices[INERTIA, j, i]


@window_kernel
def evaluate(model: Model, terms: Terms, q: Floats, qd: Floats, efforts: Floats) -> bool:
    """Fill `terms`, and return whether the rod is unfolded.

    Efforts are held to their bounds here, so that no command escapes them.
    """
    rod, (routes, values), material = model
    motion, momenta, paths, matrices, forces = terms
    size = len(q)
    momenta[:] = 0.0
    forces[:] = 0.0
    for i in range(size):
        for j in range(size):
            matrices[STIFFNESS, i, j] = material[STIFFNESS, i, j]
            matrices[DAMPING, i, j] = material[DAMPING, i, j]
            matrices[INERTIA, i, j] = 0.0
            forces[ELASTIC, i] += material[STIFFNESS, i, j] * q[j]
    trace_rod(rod, motion, q, qd)
    add_inertial_terms(rod, motion, momenta, matrices, forces)
    unfolded = trace_paths(rod, routes, q, paths)
    for path in range(len(efforts)):
        effort = efforts[path]
        if effort < values[path, MIN_EFFORT]:
            effort = values[path, MIN_EFFORT]
        elif effort > values[path, MAX_EFFORT]:
            effort = values[path, MAX_EFFORT]
        for i in range(size):
            forces[NET, i] += values[path, SCALE] * effort * paths[path, i]
    for path in range(len(efforts), len(paths)):
        spring, damper = values[path, SPRING], values[path, DAMPER]
        tension = spring * (paths[path, size] - values[path, REST_LENGTH])
        for i in range(size):
            forces[ELASTIC, i] += tension * paths[path, i]
            for j in range(size):
                matrices[STIFFNESS, i, j] += spring * paths[path, i] * paths[path, j]
                matrices[DAMPING, i, j] += damper * paths[path, i] * paths[path, j]
    for i in range(size):
        forces[NET, i] -= forces[CORIOLIS, i] + forces[GRAVITATIONAL, i] + forces[ELASTIC, i]
    return unfolded


@inlined
def factorise(matrices: Floats, lead_s: float) -> None:
    """The Cholesky factor of M + τ D + τ² K, with its diagonal inverted."""
    for i in range(matrices.shape[1]):
        for j in range(i + 1):
            entry = matrices[DAMPING, i, j] + lead_s * matrices[STIFFNESS, i, j]
            entry = matrices[INERTIA, i, j] + lead_s * entry
            for k in range(j):
                entry -= matrices[FACTOR, i, k] * matrices[FACTOR, j, k]
            matrices[FACTOR, i, j] = (
                entry * matrices[FACTOR, j, j] if j < i else 1 / math.sqrt(entry)
            )


@inlined
def solve(matrices: Floats, vector: Floats) -> None:
    """Divide `vector`, in place, by the matrix that was last factorised."""
    size = len(vector)
    for i in range(size):
        entry = vector[i]
        for k in range(i):
            entry -= matrices[FACTOR, i, k] * vector[k]
        vector[i] = entry * matrices[FACTOR, i, i]
    for i in range(size - 1, -1, -1):
        entry = vector[i]
        for k in range(i + 1, size):
            entry -= matrices[FACTOR, k, i] * vector[k]
        vector[i] = entry * matrices[FACTOR, i, i]


@window_kernel
def accelerate(
    model: Model, terms: Terms, q: Floats, qd: Floats, efforts: Floats, qdd: Floats
) -> bool:
    """Forward dynamics. Returns whether the result is finite."""
    evaluate(model, terms, q, qd, efforts)
    for i in range(len(q)):
        force = terms.forces[NET, i]
        for j in range(len(q)):
            force -= terms.matrices[DAMPING, i, j] * qd[j]
        qdd[i] = force
    factorise(terms.matrices, 0.0)
    solve(terms.matrices, qdd)
    return math.isfinite(qdd[0])  # Back substitution ends here, so every entry has reached it.
