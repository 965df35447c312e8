"""Kernels that copy MuJoCo's arrays into a body's state, in SI units."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from spikeloop.bodies.mujoco.parts import Parts
from spikeloop.compiling import bind, window_kernel
from spikeloop.memory import Fields, Floats, Integers

Ints = NDArray[np.int32]


def state_reader(parts: Parts, data: Any, state: Fields, pose_link: int) -> Any:
    """A call that writes the joints, the pose, the twist and each link's frame.

    It gives the first `mjtWarning` that MuJoCo has raised, or −1.
    """
    model, joints = parts.model, list(parts.joints.values())
    frames = {"pose": pose_link} | {f"link.{name}": link for name, link in parts.links.items()}
    return bind(
        _read_state,
        state.array[:, 0],
        np.array([model.jnt_qposadr[joints], model.jnt_dofadr[joints]], np.int64),
        np.array([parts.joint_unit(joint) for joint in joints]),
        np.array([(state.names.index(f"{frame}.x"), link) for frame, link in frames.items()]),
        *(data.qpos, data.qvel, data.xpos, data.xquat),
        *(data.cvel[pose_link], data.subtree_com[model.body_rootid[pose_link]]),
        data.warning.number,
        parts.length_m,
    )


def contact_reader(parts: Parts, data: Any, state: Fields) -> Any:
    """A call that writes the sum of the normal forces on each link that can collide."""
    model, links = parts.model, parts.colliding_links
    first = state.names.index(f"contact.{next(iter(links))}")
    row_of_body = np.full(model.nbody, -1)
    row_of_body[list(links.values())] = range(len(links))
    strided = np.zeros((2, 3), np.int32)
    write = bind(
        _read_contacts,
        state.array[first : first + len(links), 0],
        np.append(row_of_body[model.geom_bodyid], -1),  # A deformable's geom id is −1.
        int(model.opt.cone) == 0,
        parts.force_n,
        later=(strided[:, :2], strided[:, 0], strided[:, 0], np.zeros(1)),
    )

    def read() -> None:
        contacts = data.contact  # These arrays move and change length from step to step.
        write(contacts.geom, contacts.dim, contacts.efc_address, data.efc_force)

    return read


@window_kernel
def _read_state(
    state: Floats,
    addresses: Integers,
    joint_units: Floats,
    frames: Integers,
    qpos: Floats,
    qvel: Floats,
    xpos: Floats,
    xquat: Floats,
    cvel: Floats,
    center: Floats,
    warnings: Ints,
    length_m: float,
) -> int:
    joints = len(joint_units)
    for joint in range(joints):
        state[joint] = qpos[addresses[0, joint]] * joint_units[joint]
        state[joints + joint] = qvel[addresses[1, joint]] * joint_units[joint]
    for frame in range(len(frames)):
        row, link = frames[frame, 0], frames[frame, 1]
        for axis in range(3):
            state[row + axis] = xpos[link, axis] * length_m
        for part in range(4):
            state[row + 3 + part] = xquat[link, part]
    # `cvel` is the angular velocity, then the linear one at the centre of mass of the whole tree.
    twist, origin = frames[0, 0] + 7, xpos[frames[0, 1]]
    for axis in range(3):
        u, v = (axis + 1) % 3, (axis + 2) % 3
        turning = cvel[u] * (origin[v] - center[v]) - cvel[v] * (origin[u] - center[u])
        state[twist + axis] = (cvel[3 + axis] + turning) * length_m
        state[twist + 3 + axis] = cvel[axis]
    for warning in range(len(warnings)):
        if warnings[warning]:
            return warning
    return -1


@window_kernel
def _read_contacts(
    forces: Floats,
    row_of_geom: Integers,
    pyramidal: bool,
    force_n: float,
    geoms: Ints,
    dimensions: Ints,
    addresses: Ints,
    constraint_forces: Floats,
) -> None:
    for row in range(len(forces)):
        forces[row] = 0.0
    for contact in range(len(addresses)):
        if addresses[contact] < 0:
            continue
        # Each edge of a friction pyramid carries a part of the normal force.
        edges = max(1, 2 * (dimensions[contact] - 1)) if pyramidal else 1
        normal = 0.0
        for edge in range(edges):
            normal += constraint_forces[addresses[contact] + edge]
        for side in range(2):
            touched = row_of_geom[geoms[contact, side]]
            if touched >= 0:
                forces[touched] += normal * force_n


@window_kernel
def write_controls(controls: Floats, commands: Floats, per_command: Floats) -> None:
    for actuator in range(len(controls)):
        controls[actuator] = commands[actuator, 0] * per_command[actuator]
