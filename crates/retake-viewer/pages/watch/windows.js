// Keeps a few windows around the playhead, and asks for the one that is needed next.

import { toMicrosecond } from "../shared/format.js";
import { reason } from "../shared/notices.js";
import { sleep } from "../shared/server.js";
import { SceneWindow } from "./window.js";

/** @import { Clock } from "./clock.js" */
/** @import { Connection } from "./decoding/connection.js" */
/** @import { Instant, WindowData } from "./window.js" */

export const TRAIL_SECONDS = 1.5;
const MOST_WINDOWS = 10;
/** About how many seconds of watching one window holds. */
const SPAN = 2;
/** A world with more entities than this is sampled less often in play, and has no trails. */
export const LARGE_WORLD = 1500;
const SAMPLES_A_SECOND = 50_000;

export class Windows {
  /** @type {SceneWindow[]} The newest first. */
  #held = [];
  #asking = false;
  /** The seconds that fit in one answer, as far as is known. */
  #affordable = Infinity;
  /** Why the last request failed, if it did. */
  failure = "";
  /** Rises with each window that arrives. */
  version = 0;

  /**
   * @param {Connection} connection
   * @param {(data: WindowData) => void} onArrival
   */
  constructor(connection, onArrival) {
    this.connection = connection;
    this.onArrival = onArrival;
  }

  /** @returns {boolean} */
  get isLarge() {
    return this.#entities > LARGE_WORLD;
  }

  /** @returns {number} */
  get #entities() {
    return this.#held[0]?.data.tracks.length ?? 0;
  }

  /**
   * The finest window that covers a time.
   * @param {number} time
   * @param {number} step The coarsest that will do.
   * @returns {SceneWindow | null}
   */
  covering(time, step = Infinity) {
    let best = null;
    for (const each of this.#held) {
      if (each.step <= step && each.covers(time) && (!best || each.step < best.step)) best = each;
    }
    return best;
  }

  /**
   * @param {Clock} clock
   * @returns {Instant | null} The world at the clock, if it has arrived.
   */
  find({ time, tick }) {
    if (tick === null) return this.covering(time)?.at(time) ?? null;
    return (
      this.#held.find((each) => each.step === 0 && each.coversTick(tick))?.atTick(tick) ?? null
    );
  }

  /**
   * While scrubbing, each answer is for a time that has been left, and is still worth showing.
   * @returns {Instant | null}
   */
  newest() {
    return this.#held[0]?.at(this.#held[0].data.start) ?? null;
  }

  /** Call this when the replay has grown. */
  reopenEnds() {
    for (const { data } of this.#held) data.last = false;
  }

  /**
   * Asks for the most urgent window that is missing, unless a request is on its way.
   * @param {Clock} clock
   * @param {boolean} trails
   */
  supply(clock, trails) {
    if (this.#asking) return;
    const { time, tick, playing, speed, reversed } = clock;
    const rate = Math.max(
      speed > 1 ? 1 / 60 : 0,
      this.isLarge ? this.#entities / SAMPLES_A_SECOND : 0,
    );
    const step = playing ? rate * speed : 0;
    // The count of entities wavers, which is no reason to ask again.
    const tolerated = step * 1.5;
    const span = Math.min(SPAN * Math.max(speed, 1), this.#affordable);
    const [ahead, behind] = playing ? (reversed ? [0, span] : [span, 0]) : [0, 0];

    if (tick !== null) {
      if (!this.find(clock))
        return void this.#ask(`tick:${tick}`, `tick:${tick + (this.isLarge ? 0 : 30)}`, 0);
    } else if (!this.covering(time, tolerated)) {
      return void this.#ask(
        time,
        time + (this.isLarge ? ahead / 4 : Math.max(ahead / 2, 0.5)),
        step,
      );
    }
    const next = this.#coveredAfter(time, tolerated);
    if (next < time + ahead) return void this.#ask(next, next + span, step);
    const trail = trails && !this.isLarge ? Math.min(TRAIL_SECONDS, 3 * span) : 0;
    const previous = this.#coveredBefore(time, reversed ? tolerated : Infinity);
    if (previous > Math.max(0, time - behind - trail)) {
      // An answer that was cut short is continued, and not asked for again.
      const ends = this.#held.filter((each) => each.step <= tolerated && each.data.end < previous);
      this.#ask(Math.max(0, previous - span, ...ends.map((each) => each.data.end)), previous, step);
    }
  }

  /**
   * Where the windows that run on from a time end.
   * @param {number} time
   * @param {number} step
   * @returns {number}
   */
  #coveredAfter(time, step) {
    const window = this.covering(time, step);
    if (!window) return time;
    return window.data.last ? Infinity : this.#coveredAfter(window.data.end, step);
  }

  /**
   * Where the windows that lead up to a time start.
   * @param {number} time
   * @param {number} step
   * @returns {number}
   */
  #coveredBefore(time, step) {
    const window = this.#held.find(
      ({ data, step: own }) => own <= step && data.start < time && time <= data.end,
    );
    return window ? this.#coveredBefore(window.data.start, step) : time;
  }

  /**
   * @param {number | string} from
   * @param {number | string} to
   * @param {number} step
   */
  async #ask(from, to, step) {
    this.#asking = true;
    try {
      // The decoder rounds, and a time just short of a frame must not become that frame.
      const earlier = typeof from === "number" && toMicrosecond(from) > from ? from - 1e-6 : from;
      /** @type {WindowData} */
      const data = await this.connection.ask("scene", { from: earlier, to, step });
      if (typeof from === "number" && typeof to === "number") {
        const cutShort = !data.last && data.end < to;
        const enough = to - from > this.#affordable * 0.99 ? 1.25 : 1;
        this.#affordable = cutShort
          ? Math.max(0.8 * (data.end - data.start), 0.01)
          : this.#affordable * enough;
      }
      this.#held = [new SceneWindow(data, step), ...this.#held.slice(0, MOST_WINDOWS - 1)];
      this.failure = "";
      this.version++;
      this.onArrival(data);
    } catch (error) {
      this.failure = reason(error);
      await sleep(2);
    }
    this.#asking = false;
  }
}
