// Moves the camera: it frames the action, follows an entity, or does as the user says.

import { clamp } from "../../shared/format.js";
import { Camera } from "./camera.js";
import { corners } from "./things.js";
import { ONE, add, mix } from "./vector.js";

/** @import { Thing } from "./things.js" */
/** @import { Vector } from "./vector.js" */
/** @typedef {{low: Vector, high: Vector}} Bounds */

/**
 * What the user has done to the camera. Each part is null if it is left to the director.
 * @typedef {object} Pose
 * @property {number[] | null} angle The yaw and the pitch in the 3D view, in radians.
 * @property {number | null} distance
 * @property {Vector | null} target
 */

/** Leaves room for labels at the sides, and for the buttons too above. In pixels. */
const [SIDE_MARGIN, TOP_MARGIN] = [44, 76];
/** A small screen has less at the sides and below: at most this part of it. */
const MOST_MARGIN = 0.1;
/** The seconds in which each of these goes most of the way. */
const [TURNING, MOVING, CLOSING_IN] = [0.12, 0.3, 2.5];
const MOST_MEASURED = 2000;

export class Director {
  camera = new Camera();
  /** @type {"auto" | "follow" | "free"} */
  framing = "auto";
  /** The height of the grid. */
  ground = 0;
  #yaw = -0.45;
  #pitch;
  /** @type {Bounds | null} Where the action has lately been. */
  #bounds = null;
  /** @type {{things: Thing[], bounds: Bounds | null}} */
  #measured = { things: [], bounds: null };
  #goal = { target: [0, 0, 0], distance: 10 };
  /** @type {{id: number, position: Vector} | null} */
  #followed = null;
  /** @type {number | null} The distance to follow from. It outlasts the entity. */
  #closeUp = null;
  #isTurned = false;

  /** @param {"top" | "orbit"} view */
  constructor(view) {
    this.view = view;
    // A game that opens from the top is flat, and reads best from high up.
    this.#pitch = view === "top" ? 0.8 : 0.55;
  }

  /** @returns {Pose} */
  get pose() {
    const isFree = this.framing === "free";
    return {
      angle: this.#isTurned ? [this.#yaw, this.#pitch] : null,
      distance: isFree ? this.#goal.distance : this.framing === "follow" ? this.#closeUp : null,
      target: isFree ? this.#goal.target : null,
    };
  }

