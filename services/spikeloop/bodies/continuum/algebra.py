"""Rigid motion on plain tuples, which the compiler keeps in registers.

A screw is a twist or a wrench, angular part first. A quaternion is (w, (x, y, z)).
"""

import math

from numba.extending import register_jitable

from spikeloop.compiling import Function
from spikeloop.memory import Floats

Vector = tuple[float, float, float]
Screw = tuple[Vector, Vector]
Quaternion = tuple[float, Vector]
Rotation = tuple[Vector, Vector, Vector]  # by columns
Dual = tuple[float, float]

ZERO: Vector = (0.0, 0.0, 0.0)
STILL: Screw = (ZERO, ZERO)
INVERSE_FACTORIALS = tuple(1 / math.factorial(k) for k in range(22))


def inlined(function: Function) -> Function:
    """Compiled into the kernels that call it, but not for Python, which runs it as it is."""
    options = {"error_model": "numpy", "forceinline": True, "no_cfunc_wrapper": True, "_nrt": False}
    return register_jitable(**options)(function)


@inlined
def add(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inlined
def times(k: float, a: Vector) -> Vector:
    return k * a[0], k * a[1], k * a[2]


@inlined
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def plus(x: Screw, y: Screw) -> Screw:
    return add(x[0], y[0]), add(x[1], y[1])


@inlined
def scaled(k: float, x: Screw) -> Screw:
    return times(k, x[0]), times(k, x[1])


@inlined
def power(twist: Screw, wrench: Screw) -> float:
    return dot(twist[0], wrench[0]) + dot(twist[1], wrench[1])


@inlined
def bracket(x: Screw, y: Screw) -> Screw:
    return cross(x[0], y[0]), add(cross(x[0], y[1]), cross(x[1], y[0]))


@inlined
def load(rows: Floats, i: int) -> Screw:
    return (rows[i, 0], rows[i, 1], rows[i, 2]), (rows[i, 3], rows[i, 4], rows[i, 5])


@inlined
def store(rows: Floats, i: int, x: Screw) -> None:
    rows[i, 0], rows[i, 1], rows[i, 2] = x[0]
    rows[i, 3], rows[i, 4], rows[i, 5] = x[1]


@inlined
def compose(a: Quaternion, b: Quaternion) -> Quaternion:
    vector = add(add(times(a[0], b[1]), times(b[0], a[1])), cross(a[1], b[1]))
    return a[0] * b[0] - dot(a[1], b[1]), vector


@inlined
def rotation_of(quaternion: Quaternion) -> Rotation:
    w, (x, y, z) = quaternion
    return (
        (1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)),
        (2 * (x * y - w * z), 1 - 2 * (x * x + z * z), 2 * (y * z + w * x)),
        (2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)),
    )


@inlined
def apply(matrix: Rotation, a: Vector) -> Vector:
    return add(add(times(a[0], matrix[0]), times(a[1], matrix[1])), times(a[2], matrix[2]))


@inlined
def adjoint(rotation: Rotation, position: Vector, x: Screw) -> Screw:
    """A twist given in the frame at this pose, seen from outside."""
    angular = apply(rotation, x[0])
    return angular, add(apply(rotation, x[1]), cross(position, angular))


@inlined
def stumpff(z: float) -> tuple[float, float, float, float, float, float, float, float]:
    """cₖ(z) = Σᵢ (−z)ⁱ / (k + 2i)! for k up to 7: cos θ, sin θ / θ and so on, with z = θ².

    Near zero the closed forms cancel, so the series is used: a straight rod is no special case.
    """
    if z < 1.0:
        c6 = c7 = 0.0
        for k in range(20, 5, -2):
            c6, c7 = INVERSE_FACTORIALS[k] - z * c6, INVERSE_FACTORIALS[k + 1] - z * c7
        c4, c5 = 1 / 24 - z * c6, 1 / 120 - z * c7
        c2, c3 = 1 / 2 - z * c4, 1 / 6 - z * c5
        return 1 - z * c2, 1 - z * c3, c2, c3, c4, c5, c6, c7
    angle = math.sqrt(z)
    c0, c1 = math.cos(angle), math.sin(angle) / angle
    c2, c3 = (1 - c0) / z, (1 - c1) / z
    c4, c5 = (1 / 2 - c2) / z, (1 / 6 - c3) / z
    return c0, c1, c2, c3, c4, c5, (1 / 24 - c4) / z, (1 / 120 - c5) / z


@inlined
def dual_times(k: Dual, x: Screw) -> Screw:
    return times(k[0], x[0]), add(times(k[0], x[1]), times(k[1], x[0]))


@inlined
def tangent(twist: Screw, a: Dual, b: Dual, x: Screw) -> Screw:
    """The twist of exp(Ω) as Ω changes at the rate x: T x = x + a [Ω, x] + b [Ω, [Ω, x]]."""
    once = bracket(twist, x)
    return plus(x, plus(dual_times(a, once), dual_times(b, bracket(twist, once))))


@inlined
def exponential(twist: Screw, rate: Screw) -> tuple[Quaternion, Vector, Dual, Dual, Screw]:
    """exp(Ω) as a turn and a shift, the coefficients a and b of its tangent T, and Ṫ Ω̇.

    Twists are rotation vectors over the dual numbers, so the formulas are those of a rotation,
    with a = c₂(z) and b = c₃(z) taken at the dual number z = Ω · Ω.
    """
    angular, linear = twist
    z, z_dual = dot(angular, angular), 2 * dot(angular, linear)
    _, _, c2, c3, c4, c5, c6, c7 = stumpff(z)
    half = stumpff(z / 4)
    turn = half[0], times(half[1] / 2, angular)
    swept = cross(angular, linear)
    shift = add(linear, add(times(c2, swept), times(c3, cross(angular, swept))))

    # First and second derivatives, from cₖ′ = (k cₖ₊₂ − cₖ₊₁) / 2.
    d2, d3, d4, d5 = c4 - c3 / 2, (3 * c5 - c4) / 2, 2 * c6 - c5 / 2, (5 * c7 - c6) / 2
    dd2, dd3 = d4 - d3 / 2, (3 * d5 - d4) / 2
    a, b = (c2, d2 * z_dual), (c3, d3 * z_dual)
    z_rate = 2 * dot(angular, rate[0])
    z_dual_rate = 2 * (dot(angular, rate[1]) + dot(linear, rate[0]))
    a_rate = d2 * z_rate, d2 * z_dual_rate + dd2 * z_dual * z_rate
    b_rate = d3 * z_rate, d3 * z_dual_rate + dd3 * z_dual * z_rate
    once = bracket(twist, rate)
    drift = plus(dual_times(a_rate, once), dual_times(b_rate, bracket(twist, once)))
    return turn, shift, a, b, plus(drift, dual_times(b, bracket(rate, once)))
