// A list that makes elements only for the rows in view, so that its length costs nothing.

import { Watch, element } from "../../shared/dom.js";

/** In pixels, as in watch.css. */
const ROW_HEIGHT = 26;

/** @template {{node: HTMLElement}} Row */
export class LongList {
  /** @type {Row[]} Reused, so that a click is not lost to an update. */
  #rows = [];
  #content = element("div", "list-content");
  #watch = new Watch();
  #top = 0;
  #height = 0;

  /**
   * @param {HTMLElement} scroller
   * @param {() => Row} makeRow
   */
  constructor(scroller, makeRow) {
    this.scroller = scroller;
    this.makeRow = makeRow;
    scroller.append(this.#content);
    // Reading these in each frame would force a layout.
    scroller.addEventListener("scroll", () => (this.#top = scroller.scrollTop));
    new ResizeObserver(() => (this.#height = scroller.clientHeight)).observe(scroller);
  }

  /**
   * @param {number} length
   * @param {unknown[]} inputs The rows are filled again only if one of these has changed.
   * @param {(row: Row, index: number) => void} fill
   */
  update(length, inputs, fill) {
    const first = Math.max(0, Math.floor(this.#top / ROW_HEIGHT) - 4);
    const count = Math.max(0, Math.min(length - first, Math.ceil(this.#height / ROW_HEIGHT) + 8));
    if (!this.#watch.changed(length, first, count, ...inputs)) return;
    this.#content.style.height = `${length * ROW_HEIGHT}px`;
    this.#content.style.paddingTop = `${Math.min(first, length) * ROW_HEIGHT}px`;
    for (const row of this.#rows.splice(count)) row.node.remove();
    for (let index = 0; index < count; index++) {
      if (!this.#rows[index]) this.#content.append((this.#rows[index] = this.makeRow()).node);
      fill(this.#rows[index], first + index);
    }
  }

  /**
   * Scrolls a row to the middle, unless it is in view.
   * @param {number} index
   */
  reveal(index) {
    const top = index * ROW_HEIGHT;
    if (top >= this.#top && top + ROW_HEIGHT <= this.#top + this.#height) return;
    this.scroller.scrollTop = top - this.#height / 2;
    this.#top = this.scroller.scrollTop;
  }
}
