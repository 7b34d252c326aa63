// The entities at the playhead, under their parents.

import {
  Watch,
  byId,
  element,
  icon,
  onClick,
  setAttribute,
  setText,
  show,
} from "../../shared/dom.js";
import { clamp, countText, shortId, shortName } from "../../shared/format.js";
import { Things } from "../scene/things.js";
import { LongList } from "./list.js";

/** @import { Session } from "../session.js" */
/** @import { Instant, Look } from "../window.js" */
/** @typedef {{id: number, look: Look, name: string, parent: number}} Entry */
/** @typedef {Entry & {depth: number, children: number, open: boolean}} Line */

/** An entity with more children than this starts closed. */
const MOST_OPEN_CHILDREN = 8;
const MOST_INDENTS = 12;
/** The templates of the entities in which Retake's own crates keep their books. */
const INTERNAL = /^(retake|abilities):/;
/** In play, the list is rebuilt no more often than this, in milliseconds. */
const REBUILD_EVERY = 250;

export class Tree {
  search = byId("entity-search", HTMLInputElement);
  showsInternal = false;
  #unfold = onClick("unfold-entities", () => (this.showsInternal = !this.showsInternal));
  #count = byId("entity-count", HTMLElement);
  #empty = byId("entity-empty", HTMLElement);
  #list = new LongList(byId("entities", HTMLElement), () => this.#makeRow());
  /** @type {Line[]} */
  #lines = [];
  /** @type {Map<number, boolean>} Those that the user has opened or closed. */
  #opened = new Map();
  #toggles = 0;
  #builtAt = -Infinity;
  #worldWatch = new Watch();
  #choiceWatch = new Watch();
  #selectionWatch = new Watch();

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    this.search.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || this.#lines.length === 0) return;
      session.selected = this.#lines[0].id;
      this.search.blur();
    });
  }

  focusSearch() {
    this.search.select();
  }

  /** @param {1 | -1} direction */
  selectNeighbour(direction) {
    const index = this.#lines.findIndex((line) => line.id === this.session.selected);
    this.session.selected =
      this.#lines[clamp(index + direction, 0, this.#lines.length - 1)]?.id ?? null;
  }

  update() {
    const { instant, selected, identities, directory } = this.session;
    if (!instant) return;
    const reselected = this.#selectionWatch.changed(selected);
    if (reselected && selected !== null) this.#openAncestors(instant, selected);
    const query = this.search.value.trim().toLowerCase();
    const isDue =
      performance.now() - this.#builtAt > REBUILD_EVERY &&
      this.#worldWatch.changed(instant.window, instant.index, directory.version);
    if (this.#choiceWatch.changed(query, this.#toggles, this.showsInternal) || isDue)
      this.#build(instant, query);

    const things = new Things(instant, identities);
    this.#list.update(
      this.#lines.length,
      [this.#lines, selected],
      ({ node, toggle, dot, name, detail, id }, index) => {
        const line = this.#lines[index];
        const [template, owner] = [
          shortName(line.look.template),
          directory.player(line.look.owner, instant.tick)?.name,
        ];
        node.dataset.id = String(line.id);
        node.title = `${line.look.template} #${line.id}`;
        node.style.paddingLeft = `${4 + 10 * Math.min(line.depth, MOST_INDENTS)}px`;
        setAttribute(node, "aria-selected", line.id === selected);
        setAttribute(node, "aria-level", line.depth + 1);
        if (line.children > 0) setAttribute(node, "aria-expanded", line.open);
        else node.removeAttribute("aria-expanded");
        toggle.disabled = line.children === 0;
        const thing = things.withId(line.id);
        dot.style.background = thing?.shape ? thing.color : "";
        setText(name, line.name);
        setText(detail, line.name === template ? (owner ?? "") : template);
        setText(id, shortId(line.id));
      },
    );
    if (reselected && selected !== null)
      this.#list.reveal(this.#lines.findIndex((line) => line.id === selected));
  }

  /**
   * @param {Instant} instant
   * @param {number} id
   */
  #openAncestors(instant, id) {
    for (let track = instant.window.track(id); track && instant.look(track);) {
      const parent = instant.parent(track);
      this.#opened.set(parent, true);
      track = instant.window.track(parent);
    }
    this.#toggles++;
  }

  /**
   * @param {Instant} instant
   * @param {string} query
   */
  #build(instant, query) {
    const { identities, directory, selected } = this.session;
    /** @type {[Entry[], Entry[]]} Those with labels are what people look for, and come first. */
    const [labelled, others] = [[], []];
    for (const track of instant.window.data.tracks) {
      const look = instant.look(track);
      if (!look) continue;
      const entry = {
        id: track.id,
        look,
        name: identities.name(instant, look),
        parent: instant.parent(track),
      };
      (identities.label(instant, look) === null ? others : labelled).push(entry);
    }
    const entries = labelled.concat(others);
    const words = query.split(/\s+/);
    const matches = (/** @type {Entry} */ { id, name, look }) => {
      const text =
        `${name} ${look.template} ${directory.player(look.owner, instant.tick)?.name ?? ""}`.toLowerCase();
      return words.every(
        (word) =>
          text.includes(word) || word === look.owner || word.replace("#", "") === String(id),
      );
    };
    const isFolded = (/** @type {Entry} */ { id, look }) =>
      INTERNAL.test(look.template) && id !== selected;
    const folded = query ? 0 : entries.filter(isFolded).length;
    this.#lines = query
      ? entries.filter(matches).map((entry) => ({ ...entry, depth: 0, children: 0, open: false }))
      : this.#nest(this.showsInternal ? entries : entries.filter((entry) => !isFolded(entry)));
    show(this.#unfold, folded > 0);
    setText(this.#unfold, `${this.showsInternal ? "Hide" : "Show"} ${countText(folded)} internal`);
    this.#builtAt = performance.now();
    const total = countText(entries.length + instant.window.data.omitted);
    setText(this.#count, query ? `${countText(this.#lines.length)} of ${total}` : total);
    setText(this.#empty, query ? "No entity matches." : "The world is empty here.");
    show(this.#empty, this.#lines.length === 0 && folded === 0);
  }

  /**
   * @param {Entry[]} entries
   * @returns {Line[]}
   */
  #nest(entries) {
    const ids = new Set(entries.map((entry) => entry.id));
    const children = Map.groupBy(entries, (entry) => (ids.has(entry.parent) ? entry.parent : 0));
    const lines = [];
    const stack = (children.get(0) ?? []).map((entry) => ({ entry, depth: 0 })).reverse();
    for (let next; (next = stack.pop());) {
      const {
        entry: { id, look, name, parent },
        depth,
      } = next;
      const own = children.get(id) ?? [];
      const open = this.#opened.get(id) ?? own.length <= MOST_OPEN_CHILDREN;
      lines.push({ id, look, name, parent, depth, children: own.length, open });
      if (open) for (const entry of own.toReversed()) stack.push({ entry, depth: depth + 1 });
    }
    return lines;
  }

  /** @returns {{toggle: HTMLButtonElement} & Record<"node" | "dot" | "name" | "detail" | "id", HTMLElement>} */
  #makeRow() {
    const toggle = Object.assign(element("button", "toggle", icon("chevron")), {
      tabIndex: -1,
      title: "Show or hide its children",
    });
    const [dot, name, detail, id] = ["dot", "name", "detail", "id"].map((part) =>
      element("span", part),
    );
    const node = element("div", "row", toggle, dot, name, detail, id);
    node.setAttribute("role", "treeitem");
    // In play, the row may hold another entity by the time that the button is released.
    node.addEventListener("pointerdown", (event) => {
      const entity = Number(node.dataset.id);
      if (event.target instanceof Node && toggle.contains(event.target) && !toggle.disabled) {
        this.#opened.set(entity, node.getAttribute("aria-expanded") !== "true");
        this.#toggles++;
      } else this.session.selected = entity;
    });
    return { node, toggle, dot, name, detail, id };
  }
}
