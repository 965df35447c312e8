"""The rotary joint as a plain ROS node.

python3 plant.py --ros-args -p duration:=30.0
"""

import math

from stack_node import SIDES, StackNode, main

REST_RAD, STOP_RAD, THRESHOLD_RAD, SENSOR_INTERVAL_MS = math.pi / 2, 1.0, 0.25, 10
MASS_KG, LENGTH_M, GRAVITY_M_S2 = 0.002, 0.2, 9.81
INERTIA_KG_M2 = 0.005 + MASS_KG * LENGTH_M**2
DAMPING, STIFFNESS, MAX_TORQUE = 0.02, 0.02, 0.8
INCREMENT, MUSCLE_TAU_MS = 0.003, 80


class Plant(StackNode):
    def __init__(self):
        super().__init__("plant")
        self.angle, self.velocity, self.limit_hits = REST_RAD, 0.0, 0
        self.activation, self.last_fired = [0.0, 0.0], [-math.inf, -math.inf]

    def step(self, heard):
        units = self.sense()
        decay = math.exp(-self.dt_ms / MUSCLE_TAU_MS)
        self.activation = [
            min(1.0, before * decay + INCREMENT * len(heard[side]) / self.settings["neurons"])
            for before, side in zip(self.activation, SIDES, strict=True)
        ]
        torque = MAX_TORQUE * (self.activation[0] - self.activation[1])
        gravity = -MASS_KG * GRAVITY_M_S2 * LENGTH_M * math.sin(self.angle)
        net = torque - DAMPING * self.velocity - STIFFNESS * (self.angle - REST_RAD) + gravity
        self.velocity += self.dt_ms / 1000 * net / INERTIA_KG_M2
        self.angle += self.dt_ms / 1000 * self.velocity
        if abs(self.angle - REST_RAD) > STOP_RAD:
            self.angle = REST_RAD + math.copysign(STOP_RAD, self.angle - REST_RAD)
            self.velocity = 0.0
            self.limit_hits += 1
        return units, {
            "angle": self.angle,
            "velocity": self.velocity,
            "activation": self.activation,
            "torque": torque,
            "gravity_torque": gravity,
            "limit_hits": self.limit_hits,
        }

    def sense(self):
        beyond = (self.angle < REST_RAD - THRESHOLD_RAD, self.angle > REST_RAD + THRESHOLD_RAD)
        units = []
        for unit, side in enumerate(SIDES):
            rested = (self.window - self.last_fired[unit]) * self.dt_ms >= SENSOR_INTERVAL_MS
            if beyond[unit] and rested:
                self.last_fired[unit] = self.window
                self.spike(f"sensory/{side}", 0, self.window)
                units.append(unit)
        return units


if __name__ == "__main__":
    main(Plant)
