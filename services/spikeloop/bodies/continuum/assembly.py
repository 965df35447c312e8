"""Fitting an arm's parts together, and refusing those that don't fit."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from spikeloop.bodies.continuum import checks, tables
from spikeloop.bodies.continuum.checks import Floats
from spikeloop.bodies.continuum.routing import NEGLIGIBLE, Routing
from spikeloop.bodies.continuum.segments import STRAINS, Host, Segment
from spikeloop.bodies.continuum.threads import Actuator, PassivePath
from spikeloop.errors import InputError

MAX_COORDINATES = 256
GRAVITY_M_S2 = 9.81


def label(host: Host, segments: Sequence[Segment], quadrature_points: int) -> tuple[str, ...]:
    """Check the segments against their host, and name the entries of q."""
    labels = []
    for index, segment in enumerate(segments):
        with checks.naming(f"segments[{index}]"):
            segment.unstressed(host)
            for component, degree in segment.modes(host):
                if degree >= quadrature_points:
                    raise InputError(f"order {degree} needs more than {degree} quadrature_points")
                suffix = f".{degree}" if host == "gvs" else ""
                labels.append(f"segment{index}.{STRAINS[component]}{suffix}")
        if len(labels) > MAX_COORDINATES:
            raise InputError(f"an arm can have at most {MAX_COORDINATES} coordinates")
    if not labels:
        raise InputError("an arm needs a segment with an active strain")
    return tuple(labels)


def mount(
    host: Host, base_pose: ArrayLike | None, gravity_m_s2: ArrayLike | None
) -> tuple[Floats, Floats, Floats]:
    """The pose and gravity with their defaults, and both in three dimensions as `Rod.mount`."""
    planar = host == "planar_pcs"
    upright = (math.pi / 2, 0, 0) if planar else (0, 0, 0, 0.5**0.5, 0, -(0.5**0.5), 0)
    down = (0, -GRAVITY_M_S2) if planar else (0, 0, -GRAVITY_M_S2)
    pose = checks.finite("base_pose", upright if base_pose is None else base_pose, (len(upright),))
    gravity = checks.finite(
        "gravity_m_s2", down if gravity_m_s2 is None else gravity_m_s2, (len(down),)
    )
    if planar:
        angle, x, y = pose
        quaternion = math.cos(angle / 2), 0, 0, math.sin(angle / 2)
        return pose, gravity, np.array([x, y, 0, *quaternion, *gravity, 0])
    norm = math.hypot(*pose[3:])
    if norm == 0:
        raise InputError("the quaternion of base_pose must not be zero")
    return pose, gravity, np.array([*pose[:3], *pose[3:] / norm, *gravity])


def routings(actuators: Sequence[Actuator], passive: Sequence[PassivePath]) -> dict[str, Routing]:
    """Every routing by its owner's name, in the order in which paths are numbered."""
    driven = {f"actuators[{index}]": each.routing for index, each in enumerate(actuators)}
    return driven | {f"passive[{index}]": each.routing for index, each in enumerate(passive)}


def thread(
    host: Host, rod: tables.Rod, actuators: Sequence[Actuator], passive: Sequence[PassivePath]
) -> tables.Threads:
    routes = [np.empty((len(rod.cells), 0, 5))]
    for name, routing in routings(actuators, passive).items():
        with checks.naming(name):
            spans = routing.spans(len(rod.unstressed))
            sampled = np.array(routing.sample(rod.cells[:, tables.ARC_LENGTH]))
            if host == "planar_pcs" and np.abs(sampled[..., 2]).max() > NEGLIGIBLE:
                raise InputError("a path in a planar arm must have z = 0")
            routes.append(tables.tabulate_routes(rod, sampled[0], sampled[1], spans))
    families: list[tuple[ArrayLike, ...]] = [
        *((a.scale, a.min_effort, a.max_effort, 0, 0, 0) for a in actuators),
        *((0, 0, 0, p.stiffness_n_m, p.damping_n_s_m, p.rest_length_m) for p in passive),
    ]
    values = [np.column_stack(np.broadcast_arrays(*columns)) for columns in families]
    return tables.Threads(
        routes=np.ascontiguousarray(np.concatenate(routes, axis=1)),
        values=np.ascontiguousarray(np.concatenate([np.empty((0, 6)), *values])),
    )
