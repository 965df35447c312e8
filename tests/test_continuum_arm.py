"""The arm's Python API: stepping, bounds, updates and refusals."""

import math
import pickle
import re
import subprocess
import sys
from dataclasses import FrozenInstanceError, replace

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import continuum_cases as cases
from spikeloop.bodies.continuum import (
    Actuator,
    Arm,
    CustomRouting,
    LinearRouting,
    PassivePath,
    Segment,
    helical_routing,
    stepping,
)
from spikeloop.errors import InputError, ModelError

SEGMENT = Segment(length_m=0.1, radius_m=0.01)
SIDE = LinearRouting([0, 0.007, 0])
PAIR = LinearRouting([[0, 0.007, 0], [0, -0.007, 0]])
SPRING = PassivePath(SIDE, stiffness_n_m=50, damping_n_s_m=1, rest_length_m=0.19)
ARM = Arm("planar_pcs", [SEGMENT] * 2, [Actuator("tendon", PAIR, max_effort=[2, 3])], [SPRING])
REST = np.zeros(6)


def threaded(routing, host="planar_pcs"):
    return Arm(host, [SEGMENT] * 2, [Actuator("tendon", routing)])


def bound(arm, q, qd, efforts):
    return arm.bind_step(q, qd, efforts, np.empty(7), np.empty(6), 1e-3)


@pytest.mark.parametrize(
    ("modulus_pa", "viscosity_pa_s", "tension_n"),
    [
        (5e5, 10, 5),
        (5e5, 362, 30),
        (5e5, 1e4, 5),
        (5e5, 1e6, 5),
        (5e5, 1e7, 5),
        (2e9, 1e4, 50),
        (2e11, 1e8, 50),
    ],
)
def test_millisecond_windows_follow_an_adaptive_solver(modulus_pa, viscosity_pa_s, tension_n):
    segment = replace(SEGMENT, young_modulus_pa=modulus_pa, viscosity_pa_s=viscosity_pa_s)
    arm, efforts = replace(threaded(SIDE), segments=[segment] * 2), np.array([tension_n], float)
    expected = solve_ivp(
        lambda _, y: [*y[6:], *arm.acceleration(y[:6], y[6:], efforts)],
        (0, 0.05),
        np.zeros(12),
        "LSODA",
        t_eval=np.linspace(0, 0.05, 51),
        rtol=1e-6,
        atol=1e-10,
    ).y.T
    state = np.zeros(12)
    advance = bound(arm, state[:6], state[6:], efforts)
    allowed = np.repeat([0.01 * abs(expected[:, :6]).max(), 0.1 * abs(expected[:, 6:]).max()], 6)
    for row in expected[1:]:
        advance()
        np.testing.assert_array_less(abs(state - row), allowed)


@pytest.mark.parametrize("modulus_pa", [5e4, 5e5, 2e9, 2e11])
@pytest.mark.parametrize("viscosity_pa_s", [0, 1e2, 1e4, 1e5, 1e6, 1e8])
def test_any_material_takes_a_sudden_pull_from_rest(modulus_pa, viscosity_pa_s):
    segment = Segment(0.05, 0.01, young_modulus_pa=modulus_pa, viscosity_pa_s=viscosity_pa_s)
    arm = Arm("pcs", [segment] * 4, [Actuator("tendon", SIDE)])
    rest = np.zeros(24)
    q, qd = arm.step(rest, rest, [2], 2e-3)
    work_j = 2 * (arm.actuator_coordinates(q) - arm.actuator_coordinates(rest))[0]
    assert work_j > 0
    assert sum(arm.energy(q, qd)) - sum(arm.energy(rest, rest)) < 1.01 * work_j


def test_a_long_window_is_taken_in_milliseconds():
    q, qd = REST, REST
    for _ in range(8):
        q, qd = ARM.step(q, qd, [2, 0], 1e-3)
    np.testing.assert_array_equal(ARM.step(REST, REST, [2, 0], 8e-3), (q, qd))


def test_a_copy_of_q_and_qd_is_a_checkpoint_and_the_tip_is_kept_current():
    arm = cases.arm("gvs_2link_mixed")
    q, qd, efforts, pose, twist = map(np.zeros, (12, 12, 7, 7, 6))
    advance = arm.bind_step(q, qd, efforts, pose, twist, 1e-3)
    assert not qd.any()
    for command in np.random.default_rng(0).uniform(0, 5, (20, 7)):
        efforts[:] = command
        restarted = arm.step(q, qd, command, 1e-3)
        advance()
        np.testing.assert_array_equal((q, qd), restarted)
        np.testing.assert_array_equal(pose, arm.tip_pose(q))
        np.testing.assert_array_equal(twist, arm.tip_twist(q, qd))


