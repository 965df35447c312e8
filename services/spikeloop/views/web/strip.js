// A chart over time. All strips of a page zoom together, and show the same playhead.

import { GUTTER, axis, chart } from "chart.js";
import { el } from "dom.js";

const AXIS_HEIGHT = 22;
const UNSEEN = "#8a93a333";

/** `gaps()` gives the unseen stretches in seconds, and `data(pixels)` what uPlot plots. */
export function strip(timeline, height, { y, yRange, series, data, gaps, labelled, drawOver }) {
  let dragged = false;
  const { box, plot } = chart(height + (labelled ? AXIS_HEIGHT : 0), {
    padding: [6, 14, labelled ? 0 : 4, 0],
    series: [{}, ...(series ?? [{}])],
    scales: {
      x: { time: false, range: () => timeline.range },
      y: { range: yRange ?? [0, 1] },
    },
    axes: [
      axis(labelled ? { size: AXIS_HEIGHT + 4, space: 70, values: seconds } : unlabelled),
      axis({ size: GUTTER, space: 20, ...y }),
    ],
    cursor: {
      y: false,
      points: { show: false },
      drag: { setScale: false, dist: 4, click: () => {} },
      bind: { dblclick: () => () => timeline.zoom() },
    },
    drawOver: (plot) => {
      drawOver?.(plot);
      for (const gap of gaps()) shade(plot, gap);
    },
    hooks: { setSelect: [zoomToSelection], setSize: [() => queueMicrotask(refresh)] },
  });
  const playhead = plot.over.appendChild(el("div.playhead"));
  const timeAt = (event) =>
    plot.posToVal(event.clientX - plot.over.getBoundingClientRect().left, "x");

  function zoomToSelection() {
    const { left, width } = plot.select;
    if (!width) return;
    dragged = true;
    timeline.zoom(plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
    plot.setSelect({ left: 0, width: 0 }, false);
  }

  function refresh() {
    const pixels = Math.max(1, Math.round(plot.bbox.width));
    plot.setData(data?.(pixels) ?? [timeline.range, [null, null]]);
  }

  plot.over.addEventListener("pointerdown", () => (dragged = false));
  plot.over.onclick = (event) => dragged || timeline.seek(timeAt(event));
  plot.over.onmousemove = (event) => timeline.point(timeAt(event));
  plot.over.onmouseleave = () => timeline.point(null);
  plot.over.onwheel = (event) => {
    const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (!event.ctrlKey && !sideways) return; // A plain wheel scrolls the page.
    event.preventDefault();
    const shift = ((event.deltaX || event.deltaY) / plot.over.clientWidth) * timeline.span;
    if (event.ctrlKey) timeline.scale(Math.exp(event.deltaY / 300), timeAt(event));
    else timeline.zoom(...timeline.range.map((edge) => edge + shift));
  };
  timeline.on("range", refresh);
  timeline.on("time", () => {
    playhead.style.left = `${(100 * (timeline.time - timeline.range[0])) / timeline.span}%`;
  });
  return { box, plot };
}

/** What a strip of these nodes should shade. */
export function gapsOf(store, nodes) {
  const ours = (gap) => nodes.includes(gap.node);
  return () =>
    store.gaps.filter(ours).map((gap) => [gap.first, gap.stop].map((n) => n * store.windowS));
}

const seconds = (_, splits) => splits.map((value) => `${+value.toFixed(6)} s`);
const unlabelled = { size: 0, space: 70, ticks: { show: false }, values: () => [] };

function shade(plot, gap) {
  const [left, right] = gap.map((timeS) => plot.valToPos(timeS, "x", true));
  plot.ctx.fillStyle = UNSEEN;
  plot.ctx.fillRect(left, plot.bbox.top, Math.max(2, right - left), plot.bbox.height);
}
