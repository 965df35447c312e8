// What all the pictures of a page share: the moment that is shown, and the range that is plotted.

import { clamp } from "dom.js";

const LIVE_SPAN_S = 10;
const NARROWEST_WINDOWS = 4;

export class Timeline {
  time = 0;
  hover = null;
  speed = 1;
  #listeners = { range: [], time: [] };
  #stale = new Set();
  #playedAtMs = 0;

  /** While a live timeline plays, it stays at the newest window. */
  constructor(extent, windowS, live = false) {
    Object.assign(this, { extent, windowS, live, playing: live });
    this.range = live ? [0, LIVE_SPAN_S] : this.#whole;
  }

  get span() {
    return this.range[1] - this.range[0];
  }

  get #whole() {
    const [start, end] = this.extent;
    const least = this.live ? LIVE_SPAN_S : NARROWEST_WINDOWS * this.windowS;
    return [start, Math.max(end, start + least)];
  }

  /** "range" is told of new ranges and new samples; "time" of those, and of each new moment. */
  on(topic, listener) {
    this.#listeners[topic].push(listener);
    this.#changed("range");
  }

  close() {
    this.#listeners = { range: [], time: [] };
  }

  seek(timeS) {
    if (this.live) this.playing = false;
    this.#moveTo(timeS);
  }

  point(timeS) {
    this.hover = timeS;
    this.#changed("time");
  }

  zoom(from = -Infinity, to = Infinity) {
    if (this.live && to < this.extent[1] - this.windowS) this.playing = false;
    this.#show(from, to);
    const [start, end] = this.range;
    this.#moveTo(this.time < start || this.time > end ? start : this.time);
  }

  scale(factor, aboutS = this.time) {
    this.zoom(...this.range.map((edge) => aboutS + (edge - aboutS) * factor));
  }

  toggle() {
    this.playing = !this.playing;
    this.#playedAtMs = performance.now();
    if (this.live) this.grow(this.extent);
    else this.#moveTo(this.playing && this.time >= this.extent[1] ? 0 : this.time);
  }

  grow(extent) {
    this.extent = extent;
    const end = this.playing ? extent[1] : this.range[1];
    this.#show(end - this.span, end);
    this.#moveTo(this.playing ? extent[1] : this.time);
  }

  #show(from, to) {
    const [start, end] = this.#whole;
    const span = clamp(to - from, NARROWEST_WINDOWS * this.windowS, end - start);
    const left = clamp(from, start, end - span);
    this.range = [left, left + span];
    this.#changed("range");
  }

  #moveTo(timeS) {
    this.time = clamp(timeS, ...this.extent);
    const slack = this.windowS / 2;
    if (this.time < this.range[0] - slack || this.time > this.range[1] + slack) {
      this.#show(this.time, this.time + this.span);
    }
    this.#changed("time");
  }

  #changed(topic) {
    if (!this.#stale.size) requestAnimationFrame(() => this.#draw());
    this.#stale.add(topic).add("time");
  }

  #draw() {
    const topics = ["range", "time"].filter((topic) => this.#stale.has(topic));
    this.#stale.clear();
    for (const topic of topics) for (const listener of this.#listeners[topic]) listener();
    if (this.playing && !this.live) {
      const elapsedS = (performance.now() - this.#playedAtMs) / 1000;
      this.#playedAtMs += elapsedS * 1000;
      this.#moveTo(this.time + elapsedS * this.speed);
      this.playing = this.time < this.extent[1];
    }
  }
}
