// Selects a span, and saves it as a clip or as a video.

import { byId, download, onClick, setText, show } from "../shared/dom.js";
import { clockText, fileStem, sizeText } from "../shared/format.js";
import { complain, toast } from "../shared/notices.js";
import { Refusal } from "../shared/refusal.js";
import { gapText } from "./status.js";
import { Film } from "./video/film.js";

/** @import { Stage } from "./scene/stage.js" */
/** @import { Session } from "./session.js" */

export class Saving {
  #spanTools = byId("span-tools", HTMLElement);
  #spanText = byId("span", HTMLElement);
  #videoText = byId("video-text", HTMLElement);
  #clip;
  #video;
  /** @type {Film | null} The one that is being made. */
  #film = null;

  /**
   * @param {Session} session
   * @param {Stage} stage
   */
  constructor(session, stage) {
    this.session = session;
    this.stage = stage;
    onClick("mark-start", () => this.markStart());
    onClick("mark-end", () => this.markEnd());
    onClick("clear-span", () => (session.span = null));
    this.#clip = onClick("save-clip", () => this.#saveClip());
    this.#video = onClick("save-video", () => {
      if (this.#film) this.#film.isCancelled = true;
      else this.#saveVideo();
    });
  }

  markStart() {
    const { span, clock } = this.session;
    this.session.setSpan(clock.time, span && span.to > clock.time ? span.to : clock.duration);
  }

  markEnd() {
    const { span, clock } = this.session;
    this.session.setSpan(span && span.from < clock.time ? span.from : 0, clock.time);
  }

  update() {
    const [{ span, summary }, film] = [this.session, this.#film];
    show(this.#spanTools, span !== null || film !== null);
    show(this.#video, summary.stage !== null);
    setText(this.#spanText, span ? `${clockText(span.from, 1)} – ${clockText(span.to, 1)}` : "");
    setText(this.#videoText, film ? `Cancel (${Math.floor(100 * film.progress)}%)` : "Save video");
    this.#video.classList.toggle("recording", film !== null);
  }

  /**
   * @param {{from: number, to: number}} span
   * @param {Blob} blob
   * @param {string} extension
   * @param {string} remark What the user would not expect of it.
   */
  #save({ from, to }, blob, extension, remark = "") {
    const name = `${fileStem(this.session.title)}-${Math.floor(from)}s-${Math.ceil(to)}s.${extension}`;
    download(blob, name);
    toast(
      `Saved ${name} (${sizeText(blob.size)})${remark && `. ${remark}`}`,
      remark ? "long" : "plain",
    );
  }

  async #saveClip() {
    const { span } = this.session;
    if (!span) return;
    this.#clip.disabled = true;
    await this.#cut(span).catch(complain);
    this.#clip.disabled = false;
  }

  /** @param {{from: number, to: number}} span */
  async #cut(span) {
    const { connection } = this.session;
    try {
      this.#save(span, await connection.clip(span), "retake");
    } catch (error) {
      if (!(error instanceof Refusal && error.code === "invalid_replay")) throw error;
      const damage = this.session.gaps.filter(
        (gap) => gap.damage && gap.from < span.to && span.from < gap.to,
      );
      const where = damage.length > 0 ? listGaps(damage) : `In the replay, ${error.message}.`;
      const rest = await connection.clip({ ...span, skip_damage: true }).catch(() => {
        throw new Error(`${where} Nothing of the span can be saved.`);
      });
      this.#save(span, rest, "retake", `${where} The clip leaves that out.`);
    }
  }

  async #saveVideo() {
    const { span, summary } = this.session;
    if (!span || !summary.stage) return;
    const film = (this.#film = new Film(this.session, this.stage, summary.stage, span));
    try {
      const video = await film.make();
      const remark =
        film.gaps.length > 0 ? `${listGaps(film.gaps)} The video holds still there.` : "";
      if (video) this.#save(span, video, "mp4", remark);
    } catch (error) {
      complain(error);
    }
    this.#film = null;
  }
}

/**
 * @param {import("./window.js").Gap[]} gaps
 * @returns {string}
 */
function listGaps([first, ...others]) {
  const more = others.length === 1 ? "is 1 more such gap" : `are ${others.length} more such gaps`;
  return others.length > 0 ? `${gapText(first)} There ${more}.` : gapText(first);
}
