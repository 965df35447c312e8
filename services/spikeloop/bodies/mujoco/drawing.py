"""A model's geoms and tendons as shapes. Nothing is rendered, so no GPU is needed."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import mujoco as mj
import numpy as np

from spikeloop.bodies.mujoco.parts import Parts
from spikeloop.memory import Floats
from spikeloop.shapes import Shape, ground, hull, tube

_Geom = mj.mjtGeom
_SHOWN_GROUPS = 3  # As in MuJoCo's viewer.
_CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))
_COMPASS = np.array([way for way in product((-1.0, 0.0, 1.0), repeat=3) if any(way)])
_COMPASS /= np.linalg.norm(_COMPASS, axis=1, keepdims=True)
_CYLINDER = np.array(
    [(np.cos(turn), np.sin(turn), end) for turn in np.arange(12) * np.pi / 6 for end in (-1, 1)]
)


def draw(parts: Parts, data: Any) -> list[Shape]:
    """`data` gives the places of whatever can't move."""
    return list(_Drawing(parts, data).shapes())


class _Drawing:
    def __init__(self, parts: Parts, data: Any) -> None:
        self.model, self.data, self.length_m = parts.model, data, parts.length_m
        self.frames = {link: f"link.{name}" for name, link in parts.links.items()}

    def shapes(self) -> Iterator[Shape]:
        model = self.model
        for body in range(model.nbody):
            geoms = np.flatnonzero((model.geom_bodyid == body) & (model.geom_rgba[:, 3] > 0))
            shown = geoms[model.geom_group[geoms] < _SHOWN_GROUPS]
            for geom in shown if len(shown) or not body else geoms:
                yield from self._geom(model.geom(int(geom)))
            if body in self.frames and not len(geoms):
                yield self._bone(body)
        for tendon in range(model.ntendon):
            wraps = model.tendon_adr[tendon] + np.arange(model.tendon_num[tendon])
            sites = model.wrap_objid[wraps[model.wrap_type[wraps] == int(mj.mjtWrap.mjWRAP_SITE)]]
            if len(sites):
                path = [self._point(model.site_bodyid[at], model.site_pos[at]) for at in sites]
                yield tube(path, model.tendon_width[tendon] * self.length_m, "tendon")

    def _geom(self, geom: Any) -> Iterator[Shape]:
        kind, body, size = _Geom(geom.type[0]), int(geom.bodyid[0]), geom.size
        role = "body" if body in self.frames else "fixed"
        rotation = np.empty(9)
        mj.mju_quat2Mat(rotation, geom.quat)

        def placed(points: Any) -> list[tuple[str | None, Floats]]:
            return [self._point(body, geom.pos + rotation.reshape(3, 3) @ at) for at in points]

        if kind == _Geom.mjGEOM_PLANE:
            if self.data.geom_xmat[geom.id, 8] > 0.999:
                yield ground(self.data.geom_xpos[geom.id, 2] * self.length_m)
        elif kind in (_Geom.mjGEOM_SPHERE, _Geom.mjGEOM_CAPSULE):
            ends = (0,) if kind == _Geom.mjGEOM_SPHERE else (-size[1], size[1])
            yield tube(placed([(0, 0, end) for end in ends]), size[0] * self.length_m, role)
        elif len(vertices := self._vertices(kind, geom)):
            yield hull(self.frames.get(body), [at for _, at in placed(vertices)], role)

    def _vertices(self, kind: Any, geom: Any) -> Any:
        if kind == _Geom.mjGEOM_BOX:
            return _CORNERS * geom.size
        if kind == _Geom.mjGEOM_ELLIPSOID:
            return _COMPASS * geom.size
        if kind == _Geom.mjGEOM_CYLINDER:
            return _CYLINDER * geom.size[[0, 0, 1]]
        if kind != _Geom.mjGEOM_MESH:
            return []
        mesh = self.model.mesh(int(geom.dataid[0]))
        vertices = self.model.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]]
        # The outermost in each direction, judged as if the mesh were round.
        rounded = vertices / np.maximum(np.ptp(vertices, axis=0), 1e-12)
        return vertices[np.unique((rounded @ _COMPASS.T).argmax(axis=0))]

    def _bone(self, body: int) -> Shape:
        """A link without geometry: a line from its origin to its centre of mass."""
        ends = [self._point(body, at) for at in (np.zeros(3), self.model.body_ipos[body])]
        return tube(ends, self.model.stat.extent * self.length_m / 100)

    def _point(self, body: int, at: Floats) -> tuple[str | None, Floats]:
        """A point of a body, in metres: in its link's frame, or else in the world."""
        if body not in self.frames:
            at = self.data.xpos[body] + self.data.xmat[body].reshape(3, 3) @ at
        return self.frames.get(body), at * self.length_m
