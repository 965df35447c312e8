"""Everything about an arm that is fixed in the material, tabulated once for the kernels.

Every arm's tables have the same types, so one compilation serves all hosts, sizes and values.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spikeloop.bodies.continuum.checks import Floats
from spikeloop.bodies.continuum.segments import Host, Segment

# Where in a cell the fourth-order Magnus step reads the strain, and then the cell's end.
CELL_FRACTIONS = np.array([0.5 - 3**0.5 / 6, 0.5 + 3**0.5 / 6, 1.0])

# Columns of Rod.cells, Rod.mount, Threads.routes and Threads.values.
LENGTH, MASS, ROTARY_INERTIA, WEIGHT, ARC_LENGTH = range(5)
BASE_POSITION, BASE_QUATERNION, GRAVITY = 0, 3, 7
OFFSET_Y, OFFSET_Z, SLOPE_Y, SLOPE_Z, PATH_WEIGHT = range(5)
SCALE, MIN_EFFORT, MAX_EFFORT, SPRING, DAMPER, REST_LENGTH = range(6)


class Rod(NamedTuple):
    """A chain of cells. Each ends at a quadrature point, or at its segment's end with no weight."""

    starts: NDArray[np.int64]  # (segments + 1, 2): each segment's first cell and first coordinate
    cells: Floats  # (cells, 5)
    basis: Floats  # (cells, most coordinates in a segment, 3): each mode at CELL_FRACTIONS
    axes: Floats  # (coordinates, 6): the strain that each one changes, as a unit twist
    unstressed: Floats  # (segments, 6)
    mount: Floats  # position, quaternion w x y z, gravity


class Threads(NamedTuple):
    """Actuated paths, then passive ones."""

    routes: Floats  # (cells, paths, 5), with no weight outside a path's span
    values: Floats  # (paths, 6)


class Model(NamedTuple):
    rod: Rod
    threads: Threads
    material: Floats  # (2, coordinates, coordinates): K and D


def boundaries_m(segments: Sequence[Segment]) -> Floats:
    """The arc lengths of the base, the joins and the tip."""
    return np.cumsum([0.0, *(segment.length_m for segment in segments)])


def tabulate_rod(
    host: Host, segments: Sequence[Segment], mount: Floats, points: int, stops_m: Floats
) -> Rod:
    """Cut the rod at its quadrature points, and at any `stops_m` where a pose is wanted."""
    nodes, weights = np.polynomial.legendre.leggauss(points)
    modes = [segment.modes(host) for segment in segments]
    width = max(map(len, modes))
    edges_m = boundaries_m(segments)
    cells, basis = [], []
    for index, segment in enumerate(segments):
        start_m, end_m = edges_m[index : index + 2]
        extra_m = stops_m[(stops_m >= start_m) & (stops_m < end_m)]
        s_m = np.concatenate([start_m + segment.length_m * (nodes + 1) / 2, extra_m, [end_m]])
        weight_m = np.pad(segment.length_m * weights / 2, (0, len(extra_m) + 1))
        order = np.argsort(s_m, kind="stable")
        s_m, weight_m = s_m[order], weight_m[order]
        length_m = np.diff(s_m, prepend=start_m)
        inside_m = s_m[:, None] - start_m + length_m[:, None] * (CELL_FRACTIONS - 1)
        fractions = inside_m / segment.length_m
        area, moment = segment.section(fractions[:, -1])
        density = segment.density_kg_m3 * weight_m
        cells.append(np.column_stack([length_m, density * area, density * moment, weight_m, s_m]))
        basis.append(np.zeros((len(s_m), width, 3)))
        basis[-1][:, : len(modes[index])] = segment.polynomials(modes[index], fractions).swapaxes(
            1, 2
        )
    sizes = [(len(own_cells), len(own)) for own_cells, own in zip(cells, modes, strict=True)]
    return Rod(
        starts=np.cumsum([(0, 0), *sizes], axis=0, dtype=np.int64),
        cells=np.concatenate(cells),
        basis=np.concatenate(basis),
        axes=np.eye(6)[[mode.component for own in modes for mode in own]],
        unstressed=np.array([segment.unstressed(host) for segment in segments]),
        mount=mount,
    )


def tabulate_material(rod: Rod, segments: Sequence[Segment]) -> Floats:
    """K = ∫ Bᵀ 𝓚 B ds and D = ∫ Bᵀ 𝓓 B ds."""
    material = np.zeros((2, len(rod.axes), len(rod.axes)))
    for index, (segment, start_m) in enumerate(zip(segments, boundaries_m(segments), strict=False)):
        cells, own = (slice(*ends) for ends in rod.starts[index : index + 2].T)
        axes = rod.axes[own]
        basis = rod.basis[cells, : len(axes), -1, None] * axes
        fractions = (rod.cells[cells, ARC_LENGTH] - start_m) / segment.length_m
        sections = np.array(segment.stiffness_and_damping(fractions))
        weights_m = rod.cells[cells, WEIGHT]
        material[:, own, own] = np.einsum("c,cik,mck,cjk->mij", weights_m, basis, sections, basis)
    return material


def tabulate_routes(
    rod: Rod, offsets_m: Floats, slopes: Floats, spans: NDArray[np.int64]
) -> Floats:
    """One routing's part of `Threads.routes`, from d and d′ at the end of every cell."""
    cell = np.arange(len(rod.cells))[:, None]
    covered = (cell >= rod.starts[spans[:, 0], 0]) & (cell < rod.starts[spans[:, 1] + 1, 0])
    weights_m = covered * rod.cells[:, WEIGHT, None]
    return np.concatenate([offsets_m[..., 1:], slopes[..., 1:], weights_m[..., None]], axis=-1)
