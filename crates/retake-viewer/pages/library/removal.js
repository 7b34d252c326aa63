// Deletes a replay, once the user has confirmed it. The write token is used and not kept.

import { byId, onClick, setText, show } from "../shared/dom.js";
import { reason, toast } from "../shared/notices.js";
import { Refusal, send } from "../shared/server.js";
import { routeOf, titleOf } from "./entries.js";

/** @import { Entry } from "./entries.js" */

export class Removal {
  #dialog = byId("removal", HTMLDialogElement);
  #title = byId("removal-title", HTMLElement);
  #text = byId("removal-text", HTMLElement);
  #token = byId("write-token", HTMLInputElement);
  #button = byId("remove", HTMLButtonElement);
  /** @type {Entry | null} */
  #entry = null;

  /** @param {() => void} onRemoved */
  constructor(onRemoved) {
    this.onRemoved = onRemoved;
    onClick("keep", () => this.#dialog.close());
    this.#dialog.addEventListener("close", () => (this.#token.value = ""));
    byId("removal-form", HTMLFormElement).addEventListener("submit", (event) => {
      event.preventDefault();
      if (this.#entry) this.#remove(this.#entry);
    });
  }

  /** @param {Entry} entry */
  confirm(entry) {
    this.#entry = entry;
    setText(this.#title, `Delete “${titleOf(entry)}”?`);
    this.#say("It goes from the server for everyone, and cannot be brought back.", false);
    this.#dialog.showModal();
  }

  /** @param {Entry} entry */
  async #remove(entry) {
    const token = this.#token.value.trim();
    this.#button.disabled = true;
    try {
      await send("DELETE", routeOf(entry.id), token || null);
      this.#dialog.close();
      toast(`Deleted “${titleOf(entry)}”`);
      this.onRemoved();
    } catch (error) {
      if (error instanceof Refusal && (error.status === 401 || error.status === 403)) {
        this.#say(
          token ? "That is not the write token." : "Deleting needs the server's write token.",
          token !== "",
        );
        show(this.#token, true);
        this.#token.select();
      } else this.#say(reason(error), true);
    }
    this.#button.disabled = false;
  }

  /**
   * @param {string} text
   * @param {boolean} isError
   */
  #say(text, isError) {
    setText(this.#text, text);
    this.#text.classList.toggle("error", isError);
  }
}
