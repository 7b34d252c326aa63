// One open replay: what is known of it, where the playhead is, and what is selected.

import { clamp, parsePosition, clockText } from "../shared/format.js";
import { complain, toast } from "../shared/notices.js";
import { Refusal, get, sleep } from "../shared/server.js";
import { Clock } from "./clock.js";
import { Identities } from "./identities.js";
import { Windows } from "./windows.js";

/** @import { Gap, Instant } from "./window.js" */
/** @import { OutlineNode } from "./panels/outline.js" */

/**
 * How the replay asks to be drawn, in the page's axes: right-handed, with z up.
 * @typedef {object} Staging
 * @property {boolean} flat
 * @property {number[][]} axes
 * @property {number[]} forward
 * @property {(string | null)[]} teams
 * @property {{points: number[][], color: string | null}[]} markings
 */

/**
 * @typedef {{tick: number, time: number}} Moment
 */

/**
 * @typedef {object} Summary
 * @property {string | null} title
 * @property {{owner: number, name: string, team: number | null}[]} players
 * @property {OutlineNode[]} meta
 * @property {boolean} complete
 * @property {number} bytes
 * @property {number} frames
 * @property {number} firstTick
 * @property {number} lastTick
 * @property {number} duration
 * @property {number} tickRate
 * @property {string[]} events
 * @property {string[]} damage
 * @property {Staging | null} stage Null if nothing has a position.
 */

/** An unfinished replay that has not grown for this long is not called live. */
const QUIET_SECONDS = 15;

export class Session {
  clock = new Clock();
  /** @type {Instant | null} What is shown. It lags the clock until `isCurrent`. */
  instant = null;
  isCurrent = false;
  /** @type {number | null} */
  selected = null;
  /** @type {{from: number, to: number} | null} What a clip or a video would hold. */
  span = null;
  /** @type {Gap[]} Those found so far. Replaced, and never changed. */
  gaps = [];
  trails = true;
  /** Whether the server has deleted it. */
  isGone = false;
  #openedAt = performance.now();
  #grewAt = -Infinity;
  #shownVersion = 0;

  /**
   * @param {string} base The address of the replay's routes.
   * @param {string} name What to call it if it has no title.
   * @param {Summary} summary
   */
  constructor(base, name, summary) {
    this.base = base;
    this.name = name;
    this.summary = summary;
    this.identities = new Identities(summary);
    this.windows = new Windows(base, (data) => {
      this.#addGaps(data.gaps);
      // The replay may have grown while the answer was on its way.
      if (data.end < this.clock.duration) data.last = false;
    });
    Object.assign(this.clock, { duration: summary.duration, open: !summary.complete });
    this.#survey().catch(complain);
    this.#follow();
  }

  /** @returns {string} */
  get title() {
    return this.summary.title || this.name;
  }