@pytest.mark.parametrize("tension_n", [100, 1e9, math.inf, math.nan])
def test_an_arm_that_cannot_go_on_says_so_and_keeps_a_finite_state(tension_n):
    q, qd = np.zeros((2, 6))
    advance = bound(threaded(SIDE), q, qd, np.array([tension_n], float))
    with pytest.raises(ModelError, match="folded or diverged"):
        for _ in range(200):
            advance()
    assert np.isfinite([q, qd]).all()


@pytest.mark.parametrize(
    ("kind", "area_m2", "effort", "turn"),
    [
        ("tendon", None, 1, 1),
        ("muscle", None, 1, 1),
        ("push_rod", None, 1, -1),
        ("pressure_chamber", 1e-4, 1e4, -1),
    ],
)
def test_a_newton_from_any_preset_settles_at_the_curvature_of_a_beam(kind, area_m2, effort, turn):
    arm = Arm("planar_pcs", [SEGMENT], [Actuator(kind, SIDE, area_m2)], gravity_m_s2=[0, 0])
    q, _ = arm.step(np.zeros(3), np.zeros(3), [effort], 5.0)
    curvature = turn * 0.007 / (SEGMENT.young_modulus_pa * math.pi * 0.01**4 / 4)
    assert arm.tip_angle_rad(q) == pytest.approx(math.pi / 2 + 0.1 * curvature)


def test_commands_are_held_to_their_bounds():
    np.testing.assert_array_equal(ARM.effort_bounds, [[0, 0], [2, 3]])
    for call in (ARM.acceleration, lambda *state: ARM.step(*state, 1e-3)):
        np.testing.assert_array_equal(call(REST, REST, [9, -9]), call(REST, REST, [2, 0]))
        assert not np.array_equal(call(REST, REST, [1, 0]), call(REST, REST, [2, 0]))


def test_a_family_can_mix_spans_and_a_helix_has_its_length():
    family = LinearRouting([0, 0.007, 0], np.zeros((3, 3)), first_segment=[0, 0, 1])
    family = replace(family, last_segment=[0, 1, 1])
    np.testing.assert_allclose(threaded(family).path_lengths(REST), [0.1, 0.2, 0.1])
    helix = threaded(helical_routing(0.007, 30), "pcs")
    assert helix.path_lengths(np.zeros(12))[0] == pytest.approx(0.2 * math.hypot(1, 0.007 * 30))


def test_a_rod_needs_no_threads_and_a_segment_may_be_rigid():
    rod = Arm("pcs", [replace(SEGMENT, active=[]), SEGMENT], base_pose=[0, 0, 0, 1, 0, 0, 0])
    alone = replace(rod, segments=[SEGMENT])
    q, _ = rod.step(REST, REST, [], 0.1)
    assert rod.tip_pose(q)[2] < -0.005
    np.testing.assert_allclose(q, alone.step(REST, REST, [], 0.1)[0], atol=1e-9)
    assert rod.path_points(q, [0, 0.1]).shape == (0, 2, 3)


def test_updates_make_a_new_arm_and_compile_nothing():
    before = ARM.step(REST, REST, [9, 0], 0.01)
    for updated in (
        ARM.with_actuator(0, routing=replace(PAIR, slope=[0, -0.01, 0])),
        ARM.with_actuator(0, max_effort=1),
        ARM.with_actuator(0, kind="pressure_chamber", area_m2=[1e-4, 2e-4]),
        ARM.with_passive(0, rest_length_m=0.21),
    ):
        assert not np.array_equal(updated.step(REST, REST, [9, 0], 0.01), before)
    np.testing.assert_array_equal(ARM.step(REST, REST, [9, 0], 0.01), before)
    for arm in map(cases.arm, cases.NAMES):
        arm.step(*np.zeros((2, len(arm.q_labels))), np.zeros(arm.input_count), 1e-3)
    assert len(stepping.step.signatures) == 1


def test_an_arm_shares_no_array_that_can_change():
    intercept_m = np.array([0, 0.007, 0])
    routing = LinearRouting(intercept_m)
    intercept_m[1] = 1
    assert routing.intercept_m[0, 1] == 0.007
    with pytest.raises(ValueError, match="read-only"):
        routing.intercept_m[0, 1] = 1
    with pytest.raises(FrozenInstanceError):
        ARM.passive = ()


def test_a_used_arm_can_be_sent_to_another_process():
    expected = ARM.acceleration(REST, REST, [1, 0])
    copy = pickle.loads(pickle.dumps(ARM))
    np.testing.assert_array_equal(copy.acceleration(REST, REST, [1, 0]), expected)


def flat(_, s_m):
    return 0, 0.001, 0


