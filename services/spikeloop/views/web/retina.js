// What an eye sees: a patch for each recorded column, as dark as the column is covered.

import { MUTED, blank, clamp, el, figure, onResize } from "dom.js";

const MARGIN = 8;
const MOST_MEASURED = 200;

export function retinaView(timeline, { name, columns, fwhm_deg }, store) {
  const canvas = el("canvas.scene");
  const points = columns.map((column) => [-column.azimuth_deg, -column.elevation_deg]);
  const radius = 0.85 * (spacing(points) ?? fwhm_deg);
  const [[left, right], [top, bottom]] = [0, 1].map((axis) => {
    const values = points.map((point) => point[axis]).sort((a, b) => a - b);
    return [values[0] - radius, values.at(-1) + radius];
  });

  function draw() {
    const { context, width, height } = blank(canvas);
    const room = [(width - 2 * MARGIN) / (right - left), (height - 2 * MARGIN) / (bottom - top)];
    const scale = Math.max(0, Math.min(...room));
    const disc = ([x, y], size, color) => {
      context.beginPath();
      const [u, v] = [x - (left + right) / 2, y - (top + bottom) / 2];
      context.arc(width / 2 + u * scale, height / 2 + v * scale, size, 0, 2 * Math.PI);
      context.fillStyle = color;
      context.fill();
    };
    const shades = columns.map(({ column }) => {
      const covered = clamp(store.frame(column, timeline.time), 0, 1);
      return Number.isNaN(covered) ? "transparent" : `hsl(218 20% ${90 - 80 * covered}%)`;
    });
    // With ever smaller discs on top, each place takes the shade of about its nearest column.
    for (const share of [1, 0.8, 0.6]) {
      points.forEach((point, n) => disc(point, share * radius * scale, shades[n]));
    }
    for (const point of points) disc(point, 0.7, "#8a93a3");
    context.fillStyle = MUTED;
    context.fillText(`${Math.round(right - left)}°`, 4, height - 4);
  }

  onResize(canvas, draw);
  timeline.on("time", draw);
  return figure("Eye", el("span.unit", name), canvas);
}

/** The median distance from a column to its nearest neighbour. */
function spacing(points) {
  const nearest = points.slice(0, MOST_MEASURED).map(([x, y]) => {
    const distances = points.map(([u, v]) => Math.hypot(u - x, v - y) || Infinity);
    return distances.reduce((a, b) => Math.min(a, b));
  });
  return nearest.filter(Number.isFinite).sort((a, b) => a - b)[nearest.length >> 1];
}
