"""How much of each column's Gaussian acceptance profile a dark disc covers.

In units of the profile's σ, a disc of radius b whose centre is a from the column covers the Rice
CDF at b with offset a. Green's theorem turns that into an integral along the disc's edge,

    1/π ∫ (1 − exp(−r²/2)) / r² · b·(b − a·cos θ) dθ,    r² = a² + b² − 2ab·cos θ,    0 < θ < π,

which is smooth and periodic, so the midpoint rule converges geometrically.
"""

import math

from spikeloop.compiling import inlined
from spikeloop.memory import Floats, Integers
from spikeloop.numerics import exp

EDGE_SIGMAS = 6.0
"""Further than this from the edge, coverage is within 2e-8 of 0 or 1, and is taken to be that."""


@inlined
def darken(
    stimulus: Floats,
    directions: Floats,
    first: int,
    stop: int,
    towards: tuple[float, float, float],
    radius_rad: float,
    sigma_rad: float,
    edge: Integers,
    work: Floats,
) -> None:
    """Raise `stimulus[first:stop]` to the coverage by a disc around the unit vector `towards`.

    `directions` is `[xyz, column]`. `edge` and the two rows of `work` are scratch space.
    """
    outer, inner = radius_rad + EDGE_SIGMAS * sigma_rad, radius_rad - EDGE_SIGMAS * sigma_rad
    cos_outer = math.cos(outer) if outer < math.pi else -2.0
    cos_inner = math.cos(inner) if inner > 0 else 2.0
    x, y, z = towards
    offsets, sums, on_edge = work[0], work[1], 0
    for column in range(first, stop):
        cosine = directions[0, column] * x + directions[1, column] * y + directions[2, column] * z
        if cosine > cos_inner:
            stimulus[column] = 1.0
        elif cosine > cos_outer:
            offsets[on_edge] = math.acos(min(max(cosine, -1.0), 1.0)) / sigma_rad
            edge[on_edge], sums[on_edge] = column, 0.0
            on_edge += 1
    if not on_edge:
        return
    b = radius_rad / sigma_rad
    nodes = 3 + int(3 * math.sqrt(b * (b + EDGE_SIGMAS)))
    for node in range(nodes):
        chord = 2 * b * math.sin((node + 0.5) * math.pi / (2 * nodes)) ** 2  # b·(1 − cos θ)
        for k in range(on_edge):
            a = offsets[k]
            r2 = (b - a) * (b - a) + 2 * a * chord + 1e-300
            sums[k] += (1 - exp(-0.5 * r2)) / r2 * (b * (b - a) + a * chord)
    for k in range(on_edge):
        stimulus[edge[k]] = max(stimulus[edge[k]], min(sums[k] / nodes, 1.0))
