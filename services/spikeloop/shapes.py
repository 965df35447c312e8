"""How a record says what to draw: plain data, with no colours and no code.

A shape's points are fixed in a *frame*. The frame `F` moves with the plant's recorded columns
`F.x`, `F.y`, `F.z`, `F.qw`, `F.qx`, `F.qy` and `F.qz`; the frame None is the world. Lengths are in
metres. `role` tells a view how to style the shape: "body", "fixed", "stimulus", or a kind of path.
"""

from collections.abc import Iterable
from typing import Any

POSE = ("x", "y", "z", "qw", "qx", "qy", "qz")

Shape = dict[str, Any]
Vector = Iterable[float]


def tube(
    points: Iterable[tuple[str | None, Vector]],
    radius_m: float,
    role: str = "body",
    shade: tuple[str, float] | None = None,
) -> Shape:
    """A round-ended line through (frame, position) points; with one point, a sphere.

    `shade` names a column, and the value at which the tube is drawn at full strength.
    """
    return {
        "type": "tube",
        "role": role,
        "points": [{"frame": frame, "at": _listed(at)} for frame, at in points],
        "radius": float(radius_m),
        "shade": shade and {"column": shade[0], "full": float(shade[1])},
    }


def hull(frame: str | None, vertices: Iterable[Vector], role: str = "body") -> Shape:
    """The convex hull of a few dozen vertices: a box, a cylinder or a simplified mesh."""
    return {"type": "hull", "role": role, "frame": frame, "vertices": list(map(_listed, vertices))}


def moving_sphere(start_m: Vector, velocity_m_s: Vector, radius_m: float) -> Shape:
    return {
        "type": "moving_sphere",
        "role": "stimulus",
        "start": _listed(start_m),
        "velocity": _listed(velocity_m_s),
        "radius": float(radius_m),
    }


def ground(height_m: float) -> Shape:
    return {"type": "ground", "role": "fixed", "height": float(height_m)}


def retina(columns: Iterable[tuple[str, float, float]], fwhm_deg: float, name: str = "") -> Shape:
    """An eye's view: per column, its stimulus column, azimuth (left) and elevation in degrees."""
    return {
        "type": "retina",
        "role": "stimulus",
        "name": name,
        "fwhm_deg": float(fwhm_deg),
        "columns": [
            {"column": name, "azimuth_deg": float(azimuth), "elevation_deg": float(elevation)}
            for name, azimuth, elevation in columns
        ],
    }


def _listed(vector: Vector) -> list[float]:
    return [float(value) for value in vector]
