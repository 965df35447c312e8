"""The rod against the numbers of SoRoMoX."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import continuum_cases as cases

pytestmark = pytest.mark.parametrize("name", cases.NAMES)


def assert_matches(actual, expected, share, what):
    expected = np.array(expected)
    assert np.shape(actual) == expected.shape, what
    allowed = max(share * np.abs(expected).max(initial=0), 1e-14)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=allowed, err_msg=what)


def tip_as_stored(arm, q):
    pose = arm.tip_pose(q)
    if arm.host == "planar_pcs":
        return [arm.tip_angle_rad(q), *pose[:2]]
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_quat(pose[[4, 5, 6, 3]]).as_matrix(), pose[:3]
    return matrix


def test_coordinates_are_in_the_same_order(name):
    assert list(cases.arm(name).q_labels) == cases.case(name)["model"]["q_labels"]


def test_every_quantity_of_every_sample(name):
    arm = cases.arm(name)
    for sample in cases.case(name)["samples"]:
        q, qd, efforts = sample["q"], sample["qd"], sample["u"]
        computed = {
            **arm.dynamics(q, qd)._asdict(),
            "actuation_matrix": arm.actuation_matrix(q),
            "actuator_coordinates": arm.actuator_coordinates(q),
            "path_lengths": arm.path_lengths(q)[: arm.input_count],
            "passive_path_lengths": arm.path_lengths(q)[arm.input_count :],
            "path_velocities": arm.path_rates(q, qd)[: arm.input_count],
            "tip_pose": tip_as_stored(arm, q),
            "qdd": arm.acceleration(q, qd, efforts),
        }
        assert set(computed) == set(sample) - {"label", "q", "qd", "u"}
        for quantity, value in computed.items():
            assert_matches(value, sample[quantity], 1e-5, f"{quantity} at {sample['label']}")


def test_trajectory_in_windows_of_a_millisecond(name):
    arm, expected = cases.arm(name), cases.case(name)["trajectory"]
    q, qd = np.zeros((2, len(arm.q_labels)))
    advance = arm.bind_step(q, qd, np.array(expected["u"]), np.empty(7), np.empty(6), 1e-3)
    states = [(q.copy(), qd.copy())]
    for interval_s in np.diff(expected["t"]):
        for _ in range(round(interval_s / 1e-3)):
            advance()
        states.append((q.copy(), qd.copy()))
    positions, rates = np.swapaxes(states, 0, 1)
    assert_matches(positions, expected["q"], 0.01, "q")
    assert_matches(rates, expected["qd"], 0.01, "qd")
    assert_matches([tip_as_stored(arm, q) for q in positions], expected["tip_pose"], 0.01, "tip")
