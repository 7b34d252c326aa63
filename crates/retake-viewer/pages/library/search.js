// The search form, which the page's address mirrors.

import { byId } from "../shared/dom.js";

/** @import { Query } from "../shared/server.js" */

/** How long typing must rest before the server is asked. In milliseconds. */
const TYPING_PAUSE = 200;
/** A word, or `name=value`. Quotes keep spaces in either. */
const TERM = /(?:([^\s="]+)=)?(?:"([^"]*)"?|([^\s"]+))/g;

export class Search {
  #form = byId("search", HTMLFormElement);
  #timer = 0;

  /** @param {() => void} onChange */
  constructor(onChange) {
    const given = new URLSearchParams(location.search);
    for (const box of this.#boxes) box.value = given.get(box.name) ?? "";
    const changed = () => {
      clearTimeout(this.#timer);
      const filled = this.#boxes.filter((box) => box.value.trim() !== "");
      const address = new URL(location.href);
      address.search = String(
        new URLSearchParams(filled.map((box) => [box.name, box.value.trim()])),
      );
      history.replaceState(null, "", address);
      onChange();
    };
    this.#form.addEventListener("input", () => {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(changed, TYPING_PAUSE);
    });
  }

  /** @returns {Query} Its conditions, as the server takes them. */
  query() {
    const [q, player, event, complete] = this.#boxes.map((box) => box.value.trim());
    const [words, meta] = split(q, "meta");
    const [name, fields] = split(event, "field");
    return {
      q: words || null,
      player: player || null,
      event: name || null,
      complete: complete || null,
      ...meta,
      ...fields,
    };
  }

  /** @returns {(HTMLInputElement | HTMLSelectElement)[]} */
  get #boxes() {
    return [...this.#form.querySelectorAll("input"), ...this.#form.querySelectorAll("select")];
  }
}

/**
 * @param {string} text
 * @param {string} prefix Goes before the name of each `name=value`.
 * @returns {[words: string, conditions: Query]}
 */
function split(text, prefix) {
  const words = [];
  /** @type {Query} */
  const conditions = {};
  for (const [, name, quoted, plain] of text.matchAll(TERM)) {
    if (name) conditions[`${prefix}.${name}`] = quoted ?? plain;
    // A condition whose value is still to be typed is no word.
    else if (!plain?.endsWith("=")) words.push(quoted ?? plain);
  }
  return [words.join(" "), conditions];
}
