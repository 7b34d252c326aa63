// Deletes a replay, once the user has confirmed it. The write token is used and not kept.

import { byId, onClick, setText, show } from "../shared/dom.js";
import { reason, toast } from "../shared/notices.js";
import { Refusal, send } from "../shared/server.js";
import { addedText, routeOf, titleOf } from "./entries.js";

/** @import { Entry } from "./entries.js" */

export class Removal {
  #dialog = byId("removal", HTMLDialogElement);
  #title = byId("removal-title", HTMLElement);
  #text = byId("removal-text", HTMLElement);
  #token = byId("write-token", HTMLInputElement);
  #button = byId("remove", HTMLButtonElement);
  #keep = onClick("keep", () => this.#dialog.close());
  /** @type {Entry | null} */
  #entry = null;

  /** @param {() => void} onRemoved */
  constructor(onRemoved) {
    this.onRemoved = onRemoved;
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
    setText(byId("removal-facts", HTMLElement), `${entry.id} · added ${addedText(entry)}`);
    show(byId("removal-live", HTMLElement), !entry.complete);
    this.#setBusy(false);
    this.#say("It goes from the server for everyone, and cannot be brought back.", false);
    this.#dialog.showModal();
  }

  /** @param {Entry} entry */
  async #remove(entry) {
    const token = this.#token.value.trim();
    // The dialog may have been closed meanwhile, and opened for another replay.
    const isShown = () => this.#dialog.open && this.#entry?.id === entry.id;
    this.#setBusy(true);
    this.#say("Deleting… Closing this does not stop it.", false);
    try {
      await send("DELETE", routeOf(entry.id), token || null);
      if (isShown()) this.#dialog.close();
      toast(`Deleted “${titleOf(entry)}”`);
      this.onRemoved();
    } catch (error) {
      if (!isShown()) toast(`Could not delete “${titleOf(entry)}”: ${reason(error)}`, "error");
      else if (error instanceof Refusal && (error.status === 401 || error.status === 403)) {
        this.#say(
          token ? "That is not the write token." : "Deleting needs the server's write token.",
          token !== "",
        );
        show(this.#token, true);
        this.#token.select();
      } else this.#say(reason(error), true);
    }
    if (isShown()) this.#setBusy(false);
  }

  /** @param {boolean} isBusy A request that has been sent cannot be cancelled. */
  #setBusy(isBusy) {
    this.#button.disabled = isBusy;
    setText(this.#keep, isBusy ? "Close" : "Cancel");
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
