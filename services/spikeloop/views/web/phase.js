// The phase portrait of the sensed joint, over the range that is plotted.

import { axis, chart, padded } from "chart.js";
import { el, figure } from "dom.js";

const MOST_POINTS = 20_000;
const LONGEST_LINK_S = 0.04;

/** Each of the `orbits` has a store and a colour. */
export function phasePortrait(timeline, { joint, slide }, orbits, height) {
  const [name, unit, scale] = slide ? ["Position", "m", 1] : ["Angle", "°", 180 / Math.PI];
  const columns = [`position.${joint}`, `velocity.${joint}`];
  const tracesOf = (store) => columns.map((column) => store.traces.get(`frame/${column}`));
  const range = (which) => () => {
    const traces = orbits.map(({ store }) => tracesOf(store)[which]).filter(Boolean);
    const [least, most] = [traces.map((t) => t.least), traces.map((t) => t.most)];
    return padded(Math.min(...least) * scale, Math.max(...most) * scale);
  };
  const { box, plot } = chart(height, {
    padding: [6, 10, 0, 0],
    scales: { x: { time: false, range: range(0) }, y: { range: range(1) } },
    axes: [
      axis({ size: 22, space: 45, label: `${name} (${unit})` }),
      axis({ size: 40, space: 28, label: `Velocity (${unit}/s)` }),
    ],
    drawOver: (plot) => orbits.forEach((orbit) => drawOrbit(plot, orbit)),
    hooks: { setSize: [() => queueMicrotask(placeDots)] },
  });
  const dots = orbits.map(({ color }) => el("i.dot", { style: `background: ${color}` }));
  plot.over.append(...dots);

  function drawOrbit({ ctx }, { store, color, width }) {
    const [angle, velocity] = tracesOf(store);
    if (!angle) return;
    const [first, last] = timeline.range.map((timeS) => angle.index(store.windowAt(timeS)));
    const step = Math.ceil((last - first + 1) / MOST_POINTS);
    // Lines between distant samples would cut corners that the joint never cut.
    const linked = step * angle.stride * store.windowS <= LONGEST_LINK_S;
    ctx.beginPath();
    let penDown = false;
    for (let i = Math.max(0, first); i <= last; i += step) {
      const x = plot.valToPos(angle.low[i] * scale, "x", true);
      const y = plot.valToPos(velocity.low[i] * scale, "y", true);
      if (!linked) ctx.rect(x, y, devicePixelRatio, devicePixelRatio);
      else if (penDown) ctx.lineTo(x, y);
      else ctx.moveTo(x, y);
      penDown = Number.isFinite(x + y);
    }
    ctx.fillStyle = ctx.strokeStyle = color;
    ctx.lineWidth = (width ?? 1) * devicePixelRatio;
    ctx.lineJoin = "round";
    if (linked) ctx.stroke();
    else ctx.fill();
  }

  function placeDots() {
    orbits.forEach(({ store }, index) => {
      const [x, y] = columns.map((column) => store.frame(column, timeline.time) * scale);
      dots[index].hidden = !Number.isFinite(x + y);
      dots[index].style.left = `${plot.valToPos(x, "x")}px`;
      dots[index].style.top = `${plot.valToPos(y, "y")}px`;
    });
  }

  timeline.on("range", () => plot.batch(() => plot.setData([[0, 1], [null, null]])));
  timeline.on("time", placeDots);
  return figure("Phase portrait", null, box);
}
