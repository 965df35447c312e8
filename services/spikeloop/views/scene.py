"""The shapes of `spikeloop.shapes`, read back from a record that anyone may have written."""

from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from spikeloop.records import Manifest
from spikeloop.shapes import POSE

_Number = Annotated[float, Field(gt=-1e30, lt=1e30)]
_Length = Annotated[_Number, Field(ge=0)]
_Vector = tuple[_Number, _Number, _Number]


class _Shape(BaseModel):
    role: str

    def moves_with(self) -> list[str]:
        """The plant's columns that are needed to draw it."""
        return []


class _Point(BaseModel):
    frame: str | None
    at: _Vector


class _Shade(BaseModel):
    column: str
    full: _Number


class _Tube(_Shape):
    type: Literal["tube"]
    points: list[_Point] = Field(min_length=1)
    radius: _Length
    shade: _Shade | None

    def moves_with(self) -> list[str]:
        poses = [column for point in self.points for column in _pose(point.frame)]
        return [*poses, self.shade.column] if self.shade else poses


class _Hull(_Shape):
    type: Literal["hull"]
    frame: str | None
    vertices: list[_Vector] = Field(min_length=1, max_length=128)

    def moves_with(self) -> list[str]:
        return _pose(self.frame)


class _MovingSphere(_Shape):
    type: Literal["moving_sphere"]
    start: _Vector
    velocity: _Vector
    radius: _Length


class _Ground(_Shape):
    type: Literal["ground"]
    height: _Number


class _Facet(BaseModel):
    column: str
    azimuth_deg: _Number
    elevation_deg: _Number


class _Retina(_Shape):
    type: Literal["retina"]
    name: str
    fwhm_deg: _Length
    columns: list[_Facet] = Field(min_length=1)

    def moves_with(self) -> list[str]:
        return [facet.column for facet in self.columns]


_SHAPE: TypeAdapter[_Shape] = TypeAdapter(
    Annotated[_Tube | _Hull | _MovingSphere | _Ground | _Retina, Field(discriminator="type")]
)


def read_scene(plant: Manifest) -> tuple[dict[str, Any], list[str]]:
    """What `web/scene.js` draws, and the columns that move it."""
    described = plant.description.get("shapes", [])
    described = described if isinstance(described, list) else [described]
    shapes, recorded = [], {*plant.columns}
    for entry in described:
        with suppress(ValidationError):
            if recorded.issuperset((shape := _SHAPE.validate_python(entry)).moves_with()):
                shapes.append(shape)
    scene = {
        "shapes": [shape.model_dump() for shape in shapes],
        "unreadable": len(described) - len(shapes),
        "joint": None,
        "slide": plant.senses_a_slide,
    }
    columns = [column for shape in shapes for column in shape.moves_with()]
    joint = plant.description.get("joint")
    if recorded.issuperset(sensed := [f"position.{joint}", f"velocity.{joint}"]):
        scene["joint"] = str(joint)
        columns += sensed
    return scene, list(dict.fromkeys(columns))


def _pose(frame: str | None) -> list[str]:
    return [] if frame is None else [f"{frame}.{part}" for part in POSE]
