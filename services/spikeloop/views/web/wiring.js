// The wiring diagram: sensors, controllers, actuators and the body, in a loop.

import { INK, MUTED, el, number, svg } from "dom.js";

const WIDTH = 900;
const BOX_HEIGHT = 42;
const ROW = 84;
const TOP = 26;
// The middle and the width of each column's boxes.
const COLUMNS = {
  sensors: [100, 124],
  controllers: [335, 124],
  actuators: [615, 200],
  body: [835, 110],
};
const FEEDBACK = new Map([
  ["disconnected", "cut: the sensors get the initial state"],
  ["shuffled", "cut: the sensors get the disconnected stimuli, shuffled"],
]);

export function wiringDiagram({ wiring, channels, colors }) {
  if (!wiring) return el("p.note", "The wiring can't be read from this record's recipe.");
  const colorOf = (name) => new Map(colors).get(name) ?? INK;
  const controllers = Object.entries(wiring.controllers);
  const actuators = Object.entries(wiring.motor.actuators);
  const synapses = new Map(Object.entries(wiring.synapses));
  const rows = Math.max(channels.length, controllers.length, actuators.length, 1);
  const column = (kind, entries, describe) =>
    new Map(
      entries.map(([name, value], row) => {
        const [x, width] = COLUMNS[kind];
        const y = TOP + ROW * (row + 0.5 + (rows - entries.length) / 2);
        const place = { x, y, left: x - width / 2, right: x + width / 2, width };
        return [name, { name, color: INK, ...place, ...describe(value, name) }];
      }),
    );
  const sensors = column("sensors", channels, ([first, stop], name) => ({
    color: colorOf(name),
    detail: stop - first > 1 ? `eye, ${stop - first} columns` : "sensory channel",
  }));
  const cells = column("controllers", controllers, ({ neurons }, name) => {
    const silenced = wiring.silenced.filter((entry) => entry.split(".")[0] === name);
    const state = silenced.includes(name) ? "silenced" : `${silenced.length} silenced`;
    const size = `${neurons.toLocaleString("en")} neuron${neurons === 1 ? "" : "s"}`;
    return { color: colorOf(name), detail: silenced.length ? `${size}, ${state}` : size };
  });
  const motors = column("actuators", actuators, ({ unit }) => ({
    detail: unit.replaceAll("*", "·"),
  }));
  const [body] = column("body", [[wiring.body.model]], () => ({})).values();

  const links = [];
  for (const [name, { inputs }] of controllers) {
    const heard = Object.entries(inputs).flatMap(([by, all]) => all.map((from) => [by, from]));
    const sensed = heard.filter(([, from]) => from.includes("."));
    for (const entry of heard) {
      const [by, from] = entry;
      const [to, inhibits] = [cells.get(name), synapses.get(by)?.kind === "inhibitory"];
      const source = from.includes(".") ? sensors.get(from.split(".")[1]) : cells.get(from);
      if (!source) continue;
      const port = portOf(sensed.indexOf(entry), sensed.length);
      const route = cells.has(from) ? peer(source, to) : across(source, to, port);
      links.push(link(route, source.color, by, inhibits));
    }
  }
  for (const [name, { gains }] of actuators) {
    const muscles = Object.entries(gains).filter(([muscle]) => cells.has(muscle));
    muscles.forEach(([muscle, gain], index) => {
      const route = across(cells.get(muscle), motors.get(name), portOf(index, muscles.length));
      links.push(link(route, colorOf(muscle), `× ${number(gain)}`));
    });
    links.push(link(across(motors.get(name), body, 0), MUTED));
  }
  const bottom = TOP + rows * ROW + 14;
  const heads = Object.entries(COLUMNS).map(([name, [x]]) => svg("text.head", { x, y: 14 }, name));
  const boxes = [...sensors.values(), ...cells.values(), ...motors.values(), body].map(box);
  const size = { viewBox: `0 0 ${WIDTH} ${bottom + 10}`, role: "img", "aria-label": "Wiring" };
  const key = [...synapses].map(([name, { kind, g_spike, tau_ms }]) =>
    el("span.entry", el("b", name), `${kind}, ${number(g_spike)} µS, ${number(tau_ms)} ms`),
  );
  return [
    svg("svg.wiring", size, heads, feedback(body, sensors, bottom, wiring.arm), links, boxes),
    el("p.legend", key),
  ];
}

