"""A body of one's own: a wheel on a torsion spring, in plain Python."""

import spikeloop
from spikeloop import key


class Wheel(spikeloop.Body):
    class Parameters(spikeloop.BodySection):
        inertia_kg_m2: float = key(0.005, "kg·m²", gt=0)
        damping: float = key(0.02, "N·m·s/rad", ge=0)
        stiffness: float = key(0.02, "N·m/rad", ge=0)

    joints = ("axle",)
    actuators = {"motor": spikeloop.Actuator("N*m", low=-0.5, high=0.5)}  # noqa: RUF012
    resumable = True  # All that carries over is in `state`.

    def initialize(self):
        """It starts at rest at angle zero, which is what `state` holds already."""

    def advance(self, dt_us):
        wheel, dt_s = self.parameters, dt_us / 1e6
        angle, velocity = self.state["position.axle"].item(), self.state["velocity.axle"].item()
        torque = self.commands["command.motor"].item()
        torque -= wheel.damping * velocity + wheel.stiffness * angle
        velocity += dt_s * torque / wheel.inertia_kg_m2
        self.state["position.axle"] = angle + dt_s * velocity
        self.state["velocity.axle"] = velocity
