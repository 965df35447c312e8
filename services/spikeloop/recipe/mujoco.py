"""The parameters of a body that MuJoCo simulates, and the files that it is read from."""

import os
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from spikeloop.errors import InputError, missing_extra
from spikeloop.recipe.section import REQUIRED, BodySection, File, Names, Section, Whole, key

_ROS_PACKAGE = "package://"


class Servo(Section):
    kp: float = key(REQUIRED, "stiffness, N·m/rad or N/m", gt=0)
    kv: float = key(0.0, "damping, N·m·s/rad or N·s/m", ge=0)


class EngineSection(BodySection):
    step_us: Annotated[Whole, Field(gt=0)] | None = key(
        None, "physics step, µs; the model's if unset"
    )


class MujocoSection(EngineSection):
    file: File = key(REQUIRED, "an MJCF or URDF file")
    pose_link: str | None = key(None, "the link whose pose is the body's; the first if unset")
    keyframe: str | None = key(None, "the model's keyframe to start from")
    initial: dict[str, float] = key({}, "per joint: its initial position, rad or m")
    motors: Names = key([], "joints that are given a force or torque motor of their name")
    servos: dict[str, Servo] = key({}, "per joint: a position servo that is given its name")

    def included_files(self) -> list[Path]:
        spec, main = self.read(), Path(self.file)
        found = set(map(Path, import_mujoco().mju_getXMLDependencies(self.file)))
        # That leaves out a URDF's meshes.
        found |= {main.parent / spec.meshdir / mesh.file for mesh in spec.meshes if mesh.file}
        files = {path.resolve() for path in found if path.is_file()} - {main.resolve()}
        return sorted(files, key=lambda path: os.path.relpath(path, main.resolve().parent))

    def read(self) -> Any:
        """The file as an `MjSpec`."""
        try:
            spec = import_mujoco().MjSpec.from_file(self.file)
        except InputError:
            raise
        except ValueError as error:
            raise self.refusal(error) from None
        for mesh in spec.meshes:
            if mesh.file.startswith(_ROS_PACKAGE):
                mesh.file = str(self._in_ros_package(mesh.file))
        return spec

    def refusal(self, error: Exception) -> InputError:
        """MuJoCo's complaint about the file, on one line."""
        return InputError(f"body.file: {self.file}: {' '.join(str(error).split())}")

    def _in_ros_package(self, address: str) -> Path:
        """A URDF lies in the package that holds its meshes, or in one beside it."""
        relative = address.removeprefix(_ROS_PACKAGE)
        for folder in Path(self.file).parents:
            if (folder / relative).is_file():
                return folder / relative
        raise InputError(f"body.file: {address}: no folder above {self.file} holds {relative}")


def import_mujoco() -> Any:
    try:
        import mujoco
    except ModuleNotFoundError:
        raise missing_extra("this body needs MuJoCo", "mujoco") from None
    return mujoco
