// Numbers over the whole replay, in strips that line up with the timeline.

import { paletteColor } from "../../shared/colors.js";
import { Surface, Watch, byId, element, iconButton, setText } from "../../shared/dom.js";
import { countWhile, rangeText, shortName } from "../../shared/format.js";
import { reason } from "../../shared/notices.js";

/** @import { Moment, Session } from "../session.js" */
/** @import { Timeline } from "../timeline.js" */
/** @typedef {{time: number, values: number[] | null}} Bucket The lowest, highest and last from a time on. */

const MOST_PLOTS = 3;
const BUCKETS = 4000;
/** Above and below the line, in pixels. */
const [TOP, BOTTOM] = [24, 6];

export class Plots {
  /** @type {Plot[]} */
  #plots = [];
  #added = 0;

  /**
   * @param {Session} session
   * @param {Timeline} timeline
   */
  constructor(session, timeline) {
    this.session = session;
    this.timeline = timeline;
  }

  /** @returns {{id: number, path: string[]}[]} */
  get shown() {
    return this.#plots.map(({ id, path }) => ({ id, path: JSON.parse(path) }));
  }

  /**
   * Plots a number, or takes its plot away.
   * @param {number} id
   * @param {string[]} path
   */
  toggle(id, path) {
    const same = this.#plots.find((plot) => plot.id === id && plot.path === JSON.stringify(path));
    const dropped = same ?? (this.#plots.length === MOST_PLOTS ? this.#plots[0] : null);
    dropped?.node.remove();
    this.#plots = this.#plots.filter((plot) => plot !== dropped);
    if (same) return;
    const plot = new Plot(this.session, id, path, paletteColor(this.#added++), () =>
      this.toggle(id, path),
    );
    this.timeline.scrubWith(plot.surface.canvas);
    byId("plots", HTMLElement).append(plot.node);
    this.#plots.push(plot);
  }

  update() {
    for (const plot of this.#plots) plot.update(this.timeline);
  }
}

class Plot {
  surface = new Surface(element("canvas"));
  #title = element("span", "name");
  #field;
  #isNamed = false;
  #range = element("span", "range");
  #playhead = element("div", "playhead");
  /** @type {Bucket[]} */
  #buckets = [];
  /** @type {Moment | null} */
  #reached = null;
  /** How many frames the replay had when the plot last reached its end. */
  #framesRead = 0;
  #asking = false;
  #failure = "";
  #watch = new Watch();

  /**
   * @param {Session} session
   * @param {number} id
   * @param {string[]} path
   * @param {string} color
   * @param {() => void} close
   */
  constructor(session, id, path, color, close) {
    this.session = session;
    this.id = id;
    this.path = JSON.stringify(path);
    this.color = color;
    this.#field = [shortName(path[0]), ...path.slice(1)].join(".");
    this.#title.style.color = color;
    const caption = element(
      "figcaption",
      "",
      this.#title,
      this.#range,
      iconButton("close", "Remove this plot", close),
    );
    this.node = element("figure", "plot", this.surface.canvas, this.#playhead, caption);
  }

  /** @param {Timeline} timeline */
  update(timeline) {
    const { summary, clock, instant, identities } = this.session;
    if (!instant) return;
    // A plot from a link may be of an entity that is not here yet.
    if (!this.#isNamed)
      setText(this.#title, `${identities.nameOf(instant, this.id)} · ${this.#field}`);
    this.#isNamed ||= instant.lookOf(this.id) !== null && !this.session.survey.isBehind;
    const isBehind = this.#framesRead < summary.frames && !this.#failure;
    if (isBehind && !this.#asking) this.#load();
    this.#playhead.style.transform = `translateX(${timeline.xOf(clock.time)}px)`;
    const inputs = [
      this.#buckets,
      this.#failure,
      isBehind,
      timeline.from,
      timeline.to,
      this.surface.width,
      this.surface.height,
    ];
    if (this.#watch.changed(...inputs) && this.surface.width > 0) this.#paint(timeline, isBehind);
  }

  async #load() {
    const { connection, summary } = this.session;
    const step = Math.max(summary.duration, summary.complete ? 0 : 600) / BUCKETS;
    const from = this.#reached ? `tick:${this.#reached.tick}` : `tick:${summary.firstTick}`;
    this.#asking = true;
    try {
      /** @type {{buckets: Bucket[], reached: Moment, done: boolean}} */
      const { buckets, reached, done } = await connection.ask("series", {
        id: this.id,
        path: this.path,
        from,
        step,
      });
      [this.#buckets, this.#reached] = [this.#buckets.concat(buckets), reached];
      if (done) this.#framesRead = summary.frames;
    } catch (error) {
      this.#failure = reason(error);
    }
    this.#asking = false;
  }

  /**
   * @param {Timeline} timeline
   * @param {boolean} isBehind
   */
  #paint(timeline, isBehind) {
    const [pen, all, reached] = [this.surface.clear(), this.#buckets, this.#reached?.time ?? 0];
    const first = Math.max(
      0,
      countWhile(all.length, (index) => all[index].time <= timeline.from) - 1,
    );
    const buckets = all.slice(
      first,
      countWhile(all.length, (index) => all[index].time <= timeline.to),
    );
    const low = buckets.reduce(
      (least, { values }) => Math.min(least, values?.[0] ?? least),
      Infinity,
    );
    const high = buckets.reduce(
      (most, { values }) => Math.max(most, values?.[1] ?? most),
      -Infinity,
    );
    const range = low <= high ? rangeText(low, high) : isBehind ? "" : "no values here";
    const progress = isBehind
      ? ` reading ${Math.floor((100 * reached) / (this.session.summary.duration || 1))}%`
      : "";
    setText(this.#range, this.#failure || `${range}${progress}`);

    const { width, height } = this.surface;
    const top = Math.min(TOP, height / 2);
    const yOf = (/** @type {number} */ value) =>
      top + (height - top - BOTTOM) * (low < high ? (high - value) / (high - low) : 0.5);
    const xOf = (/** @type {number} */ time) =>
      Math.max(-2, Math.min(width + 2, timeline.xOf(time)));
    const [line, area] = [new Path2D(), new Path2D()];
    buckets.forEach(({ time, values }, index) => {
      if (!values) return;
      const [left, right] = [xOf(time), xOf(all[first + index + 1]?.time ?? reached)];
      const [lowest, highest, last] = values.map(yOf);
      if (!buckets[index - 1]?.values) line.moveTo(left, last);
      for (const y of [lowest, highest, last]) line.lineTo(left, y);
      line.lineTo(right, last);
      area.rect(left, last, right - left, height - last);
    });
    Object.assign(pen, {
      fillStyle: this.color,
      strokeStyle: this.color,
      lineWidth: 1.25,
      lineJoin: "round",
      globalAlpha: 0.12,
    });
    pen.fill(area);
    pen.globalAlpha = 1;
    pen.stroke(line);
  }
}
