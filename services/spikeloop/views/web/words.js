// The parts of a page that are text: its heading, verdicts, evidence and parameters.

import { duration, el } from "dom.js";
import { wiringDiagram } from "wiring.js";

export function heading(title, subtitle) {
  return el("header", el("h1", title), el("p", subtitle));
}

export function verdictCard({ title, headline, detail, tone }) {
  return el(`div.verdict.${tone}`, el("h3", title), el("strong", headline), el("p", detail));
}

/** Says where a page holds less than the record does. */
export function detailNote({ detail, clock }) {
  const span = (windows) => duration(windows * clock.window_us);
  const merged = detail.misses.tick_us > clock.window_us;
  const remarks = [
    detail.line_windows > 1 && `Curves keep the extremes of each ${span(detail.line_windows)}.`,
    detail.frame_windows > 1 && `Motion is sampled every ${span(detail.frame_windows)}.`,
    merged && `Misses are marked in bins of ${duration(detail.misses.tick_us)}.`,
  ];
  return el("p.note", remarks.filter(Boolean).join(" "));
}

export function modelSections(outline) {
  const evidence = [el("h2", "Evidence"), pairs(outline.evidence)];
  const provenance = [el("h2", "Provenance"), pairs(outline.provenance)];
  const tables = outline.parameters.map(([name, rows]) => el("div", el("h3", name), pairs(rows)));
  return [
    el(
      "div.columns.model",
      el("section", evidence, provenance),
      el("section", el("h2", "Wiring"), wiringDiagram(outline)),
    ),
    el("section", el("h2", "Parameters"), el("div.parameters", tables)),
  ];
}

function pairs(rows) {
  return el("dl", rows.map(([name, value]) => el("div", el("dt", name), el("dd", value))));
}
