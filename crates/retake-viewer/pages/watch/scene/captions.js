// The labels and bars above things. They are on the canvas, so that a video has them too.

import { FONT, TEXT } from "../../shared/colors.js";
import { clamp } from "../../shared/format.js";
import { haloRadius } from "./shapes.js";

/** @import { Instant } from "../window.js" */
/** @import { Shot } from "./painting.js" */
/** @import { Mark } from "./shapes.js" */

/** With more than this on the screen, only the selected and the pointed at have captions. */
const MOST_CAPTIONS = 120;
const BARS = /** @type {const} */ (["bar0", "bar1", "bar2", "bar3"]);
const LATER_BAR_COLORS = ["#5cc8ff", "#e8d44d", "#c49bff"];
const [BAR_WIDTH, BAR_HEIGHT, LINE_HEIGHT] = [36, 4, 14];

export class Captions {
  /** @type {Map<string, number>} The largest value seen of each bar that has no maximum. */
  #largest = new Map();

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Mark[]} marks
   * @param {Shot} shot
   */
  paint(pen, marks, { identities, instant, selected, hovered, labels }) {
    const isSingled = (/** @type {Mark} */ { thing }) =>
      thing.track.id === selected || thing.track.id === hovered;
    const hasCaption = (/** @type {Mark} */ { thing: { look } }) =>
      look.bars.length > 0 || look.named || look.label !== null || look.labelFrom !== null;
    const showsAll = labels && marks.filter(hasCaption).length <= MOST_CAPTIONS;
    const shown = marks.filter(
      (mark) => Number.isFinite(mark.x) && (isSingled(mark) || (showsAll && hasCaption(mark))),
    );

    Object.assign(pen, { font: `600 11px ${FONT}`, textAlign: "center", textBaseline: "bottom" });
    /** @type {{x: number, y: number, width: number}[]} */
    const taken = [];
    for (const mark of shown.sort((a, b) => b.y - a.y)) {
      const { thing, x } = mark;
      let y = this.#bars(pen, mark, instant, topOf(mark) - 5);
      const label = isSingled(mark)
        ? identities.name(instant, thing.look)
        : identities.label(instant, thing.look);
      if (!label) continue;
      const text = label.length > 32 ? `${label.slice(0, 31)}…` : label;
      const { width } = pen.measureText(text);
      // Labels that would overlap are stacked.
      for (const other of taken.sort((a, b) => b.y - a.y)) {
        const overlaps =
          Math.abs(other.x - x) < (other.width + width) / 2 + 4 &&
          Math.abs(other.y - y) < LINE_HEIGHT;
        if (overlaps) y = other.y - LINE_HEIGHT;
      }
      taken.push({ x, y, width });
      Object.assign(pen, { strokeStyle: "rgba(10, 12, 17, 0.85)", lineWidth: 3, fillStyle: TEXT });
      pen.strokeText(text, x, y);
      pen.fillText(text, x, y);
    }
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Mark} mark
   * @param {Instant} instant
   * @param {number} bottom
   * @returns {number} Their top.
   */
  #bars(pen, { thing: { look, track }, x }, instant, bottom) {
    const top = bottom - look.bars.length * (BAR_HEIGHT + 2);
    look.bars.forEach((name, index) => {
      const bar = instant.sample(track[BARS[index]], 2);
      if (!bar) return;
      // A maximum that is not positive is the field's default, negated.
      const [[value, most], kind] = [bar, `${look.template} ${name}`];
      this.#largest.set(kind, Math.max(this.#largest.get(kind) ?? 0, value, -most));
      const part = clamp(value / (most > 0 ? most : this.#largest.get(kind) || 1), 0, 1);
      const [left, level] = [x - BAR_WIDTH / 2, top + 2 + index * (BAR_HEIGHT + 2)];
      pen.fillStyle = "#07090c";
      pen.fillRect(left - 1, level - 1, BAR_WIDTH + 2, BAR_HEIGHT + 2);
      pen.fillStyle = "#343c4b";
      pen.fillRect(left, level, BAR_WIDTH, BAR_HEIGHT);
      pen.fillStyle =
        index > 0 ? LATER_BAR_COLORS[index - 1] : `hsl(${Math.min(part * 190, 140)} 70% 55%)`;
      pen.fillRect(left, level, BAR_WIDTH * part, BAR_HEIGHT);
    });
    return top;
  }
}

/**
 * @param {Mark} mark
 * @returns {number}
 */
function topOf(mark) {
  if (mark.thing.look.halo) return mark.y - haloRadius(mark);
  const isBox = mark.thing.shape === "box" && mark.outlines.length > 0;
  return isBox
    ? Math.min(...mark.outlines.flat().map((spot) => spot.y))
    : mark.y - mark.radius * 1.3;
}
