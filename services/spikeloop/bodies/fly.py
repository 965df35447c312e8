"""NeuroMechFly, as FlyGym 2 composes it, standing on flat ground.

FlyGym only builds the model; we step it. Its units are g, mm and s, and the state's are SI.
"""

from collections.abc import Sequence
from copy import copy
from functools import cache
from typing import Any

from spikeloop.memory import Memory
from spikeloop.recipe import Recipe
from spikeloop.recipe.fly import FlySection, flygym_folder

flygym_folder()  # Says what is missing, before an import below can fail.

import mujoco as mj  # noqa: E402
from flygym import anatomy, compose  # noqa: E402
from flygym.utils.math import Rotation3D  # noqa: E402

from spikeloop.bodies.mujoco import EngineBody  # noqa: E402
from spikeloop.bodies.mujoco.parts import Parts  # noqa: E402

_NAME = "fly"
_DROP_MM = 0.7
_SETTLING_STEPS = 3000

# The values of FlyGym's own locomotion examples, in its units.
_ACTIVE_JOINT = {"stiffness": 0.05, "damping": 0.06}
_TARSAL_STIFFNESS, _TARSAL_DAMPING = 7.5, 0.01
_SERVO = {"kp": 45.0, "forcerange": (-65.0, 65.0)}


class Fly(EngineBody):
    Parameters = FlySection

    def __init__(self, recipes: Sequence[Recipe], memory: Memory | None = None) -> None:
        section: Any = recipes[0].body
        model, start = _standing(section.tarsi)
        parts = Parts(copy(model), length_m=1e-3, mass_kg=1e-3, prefix=f"{_NAME}/")
        parts.actuators = {
            name.removesuffix("-position"): actuator for name, actuator in parts.actuators.items()
        }
        super().__init__(recipes, memory, parts, start, parts.links["c_thorax"])


@cache
def _standing(tarsi: str) -> tuple[Any, Any]:
    """The model, and its state once it has settled on its legs."""
    order = anatomy.AxisOrder.YAW_PITCH_ROLL
    pose = compose.KinematicPosePreset.NEUTRAL.get_pose_by_axis_order(order)
    presets = anatomy.JointPreset
    preset = presets.LEGS_ONLY if tarsi == "flexible" else presets.LEGS_ACTIVE_ONLY
    skeleton = anatomy.Skeleton(axis_order=order, joint_preset=preset)
    fly = compose.NeuroMechFly(name=_NAME)
    for axis, joint in fly.add_joints(skeleton, pose, **_ACTIVE_JOINT).items():
        if axis.child.link in anatomy.PASSIVE_TARSAL_LINKS:
            joint.stiffness[0], joint.damping[0] = _TARSAL_STIFFNESS, _TARSAL_DAMPING
    driven = skeleton.get_actuated_dofs_from_preset(anatomy.ActuatedDOFPreset.LEGS_ACTIVE_ONLY)
    fly.add_actuators(driven, compose.ActuatorType.POSITION, pose, **_SERVO)
    world = compose.FlatGroundWorld()
    upright = Rotation3D("quat", (1, 0, 0, 0))
    world.add_fly(fly, (0, 0, _DROP_MM), upright, add_ground_contact_sensors=False)
    model, data = world.compile()
    mj.mj_resetDataKeyframe(model, data, model.key("neutral").id)
    mj.mj_step(model, data, _SETTLING_STEPS)
    data.time = data.qvel[:] = 0
    return model, data
