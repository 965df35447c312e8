// The report of a recorded run.

import { showRun } from "run.js";
import { Store } from "store.js";
import { Timeline } from "timeline.js";

export function show(main, { outline, status, stretches }) {
  const store = new Store(outline, stretches);
  showRun(main, outline, store, new Timeline(store.extent, store.windowS))(status);
}
