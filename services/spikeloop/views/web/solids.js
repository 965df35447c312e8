// A record's shapes, placed in the world at a moment.

import { add, hullFaces, rotate, times } from "vectors.js";

const POSE = ["x", "y", "z", "qw", "qx", "qy", "qz"];
const WORLD = [[0, 0, 0], [1, 0, 0, 0]];

export class Solids {
  constructor({ shapes, joint }, store) {
    const ofType = (type) => shapes.filter((shape) => shape.type === type);
    this.store = store;
    this.tubes = ofType("tube");
    this.hulls = ofType("hull").map((hull) => ({ ...hull, faces: hullFaces(hull.vertices) }));
    this.spheres = ofType("moving_sphere");
    this.ground = ofType("ground")[0];
    this.needle = this.tubes.length || this.hulls.length ? null : joint;
  }

  /** Each solid has a role, points and a radius. A hull has faces, and a tube a strength. */
  bodyAt(timeS) {
    const read = (column) => this.store.frame(column, timeS);
    if (this.needle !== null) return needle(read(`position.${this.needle}`));
    const poses = new Map([[null, WORLD]]);
    const pose = (frame) => {
      if (!poses.has(frame)) {
        const values = POSE.map((part) => read(`${frame}.${part}`));
        poses.set(frame, [values.slice(0, 3), values.slice(3)]);
      }
      return poses.get(frame);
    };
    const place = (frame, at) => add(pose(frame)[0], rotate(pose(frame)[1], at));
    const tubes = this.tubes.map(({ role, points, radius, shade }) => ({
      role,
      radius,
      points: points.map(({ frame, at }) => place(frame, at)),
      strength: shade ? Math.abs(read(shade.column) / shade.full) || 0 : 1,
    }));
    const hulls = this.hulls.map(({ role, frame, vertices, faces }) => ({
      role,
      radius: 0,
      points: vertices.map((at) => place(frame, at)),
      faces,
      rotation: pose(frame)[1],
    }));
    return [...tubes, ...hulls].filter(({ points }) => points.flat().every(Number.isFinite));
  }

  /** Each sphere, and the way that it has come. */
  spheresAt(timeS) {
    return this.spheres.flatMap(({ start, velocity, radius }) => {
      const center = add(start, times(velocity, timeS));
      const course = { role: "course", radius: 0, points: [start, center] };
      return [{ role: "stimulus", radius, points: [center] }, course];
    });
  }
}

/** For a body without shapes: zero points down, as the built-in joint's does. */
function needle(angle) {
  const [hinge, tip] = [[0, 0, 0], [Math.sin(angle), 0, -Math.cos(angle)]];
  const pivot = { role: "fixed", radius: 0.06, points: [hinge] };
  return Number.isNaN(angle) ? [] : [{ role: "body", radius: 0.025, points: [hinge, tip] }, pivot];
}
