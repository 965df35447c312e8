"""Where an eye's columns look: a generated lattice, or a user's table."""

import cmath
import math
import re
from functools import lru_cache
from pathlib import Path

from spikeloop.recipe.typed_files import read_text, split_table

Directions = tuple[tuple[float, float], ...]
"""(azimuth, elevation) in degrees. Azimuth is positive to the left."""

MAX_COLUMNS = 20_000
MAX_TABLE_CHARACTERS = 4_000_000
_LIMITS_DEG = {"azimuth_deg": 360, "elevation_deg": 90}


@lru_cache(maxsize=16)
def hexagonal_lattice(rings: int, spacing_deg: float) -> Directions:
    """From the centre outwards. Distance and bearing from the axis are those of a flat lattice."""
    corners = [cmath.rect(1, side * math.pi / 3) for side in range(8)]
    flat = [0j] + [
        ring * corners[side] + along * corners[side + 2]
        for ring in range(1, rings + 1)
        for side in range(6)
        for along in range(ring)
    ]
    return tuple(_on_sphere(*cmath.polar(point * math.radians(spacing_deg))) for point in flat)


def _on_sphere(distance: float, bearing: float) -> tuple[float, float]:
    across = cmath.rect(math.sin(distance), bearing)
    azimuth, elevation = math.atan2(across.real, math.cos(distance)), math.asin(across.imag)
    return math.degrees(azimuth), math.degrees(elevation)


def read_directions(path: Path) -> Directions:
    """The rows under a header that names `azimuth_deg` and `elevation_deg`."""
    text = read_text(path, MAX_TABLE_CHARACTERS)
    try:
        return _parse(text)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


@lru_cache(maxsize=4)  # A sweep validates the same table once a point.
def _parse(text: str) -> Directions:
    cells, lines = split_table(text, lambda cells: {*map(_heading, cells)} >= {*_LIMITS_DEG})
    if not (header := list(map(_heading, cells))):
        raise ValueError("no header row names the columns azimuth_deg and elevation_deg")
    if any(header.count(name) > 1 for name in _LIMITS_DEG):
        raise ValueError("the header names azimuth_deg or elevation_deg twice")
    directions = []
    for number, cells in lines:
        if any(cells[len(header) :]):
            raise ValueError(f"line {number} has more cells than the header")
        row = dict(zip(header, cells, strict=False))
        azimuth, elevation = (_angle(name, row.get(name, ""), number) for name in _LIMITS_DEG)
        directions.append((azimuth, elevation))
    if not 0 < len(directions) <= MAX_COLUMNS:
        raise ValueError(f"it has {len(directions)} rows; an eye has 1 to {MAX_COLUMNS} columns")
    return tuple(directions)


def _heading(cell: str) -> str:
    """`Azimuth (°)` and `azimuth_deg` are the same heading."""
    return "_".join(re.findall(r"[a-z]+", re.sub("°|degrees", " deg", cell.lower())))


def _angle(name: str, cell: str, line: int) -> float:
    # No angle reaches a thousand, so a comma can only be a decimal mark.
    spelled = cell.replace(",", ".").replace("−", "-").replace("°", "")
    try:
        angle = float(spelled)
    except ValueError:
        angle = math.nan
    if not abs(angle) <= (limit := _LIMITS_DEG[name]):
        raise ValueError(
            f"line {line}: {name} should be a number from -{limit} to {limit}, not {cell!r:.40}"
        )
    return angle
