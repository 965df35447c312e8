"""A compiled model's joints, links and actuators, by name and in SI units."""

import math
from typing import Any

import mujoco as mj
import numpy as np

from spikeloop.bodies.base import Actuator
from spikeloop.errors import InputError

_HINGE, _SLIDE = int(mj.mjtJoint.mjJNT_HINGE), int(mj.mjtJoint.mjJNT_SLIDE)
_ON_JOINT = int(mj.mjtTrn.mjTRN_JOINT), int(mj.mjtTrn.mjTRN_JOINTINPARENT)
_DIRECT = tuple(
    map(int, (mj.mjtDyn.mjDYN_NONE, mj.mjtDyn.mjDYN_FILTER, mj.mjtDyn.mjDYN_FILTEREXACT))
)


class Parts:
    """Names with MuJoCo's ids. A *link* is what MuJoCo calls a body, if it can move.

    `length_m` and `mass_kg` are the model's units. `prefix` is left off every name.
    """

    def __init__(
        self, model: Any, length_m: float = 1.0, mass_kg: float = 1.0, prefix: str = ""
    ) -> None:
        self.model, self.length_m, self.force_n = model, length_m, mass_kg * length_m
        self._prefix = prefix
        scalar = np.isin(model.jnt_type, (_HINGE, _SLIDE))
        self.joints = self._named("joint", model.joint, scalar)
        self.slides = [name for name, at in self.joints.items() if model.jnt_type[at] == _SLIDE]
        self.links = self._named("link", model.body, model.body_weldid != 0)
        self.colliding_links = self._named("link", model.body, self._can_collide())
        if not len(model.actuator_trntype) == len(model.actuator_gear) == model.nu:
            raise InputError("body: an actuator with more than one control isn't supported")
        self.actuators = self._named("actuator", model.actuator, np.ones(model.nu))
        if not self.joints:
            raise InputError("body: the model has no hinge or slide joint to sense")

    def joint_unit(self, joint: int) -> float:
        """The model's unit of this joint's position, in rad or m."""
        return 1.0 if self.model.jnt_type[joint] == _HINGE else self.length_m

    def command(self, actuator: int, start: Any) -> tuple[Actuator, float]:
        """What an actuator takes, and MuJoCo's control for a command of 1."""
        model = self.model
        unit, control = self._unit(actuator)
        limited = model.actuator_ctrllimited[actuator]
        bounds = model.actuator_ctrlrange[actuator] if limited else (-math.inf, math.inf)
        low, high = sorted(float(bound / control) for bound in bounds)
        return Actuator(unit, low, high, float(start.ctrl[actuator] / control)), control

    def is_servo(self, actuator: int) -> bool:
        return self._unit(actuator)[0] in ("rad", "m")

    def _unit(self, actuator: int) -> tuple[str, float]:
        model = self.model
        gain_type = int(model.actuator_gaintype[actuator])
        if gain_type == mj.mjtGain.mjGAIN_MUSCLE:
            return "activation", 1.0
        gear, gain = model.actuator_gear[actuator, 0], model.actuator_gainprm[actuator, 0]
        turns = self._turns(actuator)
        plain = (
            gain_type == mj.mjtGain.mjGAIN_FIXED
            and model.actuator_dyntype[actuator] in _DIRECT
            and model.actuator_plugin[actuator] < 0
        )
        if plain and turns is not None and gear * gain:
            travel, travel_unit = ("rad", 1.0) if turns else ("m", self.length_m)
            effort_unit = self.force_n * self.length_m / travel_unit
            bias_type = int(model.actuator_biastype[actuator])
            constant, on_length, on_speed = model.actuator_biasprm[actuator, :3]
            if bias_type == mj.mjtBias.mjBIAS_NONE:
                return "N*m" if turns else "N", 1 / (gear * gain * effort_unit)
            if bias_type == mj.mjtBias.mjBIAS_AFFINE and constant == 0:
                if on_length == -gain:
                    return travel, gear / travel_unit
                if on_length == 0 and on_speed == -gain:
                    return f"{travel}/s", gear / travel_unit
        return "ctrl", 1.0

    def _turns(self, actuator: int) -> bool | None:
        """Whether an actuator's travel is an angle or a length. None if it is neither."""
        model = self.model
        kind, target = int(model.actuator_trntype[actuator]), model.actuator_trnid[actuator, 0]
        if kind in _ON_JOINT:
            joints = [target]
        elif kind == mj.mjtTrn.mjTRN_TENDON:
            first = model.tendon_adr[target]
            if int(model.wrap_type[first]) != mj.mjtWrap.mjWRAP_JOINT:
                return False
            joints = model.wrap_objid[first : first + model.tendon_num[target]]
        else:
            return None
        types = set(model.jnt_type[joints].tolist())
        return types == {_HINGE} if types in ({_HINGE}, {_SLIDE}) else None

    def _can_collide(self) -> Any:
        model = self.model
        geoms = (model.geom_contype | model.geom_conaffinity) != 0
        geoms[model.pair_geom1] = geoms[model.pair_geom2] = True
        enabled = not model.opt.disableflags & mj.mjtDisableBit.mjDSBL_CONTACT
        carries_one = np.isin(np.arange(model.nbody), model.geom_bodyid[geoms])
        return carries_one & (model.body_weldid != 0) & enabled

    def _named(self, kind: str, element: Any, wanted: Any) -> dict[str, int]:
        """One that the file leaves unnamed is called by its kind and id, such as `joint#2`."""
        return {
            element(at).name.removeprefix(self._prefix) or f"{kind}#{at}": at
            for at in np.flatnonzero(wanted).tolist()
        }
