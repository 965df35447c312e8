// The bar that plays, scrubs and zooms.

import { el } from "dom.js";

const SPEEDS = [0.01, 0.1, 0.25, 1, 4, 20];
const HINT = "Drag across a plot to zoom, click to seek, double-click to see it all.";

export function transport(timeline) {
  const play = el("button.play", { onclick: () => timeline.toggle() });
  const scrub = el("input.scrub", {
    type: "range",
    step: timeline.windowS,
    "aria-label": "Time",
    oninput: () => timeline.seek(scrub.valueAsNumber),
  });
  const clock = el("output.clock");
  const speed = el(
    "select",
    { "aria-label": "Speed", onchange: () => (timeline.speed = Number(speed.value)) },
    SPEEDS.map((value) => el("option", { value }, `${value}×`)),
  );
  speed.value = 1;
  const edges = ["From", "To"].map((name) =>
    el("input.edge", { type: "number", step: "any", "aria-label": name, onchange: typed }),
  );
  const button = (text, name, onclick) => el("button", { "aria-label": name, onclick }, text);

  function typed({ target }) {
    const [from, to] = timeline.range.with(edges.indexOf(target), target.valueAsNumber);
    if (from < to) timeline.zoom(from, to);
    else if (from >= to) {
      const start = target === edges[0] ? from : to - timeline.span;
      timeline.zoom(start, start + timeline.span);
    }
  }

  const decimals = Math.max(3, Math.ceil(-Math.log10(timeline.windowS)));
  timeline.on("range", () => {
    [scrub.min, scrub.max] = timeline.extent.map((edge) => edge.toFixed(6));
    edges.forEach((edge, side) => {
      if (edge !== document.activeElement) edge.value = +timeline.range[side].toFixed(decimals);
    });
  });
  timeline.on("time", () => {
    const label = timeline.playing ? "Pause" : timeline.live ? "Go live" : "Play";
    if (play.textContent !== label) play.textContent = label;
    scrub.value = timeline.time;
    clock.value = `${timeline.time.toFixed(decimals)} s`;
  });
  return el(
    "nav.transport",
    el("span", play, !timeline.live && speed),
    scrub,
    clock,
    el(
      "span",
      { title: HINT },
      [edges[0], "to", edges[1], "s"],
      button("+", "Zoom in", () => timeline.scale(0.5)),
      button("−", "Zoom out", () => timeline.scale(2)),
      button("All", "Show all", () => timeline.zoom()),
    ),
  );
}

export const hint = () => el("p.note.hint", HINT);