function box({ name, detail, color, x, y, left, width }) {
  const most = Math.floor(width / 7.5);
  const shown = name.length > most ? `${name.slice(0, most - 1)}…` : name;
  const frame = { x: left, y: y - BOX_HEIGHT / 2, width, height: BOX_HEIGHT, rx: 7 };
  return svg(
    "g",
    svg("title", name),
    svg("rect", { ...frame, stroke: color, fill: `${color}12` }),
    svg("text.name", { x, y: y + (detail ? -2 : 4) }, shown),
    svg("text", { x, y: y + 13 }, detail),
  );
}

/** How far below the middle of a box one of several links arrives. */
const portOf = (index, count) => BOX_HEIGHT * ((index + 1) / (count + 1) - 0.5);

// A route is the four points of a Bézier curve.

function across(from, to, port) {
  const [middle, y] = [(from.right + to.left) / 2, to.y + port];
  return [[from.right, from.y], [middle, from.y], [middle, y], [to.left - 1, y]];
}

/** Downwards on the left and upwards on the right, around any boxes between. */
function peer(from, to) {
  const edge = BOX_HEIGHT / 2;
  if (from === to) {
    const [x, y] = [from.x, from.y - edge];
    return [[x - 10, y], [x - 24, y - 26], [x + 24, y - 26], [x + 10, y - 1]];
  }
  const down = Math.sign(to.y - from.y);
  const [x, far] = [from.x - 32 * down, Math.abs(to.y - from.y) > 1.5 * ROW];
  const bulge = far ? x - down * (60 + Math.abs(to.y - from.y) / 20) : x;
  const [start, end] = [from.y + down * edge, to.y - down * (edge + 1)];
  return [[x, start], [bulge, start + 12 * down], [bulge, end - 12 * down], [x, end]];
}

/** An arrow, or for inhibition a line that ends in a disc. */
function link([a, b, c, d], color, label, inhibits = false) {
  const turn = (Math.atan2(d[1] - c[1], d[0] - c[0]) * 180) / Math.PI;
  const head = { fill: color, transform: `translate(${d}) rotate(${turn})` };
  const upright = a[0] === d[0];
  // Sloping links cross in the middle, so their labels sit a third of the way along.
  const [wa, wb, wc, wd] = upright || a[1] === d[1] ? [1, 3, 3, 1] : [8, 12, 6, 1];
  const along = (i) => (wa * a[i] + wb * b[i] + wc * c[i] + wd * d[i]) / (wa + wb + wc + wd);
  const [x, y] = [along(0), along(1)];
  return svg(
    inhibits ? "g.link.inhibitory" : "g.link",
    svg("path", { d: `M${a} C${b} ${c} ${d}`, stroke: color, fill: "none" }),
    inhibits ? svg("circle", { ...head, cx: -4, r: 4.5 }) : svg("path", { ...head, d: ARROW }),
    label && svg("text.label", { x, y: upright ? y + 1 : y - 5 }, label),
  );
}

const ARROW = "M0,0 L-9,4 L-9,-4 Z";

function feedback(body, sensors, bottom, arm) {
  const ends = [...sensors.values()];
  const top = Math.min(bottom, ...ends.map(({ y }) => y));
  const d = `M${body.x},${body.y + BOX_HEIGHT / 2} V${bottom} H8 V${top}`;
  const label = FEEDBACK.get(arm) ?? "feedback: the body's state";
  return svg(
    FEEDBACK.has(arm) ? "g.cut" : "g",
    svg("path", { d, stroke: MUTED, fill: "none" }),
    ends.map(({ y, left }) => link([[8, y], [8, y], [8, y], [left - 1, y]], MUTED)),
    svg("text.label", { x: WIDTH / 2, y: bottom - 6 }, label),
  );
}
