// The live page: the report's view, fed by `spikeloop watch`.

import { destroyCharts } from "chart.js";
import { el } from "dom.js";
import { showRun } from "run.js";
import { Store } from "store.js";
import { Timeline } from "timeline.js";
import { unpack } from "unpack.js";
import { heading } from "words.js";

const MOST_WAITING = 3000;

export function show(main) {
  const offline = el("p.notice.offline", "No connection to spikeloop watch. Trying again…");
  offline.hidden = true;
  main.before(offline);
  main.replaceChildren(heading("spikeloop watch", "Waiting for a run to start…"));
  let shown, store, timeline, showStatus;

  function take({ outline, status, stretches }) {
    if (outline && JSON.stringify(outline) !== JSON.stringify(shown)) {
      if (outline.id !== shown?.id) store = new Store(outline);
      shown = outline;
      timeline?.close();
      destroyCharts();
      timeline = new Timeline(store.extent, store.windowS, true);
      showStatus = showRun(main, outline, store, timeline);
      document.title = `${outline.name} (live)`;
    }
    if (status) showStatus(status);
    for (const stretch of stretches ?? []) store.add(stretch);
    if (!status) timeline.grow(store.extent);
  }

  const waiting = [];
  async function work() {
    while (waiting.length) {
      // Unpacking them together gives the plots no turn to redraw in between.
      const messages = await Promise.all(waiting.map(unpack));
      waiting.splice(0, messages.length);
      messages.forEach(take);
    }
  }

  function connect() {
    const events = new EventSource("events");
    events.onopen = () => (offline.hidden = true);
    events.onerror = () => (offline.hidden = false);
    events.onmessage = ({ data }) => {
      if (waiting.push(data) === 1) work();
      if (waiting.length > MOST_WAITING) {
        events.close(); // Too slow to keep up: skip ahead, and leave a gap.
        setTimeout(connect, 5000);
      }
    };
  }
  connect();
}
