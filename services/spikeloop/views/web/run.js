// The page of one run, which the report and the live page share.

import { INK, el } from "dom.js";
import { linePanel } from "lines.js";
import { phasePortrait } from "phase.js";
import { rasterPanel } from "rasters.js";
import { sceneViews } from "scene.js";
import { timingSection } from "timing.js";
import { hint, transport } from "transport.js";
import { detailNote, heading, modelSections, verdictCard } from "words.js";

/** Fills `main`, and gives the function that shows a status. */
export function showRun(main, outline, store, timeline) {
  const verdicts = el("div.verdicts");
  const notice = el("p.notice", { role: "status" });
  const { body, senses } = sceneViews(timeline, outline.scene, store);
  const joint = outline.scene?.joint ?? null;
  const orbits = [{ store, color: INK }];
  const phase = joint !== null && phasePortrait(timeline, outline.scene, orbits, 250);
  const panels = outline.panels.map((panel) => {
    const lines = panel.lines.map((line) => ({ ...line, store }));
    const leading = lines[0].key === "angle";
    return linePanel(timeline, { ...panel, lines }, leading ? 110 : 72, { labelled: leading });
  });
  const spikes = rasterPanel(timeline, outline, store, "Spikes", { labelled: true });
  const timing = timingSection(timeline, outline, store);
  const pictures = el("div.pictures", body, el("div.senses", senses), phase);
  main.replaceChildren(
    heading(outline.name, outline.subtitle),
    verdicts,
    notice,
    el(
      "div",
      transport(timeline),
      el("div.columns", pictures, el("div.plots", panels, spikes)),
      el("div.remarks", detailNote(outline), hint()),
      timing.section,
    ),
    ...modelSections(outline),
  );
  return (status) => {
    verdicts.replaceChildren(...status.verdicts.map(verdictCard));
    notice.textContent = status.notice ?? "";
    timing.update(status.timing);
  };
}
