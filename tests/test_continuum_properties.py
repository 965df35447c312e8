"""Laws that every arm obeys, checked on random states of the reference arms."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import continuum_cases as cases

seeded = settings(derandomize=True, deadline=None, max_examples=25)
arms = st.sampled_from(cases.NAMES).map(cases.arm)
generators = st.integers(0, 2**32).map(np.random.default_rng)


def random_q(arm, rng, size=1.0):
    scales = [5.0 if "kappa" in label else 0.03 for label in arm.q_labels]
    return size * rng.uniform(-1, 1, len(scales)) * scales


def random_efforts(arm, rng):
    kinds = arm.path_kinds[: arm.input_count]
    return rng.uniform(0, [2e4 if kind == "pressure_chamber" else 3.0 for kind in kinds])


def along(function, q, direction, step=1e-5):
    return (function(q + step * direction) - function(q - step * direction)) / (2 * step)


def jacobian(function, q):
    return np.array([along(function, q, axis) for axis in np.eye(len(q))]).T


def assert_close(actual, expected, share=1e-6):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=share * np.abs(expected).max())


def total_energy(arm, q, qd):
    return sum(arm.energy(q, qd))


@seeded
@given(arms, generators)
def test_the_jacobian_of_the_coordinates_is_the_transposed_actuation_matrix(arm, rng):
    q = random_q(arm, rng)
    rows = jacobian(arm.actuator_coordinates, q)
    for row, column in zip(rows, arm.actuation_matrix(q).T, strict=True):
        assert_close(row, column)


@seeded
@given(arms, generators)
def test_work_along_a_detour_is_effort_times_change_of_coordinate(arm, rng):
    start, end, detour = (random_q(arm, rng) for _ in range(3))
    efforts = random_efforts(arm, rng)
    work_j = 0.0
    for node, weight in zip(*np.polynomial.legendre.leggauss(16), strict=True):
        q = (start + end) / 2 + node * (end - start) / 2 + (1 - node**2) * detour
        rate = (end - start) / 2 - 2 * node * detour
        work_j += weight * rate @ arm.actuation_matrix(q) @ efforts
    change = arm.actuator_coordinates(end) - arm.actuator_coordinates(start)
    assert work_j == pytest.approx(efforts @ change, abs=1e-10)


@seeded
@given(arms, generators)
def test_an_arm_without_damping_stores_the_work_done_on_it(arm, rng):
    arm = replace(arm, segments=[replace(s, viscosity_pa_s=0) for s in arm.segments], passive=())
    efforts, rest = random_efforts(arm, rng), np.zeros(len(arm.q_labels))
    q, qd = rest.copy(), rest.copy()
    advance = arm.bind_step(q, qd, efforts, np.empty(7), np.empty(6), 5e-5)
    for _ in range(400):
        advance()
    work_j = efforts @ (arm.actuator_coordinates(q) - arm.actuator_coordinates(rest))
    gain_j = total_energy(arm, q, qd) - total_energy(arm, rest, rest)
    assert gain_j == pytest.approx(work_j, abs=1e-3 * arm.energy(q, qd).elastic_j)


@seeded
@given(arms, generators, st.sampled_from([0.01, 1.0, 1000.0]))
def test_an_unforced_arm_never_gains_energy(arm, rng, thickening):
    segments = [replace(s, viscosity_pa_s=thickening * s.viscosity_pa_s) for s in arm.segments]
    arm = replace(arm, segments=segments)
    q, qd = random_q(arm, rng), random_q(arm, rng, size=20)
    advance = arm.bind_step(q, qd, np.zeros(arm.input_count), np.empty(7), np.empty(6), 1e-3)
    energies_j = []
    for _ in range(200):
        energies_j.append(total_energy(arm, q, qd))
        advance()
    assert np.diff(energies_j).max() <= 0


@seeded
@given(arms, generators, st.sampled_from([0.0, 1e-300, 1e-160, 1e-16, 1e-10]))
def test_a_straight_arm_is_no_singularity(arm, rng, size):
    arm = replace(arm, segments=[replace(s, reference_strain=None) for s in arm.segments])
    direction, qd, efforts = random_q(arm, rng), random_q(arm, rng, 20), random_efforts(arm, rng)
    for quantity in (
        arm.tip_pose,
        arm.actuation_matrix,
        lambda q: arm.dynamics(q, qd).inertia_matrix,
        lambda q: arm.acceleration(q, qd, efforts),
    ):
        either_side = (quantity(1e-4 * direction) + quantity(-1e-4 * direction)) / 2
        assert_close(quantity(size * direction), either_side)
    assert np.linalg.eigvalsh(arm.dynamics(size * direction, qd).inertia_matrix).min() > 0


@seeded
@given(arms, generators, st.sampled_from([1.0, 30.0]))
def test_forces_follow_from_the_energies_however_tightly_the_arm_curls(arm, rng, size):
    q, qd = random_q(arm, rng, size), random_q(arm, rng, 20)
    terms = arm.dynamics(q, qd)
    kinetic, gravity, elastic = jacobian(lambda q: np.array(arm.energy(q, qd)), q)
    inertia_rate = along(lambda q: arm.dynamics(q, qd).inertia_matrix, q, qd, 1e-6)
    assert_close(terms.coriolis_force, inertia_rate @ qd - kinetic, 1e-5)
    assert_close(terms.gravity_force, gravity)
    assert_close(terms.elastic_force, elastic)


@seeded
@given(arms, generators)
def test_rates_are_the_derivatives_of_lengths_and_of_the_tip_pose(arm, rng):
    q, qd = random_q(arm, rng), random_q(arm, rng)
    assert_close(arm.path_rates(q, qd), along(arm.path_lengths, q, qd))
    before, after = (
        Rotation.from_quat(arm.tip_pose(q + step * qd)[[4, 5, 6, 3]]) for step in (-1e-5, 1e-5)
    )
    twist = arm.tip_twist(q, qd)
    assert_close(twist[3:], (after * before.inv()).as_rotvec() / 2e-5)
    assert_close(twist[:3], along(arm.tip_pose, q, qd)[:3])


@pytest.mark.parametrize("name", cases.NAMES)
def test_points_trace_the_backbone_and_the_paths(name):
    arm, q = cases.arm(name), cases.case(name)["samples"][2]["q"]
    s_m = np.linspace(0, arm.length_m, 300)
    pose = np.asarray(arm.base_pose)
    base = [*pose[1:], 0] if arm.host == "planar_pcs" else pose[:3]
    np.testing.assert_allclose(arm.backbone_points(q, s_m)[0], base, atol=1e-15)
    assert_close(arm.backbone_poses(q, s_m)[-1], arm.tip_pose(q), 1e-4)
    chords_m = np.linalg.norm(np.diff(arm.path_points(q, s_m), axis=1), axis=2)
    assert_close(chords_m.sum(axis=1), arm.path_lengths(q), 5e-4)