REFUSALS = {
    "intercept_m must have x = 0": lambda: LinearRouting([0.001, 0, 0]),
    "slope must have x = 0": lambda: LinearRouting([0, 0, 0], [0.1, 0, 0]),
    "actuators[0]: offset must have x = 0": lambda: threaded(
        CustomRouting(lambda _, s: (s, 0, 0), flat)
    ),
    "planar arm must have z = 0": lambda: threaded(LinearRouting([0, 0, 0.001])),
    "passive[0]: a path in a planar arm": lambda: ARM.with_passive(
        0, routing=helical_routing(0.007, 30)
    ),
    "span 0 to 2 is outside the arm": lambda: threaded(replace(SIDE, last_segment=2)),
    "span -1 to 1 is outside the arm": lambda: threaded(replace(SIDE, first_segment=-1)),
    "first_segment 1 comes after": lambda: threaded(replace(SIDE, first_segment=1, last_segment=0)),
    "first_segment must be a whole number": lambda: replace(SIDE, first_segment=0.5),
    "last_segment must be one number or one per path (2)": lambda: replace(PAIR, last_segment=[0]),
    "differ in shape: (2, 3) and (3, 3)": lambda: replace(PAIR, slope=np.zeros((3, 3))),
    "intercept_m must have shape (3,) or (paths, 3)": lambda: LinearRouting([0, 0.007]),
    "intercept_m must be a regular array": lambda: LinearRouting([[0, 0, 0], [0]]),
    "derivative must have shape (1, 3)": lambda: threaded(
        CustomRouting(flat, lambda *_: np.zeros((2, 3)))
    ),
    "parameters must be immutable": lambda: CustomRouting(flat, flat, [1.0]),
    "kind must be one of tendon": lambda: Actuator("rope", SIDE),
    "needs area_m2": lambda: Actuator("pressure_chamber", SIDE),
    "area_m2 is for a pressure_chamber": lambda: Actuator("tendon", SIDE, 1e-4),
    "no effort lies between": lambda: Actuator("tendon", SIDE, min_effort=2, max_effort=1),
    "stiffness_n_m must be zero or more": lambda: replace(SPRING, stiffness_n_m=-1),
    "build a new Arm": lambda: ARM.with_actuator(0, routing=SIDE),
    "spans are fixed": lambda: ARM.with_passive(0, routing=replace(SIDE, last_segment=0)),
    "radius_m must be positive": lambda: Segment(0.1, 0),
    "length_m must be finite": lambda: Segment(math.inf, 0.01),
    "host must be one of": lambda: Arm("beam", [SEGMENT]),
    "needs a segment": lambda: Arm("pcs", []),
    "at most 256 coordinates": lambda: Arm("pcs", [SEGMENT] * 10_000),
    "segments[0]: order must be 0": lambda: Arm("pcs", [replace(SEGMENT, order=1)]),
    "more than 9 quadrature_points": lambda: Arm("gvs", [replace(SEGMENT, order=9)]),
    "not 'kappa_x'": lambda: Arm("planar_pcs", [replace(SEGMENT, active=["kappa_x"])]),
    "base_pose must have shape (7,)": lambda: Arm("pcs", [SEGMENT], base_pose=[0, 0, 0]),
    "must not be zero": lambda: Arm("pcs", [SEGMENT], base_pose=[0] * 7),
    "q must have shape (6,)": lambda: ARM.acceleration([0], REST, [0, 0]),
    "qd must be a regular array": lambda: ARM.acceleration(REST, "fast", [0, 0]),
    "efforts must hold numbers": lambda: ARM.acceleration(REST, REST, [math.nan, 0]),
    "s_m must lie on the arm": lambda: ARM.backbone_points(REST, [0.3]),
    "dt_s must be positive": lambda: ARM.step(REST, REST, [0, 0], 0),
    "dt_s must be at most": lambda: ARM.step(REST, REST, [0, 0], 1e30),
    "qd must be a writable, contiguous": lambda: bound(ARM, REST, np.zeros(12)[::2], np.zeros(2)),
    "q and qd must not share": lambda: bound(ARM, REST, REST, np.zeros(2)),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_bad_input_is_refused_by_name(message):
    with pytest.raises(InputError, match=re.escape(message)):
        REFUSALS[message]()


@pytest.mark.parametrize(("host", "segments"), [("hinge", [SEGMENT]), ("joint", []), ("pcs", [])])
def test_a_body_without_segments_refuses_threads(host, segments):
    with pytest.raises(TypeError, match=f"threads run through segments, and this {host} has none"):
        Arm(host, segments, [Actuator("tendon", SIDE)])


def test_importing_and_building_compile_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    program = (
        "from numba.core import event\n"
        "with event.install_recorder('numba:compile') as recorder:\n"
        "    from spikeloop.bodies.continuum import Arm, Segment\n"
        "    Arm('pcs', [Segment(0.1, 0.01)])\n"
        "assert not recorder.buffer"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
