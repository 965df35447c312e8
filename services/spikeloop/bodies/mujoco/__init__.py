"""Bodies that MuJoCo simulates. Importing this needs the extra `mujoco`."""

from spikeloop.recipe.mujoco import import_mujoco

import_mujoco()  # Says what to install, before an import below can fail.

from spikeloop.bodies.mujoco.engine import EngineBody  # noqa: E402
from spikeloop.bodies.mujoco.from_file import MujocoBody  # noqa: E402

__all__ = ["EngineBody", "MujocoBody"]
