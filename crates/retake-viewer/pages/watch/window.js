// A short stretch of the replay, and the world at any instant of it.

import { clamp, countWhile } from "../shared/format.js";

/**
 * What holds between an entity's frames.
 * @typedef {object} Look
 * @property {string} template
 * @property {string | null} key
 * @property {string | null} owner As text, since it may be any 64-bit number.
 * @property {"sphere" | "box" | "ring" | "none" | null} shape
 * @property {string | null} label
 * @property {string | null} color
 * @property {number | null} team
 * @property {number | null} labelFrom
 * @property {number | null} colorFrom
 * @property {number | null} lineTo
 * @property {string[]} bars
 * @property {number[][]} tips
 * @property {boolean} [named]
 * @property {boolean} [halo]
 * @property {boolean} [hidden]
 * @property {boolean} [noTrail]
 */

/**
 * An entity through a window. `states` holds a frame, a look (or -1) and a parent (or 0) for each
 * change. A channel holds, for each key, its frame, the frame that the move to it starts at, and
 * its numbers, which are null while the entity lacks it.
 * @typedef {{id: number, states: number[]} & Partial<Record<Channel, number[]>>} Track
 * @typedef {"position" | "rotation" | "scale" | "size" | "line" | "opacity" | "bar0" | "bar1" | "bar2" | "bar3"} Channel
 * @typedef {{from: number, to: number, damage: string | null}} Gap
 */

/**
 * @typedef {object} WindowData
 * @property {number} start
 * @property {number} end
 * @property {boolean} last
 * @property {number[]} ticks
 * @property {number[]} times
 * @property {Look[]} looks
 * @property {Track[]} tracks In order of id.
 * @property {Gap[]} gaps
 * @property {number} omitted
 */

export class SceneWindow {
  /**
   * @param {WindowData} data
   * @param {number} step The least seconds between its keys.
   */
  constructor(data, step) {
    this.data = data;
    this.step = step;
  }

  /**
   * @param {number} time
   * @returns {boolean}
   */
  covers(time) {
    const { start, end, last } = this.data;
    return start <= time && (time < end || (last && time === end));
  }

  /**
   * Whether it has the frame for a tick, and the one after.
   * @param {number} tick
   * @returns {boolean}
   */
  coversTick(tick) {
    const { ticks, times, start, last } = this.data;
    return (ticks[0] <= tick || start < times[0]) && (tick < ticks[ticks.length - 1] || last);
  }

  /**
   * @param {number} time
   * @returns {Instant}
   */
  at(time) {
    const { times } = this.data;
    const index = Math.max(0, countWhile(times.length, (each) => times[each] <= time) - 1);
    return new Instant(this, index, clamp(time, times[0], times[times.length - 1]));
  }

  /**
   * @param {number} tick
   * @returns {Instant}
   */
  atTick(tick) {
    const { ticks, times } = this.data;
    const index = Math.max(0, countWhile(ticks.length, (each) => ticks[each] <= tick) - 1);
    return new Instant(this, index, times[index]);
  }

  /**
   * @param {number} id
   * @returns {Track | undefined}
   */
  track(id) {
    const { tracks } = this.data;
    const track = tracks[countWhile(tracks.length, (each) => tracks[each].id < id)];
    return track?.id === id ? track : undefined;
  }
}

/** The world at a frame, or part of the way to the next. */
export class Instant {
  /**
   * @param {SceneWindow} window
   * @param {number} index The frame's place in the window.
   * @param {number} time
   */
  constructor(window, index, time) {
    this.window = window;
    this.index = index;
    this.time = time;
    this.tick = window.data.ticks[index];
  }

  /**
   * Where the key that holds now starts, which is negative before the first.
   * @param {number[]} keys
   * @param {number} stride
   * @returns {number}
   */
  #key(keys, stride) {
    // Written out, as it runs for every channel of every entity in each picture.
    let low = 0;
    for (let high = keys.length / stride; low < high;) {
      const middle = (low + high) >>> 1;
      if (keys[middle * stride] <= this.index) low = middle + 1;
      else high = middle;
    }
    return (low - 1) * stride;
  }

  /**
   * @param {Track | undefined} track
   * @returns {Look | null} Null unless the entity is here.
   */
  look(track) {
    const at = track ? this.#key(track.states, 3) : -1;
    return track && at >= 0 && track.states[at + 1] >= 0
      ? this.window.data.looks[track.states[at + 1]]
      : null;
  }

  /**
   * @param {number} id
   * @returns {Look | null}
   */
  lookOf(id) {
    return this.look(this.window.track(id));
  }

  /**
   * @param {Track} track An entity that is here.
   * @returns {number} 0 if it has none.
   */
  parent(track) {
    return track.states[this.#key(track.states, 3) + 2];
  }

  /**
   * A channel's numbers, blended towards its next key.
   * @param {number[] | undefined} keys
   * @param {number} width How many numbers a key has. Four are a rotation.
   * @returns {number[] | null}
   */
  sample(keys, width) {
    const at = keys ? this.#key(keys, width + 2) : -1;
    if (!keys || at < 0 || keys[at + 2] === null) return null;
    const [value, next] = [keys.slice(at + 2, at + 2 + width), at + 2 + width];
    if (next === keys.length || keys[next + 1] > this.index) return value;
    const { times } = this.window.data;
    const since = times[Math.max(keys[next + 1], keys[at])];
    const part = (this.time - since) / (times[keys[next]] - since);
    if (!(part > 0)) return value;
    // Of the two quaternions for a rotation, the nearer gives the shorter arc.
    const opposed =
      width === 4 && value.reduce((sum, each, axis) => sum + each * keys[next + 2 + axis], 0) < 0;
    for (let axis = 0; axis < width; axis++) {
      value[axis] += ((opposed ? -1 : 1) * keys[next + 2 + axis] - value[axis]) * part;
    }
    return value;
  }

  /**
   * When an entity last arrived or teleported, as far as this window knows.
   * @param {Track} track
   * @returns {number}
   */
  lastJump({ position = [] }) {
    for (let at = this.#key(position, 5); at >= 0 && position[at] > 0; at -= 5) {
      if (position[at] === position[at + 1]) return this.window.data.times[position[at]];
    }
    return -Infinity;
  }
}
