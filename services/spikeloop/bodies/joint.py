"""A hinged arm with a spring, damping, gravity and two stops.

It swings in the x–z plane. Zero points down and positive is towards +x. Its pose is the tip's,
with the local x axis along the arm.
"""

import math

from spikeloop.bodies.base import Actuator, Body
from spikeloop.compiling import bind, inlined, window_kernel
from spikeloop.memory import Floats, per_point
from spikeloop.recipe.joint import JointSection
from spikeloop.shapes import Shape, tube

INERTIA, WEIGHT_TORQUE, LENGTH, DAMPING, STIFFNESS, REST, STOP = range(7)
ANGLE, VELOCITY, X, _, Z, QW, _, QY, _, VX, _, VZ, _, WY, _, GRAVITY_TORQUE, AT_STOP = range(17)


class Joint(Body):
    Parameters = JointSection
    batched = True
    resumable = True

    joints = ("hinge",)
    actuators = {"hinge": Actuator("N*m")}  # noqa: RUF012
    extra_fields = ("gravity_torque", "limit_hits")

    def initialize(self) -> None:
        parameters = per_point(self.sections, _parameters)
        self.state["position.hinge"] = parameters[REST]
        arrays = self.state.array, parameters, self.commands["command.hinge"]
        self._advance = bind(_advance, *arrays, later=(0,))
        self._advance(0)  # Fills in the pose.

    def advance(self, dt_us: int) -> None:
        self._advance(dt_us)

    def shapes(self) -> list[Shape]:
        joint, hinge, tip = self.parameters, (None, (0, 0, 0)), ("pose", (0, 0, 0))
        length = joint.length_m
        stops = [
            tube(
                [(None, (0.3 * length * math.sin(at), 0, -0.3 * length * math.cos(at)))],
                length / 60,
                "fixed",
            )
            for at in (joint.rest_rad - joint.stop_rad, joint.rest_rad + joint.stop_rad)
        ]
        arm = [tube([hinge, tip], length / 40), tube([tip], length / 16)]
        return [*stops, *arm, tube([hinge], length / 20, "fixed")]


def _parameters(joint: JointSection) -> list[float]:
    return [
        joint.inertia_kg_m2 + joint.tip_mass_kg * joint.length_m * joint.length_m,
        joint.tip_mass_kg * joint.gravity_m_s2 * joint.length_m,
        joint.length_m,
        joint.damping,
        joint.stiffness,
        joint.rest_rad,
        joint.stop_rad,
    ]


@window_kernel
def _advance(state: Floats, p: Floats, torque: Floats, dt_us: int) -> None:
    dt = dt_us / 1e6
    for i in range(state.shape[1]):
        angle, velocity, rest, stop = state[ANGLE, i], state[VELOCITY, i], p[REST, i], p[STOP, i]
        gravity = -p[WEIGHT_TORQUE, i] * math.sin(angle)
        net = torque[i] - p[DAMPING, i] * velocity - p[STIFFNESS, i] * (angle - rest) + gravity
        velocity += dt * net / p[INERTIA, i]
        angle += dt * velocity
        # An infinite angle is left for the caller to find, not hidden at a stop.
        if (angle < rest - stop or angle > rest + stop) and math.isfinite(angle):
            angle, velocity = min(max(angle, rest - stop), rest + stop), 0.0
            state[AT_STOP, i] += 1
        state[ANGLE, i], state[VELOCITY, i], state[GRAVITY_TORQUE, i] = angle, velocity, gravity
        _place_tip(state, i, p[LENGTH, i])


@inlined
def _place_tip(state: Floats, i: int, length: float) -> None:
    half_pitch, velocity = (math.pi / 2 - state[ANGLE, i]) / 2, state[VELOCITY, i]
    qw, qy = math.cos(half_pitch), math.sin(half_pitch)
    x, z = length * (qw * qw - qy * qy), -length * 2 * qw * qy
    state[X, i], state[Z, i], state[QW, i], state[QY, i] = x, z, qw, qy
    state[VX, i], state[VZ, i], state[WY, i] = -z * velocity, x * velocity, -velocity
