"""Steps a compiled MuJoCo model under our clock."""

import logging
import math
from collections.abc import Sequence
from typing import Any

import mujoco as mj
import numpy as np

from spikeloop.bodies.base import Body
from spikeloop.bodies.mujoco.drawing import draw
from spikeloop.bodies.mujoco.parts import Parts
from spikeloop.bodies.mujoco.reading import contact_reader, state_reader, write_controls
from spikeloop.compiling import bind
from spikeloop.errors import InputError, ModelError
from spikeloop.memory import Memory
from spikeloop.recipe import Recipe
from spikeloop.shapes import POSE, Shape

_CHANGING = int(mj.mjtState.mjSTATE_FULLPHYSICS) | int(mj.mjtState.mjSTATE_WARMSTART)
_WHOLE = mj.mjtState.mjSTATE_INTEGRATION
# Other options, such as sleeping, keep state that MuJoCo doesn't hand over.
_STATELESS_OPTIONS = int(mj.mjtEnableBit.mjENBL_OVERRIDE) | int(mj.mjtEnableBit.mjENBL_ENERGY)

if mj.get_mju_user_warning() is None:
    # Its own handler prints, and leaves a log file in the working folder. We raise instead.
    mj.set_mju_user_warning(logging.getLogger(__name__).debug)


class EngineBody(Body):
    """A body from a model's `parts`, and an `MjData` that holds its initial state."""

    def __init__(
        self,
        recipes: Sequence[Recipe],
        memory: Memory | None,
        parts: Parts,
        start: Any,
        pose_link: int,
    ) -> None:
        model = self.model = parts.model
        self.step_us = _step_us(model, recipes[0])
        model.opt.timestep = self.step_us / 1e6
        model.opt.disableflags |= int(mj.mjtDisableBit.mjDSBL_AUTORESET)
        self.resumable = not (model.opt.enableflags & ~_STATELESS_OPTIONS or model.nplugin)
        commands = {name: parts.command(at, start) for name, at in parts.actuators.items()}
        self.actuators = {name: actuator for name, (actuator, _) in commands.items()}
        self.joints, self.contacts = list(parts.joints), list(parts.colliding_links)
        self.slides = parts.slides
        self.extra_fields = [f"link.{name}.{part}" for name in parts.links for part in POSE]
        super().__init__(recipes, memory)
        data = self.data = mj.MjData(model)
        self._parts = parts
        self._start = np.empty(mj.mj_stateSize(model, _WHOLE))
        mj.mj_getState(model, start, self._start, _WHOLE)
        saved = self.memory.allocate(
            ["mujoco"], width=mj.mj_stateSize(model, _CHANGING), recorded=0
        )
        self._saved = saved["mujoco"]
        per_command = np.array([control for _, control in commands.values()], np.float64)
        self._write_controls = bind(write_controls, data.ctrl, self.commands.array, per_command)
        self._read_state = state_reader(parts, data, self.state, pose_link)
        self._read_contacts = contact_reader(parts, data, self.state) if self.contacts else None
        # Runge–Kutta can't be split in two, so it repeats the first half.
        whole_steps = int(model.opt.integrator) == mj.mjtIntegrator.mjINT_RK4
        self._finish_step = mj.mj_step if whole_steps else mj.mj_step2

    def initialize(self) -> None:
        mj.mj_resetData(self.model, self.data)
        mj.mj_setState(self.model, self.data, self._start, _WHOLE)
        mj.mj_forward(self.model, self.data)
        self._observe()

    def advance(self, dt_us: int) -> None:
        """`mj_step` leaves the poses of the state before it. So each advance ends with the first
        half of the next step, which brings them up to date and doesn't depend on the controls."""
        steps, remainder = divmod(dt_us, self.step_us)
        if remainder:
            raise InputError(f"{dt_us} µs is not a multiple of the physics step, {self.step_us} µs")
        if steps:
            self._write_controls()
            self._finish_step(self.model, self.data)
            if steps > 1:
                mj.mj_step(self.model, self.data, steps - 1)
            self._observe()

    def shapes(self) -> list[Shape]:
        return draw(self._parts, self.data)

    def before_checkpoint(self) -> None:
        mj.mj_getState(self.model, self.data, self._saved, _CHANGING)

    def after_restore(self) -> None:
        mj.mj_setState(self.model, self.data, self._saved, _CHANGING)
        mj.mj_step1(self.model, self.data)

    def _observe(self) -> None:
        if self._read_contacts:
            self._read_contacts()
        mj.mj_step1(self.model, self.data)
        if (warning := self._read_state()) >= 0:
            text = mj.mju_warningText(warning, self.data.warning[warning].lastinfo)
            raise ModelError(f"MuJoCo: {text}")


def _step_us(model: Any, recipe: Recipe) -> int:
    section: Any = recipe.body
    step_us, window_us = section.step_us or model.opt.timestep * 1e6, recipe.clock.window_us
    whole = round(step_us)
    if whole < 1 or not math.isclose(step_us, whole, rel_tol=1e-9) or window_us % whole:
        raise InputError(
            f"clock.window_us = {window_us} is not a multiple of the physics step, {step_us:g} µs; "
            "set body.step_us to a whole number that divides it"
        )
    return int(whole)
