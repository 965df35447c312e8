"""The plant: sensors, eyes, muscles and a body."""

from collections.abc import Sequence
from typing import Any

from spikeloop.bodies.base import Body, require_part
from spikeloop.memory import Floats
from spikeloop.nodes.base import Node
from spikeloop.nodes.board import Board
from spikeloop.nodes.eyes import Eyes
from spikeloop.nodes.muscles import Muscles
from spikeloop.nodes.sensors import ThresholdSensors
from spikeloop.recipe import PLANT, Recipe
from spikeloop.recipe.models import model_class
from spikeloop.shapes import moving_sphere


class Plant(Node):
    def __init__(self, recipes: Sequence[Recipe], board: Board) -> None:
        super().__init__(PLANT, board)
        recipe = recipes[0]
        self.body: Body = model_class("body", recipe.body.model)(recipes, self.memory)
        self.body.reset()
        self.resumable = self.body.resumable
        self.joint = recipe.sensors.joint or self.body.joints[0]
        require_part("joint", self.joint, self.body.joints, "sensors.joint")
        for name, eye in recipe.eyes.items():
            require_part("frame", eye.frame, self.body.frames, f"eyes.{name}.frame")
        self._initial = self.body.state.copy()
        seen = self._initial if recipe.arm in ("disconnected", "shuffled") else self.body.state
        angle = seen[f"position.{self.joint}"]
        self.sensors = ThresholdSensors(recipes, angle, self.counts, self.memory)
        self.eyes = Eyes(recipes, seen, self.counts, self.memory) if recipe.eyes else None
        self._spheres = [recipe.spheres[name] for name in sorted(recipe.spheres)]
        self._muscles = Muscles(recipes, board, self.body, self.memory)
        self._window_us = recipe.clock.window_us

    def step(self, window: int) -> None:
        self.sensors.sense(window)
        if self.eyes:
            self.eyes.look(window)
        self._muscles.pull(window)
        self.body.advance(self._window_us)

    def describe(self) -> dict[str, Any]:
        initial = self._initial
        world = [moving_sphere(it.start_m, it.velocity_m_s, it.radius_m) for it in self._spheres]
        return {
            "joint": self.joint,
            "joint_unit": "m" if self.joint in self.body.slides else "rad",
            "center_rad": float(self.sensors.center_rad[0]),
            "initial": dict(zip(initial.names, initial.array[:, 0].tolist(), strict=True)),
            "shapes": [*self.body.shapes(), *world, *(self.eyes.retinas if self.eyes else ())],
        }

    def checkpoint(self) -> Floats:
        self.body.before_checkpoint()
        return super().checkpoint()

    def restore(self, checkpoint: Floats) -> None:
        super().restore(checkpoint)
        self.body.after_restore()
