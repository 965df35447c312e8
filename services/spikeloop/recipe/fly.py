"""The parameters of NeuroMechFly, and where FlyGym keeps its files."""

import sys
from importlib import metadata
from pathlib import Path
from typing import Literal

from spikeloop.errors import InputError, missing_extra
from spikeloop.recipe.mujoco import EngineSection
from spikeloop.recipe.section import key


class FlySection(EngineSection):
    tarsi: Literal["rigid", "flexible"] = key("rigid", "flexible adds 24 passive joints")

    def included_files(self) -> list[Path]:
        folder = flygym_folder() / "assets/model/neuromechfly"
        return sorted([*folder.rglob("*.yaml"), *folder.glob("meshes/simplified*/*.stl")])


def flygym_folder() -> Path:
    """Where FlyGym 2 is installed, found without the seconds that importing it takes."""
    if sys.version_info < (3, 12):
        raise InputError(
            "the fly needs FlyGym 2, which needs Python 3.12 or newer; "
            f"this is Python {sys.version_info[0]}.{sys.version_info[1]}"
        )
    try:
        flygym = metadata.distribution("flygym")
    except metadata.PackageNotFoundError:
        raise missing_extra("the fly needs FlyGym 2", "fly") from None
    if not flygym.version.startswith("2."):
        raise missing_extra(f"the fly needs FlyGym 2, not {flygym.version}", "fly")
    return Path(str(flygym.locate_file("flygym")))
