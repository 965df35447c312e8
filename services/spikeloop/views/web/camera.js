// An orthographic camera that frames all it has been shown, and that the pointer can turn.

import { clamp } from "dom.js";
import { bounds, cross, dot, mean, subtract } from "vectors.js";

const FILLED = 0.84;
const OBLIQUE = [-0.95, 0.35];
const FACING_AXIS = [[0, 0], [-Math.PI / 2, 0], [-Math.PI / 2, Math.PI / 2]];
const ROAMING = 4;
const MOST_BALLS = 4000;

export class Camera {
  /** Told when the view changes. Several scenes may share a camera. */
  listeners = [];
  #turned = null;
  #zoom = 1;
  #balls = [];
  #bodySize = 0;
  #centers = bounds([]);

  /** One that `follows` is for a body alone: it keeps up with one that roams. */
  constructor({ follows }) {
    this.follows = follows;
  }

  /** Makes room for the solids of one moment. */
  include(solids) {
    const balls = solids.flatMap(({ points, radius }) => points.map((point) => [point, radius]));
    if (!balls.length) return;
    this.#bodySize = Math.max(this.#bodySize, diagonal(bounds(balls)));
    const centers = [...balls.map(([point]) => point), ...this.#centers.filter(isPoint)];
    this.#centers = bounds(centers.map((point) => [point, 0]));
    this.#balls = this.#balls.concat(balls);
    if (this.#balls.length > MOST_BALLS) this.#balls = outermost(this.#balls);
  }

  attach(canvas) {
    canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
    canvas.onpointermove = ({ buttons, movementX, movementY }) => {
      if (!buttons) return;
      const [azimuth, elevation] = this.#angles;
      const raised = clamp(elevation + movementY / 120, -Math.PI / 2, Math.PI / 2);
      this.#set([azimuth - movementX / 120, raised], this.#zoom);
    };
    canvas.onwheel = (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.#set(this.#turned, clamp(this.#zoom * Math.exp(-event.deltaY / 300), 0.05, 20));
    };
    canvas.ondblclick = () => this.#set(null, 1);
  }

  /** How to draw on a canvas of this size, or null while there is nothing to see. */
  view(width, height, solids) {
    if (!this.#balls.length || !solids.length) return null;
    const [azimuth, elevation] = this.#angles;
    const level = Math.cos(elevation);
    const toward = [level * Math.cos(azimuth), level * Math.sin(azimuth), Math.sin(elevation)];
    const right = [-Math.sin(azimuth), Math.cos(azimuth), 0];
    const up = cross(toward, right);
    const seen = (point) => [dot(point, right), dot(point, up), dot(point, toward)];
    const box = bounds(this.#balls.map(([point, radius]) => [seen(point), radius]));
    let [middle, size] = [mean(box), subtract(box[1], box[0])];
    let target = mean(this.#centers);
    if (this.follows && diagonal(box) > ROAMING * this.#bodySize) {
      target = mean(solids.map(({ points }) => mean(points)));
      [middle, size] = [seen(target), Array(3).fill(this.#bodySize)];
    }
    const room = [width, height].map((pixels, axis) => (FILLED * pixels) / size[axis]);
    const scale = this.#zoom * Math.min(...room);
    if (!(scale > 0 && scale < Infinity)) return null;
    const project = (point) => {
      const [x, y, depth] = subtract(seen(point), middle);
      return [width / 2 + x * scale, height / 2 - y * scale, depth];
    };
    return { width, height, scale, target, seen, project };
  }

  /** A body that stays in a plane is seen face on. */
  get #angles() {
    const size = subtract(this.#centers[1], this.#centers[0]);
    const flat = [1, 0, 2].find((axis) => size[axis] <= 0.12 * Math.max(...size));
    return this.#turned ?? ((this.follows && FACING_AXIS[flat]) || OBLIQUE);
  }

  #set(turned, zoom) {
    [this.#turned, this.#zoom] = [turned, zoom];
    for (const listener of this.listeners) listener();
  }
}

const isPoint = (point) => point.every(Number.isFinite);
const diagonal = ([low, high]) => Math.hypot(...subtract(high, low));

/** The balls that reach farthest in 26 directions stand for all. */
function outermost(balls) {
  const steps = [-1, 0, 1];
  const ways = steps.flatMap((x) => steps.flatMap((y) => steps.map((z) => [x, y, z])));
  return ways.map((way) => {
    const length = Math.hypot(...way);
    const reach = ([point, radius]) => dot(point, way) + radius * length;
    return balls.reduce((best, ball) => (reach(ball) > reach(best) ? ball : best));
  });
}
