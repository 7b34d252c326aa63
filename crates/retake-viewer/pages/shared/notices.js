// What the page says about itself: passing remarks, a lost server, and the need for a token.

import { element, setText, show } from "./dom.js";

const toasts = element("div", "toasts");
const banner = element("div", "banner");
toasts.setAttribute("role", "status");
banner.setAttribute("role", "alert");
show(banner, false);
document.body.append(toasts, banner);

/**
 * Says something for a few seconds.
 * @param {string} text
 * @param {"plain" | "long" | "error"} tone
 */
export function toast(text, tone = "plain") {
  if (toasts.lastChild?.textContent === text) return;
  const note = element("div", `toast ${tone}`, text);
  toasts.append(note);
  setTimeout(() => note.remove(), tone === "plain" ? 2500 : 8000);
}

/**
 * @param {unknown} error
 * @returns {string}
 */
export function reason(error) {
  return error instanceof Error ? error.message : String(error);
}

/** @param {unknown} error */
export function complain(error) {
  toast(reason(error), "error");
}

/**
 * Says something until it is taken back with an empty text.
 * @param {string} text
 */
export function announce(text) {
  setText(banner, text);
  show(banner, text !== "");
}

/**
 * Asks for a token that reads.
 * @param {object} question
 * @param {"read" | "write"} question.kind
 * @param {string} question.advice Why it is needed.
 * @param {string} question.fault What went wrong the last time, if anything.
 * @param {boolean} question.isOptional
 * @returns {Promise<string | null>} Null if the question was dismissed.
 */
export function askForToken({ kind, advice, fault, isOptional }) {
  const input = Object.assign(element("input"), {
    type: "password",
    required: true,
    pattern: "[ -~]+",
  });
  input.setAttribute("aria-label", kind === "read" ? "Read token" : "Write token");
  const form = element("form", "token", input, element("button", "primary", "Continue"));
  const dialog = element(
    "dialog",
    "",
    element("h2", "", `Enter the ${kind} token`),
    element("p", fault ? "error" : "", fault || advice),
    form,
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      if (isOptional) {
        dialog.remove();
        resolve(null);
      } else if (dialog.isConnected) dialog.showModal();
    });
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      dialog.remove();
      resolve(input.value.trim());
    });
  });
}
