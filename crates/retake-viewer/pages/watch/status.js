// The title, and why the picture is not what the user may expect.

import { byId, setAttribute, setText, show } from "../shared/dom.js";
import { clockText, countText } from "../shared/format.js";
import { isLost } from "../shared/server.js";

/** @import { Stage } from "./scene/stage.js" */
/** @import { Session } from "./session.js" */
/** @import { Gap } from "./window.js" */

/** A wait shorter than this is not worth a message. In milliseconds. */
const PATIENCE = 400;

/**
 * @param {Gap} gap
 * @returns {string}
 */
export function gapText({ from, to, damage }) {
  const what = damage ? "The replay is damaged" : "Nothing was recorded";
  return `${what} from ${clockText(from, 1)} to ${clockText(to, 1)}.`;
}

export class Status {
  #title = byId("title", HTMLElement);
  #unfinished = byId("unfinished", HTMLElement);
  #cutShort = byId("cut-short", HTMLElement);
  #damaged = byId("damaged", HTMLElement);
  #message = byId("status", HTMLElement);
  #currentAt = performance.now();

  /**
   * @param {Session} session
   * @param {Stage} stage
   */
  constructor(session, stage) {
    this.session = session;
    this.stage = stage;
  }

  update() {
    const { title, summary, gaps, isCurrent, isGrowing } = this.session;
    if (this.#title.textContent !== title) document.title = `${title} · Retake`;
    setText(this.#title, title);
    show(this.#unfinished, !summary.complete && !isGrowing);
    show(this.#cutShort, summary.cutShort);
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
    const { summary, windows, clock, gap, instant, isCurrent, isGone, missedTick, connection } =
      this.session;
    if (isGone) return ["error", "This replay has been deleted from the server."];
    if (summary.frames === 0) return ["", "This replay has no frames."];
    if (windows.failure && !isCurrent)
      return ["error", `Cannot read this part: ${windows.failure}`];
    if (performance.now() - this.#currentAt > PATIENCE) return ["busy", isLost() ? "" : "Loading…"];
    if (missedTick) {
      const shown = `This is tick ${instant?.tick}, the nearest that can be shown.`;
      const tone = missedTick.gap.damage ? "error" : "";
      return [tone, `Tick ${missedTick.tick} is missing. ${gapText(missedTick.gap)} ${shown}`];
    }
    if (gap?.damage) return ["error", `This part is damaged: ${gap.damage}`];
    if (gap) return ["", gapText(gap)];
    if (connection.failure)
      return ["error", `The rest of the file cannot be read: ${connection.failure}`];
    if (clock.isWaiting) return ["busy", "The recording is unfinished. Waiting for more…"];
    if (clock.time >= clock.duration && summary.cutShort)
      return ["", "The broadcast was cut short here: its recorder stopped sending."];
    if (clock.time >= clock.duration && !summary.complete && !clock.open)
      return [
        "",
        "The recording stops here, unfinished. It was cut short, or is not being written.",
      ];
    if (this.stage.waiting) return ["", this.stage.waiting];
    const omitted = instant?.window.data.omitted;
    return [
      "",
      omitted
        ? `The world is too large to show whole: ${countText(omitted)} entities are left out.`
        : "",
    ];
  }
}
