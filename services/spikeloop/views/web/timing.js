// Each node's punctuality: the distribution of its windows' times, and their course.

import { DURATIONS, axis, chart, rule } from "chart.js";
import { ALARM, MUTED, el, figure, swatch } from "dom.js";
import { limits, lineStrip } from "lines.js";
import { drawMarks } from "rasters.js";

const HEIGHT = 84;
const LOST = "#8a93a3";
const CALLBACK = "#aab2bf";

/** Gives the section, and the function that takes the `timing` of a status. */
export function timingSection(timeline, outline, store) {
  if (outline.pacing === "in_process") {
    const note = "This run was simulated in one process, so it has no deadlines and no timing.";
    return { section: el("section", el("h2", "Timing"), el("p.note", note)), update() {} };
  }
  const colors = new Map(outline.colors);
  const lines = outline.nodes.map((node) => {
    return { store, node, key: `finish/${node}`, color: colors.get(node), width: 1 };
  });
  const deadline = outline.pacing === "paced" ? Math.log10(outline.clock.window_us) : null;
  const range = () => {
    const [least, most] = limits(lines);
    return [Math.min(least, 1.9), Math.max(most, deadline ?? 2) + 0.45];
  };
  const rows = new Map(lines.map((line) => [line.node, row(line)]));

  function row(line) {
    const caption = el("span.unit");
    const course = lineStrip(timeline, [line], HEIGHT, {
      labelled: true,
      y: { ...DURATIONS, space: 14 },
      yRange: range,
      drawOver(plot) {
        const { top, height } = plot.bbox;
        const [lost, missed] = ["lost", "missed"].map((k) => store.marks.get(`${k}/${line.node}`));
        drawMarks(plot, lost, { rows: 1, top, color: LOST, height });
        drawMarks(plot, missed, { rows: 1, top, color: ALARM, height: 7 * devicePixelRatio });
        if (deadline !== null) rule(plot, "y", deadline, ALARM);
      },
    });
    const spread = distribution(line.color, deadline, outline.bins_per_decade, range);
    const name = figure(line.node, null, spread.box);
    const finish = figure("Finish", caption, course.box);
    return { element: el("div.columns.timing", name, finish), caption, spread };
  }

  const key = el(
    "span.legend",
    el("span.entry", swatch(CALLBACK), "callback: the work alone"),
    el("span.entry", swatch(MUTED), "finish: from release to the end of the work"),
    deadline !== null && el("span.entry", swatch(ALARM), "deadline, and each miss"),
  );
  return {
    section: el("section", el("h2", "Timing", key), [...rows.values()].map((row) => row.element)),
    update(timing) {
      for (const { node, caption, histograms } of timing.filter(({ node }) => rows.has(node))) {
        rows.get(node).caption.textContent = caption;
        rows.get(node).spread.show(histograms);
      }
    },
  };
}

/** Counts are on a logarithmic axis too, so that a single late window shows. */
function distribution(color, deadline, binsPerDecade, range) {
  const paths = uPlot.paths.stepped({ align: 1 });
  const floor = -0.5;
  const area = (stroke, fill) => ({ stroke, fill, paths, fillTo: floor, points: { show: false } });
  const counts = (_, splits) => splits.map((power) => COUNTS.format(10 ** power));
  const { box, plot } = chart(HEIGHT + 22, {
    padding: [4, 14, 0, 0],
    series: [{}, area(CALLBACK, `${CALLBACK}66`), area(color, `${color}55`)],
    scales: {
      x: { time: false, range: () => [0.5, range()[1]] },
      y: { range: (_, least, most) => [floor + 0.05, Math.max(most ?? 0, 1) + 0.2] },
    },
    axes: [
      axis({ size: 26, space: 44, ...DURATIONS }),
      axis({ size: 40, space: 18, incrs: [1, 2, 3], values: counts, label: "Windows" }),
    ],
    drawOver: (plot) => deadline !== null && rule(plot, "x", deadline, ALARM),
  });
  const heights = (bins) => Array.from(bins, (count) => (count ? Math.log10(count) : floor - 1));
  const show = ([finish, callback]) => {
    const edges = Array.from(finish, (_, bin) => bin / binsPerDecade);
    plot.setData([edges, heights(callback), heights(finish)]);
  };
  return { box, show };
}

const COUNTS = new Intl.NumberFormat("en", { notation: "compact" });
