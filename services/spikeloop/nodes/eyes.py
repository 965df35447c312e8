"""Eyes: from the body's pose and the world's spheres to a stimulus and a count per column."""

import math
from collections.abc import Sequence

import numpy as np

from spikeloop.compiling import bind, inlined, window_kernel
from spikeloop.errors import ModelError
from spikeloop.memory import Fields, Floats, Integers, Memory
from spikeloop.nodes.coverage import darken
from spikeloop.nodes.draws import poisson, shuffled, window_key
from spikeloop.recipe import Recipe
from spikeloop.recipe.optics import Eye, Sphere
from spikeloop.shapes import POSE, Shape, retina

FWHM_SIGMAS = 2.355

# An eye's layout: its units, then the rows of its frame's pose.
FIRST, STOP, FRAME = range(3)
# An eye's parameters, after its position.
SIGMA, REST_COUNT, COVERED_COUNT = range(3, 6)
# A sphere's parameters, after its start.
VELOCITY, RADIUS = 3, 6
# What is recorded. Each eye's mean stimulus follows, and then the columns that are kept.
WORLD_TIME, MEANS = range(2)


class Eyes:
    """`look(window)` samples the frames in `seen` and writes the eyes' units of `counts`."""

    def __init__(
        self, recipes: Sequence[Recipe], seen: Fields, counts: Integers, memory: Memory
    ) -> None:
        recipe, channels = recipes[0], recipes[0].channels
        self._eyes, self._spheres = sorted(recipe.eyes), sorted(recipe.spheres)
        self._alone = len(recipes) == 1
        self.retinas: list[Shape] = []
        layout: list[list[int]] = []
        kept: dict[str, int] = {}
        directions = np.zeros((len(recipes), 3, len(counts)))
        for name in self._eyes:
            eye, units = recipe.eyes[name], channels[name]
            rows = [seen.names.index(f"{eye.frame}.{part}") for part in POSE]
            layout.append([units.start, units.stop, *rows])
            for point, each in enumerate(recipes):
                directions[point, :, units.start : units.stop] = _unit_vectors(each.eyes[name])
            chosen = _spread_out(_unit_vectors(eye), recipe.record.eye_columns)
            columns = {f"stimulus.{name}.{column}": column for column in chosen}
            kept |= {label: units[column] for label, column in columns.items()}
            drawn = [(label, *eye.directions[column]) for label, column in columns.items()]
            self.retinas.append(retina(drawn, eye.fwhm_deg, name))
        means = [f"stimulus.{name}" for name in self._eyes]
        self._recorded = memory.allocate(["world_time_s", *means, *kept])
        window_us = recipe.clock.window_us
        eyes = [[_eye(each.eyes[name], window_us) for name in self._eyes] for each in recipes]
        spheres = [[_sphere(each.spheres[name]) for name in self._spheres] for each in recipes]
        self._look = bind(
            _look,
            seen.array,
            np.array(layout),
            np.array(eyes, np.float64),
            directions,
            np.array(spheres, np.float64).reshape(len(recipes), -1, RADIUS + 1),
            np.array([each.seed for each in recipes]),
            np.array(list(kept.values())),
            self._recorded.array,
            counts,
            np.zeros(len(counts), np.int64),
            np.zeros((3, len(counts))),
            recipe.windows if recipe.arm == "shuffled" else 0,
            window_us,
            later=(0,),
        )

    def look(self, window: int) -> None:
        """An eye inside a sphere stops a run. Among many points, it fails only its own."""
        if (pair := self._look(window)) >= 0 and self._alone:
            eye, sphere = divmod(pair, len(self._spheres))
            raise ModelError(
                f"the eye {self._eyes[eye]!r} is inside the sphere {self._spheres[sphere]!r} "
                f"at {self._recorded.array[WORLD_TIME, 0]:g} s"
            )


def _eye(eye: Eye, window_us: int) -> list[float]:
    means = (rate_hz * window_us / 1e6 for rate_hz in (eye.rest_hz, eye.covered_hz))
    return [*eye.position_m, math.radians(eye.fwhm_deg) / FWHM_SIGMAS, *means]


def _sphere(sphere: Sphere) -> list[float]:
    return [*sphere.start_m, *sphere.velocity_m_s, sphere.radius_m]


