"""Everything about an arm that is fixed in the material, tabulated once for the kernels.

Every arm's tables have the same types, so one compilation serves all hosts, sizes and values.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from spikeloop.memory import Floats, Integers
from spikeloop.recipe.rod.design import Design
from spikeloop.recipe.rod.routing import Routing

# Where in a cell the fourth-order Magnus step reads the strain, and then the cell's end.
CELL_FRACTIONS = np.array([0.5 - 3**0.5 / 6, 0.5 + 3**0.5 / 6, 1.0])

# Columns of Rod.cells, Rod.mount, Threads.routes and Threads.values.
LENGTH, MASS, ROTARY_INERTIA, WEIGHT, ARC_LENGTH = range(5)
BASE_POSITION, BASE_QUATERNION, GRAVITY = 0, 3, 7
OFFSET_Y, OFFSET_Z, SLOPE_Y, SLOPE_Z, PATH_WEIGHT = range(5)
SCALE, MIN_EFFORT, MAX_EFFORT, SPRING, DAMPER, REST_LENGTH = range(6)


class Rod(NamedTuple):
    """A chain of cells. Each ends at a quadrature point, or at its segment's end with no weight."""

    starts: Integers  # (segments + 1, 2): each segment's first cell and first coordinate
    cells: Floats  # (cells, 5)
    basis: Floats  # (cells, most coordinates in a segment, 3): each mode at CELL_FRACTIONS
    axes: Floats  # (coordinates, 6): the strain that each one changes, as a unit twist
    unstressed: Floats  # (segments, 6)
    mount: Floats  # position, quaternion w x y z, gravity


class Threads(NamedTuple):
    """Actuated paths, then passive ones."""

    routes: Floats  # (cells, paths, 5), with no weight outside a path's span
    values: Floats  # (paths, 6)

    @property
    def bounds(self) -> Floats:
        """The lowest efforts, over the highest. Both are zero for a passive path."""
        return self.values[:, [MIN_EFFORT, MAX_EFFORT]].T


class Model(NamedTuple):
    rod: Rod
    threads: Threads
    material: Floats  # (2, coordinates, coordinates): K and D


def tabulate(design: Design, mount: Floats) -> Model:
    rod = tabulate_rod(design, mount, np.empty(0))
    return Model(rod, _tabulate_threads(design, rod), _tabulate_material(design, rod))


def tabulate_rod(design: Design, mount: Floats, stops_m: Floats) -> Rod:
    """Cut the rod at its quadrature points, and at any `stops_m` where a pose is wanted."""
    points_m, weights_m = design.quadrature()
    modes = [segment.modes(design.host) for segment in design.segments]
    width = max(map(len, modes))
    edges_m = design.boundaries_m
    cells, basis = [], []
    for index, segment in enumerate(design.segments):
        start_m, end_m = edges_m[index : index + 2]
        extra_m = stops_m[(stops_m >= start_m) & (stops_m < end_m)]
        s_m = np.concatenate([points_m[index], extra_m, [end_m]])
        weight_m = np.pad(weights_m[index], (0, len(extra_m) + 1))
        order = np.argsort(s_m, kind="stable")
        s_m, weight_m = s_m[order], weight_m[order]
        length_m = np.diff(s_m, prepend=start_m)
        inside_m = s_m[:, None] - start_m + length_m[:, None] * (CELL_FRACTIONS - 1)
        fractions = inside_m / segment.length_m
        area, moment = segment.section(fractions[:, -1])
        density = segment.density_kg_m3 * weight_m
        cells.append(np.column_stack([length_m, density * area, density * moment, weight_m, s_m]))
        values = segment.polynomials(modes[index], fractions).swapaxes(1, 2)
        basis.append(np.zeros((len(s_m), width, 3)))
        basis[-1][:, : len(modes[index])] = values
    sizes = [(len(own_cells), len(own)) for own_cells, own in zip(cells, modes, strict=True)]
    return Rod(
        starts=np.cumsum([(0, 0), *sizes], axis=0, dtype=np.int64),
        cells=np.concatenate(cells),
        basis=np.concatenate(basis),
        axes=np.eye(6)[[mode.component for own in modes for mode in own]],
        unstressed=np.array([segment.unstressed(design.host) for segment in design.segments]),
        mount=mount,
    )


def _tabulate_material(design: Design, rod: Rod) -> Floats:
    """K = ∫ Bᵀ 𝓚 B ds and D = ∫ Bᵀ 𝓓 B ds."""
    material = np.zeros((2, len(rod.axes), len(rod.axes)))
    for index, (segment, start_m) in enumerate(
        zip(design.segments, design.boundaries_m, strict=False)
    ):
        cells, own = (slice(*ends) for ends in rod.starts[index : index + 2].T)
        axes = rod.axes[own]
        basis = rod.basis[cells, : len(axes), -1, None] * axes
        fractions = (rod.cells[cells, ARC_LENGTH] - start_m) / segment.length_m
        sections = np.array(segment.stiffness_and_damping(fractions))
        weights_m = rod.cells[cells, WEIGHT]
        material[:, own, own] = np.einsum("c,cik,mck,cjk->mij", weights_m, basis, sections, basis)
    return material


def _tabulate_threads(design: Design, rod: Rod) -> Threads:
    routes = [_tabulate_routes(thread.routing, rod) for thread in design.threads]
    families: list[tuple[ArrayLike, ...]] = [
        *((a.scale, a.min_effort, a.max_effort, 0, 0, 0) for a in design.actuators),
        *((0, 0, 0, p.stiffness_n_m, p.damping_n_s_m, p.rest_length_m) for p in design.passive),
    ]
    values = [np.column_stack(np.broadcast_arrays(*columns)) for columns in families]
    return Threads(
        routes=np.concatenate([np.empty((len(rod.cells), 0, 5)), *routes], axis=1).copy(),
        values=np.concatenate([np.empty((0, 6)), *values]).copy(),
    )


def _tabulate_routes(routing: Routing, rod: Rod) -> Floats:
    """One routing's part of `Threads.routes`, from d and d′ at the end of every cell."""
    offsets_m, slopes = routing.sample(rod.cells[:, ARC_LENGTH])
    spans = routing.spans(len(rod.unstressed))
    cell = np.arange(len(rod.cells))[:, None]
    covered = (cell >= rod.starts[spans[:, 0], 0]) & (cell < rod.starts[spans[:, 1] + 1, 0])
    weights_m = covered * rod.cells[:, WEIGHT, None]
    return np.concatenate([offsets_m[..., 1:], slopes[..., 1:], weights_m[..., None]], axis=-1)
