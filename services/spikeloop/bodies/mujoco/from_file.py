"""A body from a user's MJCF or URDF file."""

from collections.abc import Sequence
from typing import Any

import mujoco as mj

from spikeloop.bodies.base import require_part
from spikeloop.bodies.mujoco.engine import EngineBody
from spikeloop.bodies.mujoco.parts import Parts
from spikeloop.errors import InputError
from spikeloop.memory import Memory
from spikeloop.recipe import Recipe
from spikeloop.recipe.mujoco import MujocoSection


class MujocoBody(EngineBody):
    Parameters = MujocoSection

    def __init__(self, recipes: Sequence[Recipe], memory: Memory | None = None) -> None:
        section: Any = recipes[0].body
        parts = Parts(_compiled(section))
        pose_link = section.pose_link or next(iter(parts.links))
        require_part("link", pose_link, parts.links, "body.pose_link")
        super().__init__(recipes, memory, parts, _start(section, parts), parts.links[pose_link])


def _compiled(section: MujocoSection) -> Any:
    """The model, with the actuators that the recipe adds. A URDF has none of its own."""
    spec = section.read()
    scalar = (mj.mjtJoint.mjJNT_HINGE, mj.mjtJoint.mjJNT_SLIDE)
    joints = [joint.name for joint in spec.joints if joint.name and joint.type in scalar]

    def add_actuator(joint: str, key: str) -> Any:
        require_part("joint", joint, joints, key)
        actuator = spec.add_actuator(name=joint, target=joint, trntype=mj.mjtTrn.mjTRN_JOINT)
        # It has inherited the file's defaults, which are for the file's own actuators.
        actuator.set_to_motor()
        actuator.gear[0], actuator.biasprm[:] = 1, 0
        actuator.ctrllimited = actuator.forcelimited = actuator.actlimited = False
        return actuator

    try:
        for joint in section.motors:
            add_actuator(joint, "body.motors")
        for joint, servo in section.servos.items():
            actuator = add_actuator(joint, "body.servos")
            actuator.biastype = mj.mjtBias.mjBIAS_AFFINE
            actuator.gainprm[0], actuator.biasprm[1:3] = servo.kp, (-servo.kp, -servo.kv)
        return spec.compile()
    except InputError:
        raise
    except ValueError as error:
        raise section.refusal(error) from None


def _start(section: MujocoSection, parts: Parts) -> Any:
    model = parts.model
    data = mj.MjData(model)
    if section.keyframe is not None:
        keyframes = [model.key(at).name for at in range(model.nkey)]
        require_part("keyframe", section.keyframe, keyframes, "body.keyframe")
        mj.mj_resetDataKeyframe(model, data, keyframes.index(section.keyframe))
    for joint, position in section.initial.items():
        require_part("joint", joint, parts.joints, "body.initial")
        data.joint(parts.joints[joint]).qpos = position
    # A servo rests where it starts, unless a keyframe gives its control.
    mj.mj_fwdPosition(model, data)
    for name, actuator in parts.actuators.items():
        if parts.is_servo(actuator) and (section.keyframe is None or name in section.servos):
            data.ctrl[actuator] = data.actuator_length[actuator]
    return data
