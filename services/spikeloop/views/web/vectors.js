// Points as [x, y, z], rotations as [w, x, y, z], and convex hulls.

export const add = (a, b) => [a[0] + b[0], a[1] + b[1], a[2] + b[2]];
export const subtract = (a, b) => [a[0] - b[0], a[1] - b[1], a[2] - b[2]];
export const times = (a, k) => [a[0] * k, a[1] * k, a[2] * k];
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const mean = (points) => times(points.reduce(add), 1 / points.length);
export const cross = (a, b) => [
  a[1] * b[2] - a[2] * b[1],
  a[2] * b[0] - a[0] * b[2],
  a[0] * b[1] - a[1] * b[0],
];

export function rotate([w, ...axis], point) {
  const twice = times(cross(axis, point), 2);
  return add(add(point, times(twice, w)), cross(axis, twice));
}

/** The smallest box around some balls, as its lowest and highest corner. */
export function bounds(balls) {
  const [low, high] = [Array(3).fill(Infinity), Array(3).fill(-Infinity)];
  for (const [point, radius] of balls) {
    point.forEach((value, axis) => {
      if (value - radius < low[axis]) low[axis] = value - radius;
      if (value + radius > high[axis]) high[axis] = value + radius;
    });
  }
  return [low, high];
}

/** The faces of a few dozen vertices' hull: each an outward normal, and its corners in order. */
export function hullFaces(vertices) {
  const size = Math.hypot(...subtract(...bounds(vertices.map((vertex) => [vertex, 0]))));
  const tolerance = size * 1e-6;
  const faces = new Map();
  vertices.forEach((origin, i) => {
    const offsets = vertices.map((vertex) => subtract(vertex, origin));
    for (let j = i + 1; j < vertices.length; j++) {
      for (let k = j + 1; k < vertices.length; k++) {
        const across = cross(offsets[j], offsets[k]);
        const area = Math.hypot(...across);
        for (const side of area > tolerance * size ? [1, -1] : []) {
          const normal = times(across, side / area);
          if (offsets.some((offset) => dot(offset, normal) > tolerance)) continue;
          const corners = [...offsets.keys()].filter((n) => dot(offsets[n], normal) > -tolerance);
          faces.set(`${corners} ${Math.sign(dot(normal, [1, Math.E, Math.PI]))}`, {
            normal,
            corners: inOrder(corners, vertices, normal),
          });
        }
      }
    }
  });
  return [...faces.values()];
}

function inOrder(corners, vertices, normal) {
  const middle = mean(corners.map((n) => vertices[n]));
  const u = subtract(vertices[corners[0]], middle);
  const v = cross(normal, u);
  const turn = (n) => {
    const offset = subtract(vertices[n], middle);
    return Math.atan2(dot(offset, v), dot(offset, u));
  };
  return corners.sort((a, b) => turn(a) - turn(b));
}
