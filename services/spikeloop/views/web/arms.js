// The page that compares the arms of an experiment.

import { padded } from "chart.js";
import { el, swatch } from "dom.js";
import { limits, linePanel } from "lines.js";
import { phasePortrait } from "phase.js";
import { rasterPanel } from "rasters.js";
import { bodyCamera, sceneViews } from "scene.js";
import { Store } from "store.js";
import { Timeline } from "timeline.js";
import { hint, transport } from "transport.js";
import { detailNote, heading, modelSections } from "words.js";

export function show(main, { title, headings, notes, arms }) {
  arms.forEach((arm, index) => {
    arm.store = new Store(arm.outline, arm.stretches);
    // Earlier arms are wider, so one that a later arm repeats still shows beneath it.
    arm.width = 1.1 + 0.45 * (arms.length - 1 - index);
  });
  const [{ outline, status, store }] = arms;
  const end = Math.max(...arms.map((arm) => arm.store.extent[1]));
  const timeline = new Timeline([0, end], store.windowS);
  const evidence = status.verdicts.find((verdict) => verdict.title === "Evidence");
  const camera = bodyCamera();
  main.replaceChildren(
    heading(title, `${evidence.headline}: ${evidence.detail}`),
    table(headings, arms),
    el("ul.notes", notes.map((note) => el("li", note))),
    el(
      "div",
      transport(timeline),
      overlay(timeline, arms),
      arms.map((arm) => armSection(timeline, arm, arms, camera)),
      el("div.remarks", detailNote(outline), hint()),
    ),
    ...modelSections(outline),
  );
}

function table(headings, arms) {
  const row = ({ color, row: [name, ...cells] }) =>
    el("tr", el("th", swatch(color), name), cells.map((cell) => el("td", cell)));
  const head = el("tr", headings.map((text) => el("th", text)));
  return el("div.scrolls", el("table.arms", el("thead", head), el("tbody", arms.map(row))));
}

/** The sensed joint in all the arms at once. */
function overlay(timeline, arms) {
  const { scene, panels } = arms[0].outline;
  if ((scene?.joint ?? null) === null) return null;
  const lines = arms.map((arm) => ({ ...arm, key: "angle", label: arm.name }));
  const panel = { ...panels[0], lines };
  const angles = linePanel(timeline, panel, 238, { labelled: true });
  return el("div.columns", phasePortrait(timeline, scene, arms, 260), angles);
}

/** The arms share their camera and their scales, so that sizes compare. */
function armSection(timeline, { name, color, outline, store }, arms, camera) {
  const { body, senses } = sceneViews(timeline, outline.scene, store, "Body", camera);
  const eyes = senses.filter((figure) => figure.getAttribute("aria-label") === "Eye");
  const panels = outline.panels
    .filter(({ title }) => ["Angle", "Stimulus", "Activation"].includes(title))
    .map((panel) => {
      const lines = panel.lines.map((line) => ({ ...line, store }));
      const everywhere = arms.flatMap(({ store }) => lines.map(({ key }) => ({ key, store })));
      const yRange = padded(...limits(everywhere));
      return linePanel(timeline, { ...panel, lines }, 64, { yRange });
    });
  const spikes = rasterPanel(timeline, outline, store, "Spikes", { labelled: true });
  const pictures = el("div.pictures", body, el("div.senses", eyes));
  return el(
    "section.arm",
    el("h2", el("span", swatch(color), name)),
    el("div.columns", pictures, el("div.plots", panels, spikes)),
  );
}
