// The table of replays, and that of events across them.

import { paletteColor } from "../shared/colors.js";
import {
  Watch,
  byId,
  element,
  icon,
  iconButton,
  setAttribute,
  setText,
  show,
} from "../shared/dom.js";
import { clockText, fileStem, sizeText } from "../shared/format.js";
import { addedText, fieldsText, playersOf, routeOf, titleOf } from "./entries.js";

/** @import { Entry, FoundEvent } from "./entries.js" */

/**
 * Keeps the row of each item from one answer to the next, so that a refresh takes no focus away.
 * @template Item
 */
export class Table {
  /** @type {Map<string, {node: HTMLElement, update: (item: Item) => void}>} */
  #rows = new Map();

  /**
   * @param {string} id
   * @param {() => {node: HTMLElement, update: (item: Item) => void}} makeRow
   */
  constructor(id, makeRow) {
    this.node = byId(id, HTMLTableElement);
    this.makeRow = makeRow;
  }

  /** @param {[key: string, item: Item][]} items */
  update(items) {
    const [old, [body]] = [this.#rows, this.node.tBodies];
    this.#rows = new Map(items.map(([key]) => [key, old.get(key) ?? this.makeRow()]));
    for (const [key, { node }] of old) if (!this.#rows.has(key)) node.remove();
    [...this.#rows.values()].forEach(({ node, update }, index) => {
      update(items[index][1]);
      if (body.children[index] !== node) body.insertBefore(node, body.children[index] ?? null);
    });
    show(this.node, items.length > 0);
  }
}

export class ReplayRow {
  #link = new Link();
  #players = element("td");
  #figures = ["when", "figure", "figure size"].map((kind) => element("td", kind));
  #download = Object.assign(element("a", "", icon("save")), { title: "Download" });
  #playersWatch = new Watch();
  /** @type {Entry | null} */
  #entry = null;

  /** @param {(entry: Entry) => void} remove */
  constructor(remove) {
    const removal = iconButton("bin", "Delete", () => this.#entry && remove(this.#entry));
    const actions = element("td", "actions", this.#download, removal);
    this.node = element("tr", "", this.#link.cell, this.#players, ...this.#figures, actions);
  }

  /** @param {Entry} entry */
  update = (entry) => {
    const { id, complete, bytes, duration, delay, meta } = (this.#entry = entry);
    const [title, isReleased] = [titleOf(entry), bytes > 0];
    const details = [
      title !== id && id,
      meta.build,
      entry.hidden && "holds hidden data",
      !complete && delay > 0 && `delayed by ${clockText(delay)}`,
    ];
    this.#link.update(
      { replay: id, ...(complete ? {} : { at: "live" }) },
      title,
      details.filter((detail) => typeof detail === "string").join(" · "),
    );
    if (complete) this.#link.mark(meta.cut_short === true ? "Cut short" : "", "");
    else this.#link.mark(isReleased ? "Live" : "Starts soon", isReleased ? "live" : "");

    const figures = isReleased ? [clockText(duration), sizeText(bytes)] : ["", ""];
    [addedText(entry), ...figures].forEach((text, index) => setText(this.#figures[index], text));
    setAttribute(this.#download, "href", routeOf(id));
    setAttribute(this.#download, "download", `${fileStem(title)}.retake`);
    show(this.#download, isReleased);

    const players = playersOf(entry);
    if (!this.#playersWatch.changed(JSON.stringify(players))) return;
    this.#players.title = players.map(({ name }) => name).join(", ");
    this.#players.replaceChildren(
      ...players.map(({ name, side }) => {
        const dot = element("span", "dot");
        if (side !== null) dot.style.background = paletteColor(side);
        return element("span", "player", dot, name);
      }),
    );
  };
}

export class EventRow {
  #link = new Link();
  #title = element("div");
  #id = element("div", "detail");
  #cells = ["when", "figure"].map((kind) => element("td", kind));
  node = element(
    "tr",
    "",
    this.#link.cell,
    element("td", "", this.#title, this.#id),
    ...this.#cells,
  );

  /** @param {{event: FoundEvent, entry: Entry | null}} found */
  update = ({ event, entry }) => {
    const { replay, tick, name, subject } = event;
    const moment = {
      replay,
      at: `tick:${tick}`,
      ...(subject === null ? {} : { entity: String(subject) }),
    };
    this.#link.update(moment, name, fieldsText(event));
    const title = entry ? titleOf(entry) : replay;
    setText(this.#title, title);
    setText(this.#id, title === replay ? "" : replay);
    setAttribute(this.#cells[1], "title", `Tick ${tick}`);
    const texts = [entry ? addedText(entry) : "", clockText(event.at ?? event.time, 1)];
    texts.forEach((text, index) => setText(this.#cells[index], text));
  };
}

/** A cell that opens the viewer. */
class Link {
  #name = element("span", "name");
  #badge = Object.assign(element("span"), { hidden: true });
  #detail = element("span", "detail");
  #anchor = element("a", "open", element("span", "heading", this.#name, this.#badge), this.#detail);
  cell = element("td", "", this.#anchor);

  /**
   * @param {Record<string, string>} query
   * @param {string} name
   * @param {string} detail
   */
  update(query, name, detail) {
    setAttribute(this.#anchor, "href", `watch?${new URLSearchParams(query)}`);
    setText(this.#name, name);
    setText(this.#detail, detail);
  }

  /**
   * @param {string} text
   * @param {string} tone
   */
  mark(text, tone) {
    setText(this.#badge, text);
    setAttribute(this.#badge, "class", `badge ${tone}`);
    show(this.#badge, text !== "");
  }
}
