// Spikes, and other marks in time.

import { duration, el, figure } from "dom.js";
import { gapsOf, strip } from "strip.js";

const ROW_HEIGHT = 24;
const POPULATION_HEIGHT = 64;

/** All of a run's spikes: a band for each controller and each sensory channel. */
export function rasterPanel(timeline, outline, store, title, options) {
  let height = 0;
  const bands = outline.rasters.map((raster) => {
    const grain = outline.detail.rasters[raster.key];
    const band = { ...raster, ...grain, rows: Math.ceil(raster.units / grain.every), top: height };
    height += band.height = raster.units > 1 ? POPULATION_HEIGHT : ROW_HEIGHT;
    return band;
  });
  const { box, plot } = strip(timeline, height + 10, {
    y: { splits: () => [] },
    gaps: gapsOf(store, outline.nodes),
    drawOver(plot) {
      const scale = plot.bbox.height / height;
      for (const { key, color, rows, top, height } of bands) {
        const place = { top: plot.bbox.top + (top + 3) * scale, height: (height - 6) * scale };
        drawMarks(plot, store.marks.get(key), { color, rows, ...place });
      }
    },
    ...options,
  });
  for (const band of bands) {
    const style = `top: ${(100 * band.top) / height}%; height: ${(100 * band.height) / height}%`;
    const [name, source] = band.label.split(".").reverse();
    const kind = band.units > 1 ? `${band.units.toLocaleString("en")} units` : source && "sensor";
    const label = el("span", { title: band.label }, name, kind && el("small", kind));
    plot.over.append(el("div.band", { style }, label));
  }
  const remarks = bands.map((band) => remark(band, outline.clock)).filter(Boolean);
  return figure(title, el("span.unit", remarks.join("; ")), box);
}

function remark({ label, every, tick_us }, clock) {
  const thinned = every > 1 && `1 unit in ${every}`;
  const merged = tick_us > clock.neural_us && `in bins of ${duration(tick_us)}`;
  return (thinned || merged) && `${label}: ${[thinned, merged].filter(Boolean).join(", ")}`;
}

/** Every mark in view colours at least one pixel. Among many rows, crowds are darker. */
export function drawMarks(plot, marks, { color, rows, top, height }) {
  const { min: from, max: to } = plot.scales.x;
  const width = Math.round(plot.bbox.width / devicePixelRatio);
  if (!marks || !(width > 0 && from < to)) return;
  const lines = Math.max(1, Math.min(rows, Math.round(height / devicePixelRatio)));
  const counts = new Uint32Array(width * lines);
  const [ticks, units, perS] = [marks.ticks.values, marks.rows.values, width / (to - from)];
  const thickness = Math.max(1, Math.round(marks.tickS * perS));
  let most = 1;
  for (let i = marks.before(from - marks.tickS), stop = marks.before(to); i < stop; i++) {
    const left = Math.floor((ticks[i] * marks.tickS - from) * perS);
    const line = (lines - 1 - Math.floor((units[i] * lines) / rows)) * width;
    for (let x = Math.max(0, left); x < Math.min(width, left + thickness); x++) {
      most = Math.max(most, ++counts[line + x]);
    }
  }
  const faintest = rows > 1 ? 0.45 : 1;
  const image = new ImageData(width, lines);
  const rgb = [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16));
  counts.forEach((count, i) => {
    if (!count) return;
    image.data.set(rgb, 4 * i);
    image.data[4 * i + 3] = 255 * (faintest + ((1 - faintest) * count) / most);
  });
  const canvas = el("canvas", { width, height: lines });
  canvas.getContext("2d").putImageData(image, 0, 0);
  plot.ctx.imageSmoothingEnabled = false;
  plot.ctx.drawImage(canvas, plot.bbox.left, top, plot.bbox.width, height);
}
