"""What runs along the paths: the four actuator presets, and springs with dampers."""

import math
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike

from spikeloop.errors import InputError
from spikeloop.memory import Floats
from spikeloop.recipe.rod import checks
from spikeloop.recipe.rod.routing import Routing

Kind = Literal["tendon", "push_rod", "muscle", "pressure_chamber"]

# Signed so that a positive effort is the named action, and effort times coordinate is work.
SIGNS = {"tendon": -1.0, "push_rod": 1.0, "muscle": -1.0, "pressure_chamber": 1.0}


@dataclass(frozen=True, eq=False)
class Actuator:
    """One input for each path of a routing. Values are one for all paths, or one each.

    Efforts are in newtons, or in pascals for a pressure chamber, which alone has an area. A `name`
    is used in errors.
    """

    kind: Kind
    routing: Routing
    area_m2: ArrayLike | None = None
    min_effort: ArrayLike = 0.0
    max_effort: ArrayLike = math.inf
    name: str = ""

    def __post_init__(self) -> None:
        checks.one_of("kind", self.kind, SIGNS)
        if self.kind == "pressure_chamber" and self.area_m2 is None:
            raise InputError("a pressure_chamber needs area_m2")
        if self.area_m2 is not None:
            if self.kind != "pressure_chamber":
                raise InputError(f"area_m2 is for a pressure_chamber, not a {self.kind}")
            area_m2 = checks.positive("area_m2", self.area_m2)
            checks.freeze(self, area_m2=checks.one_each("area_m2", area_m2, self.routing.count))
        low, high = (
            checks.one_each(name, checks.numbers(name, getattr(self, name)), self.routing.count)
            for name in ("min_effort", "max_effort")
        )
        if not np.isfinite(np.clip(0.0, low, high)).all() or (low > high).any():
            raise InputError(
                f"no effort lies between min_effort {low.tolist()} and max_effort {high.tolist()}"
            )
        checks.freeze(self, min_effort=low, max_effort=high)

    @property
    def unit(self) -> str:
        return "Pa" if self.kind == "pressure_chamber" else "N"

    @property
    def scale(self) -> Floats:
        """Each path's coordinate per metre of its length."""
        size = np.ones(self.routing.count) if self.area_m2 is None else np.asarray(self.area_m2)
        return SIGNS[self.kind] * size


@dataclass(frozen=True, eq=False)
class PassivePath:
    """A spring and a damper along each path of a routing. It pushes as well as pulls."""

    routing: Routing
    stiffness_n_m: ArrayLike
    damping_n_s_m: ArrayLike
    rest_length_m: ArrayLike
    name: str = ""
    kind: ClassVar[str] = "passive"

    def __post_init__(self) -> None:
        for name in ("stiffness_n_m", "damping_n_s_m", "rest_length_m"):
            values = checks.positive(name, getattr(self, name), or_zero=True)
            checks.freeze(self, **{name: checks.one_each(name, values, self.routing.count)})
