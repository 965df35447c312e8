// A run's samples by key: all of a record's, or the latest of a live run's.

/** Numbers that are added at the end and dropped from the start. */
class Queue {
  #buffer = new Float64Array(0);
  values = this.#buffer;

  add(more) {
    const length = this.values.length + more.length;
    let start = this.values.byteOffset / 8;
    if (start + length > this.#buffer.length) {
      this.#buffer = new Float64Array(length + (this.values.length >> 1));
      this.#buffer.set(this.values);
      start = 0;
    }
    this.#buffer.set(more, start + this.values.length);
    this.values = this.#buffer.subarray(start, start + length);
  }

  drop(count) {
    this.values = this.values.subarray(count);
  }
}

/** Sample n holds the extremes of the `stride` windows from `first + n * stride`. */
class Trace {
  #low = new Queue();
  #high;

  constructor({ first, stride, high }) {
    Object.assign(this, { first, stride, least: Infinity, most: -Infinity });
    this.#high = high ? new Queue() : this.#low;
  }

  get low() {
    return this.#low.values;
  }

  get high() {
    return this.#high.values;
  }

  add(first, low, high) {
    if (!this.low.length) this.first = first;
    const unseen = (first - this.first) / this.stride - this.low.length;
    if (unseen < 0) return;
    this.#low.add(new Float64Array(unseen).fill(NaN));
    this.#low.add(low);
    if (high) this.#high.add(high);
    for (const value of low) if (value < this.least) this.least = value;
    for (const value of high ?? low) if (value > this.most) this.most = value;
  }

  forget(window) {
    const count = Math.max(0, Math.floor((window - this.first) / this.stride));
    for (const queue of new Set([this.#low, this.#high])) queue.drop(count);
    this.first += count * this.stride;
  }

  index(window) {
    return Math.floor((window - this.first) / this.stride);
  }

  /** The lowest and highest value in some windows, or infinities if none is known. */
  extremes(first, stop) {
    const { low, high } = this;
    const end = Math.min(this.index(stop - 1) + 1, low.length);
    let [least, most] = [Infinity, -Infinity];
    for (let i = Math.max(0, this.index(first)); i < end; i++) {
      if (low[i] < least) least = low[i];
      if (high[i] > most) most = high[i];
    }
    return [least, most];
  }
}

/** Spikes or windows, each at the start of a tick and in a row. */
class Marks {
  ticks = new Queue();
  rows = new Queue();

  constructor({ tick_us }) {
    this.tickS = tick_us / 1e6;
  }

  /** How many lie before a time. */
  before(timeS) {
    const ticks = this.ticks.values;
    let [low, high] = [0, ticks.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (ticks[middle] * this.tickS < timeS) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  forget(timeS) {
    const count = this.before(timeS);
    this.ticks.drop(count);
    this.rows.drop(count);
  }
}

export class Store {
  traces = new Map();
  marks = new Map();
  /** Per node: the window after its last. */
  stops = new Map();
  /** The windows that never came, as {node, first, stop}. */
  gaps = [];

  constructor({ clock, kept_windows }, stretches = []) {
    this.windowS = clock.window_us / 1e6;
    this.keptWindows = kept_windows ?? Infinity;
    for (const stretch of stretches) this.add(stretch);
  }

  get stop() {
    return Math.max(0, ...this.stops.values());
  }

  get extent() {
    return [Math.max(0, this.stop - this.keptWindows) * this.windowS, this.stop * this.windowS];
  }

  add({ node, first, stop, tracks, marks }) {
    const expected = this.stops.get(node) ?? 0;
    if (first < expected) return; // After a reconnection, the recent ones come again.
    if (first > expected) this.gaps.push({ node, first: expected, stop: first });
    this.stops.set(node, stop);
    const oldest = stop - this.keptWindows;
    this.gaps = this.gaps.filter((gap) => gap.stop > oldest);
    for (const track of tracks) {
      track.keys.forEach((key, row) => {
        const trace = entry(this.traces, key, () => new Trace(track));
        trace.forget(Math.min(oldest, track.first));
        trace.add(track.first, track.low[row], track.high?.[row]);
      });
    }
    for (const more of marks) {
      const kept = entry(this.marks, more.key, () => new Marks(more));
      kept.forget(oldest * this.windowS);
      kept.ticks.add(more.at[0]);
      kept.rows.add(more.at[1]);
    }
  }

  /** The last window that has ended by a time. */
  windowAt(timeS) {
    return Math.max(0, Math.floor(timeS / this.windowS + 1e-6) - 1);
  }

  /** A column of the plant that moves the scene, as it was at a time. */
  frame(column, timeS) {
    const trace = this.traces.get(`frame/${column}`);
    if (!trace) return NaN;
    return trace.low[Math.min(trace.index(this.windowAt(timeS)), trace.low.length - 1)] ?? NaN;
  }
}

function entry(map, key, make) {
  if (!map.has(key)) map.set(key, make());
  return map.get(key);
}
