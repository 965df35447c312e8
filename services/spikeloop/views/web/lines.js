// Strips of curves, with a legend that reads their values.

import { padded } from "chart.js";
import { el, figure, number, swatch } from "dom.js";
import { gapsOf, strip } from "strip.js";

/** Each of the `lines` has a store, a key, a node, a label and a colour. */
export function linePanel(timeline, { title, unit, lines }, height, options) {
  const { box, plot } = lineStrip(timeline, lines, height, options);
  const legend = lines.map((line, index) => {
    const value = el("output");
    const onclick = () => {
      plot.setSeries(index + 1, { show: !plot.series[index + 1].show });
      entry.setAttribute("aria-pressed", plot.series[index + 1].show);
    };
    const attributes = { onclick, "aria-pressed": true };
    const entry = el("button.entry", attributes, swatch(line.color), line.label, value);
    timeline.on("time", () => (value.value = reading(line, timeline.hover ?? timeline.time)));
    return entry;
  });
  return figure(title, [el("span.unit", unit), el("span.legend", legend)], box);
}

export function lineStrip(timeline, lines, height, options) {
  return strip(timeline, height, {
    series: lines.map(({ color, width }) => ({
      stroke: color,
      width: width ?? 1.25,
      pxAlign: 0,
      points: { space: 9, size: 4, fill: color },
    })),
    yRange: () => padded(...limits(lines)),
    data: (pixels) => envelopes(lines, timeline.range, pixels),
    gaps: gapsOf(lines[0].store, lines.map((line) => line.node)),
    ...options,
  });
}

/** The lowest and highest value of any of the lines, at any time. */
export function limits(lines) {
  const traces = lines.map(traceOf).filter(Boolean);
  return [Math.min(...traces.map((t) => t.least)), Math.max(...traces.map((t) => t.most))];
}

const traceOf = ({ store, key }) => store.traces.get(key);

function reading(line, timeS) {
  const [trace, window] = [traceOf(line), line.store.windowAt(timeS)];
  if (!trace) return "–";
  // Digits finer than the steps in which the values were packed would be noise.
  const step = 10 ** Math.ceil(Math.log10((trace.most - trace.least) / 1e4 || 1e-12));
  const ends = trace.extremes(window, window + 1);
  return [...new Set(ends.map((value) => number(Math.round(value / step) * step)))].join(" to ");
}

/** Every window if there is room, and otherwise both extremes of each pixel, so no peak is lost. */
function envelopes(lines, [from, to], pixels) {
  const { windowS } = lines[0].store;
  const stride = Math.max(...lines.map((line) => traceOf(line)?.stride ?? 1));
  const step = stride * Math.ceil((to - from) / windowS / pixels / stride);
  const starts = [];
  for (let n = Math.max(0, Math.floor(from / windowS / step) - 1); n <= to / windowS / step; n++) {
    starts.push(n * step);
  }
  const offsets = step === 1 ? [1] : [0.5 + step / 4, 0.5 + (3 * step) / 4];
  const times = starts.flatMap((start) => offsets.map((offset) => (start + offset) * windowS));
  const curves = lines.map(traceOf).map((trace) => {
    const values = [];
    for (const start of starts) {
      const [low, high] = trace?.extremes(start, start + step) ?? [];
      const falling = values.at(-1) > (low + high) / 2;
      const pair = low <= high ? (falling ? [high, low] : [low, high]) : [null, null];
      values.push(...pair.slice(0, offsets.length));
    }
    return values;
  });
  return [times, ...curves];
}