def _unit_vectors(eye: Eye) -> Floats:
    """Its columns as `[xyz, column]`, in the frame that carries it."""
    azimuth, elevation = np.radians(eye.directions).T
    level = np.cos(elevation)
    vectors = np.array([level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation)])
    for start, end, turn_deg in (
        (1, 2, eye.roll_deg),
        (0, 2, eye.elevation_deg),
        (0, 1, eye.azimuth_deg),
    ):
        cos, sin = math.cos(math.radians(turn_deg)), math.sin(math.radians(turn_deg))
        u, v = vectors[[start, end]]
        vectors[start], vectors[end] = cos * u - sin * v, sin * u + cos * v
    return vectors


def _spread_out(vectors: Floats, most: int) -> list[int]:
    """At most so many columns, each as far as can be from those chosen before it."""
    if vectors.shape[1] <= most:
        return list(range(vectors.shape[1]))
    chosen, nearest = [], np.full(vectors.shape[1], -2.0)
    for _ in range(most):
        chosen.append(column := int(nearest.argmin()))
        # Rounded, so that a lattice's ties fall alike on every machine.
        nearest = np.maximum(nearest, (vectors[:, column] @ vectors).round(9))
        nearest[column] = 2.0
    return sorted(chosen)


@inlined
def _in_frame(
    state: Floats, rows: Integers, i: int, x: float, y: float, z: float
) -> tuple[float, float, float]:
    """A point of the world, in the frame whose pose is in these rows."""
    x, y, z = x - state[rows[0], i], y - state[rows[1], i], z - state[rows[2], i]
    qw, qx, qy, qz = state[rows[3], i], state[rows[4], i], state[rows[5], i], state[rows[6], i]
    tx, ty, tz = 2 * (y * qz - z * qy), 2 * (z * qx - x * qz), 2 * (x * qy - y * qx)
    return (
        x + qw * tx + ty * qz - tz * qy,
        y + qw * ty + tz * qx - tx * qz,
        z + qw * tz + tx * qy - ty * qx,
    )


@window_kernel
def _look(
    state: Floats,
    layout: Integers,
    eyes: Floats,
    directions: Floats,
    spheres: Floats,
    seeds: Integers,
    kept: Integers,
    recorded: Floats,
    counts: Integers,
    edge: Integers,
    work: Floats,
    shuffled_windows: int,
    window_us: int,
    window: int,
) -> int:
    """Gives `eye · spheres + sphere` if an eye is inside a sphere, and otherwise −1."""
    inside, stimulus = -1, work[2]
    for i in range(len(seeds)):
        shown = shuffled(seeds[i], window, shuffled_windows) if shuffled_windows else window
        time_s = recorded[WORLD_TIME, i] = shown * window_us / 1e6
        key = window_key(seeds[i], window)
        for eye in range(len(layout)):
            first, stop, p, total = layout[eye, FIRST], layout[eye, STOP], eyes[i, eye], 0.0
            for unit in range(first, stop):
                stimulus[unit] = 0.0
            for sphere in range(spheres.shape[1]):
                s = spheres[i, sphere]
                x, y, z = _in_frame(
                    state,
                    layout[eye, FRAME:],
                    i,
                    s[0] + s[VELOCITY] * time_s,
                    s[1] + s[VELOCITY + 1] * time_s,
                    s[2] + s[VELOCITY + 2] * time_s,
                )
                x, y, z = x - p[0], y - p[1], z - p[2]
                distance = math.sqrt(x * x + y * y + z * z)
                if distance <= s[RADIUS]:
                    inside, total = eye * spheres.shape[1] + sphere, math.nan
                elif distance < math.inf:
                    towards = x / distance, y / distance, z / distance
                    size = math.asin(s[RADIUS] / distance)
                    darken(
                        stimulus, directions[i], first, stop, towards, size, p[SIGMA], edge, work
                    )
            rest, gain = p[REST_COUNT], p[COVERED_COUNT] - p[REST_COUNT]
            for unit in range(first, stop):
                total += stimulus[unit]
                mean = rest + gain * stimulus[unit]
                counts[unit, i] = poisson(mean, key, unit) if mean > 0 else 0
            recorded[MEANS + eye, i] = total / (stop - first)
        for row in range(len(kept)):
            recorded[MEANS + len(layout) + row, i] = stimulus[kept[row]]
    return inside
