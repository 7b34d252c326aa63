// The search form and the place among its pages, which the page's address mirrors.

import { byId, element } from "../shared/dom.js";
import { request } from "../shared/refusal.js";

/** How long typing must rest before the server is asked. In milliseconds. */
const TYPING_PAUSE = 200;
const TERM = new RegExp(
  [
    /sort:(?<order>-?)(?<sorted>\S*)/,
    /(?<compared>[^\s="<>]+)\s*(?<sign>[<>]=?)\s*(?<number>-?\.?\d\S*|-?\.?$)/,
    /(?<name>[^\s="]+)\s*=\s*(?:"(?<quoted>[^"]*)"?|(?<plain>[^\s"]*))/,
    /"[^"]*"?|[^\s"]+/,
  ]
    .map((form) => form.source)
    .join("|"),
  "g",
);

export class Search {
  #form = byId("search", HTMLFormElement);
  #names = byId("event-names", HTMLDataListElement);
  #timer = 0;
  /** Rises with each request for names, so that an answer that was overtaken is dropped. */
  #offers = 0;
  /** @type {string[]} Where each page after the first starts, up to the one that is shown. */
  starts = [];

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
    this.#readAddress();
    addEventListener("popstate", () => {
      this.#readAddress();
      onChange();
    });
    this.#form.addEventListener("input", () => {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => {
        this.turnTo([], "replaceState");
        if (document.activeElement === this.#eventBox) this.#offerNames();
      }, TYPING_PAUSE);
    });
    this.#eventBox.addEventListener("focus", () => this.#offerNames());
  }

  /**
   * @param {string[]} starts
   * @param {"pushState" | "replaceState"} how
   */
  turnTo(starts, how) {
    this.starts = starts;
    const filled = this.#boxes.filter((box) => box.value.trim() !== "");
    const address = new URL(location.href);
    address.search = String(
      new URLSearchParams([
        ...filled.map((box) => [box.name, box.value.trim()]),
        ...starts.map((start) => ["after", start]),
      ]),
    );
    history[how](null, "", address);
    this.onChange();
  }

  /** @returns {boolean} */
  get listsEvents() {
    return this.#eventBox.value.trim() !== "";
  }

  /** @returns {URLSearchParams} Its conditions, as the server takes them. */
  query() {
    const [q, player, event, complete] = this.#boxes.map((box) => box.value.trim());
    const [words, meta] = split(q, "meta");
    const [name, fields] = split(event, "field");
    const plain = Object.entries({ q: words, player, event: name.replaceAll('"', ""), complete });
    return new URLSearchParams([...plain.filter(([, value]) => value !== ""), ...meta, ...fields]);
  }

  #readAddress() {
    const given = new URLSearchParams(location.search);
    for (const box of this.#boxes) box.value = given.get(box.name) ?? "";
    this.starts = given.getAll("after");
  }

  async #offerNames() {
    const offer = ++this.#offers;
    const query = new URLSearchParams({ prefix: this.#eventBox.value.trimStart() });
    // The search itself reports any trouble with the server.
    const answer = await request(`v1/event-names?${query}`).catch(() => null);
    /** @type {string[]} */
    const names = answer ? JSON.parse(await answer.body.text()).names : [];
    if (offer !== this.#offers) return;
    this.#names.replaceChildren(
      ...names.map((value) => Object.assign(element("option"), { value })),
    );
  }

  /** @returns {HTMLInputElement} */
  get #eventBox() {
    return /** @type {HTMLInputElement} */ (this.#form.elements.namedItem("event"));
  }

  /** @returns {(HTMLInputElement | HTMLSelectElement)[]} */
  get #boxes() {
    return [...this.#form.querySelectorAll("input"), ...this.#form.querySelectorAll("select")];
  }
}

/**
 * A condition whose value is still to be typed is left out.
 * @param {string} text
 * @param {string} prefix Goes before the name in each condition.
 * @returns {[words: string, conditions: string[][]]} The words keep their quotes.
 */
function split(text, prefix) {
  const words = [];
  const conditions = [];
  for (const match of text.replace(/[“”„]/g, '"').matchAll(TERM)) {
    const { order, sorted, compared, sign, number, name, quoted, plain } = match.groups ?? {};
    if (sorted) conditions.push(["sort", `${order}${prefix}.${sorted}`]);
    else if (compared && /\d/.test(number)) {
      const key = `${prefix}.${compared}${sign[0]}`;
      conditions.push(sign.length > 1 ? [key, number] : [key + number, ""]);
    } else if (quoted !== undefined || plain)
      conditions.push([`${prefix}.${name}`, quoted ?? plain]);
    else if ((sorted ?? compared ?? name) === undefined) words.push(match[0]);
  }
  return [words.join(" "), conditions];
}
