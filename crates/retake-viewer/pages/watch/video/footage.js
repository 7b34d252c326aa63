// The exact windows that a video is drawn from. They are its own, so the playhead is free meanwhile.

import { SceneWindow } from "../window.js";
import { LARGE_WORLD, TRAIL_SECONDS } from "../windows.js";

/** @import { Connection } from "../decoding/connection.js" */
/** @import { Gap, Instant } from "../window.js" */

/** In seconds. */
const SPAN = 2;

export class Footage {
  /** @type {Map<number, Gap>} Those in any window so far, by their start. */
  gaps = new Map();
  /** @type {SceneWindow[]} */
  #held = [];
  #connection;

  /** @param {Connection} connection */
  constructor(connection) {
    this.#connection = connection;
  }

  /**
   * @param {number} time
   * @returns {SceneWindow | null}
   */
  covering(time) {
    return this.#held.find((window) => window.covers(time)) ?? null;
  }

  /**
   * Waits for the world at a time, and for as much before it as trails need.
   * @param {number} time
   * @param {boolean} trails
   * @returns {Promise<Instant>}
   */
  async at(time, trails) {
    const isNear = (/** @type {SceneWindow} */ { data }) =>
      data.end >= time - TRAIL_SECONDS - SPAN && data.start <= time + SPAN;
    this.#held = this.#held.filter(isNear);
    const present = await this.#load(time);
    if (trails && present.data.tracks.length <= LARGE_WORLD) {
      for (let past = Math.max(0, time - TRAIL_SECONDS); past < present.data.start;)
        past = (await this.#load(past)).data.end;
    }
    return present.at(time);
  }

  /**
   * Windows start on a grid, so that reverse play does not ask for one at each frame.
   * @param {number} time
   * @returns {Promise<SceneWindow>}
   */
  async #load(time) {
    const start = Math.floor(time / SPAN) * SPAN;
    for (let from = start; ;) {
      const window =
        this.covering(time) ?? this.covering(from) ?? (await this.#ask(from, start + SPAN));
      if (window.covers(time) || window.data.last) return window;
      from = window.data.end;
    }
  }

  /**
   * @param {number} from
   * @param {number} to
   * @returns {Promise<SceneWindow>}
   */
  async #ask(from, to) {
    const window = new SceneWindow(await this.#connection.ask("scene", { from, to }), 0);
    for (const gap of window.data.gaps) this.gaps.set(gap.from, gap);
    this.#held.push(window);
    return window;
  }
}
