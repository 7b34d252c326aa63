// One open replay: what is known of it, where the playhead is, and what is selected.

import { clamp, parsePosition, clockText } from "../shared/format.js";
import { complain, toast } from "../shared/notices.js";
import { Refusal, sleep } from "../shared/server.js";
import { Clock } from "./clock.js";
import { Directory } from "./directory.js";
import { Identities } from "./identities.js";
import { Survey } from "./survey.js";
import { Windows } from "./windows.js";

/** @import { Connection } from "./decoding/connection.js" */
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
 * @typedef {{owner: string, name: string, team: number | null}} Player
 */

/**
 * @typedef {object} Summary
 * @property {string | null} title
 * @property {Player[]} players As they are at the end.
 * @property {Player[]} firstPlayers
 * @property {OutlineNode[]} meta
 * @property {boolean} complete
 * @property {boolean} cutShort Whether a server ended it, because its recorder fell silent.
 * @property {number} bytes
 * @property {number} frames
 * @property {number} firstTick
 * @property {number} lastTick
 * @property {number} duration
 * @property {number} tickRate
 * @property {string[]} events
 * @property {string[]} internalEvents Those kinds that are folded away at first.
 * @property {string[]} damage
 * @property {Staging | null} stage Null if nothing has a position.
 */

/** An unfinished replay that has not grown for this long is not waited for. */
const QUIET_SECONDS = 10;

export class Session {
  clock = new Clock();
  directory = new Directory();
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
  #grewAt = -Infinity;
  /** When it was last written to, or else when the page opened. */
  #writtenAt;
  #shownVersion = 0;
  /** @type {{tick: number, jumps: number} | null} The last that the user asked for by number. */
  #asked = null;

  /**
   * @param {Connection} connection
   * @param {Summary} summary
   */
  constructor(connection, summary) {
    this.connection = connection;
    this.summary = summary;
    this.directory.takeSummary(summary);
    this.identities = new Identities(summary, this.directory);
    this.windows = new Windows(connection, (data) => {
      this.addGaps(data.gaps);
      this.directory.takeWindow(data);
      // The replay may have grown while the answer was on its way.
      if (data.end < this.clock.duration) data.last = false;
    });
    this.#writtenAt = performance.now() - 1000 * (connection.age ?? 0);
    Object.assign(this.clock, { duration: summary.duration, open: this.#expectsMore });
    this.survey = new Survey(this);
    this.#follow();
  }

  /** @returns {string} */
  get title() {
    return this.summary.title || this.connection.name;
  }

  /** @returns {boolean} */
  get isGrowing() {
    const hasGrown = performance.now() - this.#grewAt < QUIET_SECONDS * 1000;
    return this.#expectsMore && (hasGrown || this.clock.live);
  }

  /** @returns {boolean} */
  get #expectsMore() {
    const isQuiet = performance.now() - this.#writtenAt > QUIET_SECONDS * 1000;
    return !this.summary.complete && (this.connection.isBroadcast || !isQuiet);
  }

  /** @returns {{tick: number, gap: Gap} | null} The tick that was asked for, if a gap has taken it. */
  get missedTick() {
    const { instant, clock, isCurrent } = this;
    const tick = this.#asked?.jumps === clock.jumps ? this.#asked.tick : null;
    if (tick === null || !isCurrent || !instant || clock.tick === null) return null;
    const { ticks, times, gaps } = instant.window.data;
    const isPassed = tick > instant.tick && !(ticks[instant.index + 1] <= tick);
    const gap = isPassed
      ? gaps.find(({ from }) => from === times[instant.index])
      : gaps.find(({ from, to }) => tick < instant.tick && from === 0 && to === instant.time);
    return gap ? { tick, gap } : null;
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
    clock.open = this.#expectsMore;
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
    if (!("tick" in position)) return this.clock.seek(wanted);
    const tick = clamp(wanted, low, high);
    this.clock.seekTick(tick);
    this.#asked = { tick, jumps: this.clock.jumps };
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
  addGaps(gaps) {
    const known = new Set(this.gaps.map((gap) => gap.from));
    const fresh = gaps.filter((gap) => !known.has(gap.from));
    if (fresh.length > 0) this.gaps = [...this.gaps, ...fresh];
  }

  /** Takes in the growth of an unfinished replay. It also notices a changed file or a lost server. */
  async #follow() {
    while (!this.isGone) {
      await sleep(this.summary.complete && this.connection.age === null ? 4 : 1);
      if (document.hidden) continue;
      /** @type {Summary | void} */
      const latest = await this.connection.summary().catch((error) => {
        this.isGone =
          error instanceof Refusal && (error.code === "deleted" || error.code === "not_found");
        if (!this.isGone) complain(error);
      });
      const { summary, clock } = this;
      if (!latest || (latest.bytes === summary.bytes && latest.complete === summary.complete))
        continue;
      // One of several servers may be a moment behind another.
      if (latest.frames < summary.frames) continue;
      const untouched = this.#grewAt === -Infinity && clock.jumps === 0 && clock.playing;
      [this.summary, this.identities.summary] = [latest, latest];
      this.#writtenAt = this.#grewAt = performance.now();
      this.directory.takeSummary(latest);
      Object.assign(clock, {
        duration: latest.duration,
        open: !latest.complete,
        live: clock.live && !latest.complete,
      });
      if (latest.frames > summary.frames) this.windows.reopenEnds();
      if (latest.duration > summary.duration && clock.hasRunOut) clock.play();
      if (untouched && clock.open) clock.goLive();
    }
  }
}
