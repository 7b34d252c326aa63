// The keyboard shortcuts, and the overlay that lists them.

import { byId, element, onClick } from "../shared/dom.js";

/**
 * @typedef {object} Shortcut
 * @property {string} does
 * @property {Record<string, () => void>} keys By the key's name, in lower case if it is a letter.
 * @property {string[]} [shown] What the overlay shows, if not those names.
 */

/** @type {Record<string, string>} */
const KEY_CAPS = {
  " ": "Space",
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  Escape: "Esc",
};

/**
 * Whether a key is meant for something other than the shortcuts.
 * @param {KeyboardEvent} event
 * @returns {boolean}
 */
export function isTyping(event) {
  const inField = event.target instanceof Element && event.target.matches("input, select");
  // Some layouts need AltGr for brackets, which Windows reports as Ctrl and Alt.
  const isCommand = event.metaKey || event.ctrlKey !== event.altKey;
  return inField || isCommand || document.querySelector("dialog[open]") !== null;
}

/** @param {Record<string, Shortcut[]>} sections By heading. */
export function bindKeys(sections) {
  const help = byId("help", HTMLDialogElement);
  const actions = new Map(
    Object.values(sections)
      .flat()
      .flatMap(({ keys }) => Object.entries(keys)),
  );
  actions.set("?", () => help.showModal());
  onClick("show-help", () => help.showModal());
  onClick("close-help", () => help.close());
  help.addEventListener("click", (event) => event.target === help && help.close());
  byId("shortcuts", HTMLElement).append(
    ...Object.entries(sections).map(([heading, shortcuts]) => section(heading, shortcuts)),
  );

  // A button that was clicked gives up the focus, or Space would press it again.
  addEventListener("click", ({ detail, target }) => {
    if (detail > 0 && target instanceof Element)
      /** @type {HTMLElement | null} */ (target.closest("button, summary"))?.blur();
  });
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (key === "?" && help.open) return help.close();
    if (key === "Escape" && target instanceof HTMLInputElement) return target.blur();
    const pressesButton =
      key === " " && target instanceof Element && target.matches("button, summary");
    const action = actions.get(key.length === 1 ? key.toLowerCase() : key);
    if (!action || pressesButton || isTyping(event)) return;
    event.preventDefault();
    action();
  });
}

/**
 * @param {string} heading
 * @param {Shortcut[]} shortcuts
 * @returns {HTMLElement}
 */
function section(heading, shortcuts) {
  const rows = shortcuts.map(({ does, keys, shown }) => {
    const caps =
      shown ??
      Object.keys(keys).map((key) => KEY_CAPS[key] ?? (key.length === 1 ? key.toUpperCase() : key));
    return element(
      "li",
      "",
      element("span", "", does),
      ...caps.map((cap) => element("kbd", "", cap)),
    );
  });
  return element("section", "", element("h3", "", heading), element("ul", "", ...rows));
}
