// On a small screen the scene comes first, and one panel at a time unfolds beside it.

import { byId, setAttribute } from "../../shared/dom.js";

/** @import { Session } from "../session.js" */

export class Tabs {
  #buttons = [...byId("tabs", HTMLElement).querySelectorAll("button")];
  #unfolded = "";

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    for (const button of this.#buttons) {
      button.addEventListener("click", () => {
        this.#unfolded = this.#unfolded === button.value ? "" : button.value;
      });
    }
  }

  update() {
    const panel = this.#unfolded || (this.session.summary.stage ? "" : "inspector");
    setAttribute(document.body, "data-panel", panel);
    for (const button of this.#buttons)
      setAttribute(button, "aria-pressed", button.value === panel);
  }
}
