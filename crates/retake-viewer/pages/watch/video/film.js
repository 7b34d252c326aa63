// Draws a span frame by frame, each at its own time, however long that takes.

import { FONT, TEXT } from "../../shared/colors.js";
import { element } from "../../shared/dom.js";
import { clamp, toMicrosecond } from "../../shared/format.js";
import { Follower } from "../scene/following.js";
import { paintShot } from "../scene/painting.js";
import { Things } from "../scene/things.js";
import { gapText } from "../status.js";
import { Encoder, EncodingError, FRAME_RATE, encodings } from "./encoder.js";
import { Footage } from "./footage.js";

/** @import { Stage } from "../scene/stage.js" */
/** @import { Session, Staging } from "../session.js" */
/** @import { Gap } from "../window.js" */

const MOST_MINUTES = 30;
/** As much as the levels that the encoder is asked for allow. */
const MOST_PIXELS = 3840 * 2160;

export class Film {
  /** From 0 to 1. */
  progress = 0;
  isCancelled = false;
  /** @type {Gap[]} Those that it holds still through. */
  gaps = [];
  #canvas = element("canvas");
  #connection;
  #director;
  #size;
  #settings;

  /**
   * It keeps the camera, the speed and the selection as they are now.
   * @param {Session} session
   * @param {Stage} stage
   * @param {Staging} staging
   * @param {{from: number, to: number}} span
   */
  constructor({ clock, connection, identities, selected, trails }, stage, staging, span) {
    const { labels, captions, director, surface } = stage;
    this.span = span;
    this.speed = clock.speed;
    this.reversed = clock.reversed;
    this.frames = Math.max(1, Math.round(((span.to - span.from) / clock.speed) * FRAME_RATE));
    this.#connection = connection;
    this.#director = director.copy();
    this.#size = { width: surface.width, height: surface.height };
    this.#settings = { staging, identities, captions, selected, trails, labels, hovered: null };
    const { width, height } = surface.canvas;
    const scale = Math.min(
      1,
      Math.sqrt(MOST_PIXELS / (width * height)),
      4096 / Math.max(width, height),
    );
    [this.#canvas.width, this.#canvas.height] = [width, height].map(
      (side) => 2 * Math.floor((side * scale) / 2),
    );
  }

  /** @returns {Promise<Blob | null>} Null if it was cancelled. */
  async make() {
    if (this.frames > MOST_MINUTES * 60 * FRAME_RATE)
      throw new Error(
        `A video lasts at most ${MOST_MINUTES} minutes. Select less, or play faster.`,
      );
    let failure;
    for (const config of await encodings(this.#canvas.width, this.#canvas.height)) {
      const encoder = new Encoder(config);
      try {
        await this.#draw(encoder);
        return this.isCancelled ? null : await encoder.finish(this.#connection);
      } catch (error) {
        if (!(error instanceof EncodingError)) throw error;
        failure = error;
      } finally {
        encoder.close();
      }
    }
    throw failure;
  }

  /** @param {Encoder} encoder */
  async #draw(encoder) {
    const { from, to } = this.span;
    const [canvas, { width, height }] = [this.#canvas, this.#size];
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    const [windows, follower] = [new Footage(this.#connection), new Follower()];
    const director = this.#director.copy();
    let { selected } = this.#settings;
    Object.assign(director.camera, { width, height });
    pen.setTransform(canvas.width / width, 0, 0, canvas.height / height, 0, 0);

    for (let index = 0; index < this.frames && !this.isCancelled; index++) {
      const played = (index * this.speed) / FRAME_RATE;
      const time = clamp(toMicrosecond(this.reversed ? to - played : from + played), from, to);
      const instant = await windows.at(time, this.#settings.trails);
      const things = new Things(instant, this.#settings.identities);
      const drawn = things.drawn();
      const pursuit =
        director.framing === "follow" && selected !== null
          ? follower.pursue(things, selected)
          : null;
      selected = pursuit?.selected ?? selected;
      director.update(1 / FRAME_RATE, drawn, pursuit?.thing ?? null, this.speed);
      paintShot(pen, { ...this.#settings, instant, drawn, director, windows, selected });
      const gap = instant.window.data.gaps.find((each) => each.from < time && time < each.to);
      if (gap) paintNotice(pen, gapText(gap), this.#size);
      await encoder.add(canvas);
      this.progress = (index + 1) / this.frames;
    }
    this.gaps = [...windows.gaps.values()].filter((gap) => gap.from < to && from < gap.to);
  }
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {{width: number, height: number}} size
 */
function paintNotice(pen, text, { width, height }) {
  pen.fillStyle = "#0c0f14b0";
  pen.fillRect(0, 0, width, height);
  Object.assign(pen, {
    font: `600 14px ${FONT}`,
    textAlign: "center",
    textBaseline: "middle",
    fillStyle: TEXT,
  });
  pen.fillText(text, width / 2, height / 2, width - 20);
}
