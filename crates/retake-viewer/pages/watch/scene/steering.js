// The pointer and the keys that move the camera.

import { clamp } from "../../shared/format.js";
import { isTyping } from "../keys.js";
import { ZERO, add } from "./vector.js";

/** @import { Director } from "./director.js" */
/** @typedef {{x: number, y: number}} Point */

/** @type {Record<string, number[]>} By the key's place, so that they are together on any layout. */
const FLIGHT = {
  KeyW: [0, 1, 0],
  KeyS: [0, -1, 0],
  KeyA: [-1, 0, 0],
  KeyD: [1, 0, 0],
  KeyE: [0, 0, 1],
  KeyQ: [0, 0, -1],
};
/** A press that moves fewer pixels than this is a click. */
const SLOP = 4;

export class Steering {
  /** @type {Point | null} Where the pointer is, unless it is dragging or elsewhere. */
  pointer = null;
  /** @type {Map<number, Point>} */
  #pressed = new Map();
  #dragged = 0;
  /** @type {Set<string>} */
  #held = new Set();

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Director} director
   * @param {(point: Point) => void} onClick
   */
  constructor(canvas, director, onClick) {
    this.director = director;
    const at = (/** @type {MouseEvent} */ event) => ({ x: event.offsetX, y: event.offsetY });
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      if (this.#pressed.size === 0) this.#dragged = 0;
      this.#pressed.set(event.pointerId, at(event));
    });
    canvas.addEventListener("pointermove", (event) => {
      this.pointer = this.#pressed.size === 0 ? at(event) : null;
      this.#drag(event, at(event));
    });
    canvas.addEventListener("pointerup", (event) => {
      if (this.#pressed.delete(event.pointerId) && this.#dragged < SLOP && event.button === 0)
        onClick(at(event));
    });
    canvas.addEventListener("pointercancel", (event) => this.#pressed.delete(event.pointerId));
    canvas.addEventListener("pointerleave", () => (this.pointer = null));
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener(
      "wheel",
      (event) => {
        event.preventDefault();
        director.zoom(wheelZoom(event), at(event));
      },
      { passive: false },
    );

    addEventListener("keydown", (event) => {
      if (event.code in FLIGHT && !isTyping(event)) this.#held.add(event.code);
    });
    addEventListener("keyup", (event) => this.#held.delete(event.code));
    addEventListener("blur", () => this.#held.clear());
  }

  /** @param {number} elapsed Real seconds. */
  update(elapsed) {
    if (this.#held.size === 0) return;
    this.director.fly(
      [...this.#held].reduce((way, key) => add(way, FLIGHT[key], 0.7 * elapsed), ZERO),
    );
  }

  /**
   * @param {PointerEvent} event
   * @param {Point} to
   */
  #drag(event, to) {
    const { director } = this;
    const from = this.#pressed.get(event.pointerId);
    if (!from) return;
    const [right, down] = [to.x - from.x, to.y - from.y];
    const other = [...this.#pressed.values()].find((point) => point !== from);
    this.#pressed.set(event.pointerId, to);
    this.#dragged += Math.hypot(right, down);
    if (this.#dragged < SLOP) return;
    if (other) {
      const [before, after] = [from, to].map(
        ({ x, y }) => Math.hypot(x - other.x, y - other.y) + 1,
      );
      director.pan(right / 2, down / 2);
      director.zoom(before / after);
    } else if (director.view === "orbit" && event.buttons === 1 && !event.shiftKey) {
      director.orbit(-right / 180, down / 180);
    } else director.pan(right, down);
  }
}

/**
 * @param {WheelEvent} event
 * @returns {number} Above 1 to zoom out.
 */
export function wheelZoom({ deltaY, deltaMode, ctrlKey }) {
  // A pinch on a trackpad comes as small steps with Ctrl, and some wheels count in lines.
  return Math.exp(clamp(deltaY * (deltaMode ? 30 : ctrlKey ? 6 : 1), -200, 200) / 500);
}
