// The animations: the body, the world around it, and what its eyes see.

import { Camera } from "camera.js";
import { blank, el, figure, onResize, swatch } from "dom.js";
import { isPath, paint, paintRing, paintScaleBar, pathColor } from "painting.js";
import { retinaView } from "retina.js";
import { Solids } from "solids.js";

const FRAMING_MOMENTS = 150;
const HINT = "Drag to turn, Ctrl and wheel to zoom, double-click to reset.";

export const bodyCamera = () => new Camera({ follows: true });

/** Gives the figure of the body, and the smaller figures of the world and the eyes. */
export function sceneViews(timeline, scene, store, title = "Body", camera = bodyCamera()) {
  if (!scene?.shapes.length && typeof scene?.joint !== "string") {
    const note = el("p.note", "There is no state of the plant to draw.");
    return { body: figure(title, null, note), senses: [] };
  }
  const solids = new Solids(scene, store);
  const kinds = [...new Set(solids.tubes.map(({ role }) => role).filter(isPath))];
  const key = kinds.map((kind) => {
    return el("span.entry", swatch(pathColor(kind)), kind.replaceAll("_", " "));
  });
  const remarks = [
    solids.needle !== null && `the joint ${solids.needle}, as a needle`,
    scene.unreadable > 0 && `shapes that can't be drawn: ${scene.unreadable}`,
  ];
  const body = figure(
    title,
    [el("span.unit", remarks.filter(Boolean).join("; ")), el("span.legend", key)],
    animation(timeline, solids, camera, (timeS) => solids.bodyAt(timeS)),
  );
  const retinas = scene.shapes.filter(({ type }) => type === "retina");
  const senses = retinas.map((retina) => retinaView(timeline, retina, store));
  if (solids.spheres.length) {
    const all = (timeS) => [...solids.bodyAt(timeS), ...solids.spheresAt(timeS)];
    const world = animation(timeline, solids, new Camera({ follows: false }), all);
    senses.push(figure("World", null, world));
  }
  return { body, senses };
}

function animation(timeline, solids, camera, solidsAt) {
  const canvas = el("canvas.scene", { title: HINT });
  const [start, end] = solids.store.extent;
  for (let n = 0; n <= FRAMING_MOMENTS; n++) {
    // Uneven steps, which no rhythm can fall in with.
    camera.include(solidsAt(start + (end - start) * (n / FRAMING_MOMENTS) ** 1.5));
  }
  let drawnS = null;

  function draw() {
    drawnS = timeline.time;
    const shown = solidsAt(Math.min(drawnS, solids.store.extent[1]));
    if (timeline.live) camera.include(shown);
    const { context, width, height } = blank(canvas);
    const view = camera.view(width, height, shown);
    if (!view) return;
    paint(context, view, shown, solids.ground);
    if (!camera.follows) paintRing(context, view, solids.bodyAt(drawnS));
    if (solids.needle === null) paintScaleBar(context, view);
  }

  camera.attach(canvas);
  camera.listeners.push(draw);
  onResize(canvas, draw);
  timeline.on("time", () => timeline.time !== drawnS && draw());
  return canvas;
}
