"""The world's spheres, and the eyes that see them."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, PrivateAttr, model_validator

from spikeloop.recipe.directions import Directions, hexagonal_lattice, read_directions
from spikeloop.recipe.section import EVIDENCE_HELP, REQUIRED, Evidence, File, Section, Whole, key

MAX_EYES = 16
MAX_SPHERES = 256
MAX_MEAN_COUNT = 100
"""Of one column in one window."""

_FAR = 1e9
Vector = Annotated[
    list[Annotated[float, Field(ge=-_FAR, le=_FAR)]], Field(min_length=3, max_length=3)
]


class Sphere(Section):
    start_m: Vector = key(REQUIRED, "its centre at time 0, in the world, m")
    velocity_m_s: Vector = key([0.0, 0.0, 0.0], "m/s")
    radius_m: float = key(REQUIRED, "m", gt=0)


class Eye(Section):
    evidence: Evidence = key(REQUIRED, f"of its registration: {EVIDENCE_HELP}")
    frame: str = key("pose", "the part of the body that carries it")
    position_m: Vector = key([0.0, 0.0, 0.0], "in that frame, m")
    azimuth_deg: float = key(0.0, "of its axis, from the frame's x towards its y, degrees")
    elevation_deg: float = key(0.0, "of its axis, towards the frame's z, degrees", ge=-90, le=90)
    roll_deg: float = key(0.0, "about its axis, degrees")
    rings: Whole = key(4, "of the hexagonal lattice; 15 give 721 columns", ge=0, le=80)
    spacing_deg: float = key(5.0, "between the lattice's columns, degrees", gt=0)
    columns_file: File | None = key(None, "a CSV of azimuth_deg and elevation_deg, not the lattice")
    fwhm_deg: float = key(8.23, "a column's acceptance angle, degrees", ge=0.1, le=90)
    rest_hz: float = key(0.0, "a column's rate when nothing covers it, Hz", ge=0)
    covered_hz: float = key(200.0, "its rate when it is fully covered, Hz", ge=0)

    _directions: Directions = PrivateAttr()

    @property
    def directions(self) -> Directions:
        """Each column's azimuth and elevation from the eye's axis, in degrees."""
        return self._directions

    @model_validator(mode="after")
    def _has_columns(self) -> "Eye":
        if self.columns_file:
            self._directions = read_directions(Path(self.columns_file))
        elif self.rings * self.spacing_deg >= 180:
            raise ValueError(
                f"rings = {self.rings} at spacing_deg = {self.spacing_deg} wrap around the eye; "
                "their product must be under 180"
            )
        else:
            self._directions = hexagonal_lattice(self.rings, self.spacing_deg)
        return self
