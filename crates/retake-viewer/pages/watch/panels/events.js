// The events of the whole replay, filtered. The timeline marks the same ones.

import { paletteColor } from "../../shared/colors.js";
import { Watch, byId, element, onClick, setText, show } from "../../shared/dom.js";
import {
  clockText,
  countText,
  countWhile,
  isolated,
  sizeText,
  undirected,
} from "../../shared/format.js";
import { complain } from "../../shared/notices.js";
import { controlledBy } from "../scene/following.js";
import { Things } from "../scene/things.js";
import { parseFilter } from "./event-filter.js";
import { LongList } from "./list.js";

/** @import { Session } from "../session.js" */
/** @import { Wording } from "./event-filter.js" */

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
/** In place of a kind: even those that are folded away at first. */
const EVERY_KIND = "*";

export class Events {
  /** @type {ReplayEvent[]} Those that pass the filters. Replaced, and never changed. */
  shown = [];
  /** The name of the only kind to list. It is empty for all but the internal ones. */
  kind = "";
  search = byId("event-search", HTMLInputElement);
  #kinds = byId("event-kind", HTMLSelectElement);
  #leave = onClick("list-events", () => (this.session.survey.needsLeave = false));
  #count = byId("event-count", HTMLElement);
  #empty = byId("event-empty", HTMLElement);
  #list = new LongList(byId("events", HTMLElement), () => this.#makeRow());
  /** @type {ReplayEvent[]} */
  #loaded = [];
  /** The tick that the next page starts at. */
  #next = 0;
  #omitted = 0;
  #asking = false;
  /** @type {WeakMap<ReplayEvent, Wording>} Of those whose names are settled. */
  #wordings = new WeakMap();
  /** @type {{direction: 1 | -1, jumps: number} | null} A jump that waits for the list. */
  #pendingJump = null;
  /** @type {{id: number, jumps: number} | null} What the last jump selected, until its frame is here. */
  #lead = null;
  /** @type {number | null} What the last jump left selected. */
  #ledTo = null;
  #kindWatch = new Watch();
  #kindsWatch = new Watch();
  #filterWatch = new Watch();
  #playheadWatch = new Watch();

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    // Both give up the focus when they are done, so that the keys work again.
    this.#kinds.addEventListener("change", () => {
      this.kind = this.#kinds.value;
      this.#kinds.blur();
    });
    this.search.addEventListener("keydown", ({ key }) => key === "Enter" && this.search.blur());
  }

  /**
   * @param {ReplayEvent} event
   * @returns {string}
   */
  color({ name }) {
    // The first two colours of the palette would be taken for teams.
    return paletteColor(2 + Math.max(0, this.session.summary.events.indexOf(name)));
  }

  /** @param {ReplayEvent} event */
  jumpTo({ tick, time, subject, fields }) {
    const { session } = this;
    session.clock.seek(time);
    session.clock.seekTick(tick);
    const id = subject ?? fields.map(([, value]) => value).find((it) => typeof it === "number");
    this.#lead = id === undefined ? null : { id, jumps: session.clock.jumps };
    // What an earlier event selected has nothing to do with this one.
    if (id !== undefined || session.selected === this.#ledTo) session.selected = id ?? null;
    this.#ledTo = id ?? null;
  }

  /** @param {1 | -1} direction */
  jumpToNeighbour(direction) {
    this.#refresh();
    const { tick, time, jumps } = this.session.clock;
    const order = (/** @type {ReplayEvent} */ event) =>
      tick === null ? event.time - time : event.tick - tick;
    const before = countWhile(this.shown.length, (index) =>
      direction > 0 ? order(this.shown[index]) <= 0 : order(this.shown[index]) < 0,
    );
    const event = this.shown[direction > 0 ? before : before - 1];
    // An event that is yet to be listed may be nearer.
    const isSure = !this.#isLoading || (event && (direction > 0 || before < this.shown.length));
    this.#pendingJump = isSure ? null : { direction, jumps };
    if (event && isSure) this.jumpTo(event);
  }

  update() {
    const { clock, directory } = this.session;
    this.#refresh();
    if (this.#pendingJump?.jumps === clock.jumps) this.jumpToNeighbour(this.#pendingJump.direction);
    this.#followLead();

    const { shown } = this;
    const past = countWhile(shown.length, (index) => shown[index].time <= clock.time);
    this.#list.update(
      shown.length,
      [shown, past, directory.version],
      ({ node, time, dot, name, detail }, index) => {
        const event = shown[index];
        node.dataset.index = String(index);
        node.classList.toggle("future", index >= past);
        node.classList.toggle("current", past > 0 && event.tick === shown[past - 1].tick);
        dot.style.background = this.color(event);
        setText(time, clockText(event.time, 1));
        setText(name, event.name);
        const parts = this.#fieldsOf(event).map(([name, text]) =>
          name ? `${name} ${text}` : text,
        );
        setText(detail, parts.join(" · "));
        node.title = `${event.name} at tick ${event.tick}\n${detail.textContent}`;
      },
    );
    // The list keeps up with the playhead, unless the user is reading it.
    if (this.#playheadWatch.changed(past) && !this.#list.scroller.matches(":hover"))
      this.#list.reveal(Math.max(0, past - 1));
  }

  /** @returns {boolean} */
  get #hasMore() {
    const { frames, events, lastTick } = this.session.summary;
    return frames > 0 && events.length > 0 && this.#next <= lastTick;
  }

  /** @returns {boolean} */
  get #isLoading() {
    return this.#hasMore && this.#loaded.length < MOST_EVENTS && !this.session.survey.needsLeave;
  }

  /** Brings the list up to date with the replay and the filters. */
  #refresh() {
    const { summary, survey, directory } = this.session;
    if (this.#kindsWatch.changed(summary.events.length)) this.#listKinds();
    if (this.#kindWatch.changed(this.kind)) {
      [this.#loaded, this.#next, this.#omitted] = [[], 0, 0];
      this.#kinds.value = this.kind;
    }
    const isLoading = this.#isLoading;
    if (isLoading && survey.mayRead && !this.#asking) this.#load();

    const query = this.search.value.trim();
    const names = query && directory.version;
    if (!this.#filterWatch.changed(this.#loaded, query, isLoading, names)) return;
    const matches = parseFilter(query);
    this.shown = query ? this.#loaded.filter((event) => matches(this.#word(event))) : this.#loaded;
    const isPartial = (this.#loaded.length >= MOST_EVENTS && this.#hasMore) || this.#omitted > 0;
    const isSettled = !isLoading && !(query && survey.isBehind);
    const caveat = isPartial ? ", of more: choose a kind" : isSettled ? "" : "…";
    setText(this.#count, survey.needsLeave ? "" : `${countText(this.shown.length)}${caveat}`);
    const isFiltered = query || this.kind || summary.internalEvents.length > 0;
    setText(this.#empty, isFiltered ? "No event matches." : "This replay has no events.");
    show(this.#empty, this.shown.length === 0 && isSettled && !survey.needsLeave);
    setText(this.#leave, `List the events (downloads ${sizeText(summary.bytes)})`);
    show(this.#leave, survey.needsLeave);
  }

  #listKinds() {
    const { events, internalEvents } = this.session.summary;
    const option = (/** @type {string} */ name) => new Option(name, name);
    const own = events.filter((name) => !internalEvents.includes(name)).map(option);
    const internal = Object.assign(element("optgroup", "", ...internalEvents.map(option)), {
      label: "Internal",
    });
    this.#kinds.replaceChildren(
      ...(internalEvents.length > 0
        ? [new Option("Game events", ""), new Option("All kinds", EVERY_KIND), ...own, internal]
        : [new Option("All kinds", ""), ...own]),
    );
    // A link may name a kind that this replay lacks.
    if (![...this.#kinds.options].some(({ value }) => value === this.kind)) this.kind = "";
    this.#kinds.value = this.kind;
  }

  /** An event about an entity with no place, such as a player's own, leads to what that controls. */
  #followLead() {
    const { session } = this;
    if (!this.#lead || !session.isCurrent || !session.instant) return;
    const { id, jumps } = this.#lead;
    // The playhead may have jumped since this picture was found.
    if (jumps === session.clock.jumps && session.instant.tick !== session.clock.tick) return;
    this.#lead = null;
    if (jumps !== session.clock.jumps || session.selected !== id) return;
    const things = new Things(session.instant, session.identities);
    const holder = things.withId(id);
    const body = holder && !holder.placed ? controlledBy(things, holder) : null;
    if (body) this.#ledTo = session.selected = body.track.id;
  }

  /**
   * With the names that its entities had then. The subject comes first, with no name of its own.
   * @param {ReplayEvent} event
   * @returns {[string, string][]}
   */
  #fieldsOf(event) {
    const [{ identities }, { tick }] = [this.session, event];
    return withSubject(event).map(([name, it]) => [
      name,
      typeof it === "number" ? identities.nameAt(tick, it) : isolated(it),
    ]);
  }

  /**
   * @param {ReplayEvent} event
   * @returns {Wording}
   */
  #word(event) {
    const known = this.#wordings.get(event);
    if (known) return known;
    const plain = (/** @type {string} */ text) => undirected(text).toLowerCase();
    const [texts, values] = [this.#fieldsOf(event), withSubject(event)];
    const fields = texts.map(([name, text], index) => {
      const [, value] = values[index];
      const field = { text: plain(text), id: typeof value === "number" ? String(value) : null };
      return /** @type {const} */ ([plain(name) || "subject", field]);
    });
    const text = plain([event.name, ...texts.flat()].join(" "));
    const wording = { name: plain(event.name), text, fields: new Map(fields) };
    if (event.tick <= this.session.directory.reached) this.#wordings.set(event, wording);
    return wording;
  }

  async #load() {
    const [{ connection }, { kind }, before] = [this.session, this, this.#loaded];
    const name = kind === "" || kind === EVERY_KIND ? null : kind;
    this.#asking = true;
    try {
      /** @type {{events: ReplayEvent[], omitted: number, next: number}} */
      const page = await connection.ask("events", { from: this.#next, name, fold: kind === "" });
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

/**
 * @param {ReplayEvent} event
 * @returns {ReplayEvent["fields"]}
 */
function withSubject({ subject, fields }) {
  return subject === null ? fields : [["", subject], ...fields];
}
