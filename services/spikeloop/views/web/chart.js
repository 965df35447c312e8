// uPlot charts in the page's style.

import { FONT, MUTED, RULE, clamp, duration, el, number, onResize } from "dom.js";

export const GUTTER = 62;

const plots = [];

/** uPlot holds on to a chart that has left the page until it is destroyed. */
export function destroyCharts() {
  for (const plot of plots.splice(0)) plot.destroy();
}

export function axis(options = {}) {
  const line = { stroke: RULE, width: 1 };
  return {
    font: FONT,
    labelFont: FONT,
    labelSize: 16,
    stroke: MUTED,
    gap: 3,
    grid: line,
    ticks: { ...line, size: 3 },
    values: (_, splits) => splits.map((value) => number(value, 9)),
    ...options,
  };
}

/** The ticks of an axis whose values are the logarithms of microseconds. */
export const DURATIONS = {
  incrs: [1, 2, 4],
  values: (_, splits) => splits.map((value) => duration(10 ** value)),
};

/** A chart that fills the width of its `box`. `drawOver` paints on it, in device pixels. */
export function chart(height, { drawOver, hooks, ...options }) {
  const box = el("div.chart", { style: `height: ${height}px` });
  const paint = (plot) => {
    const { ctx, bbox } = plot;
    ctx.save();
    ctx.beginPath();
    ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
    ctx.clip();
    drawOver?.(plot);
    ctx.restore();
  };
  const settings = {
    width: 300,
    height,
    legend: { show: false },
    cursor: { show: false },
    series: [{}, {}],
    hooks: { draw: [paint], ...hooks },
    ...options,
  };
  const plot = new uPlot(settings, settings.series.map(() => []), box);
  plots.push(plot);
  onResize(box, () => plot.setSize({ width: box.clientWidth, height }));
  return { box, plot };
}

/** Two limits with some room around them, even if they are equal or unknown. */
export function padded(least, most) {
  if (!(least <= most)) return [0, 1];
  const flat = most - least <= 1e-9 * Math.abs(most) + 1e-20;
  const room = flat ? Math.abs(most) / 10 || 1 : (most - least) * 0.07;
  return [least - room, most + room];
}

/** A dashed line across a chart, at a value of its "x" or "y" scale. */
export function rule(plot, scale, value, color) {
  const { ctx, bbox } = plot;
  const at = clamp(plot.valToPos(value, scale, true), -1e6, 1e6);
  ctx.beginPath();
  ctx.moveTo(...(scale === "x" ? [at, bbox.top] : [bbox.left, at]));
  ctx.lineTo(...(scale === "x" ? [at, bbox.top + bbox.height] : [bbox.left + bbox.width, at]));
  ctx.setLineDash([4 * devicePixelRatio, 3 * devicePixelRatio]);
  ctx.lineWidth = devicePixelRatio;
  ctx.strokeStyle = color;
  ctx.stroke();
}
