// Builds elements. Strings always become text, never markup.

export const INK = "#27303d";
export const MUTED = "#667080";
export const RULE = "#e8ebef";
export const ALARM = "#d1202f";
export const FONT = `11px ${getComputedStyle(document.body).fontFamily}`;

/** `el("p.note", {title: "…"}, children…)`. The attributes are optional. */
export function el(name, ...content) {
  const [tag, ...classes] = name.split(".");
  return fill(document.createElement(tag), classes, content);
}

export function svg(name, ...content) {
  const [tag, ...classes] = name.split(".");
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, content);
}

function fill(element, classes, content) {
  if (classes.length) element.classList.add(...classes);
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  element.append(...content.flat(2).filter(Boolean));
  return element;
}

export function swatch(color) {
  return el("i.swatch", { style: `background: ${color}` });
}

/** A titled picture. */
export function figure(title, aside, ...content) {
  const caption = el("figcaption", el("b", title), aside);
  return el("figure", { "aria-label": title }, caption, ...content);
}

/** Clears a canvas, and gives its context in CSS pixels with the size of its box. */
export function blank(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = FONT;
  context.lineCap = context.lineJoin = "round";
  return { context, width, height };
}

export function onResize(element, callback) {
  new ResizeObserver(() => element.clientWidth && callback()).observe(element);
}

export function number(value, digits = 4) {
  if (!Number.isFinite(value)) return "–";
  const rounded = Number(value.toPrecision(digits));
  const tiny = rounded !== 0 && Math.abs(rounded) < 1e-4;
  return (tiny ? rounded.toExponential() : String(rounded)).replaceAll("-", "−");
}

export function duration(us) {
  if (us >= 1e6) return `${number(us / 1e6, 3)} s`;
  return us >= 1e3 ? `${number(us / 1e3, 3)} ms` : `${number(us, 3)} µs`;
}

export function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

/** The largest of 1, 2 and 5 times a power of ten that is at most `value`. */
export function roundDown(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([5, 2].find((digit) => digit * power <= value) ?? 1);
}
