"""The soft arm behind the body adapter, against the stand-alone rod."""

import math
from dataclasses import fields

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from spikeloop.bodies.base import Command
from spikeloop.bodies.continuum import Arm
from spikeloop.bodies.soft_arm import SoftArm
from spikeloop.recipe import load_recipe
from spikeloop.shapes import POSE

TAPERED_GVS = {
    "body.host": "gvs",
    "body.base_pose": [0.3, -0.2, 1, 2, 1, 0, 1],
    "body.segments.1.order": 1,
    "body.segments.1.tip_radius_m": 0.008,
}
CASES = {
    "planar": ("soft-arm", {"body.base_pose": [0.4, 0.1, 0.5]}),
    "spatial": ("soft-arm-3d", {}),
    "gvs": ("soft-arm-3d", TAPERED_GVS),
}
EFFORTS = {"chamber": 1e4, "extensor": 0.5, "flexor": 4.0}


def started(name, settings):
    body = SoftArm([load_recipe(name, settings)])
    body.reset()
    return body


def pull(body, dt_us, efforts=EFFORTS):
    return body.step([Command(n, efforts[n], a.unit) for n, a in body.actuators.items()], dt_us)


@pytest.fixture(params=CASES)
def bent(request):
    """A body in motion and its state, and the same rod by itself with its q and qd."""
    body = started(*CASES[request.param])
    arm = Arm(*(getattr(body.design, field.name) for field in fields(Arm) if field.init))
    rest = np.zeros(len(arm.q_labels))
    q, qd = arm.step(rest, rest, [EFFORTS[name] for name in body.actuators], 0.2)
    return body, pull(body, 200_000), arm, q, qd


def into_world(arm):
    return Rotation.from_euler("x", math.pi / 2 if arm.planar else 0)


def turn(pose):
    return Rotation.from_quat(np.asarray(pose)[[4, 5, 6, 3]])


def drawn(body, shape):
    points = []
    for point in shape["points"]:
        at = point["at"]
        if point["frame"]:
            pose = [body.state[f"{point['frame']}.{name}"][0] for name in POSE]
            at = pose[:3] + turn(pose).apply(at)
        points.append(at)
    return np.array(points)


def test_the_body_is_the_rod_in_a_world_with_z_up(bent):
    body, state, arm, q, qd = bent
    world, pose = into_world(arm), arm.tip_pose(q)
    for group, expected in (("q", q), ("qd", qd)):
        recorded = [body.state[f"{group}.{label}"][0] for label in arm.q_labels]
        np.testing.assert_allclose(recorded, expected, atol=1e-9)
    np.testing.assert_allclose(state.pose[:3], world.apply(pose[:3]), atol=1e-9)
    assert (turn(state.pose).inv() * world * turn(pose)).magnitude() < 1e-9
    twist = world.apply(arm.tip_twist(q, qd).reshape(2, 3)).ravel()
    np.testing.assert_allclose(state.twist, twist, atol=1e-9)


def test_the_joints_are_the_angles_of_the_tip_from_the_base(bent):
    body, state, arm, q, _ = bent
    x, y, z = (turn(arm.mount).inv() * turn(arm.tip_pose(q))).apply([1, 0, 0])
    angles = {"tip": math.atan2(y, x), "tip_elevation": math.asin(z)}
    assert state.positions == pytest.approx({name: angles[name] for name in body.joints})
    assert state.positions["tip"] > 0.1
    later = pull(body, 10)
    for name, rate in state.velocities.items():
        assert (later.positions[name] - state.positions[name]) / 1e-5 == pytest.approx(rate, 1e-3)


def test_the_tip_angle_counts_whole_turns():
    body = started("soft-arm", {"body.threads.flexor.max_effort": 30})
    for _ in range(100):
        state = pull(body, 10_000, {"flexor": 25, "extensor": 0})
    turned_rad = 0.1 * sum(body.state[f"q.segment{n}.kappa_z"][0] for n in (0, 1))
    assert state.positions["tip"] == pytest.approx(turned_rad)
    assert turned_rad > math.tau


def test_the_drawing_follows_the_backbone_and_each_path_from_end_to_end(bent):
    body, _, arm, q, _ = bent
    _, *shapes = body.shapes()
    links = [drawn(body, shape) for shape in shapes if shape["role"] == "body"]
    paths = [shape for shape in shapes if shape["role"] != "body"]
    assert tuple(path["role"] for path in paths) == arm.path_kinds
    s_m = np.linspace(0, arm.length_m, 2001)
    curves = [arm.backbone_points(q, s_m), *arm.path_points(q, s_m)]
    lines = [np.concatenate(links), *(drawn(body, path) for path in paths)]
    for line, curve in zip(lines, map(into_world(arm).apply, map(np.array, curves)), strict=True):
        np.testing.assert_allclose(line[[0, -1]], curve[[0, -1]], atol=1e-6)
        assert np.linalg.norm(line[:, None] - curve, axis=2).min(axis=1).max() < 1e-4
        assert np.linalg.norm(np.diff(line, axis=0), axis=1).max() < arm.length_m / 9


def test_paths_are_shaded_by_their_commands_and_a_taper_narrows():
    shapes = started("soft-arm-3d", TAPERED_GVS).shapes()
    shades = {shape["role"]: shape["shade"] for shape in shapes}
    assert shades["pressure_chamber"] == {"column": "command.chamber", "full": 30_000}
    assert shades["passive"] is None
    radii_m = [shape["radius"] for shape in shapes if shape["role"] == "body"]
    assert radii_m == sorted(radii_m, reverse=True)
    assert (radii_m[0], radii_m[-1]) == pytest.approx((0.01, 0.008), abs=2e-4)