  /** @returns {boolean} */
  get isGrowing() {
    const since = Math.max(this.#grewAt, this.clock.live ? this.#openedAt : -Infinity);
    return !this.summary.complete && performance.now() - since < QUIET_SECONDS * 1000;
  }

  /** @returns {Gap | undefined} The gap that the playhead is in. */
  get gap() {
    const { time, duration } = this.clock;
    const atAnEnd = (/** @type {Gap} */ gap) =>
      gap.damage !== null && (time === 0 || time === duration);
    return this.gaps.find((gap) =>
      atAnEnd(gap) ? gap.from <= time && time <= gap.to : gap.from < time && time < gap.to,
    );
  }

  /**
   * Moves the clock on, and finds what to show.
   * @param {number} elapsed Real seconds since the last call.
   */
  update(elapsed) {
    const { clock, windows } = this;
    if (this.summary.frames === 0 || this.isGone) return;
    if (windows.find(clock)) clock.advance(elapsed, this.gaps);
    let found = windows.find(clock);
    while (found && clock.steps.length > 0) found = this.#step(found);
    if (found && clock.tick !== null) [clock.time, clock.tick] = [found.time, found.tick];
    const arrived = windows.version !== this.#shownVersion && !clock.playing;
    this.instant = found ?? (arrived || !this.instant ? windows.newest() : this.instant);
    [this.isCurrent, this.#shownVersion] = [found !== null, windows.version];
    windows.supply(clock, this.trails);
  }

  /**
   * Goes to a position as the command line writes it, or says why not.
   * @param {string} text
   */
  goTo(text) {
    const { duration, firstTick, lastTick } = this.summary;
    const position = parsePosition(text, duration);
    if (!position)
      return toast(`“${text}” is not a position. Try 83.5, 1:23.5, tick:2500 or end-5.`, "error");
    const [wanted, low, high] =
      "tick" in position ? [position.tick, firstTick, lastTick] : [position.time, 0, duration];
    if (wanted < low || wanted > high) {
      toast(
        `${text} is outside the replay, which runs to ${clockText(duration, 2)} (ticks ${firstTick} to ${lastTick}).`,
        "error",
      );
    }
    if ("tick" in position) this.clock.seekTick(clamp(wanted, low, high));
    else this.clock.seek(wanted);
  }

  /**
   * Selects the time between two, in either order.
   * @param {number} one
   * @param {number} other
   */
  setSpan(one, other) {
    const [from, to] = [one, other]
      .map((time) => clamp(time, 0, this.clock.duration))
      .sort((a, b) => a - b);
    this.span = from < to ? { from, to } : null;
  }

  /**
   * @param {Instant} from
   * @returns {Instant | null}
   */
  #step({ window, index, tick }) {
    const { clock } = this;
    const direction = clock.steps.shift() ?? 0;
    const beyond =
      direction < 0
        ? Math.max(tick - 1, this.summary.firstTick)
        : window.data.last
          ? tick
          : tick + 1;
    clock.tick = window.data.ticks[index + direction] ?? beyond;
    return this.windows.find(clock);
  }

  /** @param {Gap[]} gaps */
  #addGaps(gaps) {
    const known = new Set(this.gaps.map((gap) => gap.from));
    const fresh = gaps.filter((gap) => !known.has(gap.from));
    if (fresh.length > 0) this.gaps = [...this.gaps, ...fresh];
  }

  /** Has the server decode the whole replay once, in the background, for its gaps and damage. */
  async #survey() {
    let [from, surveyed] = ["0", 0];
    while (!this.isGone && (surveyed < this.summary.frames || !this.summary.complete)) {
      const [{ frames }, began] = [this.summary, performance.now()];
      // What the user is waiting for comes first.
      if (surveyed < frames && this.isCurrent && !(this.clock.playing && this.windows.isLarge)) {
        /** @type {{gaps: Gap[], reached: Moment, done: boolean}} */
        const { gaps, reached, done } = await get(`${this.base}survey`, { from });
        this.#addGaps(gaps);
        from = `tick:${reached.tick}`;
        if (done) surveyed = frames;
      }
      await sleep(surveyed < frames ? Math.max(0.05, (performance.now() - began) / 1000) : 10);
    }
  }

  /** Takes in the growth of an unfinished replay. For a finished one, it notices a lost server. */
  async #follow() {
    while (!this.isGone) {
      await sleep(this.summary.complete ? 4 : 1);
      if (document.hidden) continue;
      /** @type {Summary | void} */
      const latest = await get(`${this.base}summary`).catch((error) => {
        this.isGone =
          error instanceof Refusal && (error.code === "deleted" || error.code === "not_found");
        if (!this.isGone) complain(error);
      });
      const { summary, clock } = this;
      if (!latest || (latest.bytes === summary.bytes && latest.complete === summary.complete))
        continue;
      // Another replay is being served at this address.
      if (summary.complete) return location.reload();
      // One of several servers may be a moment behind another.
      if (latest.frames < summary.frames) continue;
      const untouched = this.#grewAt === -Infinity && clock.jumps === 0 && clock.playing;
      [this.summary, this.#grewAt, this.identities.summary] = [latest, performance.now(), latest];
      Object.assign(clock, {
        duration: latest.duration,
        open: !latest.complete,
        live: clock.live && !latest.complete,
      });
      if (latest.frames > summary.frames) this.windows.reopenEnds();
      if (untouched && clock.open) clock.goLive();
    }
  }
}
