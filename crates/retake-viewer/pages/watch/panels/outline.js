// Shows a tree of values. It is updated in place, so that it can be used while it changes.

import { element, icon, setAttribute, setText, show } from "../../shared/dom.js";
import { countText } from "../../shared/format.js";

/**
 * @typedef {object} OutlineNode
 * @property {string} name
 * @property {"null" | "flag" | "number" | "text" | "entity" | "vector" | "group"} kind
 * @property {string} text
 * @property {OutlineNode[]} [children]
 * @property {number} [more] How many items are left out.
 */

/**
 * @typedef {object} Hooks
 * @property {(id: number) => string} nameOf
 * @property {(id: number) => void} select
 * @property {((path: string[]) => void) | null} plot Null if these numbers have no history.
 * @property {(path: string[]) => boolean} isOpen Whether a group starts open.
 */

export class Outline {
  /** @type {Map<string, Line>} */
  #lines = new Map();

  /**
   * @param {HTMLElement} container
   * @param {Hooks} hooks
   * @param {string[]} path
   */
  constructor(container, hooks, path = []) {
    this.container = container;
    this.hooks = hooks;
    this.path = path;
  }

  /** @param {OutlineNode[]} nodes */
  update(nodes) {
    const old = this.#lines;
    this.#lines = new Map();
    for (const node of nodes) {
      const key = `${node.kind} ${node.name}`;
      const line = old.get(key) ?? new Line(node, this.hooks, [...this.path, node.name]);
      this.#lines.set(key, line);
      line.update(node);
    }
    const wanted = [...this.#lines.values()].map((line) => line.node);
    const { children } = this.container;
    if (
      wanted.length !== children.length ||
      wanted.some((node, index) => node !== children[index])
    ) {
      this.container.replaceChildren(...wanted);
    }
  }
}

class Line {
  /** @type {HTMLElement} */
  node;
  /** @type {HTMLElement} */
  #value = element("span", "value");
  /** @type {Outline | null} */
  #inner = null;
  #more = element("p", "more");
  #latest;
  #hooks;

  /**
   * @param {OutlineNode} first
   * @param {Hooks} hooks
   * @param {string[]} path
   */
  constructor(first, hooks, path) {
    this.#latest = first;
    this.#hooks = hooks;
    const { kind } = first;
    const { plot } = hooks;
    const name = Object.assign(element("span", "name", first.name), { title: first.name });
    if (kind === "group") {
      const body = element("div", "fields");
      const details = element(
        "details",
        "group",
        element("summary", "", icon("chevron"), name, this.#value),
        body,
        this.#more,
      );
      details.open = hooks.isOpen(path);
      details.addEventListener("toggle", () => this.update(this.#latest));
      [this.node, this.#inner] = [details, new Outline(body, hooks, path)];
    } else {
      if (kind === "vector") this.#inner = new Outline(this.#value, hooks, path);
      else if (kind === "entity")
        this.#value = button("link", "", () => hooks.select(Number(this.#latest.text)));
      else if (plot && (kind === "number" || kind === "flag"))
        this.#value = button("plottable", "Plot over the whole replay", () => plot(path));
      this.node = element("div", "field", name, this.#value);
    }
    this.node.classList.add(`kind-${kind}`);
    setAttribute(this.node, "data-path", path.join("."));
  }

  /** @param {OutlineNode} node */
  update(node) {
    this.#latest = node;
    if (node.kind === "entity") {
      setText(this.#value, this.#hooks.nameOf(Number(node.text)));
      setAttribute(this.#value, "data-id", node.text);
      setAttribute(this.#value, "title", `Select entity ${node.text}`);
    } else if (node.kind !== "vector") setText(this.#value, node.text);
    if (this.node instanceof HTMLDetailsElement && !this.node.open) return;
    this.#inner?.update(node.children ?? []);
    show(this.#more, node.more !== undefined);
    if (node.more) setText(this.#more, `${countText(node.more)} more, which “retake state” prints`);
  }
}

/**
 * @param {string} className
 * @param {string} title
 * @param {() => void} action
 * @returns {HTMLButtonElement}
 */
function button(className, title, action) {
  return Object.assign(element("button", `value ${className}`), { title, onclick: action });
}
