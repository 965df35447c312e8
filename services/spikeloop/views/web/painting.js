// Paints solids on a 2D canvas, from the back to the front.

import { MUTED, clamp, number, roundDown } from "dom.js";
import { dot, mean, rotate } from "vectors.js";

const WHITE = [255, 255, 255];
const BLACK = [20, 26, 36];
const LIGHT = [-0.35, 0.6, 0.72];
const GRID_LINES = 7;

const SOLIDS = new Map([
  ["body", { color: [186, 200, 218] }],
  ["fixed", { color: [120, 128, 140] }],
  ["stimulus", { color: [30, 34, 42] }],
]);
/** Paths run inside a body, so they are painted over it. `dash` is in widths. */
const PATHS = new Map([
  ["tendon", { color: [200, 60, 0], width: 1.3 }],
  ["push_rod", { color: [110, 70, 170], width: 1.6 }],
  ["muscle", { color: [190, 30, 90], width: 1.9 }],
  ["pressure_chamber", { color: [0, 100, 180], width: 2.6 }],
  ["passive", { color: [0, 130, 95], width: 0.9, dash: [1.2, 2] }],
  ["course", { color: [120, 128, 140], width: 0.2, dash: [6, 10] }],
]);
const OTHER_PATH = { color: BLACK, width: 1 };

export const isPath = (role) => !SOLIDS.has(role);
export const pathColor = (role) => mix((PATHS.get(role) ?? OTHER_PATH).color, WHITE, 0);

export function paint(context, view, solids, ground) {
  if (ground) paintGround(context, view, ground.height, solids);
  const depth = ({ points }) => view.seen(mean(points))[2];
  const ordered = solids.map((solid) => [depth(solid), solid]).sort(([a], [b]) => a - b);
  for (const [, solid] of ordered.filter(([, { role }]) => !isPath(role))) {
    const { color } = SOLIDS.get(solid.role);
    context.globalAlpha = solid.role === "stimulus" ? 0.8 : 1;
    (solid.faces ? paintHull : paintTube)(context, view, solid, color);
  }
  context.globalAlpha = 1;
  for (const [, path] of ordered.filter(([, { role }]) => isPath(role))) {
    paintPath(context, view, path);
  }
}

/** Points out a body that may be a speck in its world. */
export function paintRing(context, view, solids) {
  if (!solids.length) return;
  const [x, y] = view.project(mean(solids.map(({ points }) => mean(points))));
  context.beginPath();
  context.arc(x, y, 9, 0, 2 * Math.PI);
  stroke(context, MUTED, 1);
  context.fillStyle = MUTED;
  context.fillText("body", x - 12, y + 21);
}

export function paintScaleBar(context, { scale, height }) {
  const metres = roundDown(70 / scale);
  const [factor, unit] = metres < 0.01 ? [1e3, "mm"] : metres < 1 ? [100, "cm"] : [1, "m"];
  context.fillStyle = MUTED;
  context.fillRect(10, height - 11, metres * scale, 1.5);
  context.fillText(`${number(metres * factor)} ${unit}`, 15 + metres * scale, height - 7);
}

function paintTube(context, view, { points, radius }, color) {
  const width = Math.max(2, 2 * radius * view.scale);
  trace(context, points.map(view.project));
  stroke(context, mix(color, BLACK, 0.45), width);
  // Narrower and lighter strokes make it look round.
  for (const share of [1, 0.8, 0.55]) {
    stroke(context, mix(color, WHITE, 0.55 * (1 - share)), share * Math.max(1, width - 2));
  }
}

function paintHull(context, view, { points, faces, rotation }, color) {
  const corners = points.map(view.project);
  for (const face of faces) {
    const normal = view.seen(rotate(rotation, face.normal));
    if (normal[2] <= 0) continue;
    trace(context, face.corners.map((n) => corners[n]));
    context.closePath();
    context.fillStyle = mix(color, BLACK, 0.33 * (1 - dot(normal, LIGHT)));
    context.fill();
    stroke(context, context.fillStyle, 0.6);
  }
}

function paintPath(context, view, { role, points, radius, strength = 1 }) {
  const { color, width, dash = [] } = PATHS.get(role) ?? OTHER_PATH;
  const pixels = width * Math.max(2, 2 * radius * view.scale);
  trace(context, points.map(view.project));
  context.setLineDash(dash.map((length) => length * pixels));
  stroke(context, mix(color, WHITE, 0.5), pixels + 1);
  stroke(context, mix(color, WHITE, 0.95 * (1 - clamp(strength, 0, 1)) ** 1.5), pixels);
  context.setLineDash([]);
}

/** A grid, and on it the shadows of a light straight above. */
function paintGround(context, view, height, solids) {
  const below = ([x, y]) => view.project([x, y, height]);
  for (const { role, points, radius, faces } of solids) {
    if (role !== "body") continue;
    const shadow = points.map(below);
    context.fillStyle = "#e3e7ec";
    for (const outline of faces?.map((face) => face.corners.map((n) => shadow[n])) ?? [shadow]) {
      trace(context, outline);
      if (faces) context.fill();
      stroke(context, context.fillStyle, Math.max(0.6, radius * view.scale));
    }
  }
  const step = roundDown(view.width / view.scale / 5);
  const [x, y] = view.target.map((value) => Math.round(value / step) * step);
  const reach = GRID_LINES * step;
  for (let n = -GRID_LINES; n <= GRID_LINES; n++) {
    trace(context, [[x + n * step, y - reach], [x + n * step, y + reach]].map(below));
    stroke(context, "#27303d1c", 1);
    trace(context, [[x - reach, y + n * step], [x + reach, y + n * step]].map(below));
    stroke(context, "#27303d1c", 1);
  }
}

function trace(context, points) {
  context.beginPath();
  context.moveTo(points[0][0] - 0.01, points[0][1]); // Even one point leaves a round mark.
  for (const [x, y] of points) context.lineTo(x, y);
}

function stroke(context, style, width) {
  context.strokeStyle = style;
  context.lineWidth = width;
  context.stroke();
}

function mix(color, other, share) {
  return `rgb(${color.map((value, i) => Math.round(value + (other[i] - value) * share))})`;
}