  /** @param {Pose} pose */
  set pose({ angle, distance, target }) {
    if (angle) this.orbit(angle[0] - this.#yaw, angle[1] - this.#pitch);
    if (distance === null) return;
    this.#closeUp = clamp(distance, 1e-4, 1e15);
    if (target && this.framing !== "follow")
      [this.framing, this.#goal] = ["free", { target, distance: this.#closeUp }];
  }

  /** @returns {Director} One that starts as this one is set, and goes its own way. */
  copy() {
    const copy = new Director(this.view);
    [copy.framing, copy.pose] = [this.framing, { ...this.pose, angle: [this.#yaw, this.#pitch] }];
    return copy;
  }

  /**
   * @param {number} elapsed Real seconds.
   * @param {Thing[]} things
   * @param {Thing | null} subject What to follow. Without one, it frames the action.
   * @param {number} pace How fast the replay is playing, or 0 if it is not.
   * @returns {boolean} Whether the camera moved enough to see.
   */
  update(elapsed, things, subject, pace) {
    const { camera } = this;
    const first = this.#bounds === null;
    const part = (/** @type {number} */ seconds) => (first ? 1 : 1 - Math.exp(-elapsed / seconds));
    const [yaw, pitch, perspective] =
      this.view === "top" ? [0, Math.PI / 2, 0] : [this.#yaw, this.#pitch, 1];
    const turns = [yaw - camera.yaw, pitch - camera.pitch, perspective - camera.perspective];
    camera.yaw += turns[0] * part(TURNING);
    camera.pitch += turns[1] * part(TURNING);
    camera.perspective += turns[2] * part(TURNING);
    camera.aim();

    const haste = Math.max(pace, 1);
    this.#track(things, pace ? part(CLOSING_IN / haste) : 1);
    if (this.framing !== "follow") this.#closeUp = null;
    const follows = this.framing === "follow" && subject !== null;
    const frames = this.framing !== "free" && (first || !follows);
    if (this.#bounds && frames) this.#frame(this.#bounds);
    // A close-up is never wider than the picture that it starts from.
    if (first) camera.distance = this.#goal.distance;
    if (follows) this.#follow(subject);
    else this.#followed = null;

    const [shift, zoom] = [
      add(this.#goal.target, camera.target, -1),
      this.#goal.distance / camera.distance,
    ];
    const moving = part(frames ? MOVING / haste : TURNING);
    camera.target = add(camera.target, shift, moving);
    camera.distance *= zoom ** moving;
    const remaining = Math.max(
      ...turns.map(Math.abs),
      Math.abs(zoom - 1),
      Math.hypot(...shift) / camera.distance,
    );
    return remaining > 2e-4;
  }

  /**
   * Drags the world by some pixels.
   * @param {number} right
   * @param {number} down
   */
  pan(right, down) {
    const { camera } = this;
    this.#release();
    camera.target = add(
      add(camera.target, camera.right, -right / camera.scale),
      camera.up,
      down / camera.scale,
    );
    this.#goal.target = camera.target;
  }

  /**
   * @param {number} yaw
   * @param {number} pitch
   */
  orbit(yaw, pitch) {
    // Whole turns are dropped, so that going back to the top view does not unwind them.
    const turns = 2 * Math.PI * Math.round((this.#yaw + yaw) / (2 * Math.PI));
    this.#isTurned = true;
    this.#yaw += yaw - turns;
    this.camera.yaw -= turns;
    this.#pitch = clamp(this.#pitch + pitch, -0.2, Math.PI / 2);
  }

  /**
   * @param {number} factor Above 1 is further away.
   * @param {{x: number, y: number} | null} fixed The point on the screen that stays where it is.
   */
  zoom(factor, fixed = null) {
    if (this.framing === "auto") this.#release();
    const [{ camera }, goal] = [this, this.#goal];
    const distance = clamp(goal.distance * factor, 1e-4, 1e15);
    if (fixed && this.framing === "free") {
      const units = (goal.distance - distance) / camera.focalLength;
      const across = add(goal.target, camera.right, (fixed.x - camera.width / 2) * units);
      goal.target = add(across, camera.up, (camera.height / 2 - fixed.y) * units);
    }
    goal.distance = distance;
    if (this.#followed) this.#closeUp = distance;
  }

  /**
   * Moves over the ground.
   * @param {Vector} way To the right, ahead and up, as parts of the camera's distance.
   */
  fly([right, ahead, up]) {
    const [x, y] = this.camera.right;
    this.#release();
    const way = [x * right - y * ahead, y * right + x * ahead, this.view === "top" ? 0 : up];
    this.#goal.target = add(this.#goal.target, way, this.camera.distance);
    if (this.view === "top") this.zoom(1 + up);
  }

  #release() {
    if (this.framing !== "free")
      this.#goal = { target: this.camera.target, distance: this.camera.distance };
    this.framing = "free";
  }

  /**
   * Grows the bounds at once and shrinks them slowly, so that the picture is steady.
   * @param {Thing[]} things
   * @param {number} shrink
   */
  #track(things, shrink) {
    if (things !== this.#measured.things) this.#measured = { things, bounds: measure(things) };
    const now = this.#measured.bounds;
    if (!now) return;
    const reach = Math.hypot(...add(now.high, now.low, -1));
    // The grid is at zero, unless that is nowhere near the action.
    if (!this.#bounds)
      this.ground = Math.max(now.low[2], -now.high[2]) > 3 * reach ? now.low[2] : 0;
    const { low, high } = this.#bounds ?? now;
    this.#bounds = {
      low: mix(low, now.low, shrink).map((part, axis) => Math.min(part, now.low[axis])),
      high: mix(high, now.high, shrink).map((part, axis) => Math.max(part, now.high[axis])),
    };
  }

  /** @param {Bounds} bounds */
  #frame({ low, high }) {
    const target = mix(low, high, 0.5);
    const points = [0, 1, 2, 3, 4, 5, 6, 7].map((bits) =>
      low.map((part, axis) => (bits & (1 << axis) ? high[axis] : part)),
    );
    const { camera } = this;
    const side = Math.min(SIDE_MARGIN, MOST_MARGIN * camera.width);
    const bottom = Math.min(TOP_MARGIN, MOST_MARGIN * camera.height);
    const fitting = camera.distanceToFit(target, points, [side, (TOP_MARGIN + bottom) / 2]);
    const distance = clamp(fitting, 1e-4, 1e15);
    const rise = (((TOP_MARGIN - bottom) / 2) * distance) / camera.focalLength;
    this.#goal = { target: add(target, camera.up, rise), distance };
  }

  /** @param {Thing} thing */
  #follow({ track: { id }, position, size }) {
    const [{ camera }, followed] = [this, this.#followed];
    // Its own motion is copied and not eased, so that it stays still on the screen.
    if (followed?.id === id)
      camera.target = add(camera.target, add(position, followed.position, -1));
    this.#closeUp ??= Math.min(camera.distance, 24 * Math.max(...size) || Infinity);
    this.#goal = { target: position, distance: this.#closeUp };
    this.#followed = { id, position };
  }
}

/**
 * The box around the action. In a crowd, a few that are parked far away are left out.
 * @param {Thing[]} things
 * @returns {Bounds | null}
 */
function measure(things) {
  const stride = Math.ceil(things.length / MOST_MEASURED);
  // A beam that reaches far, or a shot that has missed, should not pull the camera along.
  const solid = things.filter(
    (thing, index) => index % stride === 0 && (thing.shape !== "line" || things.length === 1),
  );
  const points = (solid.length > 0 ? solid : things).flatMap((thing) => {
    const { position, size, shape } = thing;
    if (shape === "box" && stride === 1) return corners(thing, size);
    return [add(position, size, -0.5), add(position, size, 0.5)];
  });
  if (points.length === 0) return null;
  const ranges = [0, 1, 2].map((axis) => {
    const sorted = Float64Array.from(points, (point) => point[axis]).sort();
    const [low, high] = [0.05, 0.95].map((part) => sorted[Math.round(part * (sorted.length - 1))]);
    return { sorted, low, high };
  });
  const slack = 3 * Math.max(...ranges.map(({ low, high }) => high - low));
  const kept = ranges.map(({ sorted, low, high }) =>
    sorted.filter((part) => part >= low - slack && part <= high + slack),
  );
  const [low, high] = [kept.map((parts) => parts[0]), kept.map((parts) => parts[parts.length - 1])];
  const extent = Math.max(...add(high, low, -1));
  // One thing alone is given room to move in.
  const room = things.length === 1 || extent === 0 ? 5 * (extent || 1) : 0;
  return { low: add(low, ONE, -room), high: add(high, ONE, room) };
}
