// The events of the whole replay, filtered. The timeline marks the same ones.

import { paletteColor } from "../../shared/colors.js";
import { Watch, byId, element, setText, show } from "../../shared/dom.js";
import { clockText, countText, countWhile } from "../../shared/format.js";
import { complain } from "../../shared/notices.js";
import { get } from "../../shared/server.js";
import { LongList } from "./list.js";

/** @import { Session } from "../session.js" */

/**
 * @typedef {object} ReplayEvent
 * @property {number} tick
 * @property {number} time
 * @property {string} name
 * @property {number | null} subject
 * @property {[string, string | number][]} fields A number is an entity.
 */

/** The page holds no more than this. Choosing one kind reaches further. */
const MOST_EVENTS = 100_000;

export class Events {
  /** @type {ReplayEvent[]} Those that pass the filters. Replaced, and never changed. */
  shown = [];
  #kind = byId("event-kind", HTMLSelectElement);
  #search = byId("event-search", HTMLInputElement);
  #count = byId("event-count", HTMLElement);
  #empty = byId("event-empty", HTMLElement);
  #list = new LongList(byId("events", HTMLElement), () => this.#makeRow());
  /** @type {ReplayEvent[]} */
  #loaded = [];
  /** The tick that the next page starts at. */
  #next = 0;
  #omitted = 0;
  #asking = false;
  #kindWatch = new Watch();
  #kindsWatch = new Watch();
  #filterWatch = new Watch();
  #playheadWatch = new Watch();

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
  }

  /**
   * @param {ReplayEvent} event
   * @returns {string}
   */
  color({ name }) {
    // The first two colours of the palette would be taken for teams.
    return paletteColor(2 + Math.max(0, this.session.summary.events.indexOf(name)));
  }

  /**
   * Its subject and fields, on one line.
   * @param {ReplayEvent} event
   * @returns {string}
   */
  describe({ subject, fields }) {
    const { identities, instant } = this.session;
    const parts = fields.map(
      ([name, value]) =>
        `${name} ${typeof value === "number" ? identities.nameOf(instant, value) : value}`,
    );
    return (subject === null ? parts : [identities.nameOf(instant, subject), ...parts]).join(" · ");
  }

  /** @param {ReplayEvent} event */
  jumpTo({ tick, time, subject }) {
    const { session } = this;
    session.clock.seek(time);
    session.clock.seekTick(tick);
    if (subject !== null) session.selected = subject;
  }

  /** @param {1 | -1} direction */
  jumpToNeighbour(direction) {
    const { tick, time } = this.session.clock;
    const order = (/** @type {ReplayEvent} */ event) =>
      tick === null ? event.time - time : event.tick - tick;
    const before = countWhile(this.shown.length, (index) =>
      direction > 0 ? order(this.shown[index]) <= 0 : order(this.shown[index]) < 0,
    );
    const event = this.shown[direction > 0 ? before : before - 1];
    if (event) this.jumpTo({ ...event, subject: null });
  }

  update() {
    const { summary, clock, instant } = this.session;
    if (this.#kindsWatch.changed(summary.events.length)) {
      this.#kind.append(
        ...summary.events.slice(this.#kind.length - 1).map((name) => new Option(name, name)),
      );
    }
    if (this.#kindWatch.changed(this.#kind.value))
      [this.#loaded, this.#next, this.#omitted] = [[], 0, 0];
    const isFull = this.#loaded.length >= MOST_EVENTS;
    const isBehind =
      summary.frames > 0 && summary.events.length > 0 && this.#next <= summary.lastTick;
    if (isBehind && !isFull && !this.#asking) this.#load();

    const query = this.#search.value.trim().toLowerCase();
    if (this.#filterWatch.changed(this.#loaded, query, isBehind)) {
      const words = query.split(/\s+/);
      const matches = (/** @type {string} */ text) => words.every((word) => text.includes(word));
      this.shown = query
        ? this.#loaded.filter((event) =>
            matches(`${event.name} ${this.describe(event)}`.toLowerCase()),
          )
        : this.#loaded;
      const isPartial = (isFull && isBehind) || this.#omitted > 0;
      setText(
        this.#count,
        `${countText(this.shown.length)}${isPartial ? ", of more: choose a kind" : isBehind ? "…" : ""}`,
      );
      setText(
        this.#empty,
        query || this.#kind.value ? "No event matches." : "This replay has no events.",
      );
      show(this.#empty, this.shown.length === 0 && !isBehind);
    }

    const { shown } = this;
    const past = countWhile(shown.length, (index) => shown[index].time <= clock.time);
    this.#list.update(
      shown.length,
      [shown, past, instant?.window],
      ({ node, time, dot, name, detail }, index) => {
        const event = shown[index];
        node.dataset.index = String(index);
        node.classList.toggle("future", index >= past);
        node.classList.toggle("current", past > 0 && event.tick === shown[past - 1].tick);
        dot.style.background = this.color(event);
        setText(time, clockText(event.time, 1));
        setText(name, event.name);
        setText(detail, this.describe(event));
        node.title = `${event.name} at tick ${event.tick}\n${detail.textContent}`;
      },
    );
    // The list keeps up with the playhead, unless the user is reading it.
    if (this.#playheadWatch.changed(past) && !this.#list.scroller.matches(":hover"))
      this.#list.reveal(Math.max(0, past - 1));
  }

  async #load() {
    const [{ base }, name, before] = [this.session, this.#kind.value, this.#loaded];
    this.#asking = true;
    try {
      /** @type {{events: ReplayEvent[], omitted: number, next: number}} */
      const page = await get(`${base}events`, { from: this.#next, name: name || null });
      if (this.#loaded === before) {
        [this.#loaded, this.#next] = [before.concat(page.events), page.next];
        this.#omitted += page.omitted;
      }
    } catch (error) {
      complain(error);
      this.#next = Infinity;
    }
    this.#asking = false;
  }

  /** @returns {Record<"node" | "time" | "dot" | "name" | "detail", HTMLElement>} */
  #makeRow() {
    const [time, dot, name, detail] = ["time", "dot", "name", "detail"].map((part) =>
      element("span", part),
    );
    const node = element("button", "row", time, dot, name, detail);
    node.addEventListener("click", () => this.jumpTo(this.shown[Number(node.dataset.index)]));
    return { node, time, dot, name, detail };
  }
}
