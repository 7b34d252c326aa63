// The title, and why the picture is not what the user may expect.

import { byId, setAttribute, setText, show } from "../shared/dom.js";
import { clockText, countText } from "../shared/format.js";
import { isLost } from "../shared/server.js";

/** @import { Session } from "./session.js" */

/** A wait shorter than this is not worth a message. In milliseconds. */
const PATIENCE = 400;

export class Status {
  #title = byId("title", HTMLElement);
  #unfinished = byId("unfinished", HTMLElement);
  #damaged = byId("damaged", HTMLElement);
  #message = byId("status", HTMLElement);
  #currentAt = performance.now();

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
  }

  update() {
    const { title, summary, gaps, isCurrent, isGrowing } = this.session;
    if (this.#title.textContent !== title) document.title = `${title} · Retake`;
    setText(this.#title, title);
    show(this.#unfinished, !summary.complete && !isGrowing);
    const damage = new Set([...summary.damage, ...gaps.flatMap((gap) => gap.damage ?? [])]);
    show(this.#damaged, damage.size > 0);
    setAttribute(this.#damaged, "title", [...damage].slice(0, 10).join("\n"));

    if (isCurrent) this.#currentAt = performance.now();
    const [tone, message] = this.#say();
    setAttribute(this.#message, "class", `status ${tone}`);
    setText(this.#message, message);
    show(this.#message, message !== "");
  }

  /** @returns {[tone: string, message: string]} */
  #say() {
    const { summary, windows, clock, gap, instant, isCurrent, isGone } = this.session;
    if (isGone) return ["error", "This replay has been deleted from the server."];
    if (summary.frames === 0)
      return summary.complete
        ? ["", "This replay has no frames."]
        : ["busy", "Waiting for the first frame…"];
    if (windows.failure && !isCurrent)
      return ["error", `Cannot read this part: ${windows.failure}`];
    if (performance.now() - this.#currentAt > PATIENCE) return ["busy", isLost() ? "" : "Loading…"];
    if (gap?.damage) return ["error", `This part is damaged: ${gap.damage}`];
    if (gap)
      return [
        "",
        `Nothing was recorded from ${clockText(gap.from, 1)} to ${clockText(gap.to, 1)}.`,
      ];
    if (clock.isWaiting) return ["busy", "The recording is unfinished. Waiting for more…"];
    const omitted = instant?.window.data.omitted;
    return [
      "",
      omitted
        ? `The world is too large to show whole: ${countText(omitted)} entities are left out.`
        : "",
    ];
  }
}
