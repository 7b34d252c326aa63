// The strip that shows the whole replay: its events, gaps and selected span. It scrubs and zooms.

import { ACCENT, DANGER, FAINT, FONT } from "../shared/colors.js";
import { Surface, Watch, byId, setAttribute, setText, show } from "../shared/dom.js";
import { clamp, clockText, countWhile, toMicrosecond } from "../shared/format.js";
import { wheelZoom } from "./scene/steering.js";

/** @import { Events, ReplayEvent } from "./panels/events.js" */
/** @import { Session } from "./session.js" */

/** In pixels: where the track starts below the ruler, and how near a press must be to take hold. */
const [TRACK_TOP, GRIP] = [18, 5];
const MOST_LANES = 4;
const RULER_STEPS = [
  0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600,
];

export class Timeline {
  /** The seconds at each end of the strip. */
  from = 0;
  to = 0;
  #node = byId("timeline", HTMLElement);
  #surface = new Surface(byId("track", HTMLCanvasElement));
  #playhead = byId("playhead", HTMLElement);
  #tip = byId("tip", HTMLElement);
  #zoomed = false;
  #dragging = false;
  #trackWatch = new Watch();
  #timeWatch = new Watch();

  /**
   * @param {Session} session
   * @param {Events} events
   */
  constructor(session, events) {
    this.session = session;
    this.events = events;
    const { canvas } = this.#surface;
    this.scrubWith(canvas);
    canvas.addEventListener("pointermove", (event) => this.#hint(event.offsetX));
    canvas.addEventListener("pointerleave", () => show(this.#tip, false));
  }

  /**
   * @param {number} time
   * @returns {number}
   */
  xOf(time) {
    return ((time - this.from) / (this.to - this.from || 1)) * this.#surface.width;
  }

  /**
   * @param {number} x
   * @returns {number} To the millisecond, which keeps addresses short, or else the very end.
   */
  #timeAt(x) {
    const part = clamp(x / this.#surface.width, 0, 1);
    return part === 1
      ? this.to
      : Math.round(1000 * (this.from + part * (this.to - this.from))) / 1000;
  }

  /**
   * Lets a canvas that lines up with the strip scrub, select and zoom as the strip does.
   * @param {HTMLCanvasElement} canvas
   */
  scrubWith(canvas) {
    canvas.addEventListener(
      "pointerdown",
      (event) => event.button === 0 && !this.#dragging && this.#drag(canvas, event),
    );
    canvas.addEventListener(
      "wheel",
      (event) => {
        event.preventDefault();
        const { duration } = this.session.clock;
        const [anchor, part] = [this.#timeAt(event.offsetX), event.offsetX / this.#surface.width];
        const length = clamp(
          (this.to - this.from) * wheelZoom(event) ** 2,
          Math.min(0.5, duration),
          duration,
        );
        this.#look(anchor - part * length + (event.deltaX / this.#surface.width) * length, length);
      },
      { passive: false },
    );
  }

  update() {
    const { clock, span, gaps } = this.session;
    const length = this.#zoomed ? this.to - this.from : clock.duration;
    const moved = this.#timeWatch.changed(clock.time);
    const escaped = moved && !this.#dragging && (clock.time < this.from || clock.time > this.to);
    if (!this.#zoomed || escaped)
      this.#look(clock.time - length * (clock.reversed ? 0.9 : 0.1), length);

    this.#playhead.style.transform = `translateX(${this.xOf(clock.time)}px)`;
    setAttribute(this.#node, "aria-valuemax", clock.duration);
    setAttribute(this.#node, "aria-valuenow", toMicrosecond(clock.time));
    setAttribute(this.#node, "aria-valuetext", clockText(clock.time));
    const { width } = this.#surface;
    if (
      this.#trackWatch.changed(width, this.from, this.to, span, gaps, this.events.shown) &&
      width > 0
    )
      this.#paint();
  }

  /**
   * @param {number} from
   * @param {number} length
   */
  #look(from, length) {
    const { duration } = this.session.clock;
    this.from = clamp(from, 0, duration - length);
    [this.to, this.#zoomed] = [this.from + length, length < duration];
  }

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {PointerEvent} press
   */
  #drag(canvas, press) {
    const { session } = this;
    const { clock } = session;
    // Dragging one end of the span keeps the other where it is.
    const anchor =
      this.#otherEnd(press.offsetX) ?? (press.shiftKey ? this.#timeAt(press.offsetX) : null);
    const [resumes, over] = [clock.playing && anchor === null, new AbortController()];
    const move = (/** @type {PointerEvent} */ event) => {
      clock.seek(this.#timeAt(event.offsetX));
      if (anchor !== null) session.setSpan(anchor, clock.time);
    };
    const release = () => {
      over.abort();
      this.#dragging = false;
      if (resumes && clock.time > 0 && clock.time < clock.duration) clock.play();
    };
    this.#dragging = true;
    clock.pause();
    move(press);
    canvas.setPointerCapture(press.pointerId);
    canvas.addEventListener("pointermove", move, { signal: over.signal });
    canvas.addEventListener("lostpointercapture", release, { signal: over.signal });
  }

  /**
   * @param {number} x
   * @returns {number | null} If one end of the span is there, the other end.
   */
  #otherEnd(x) {
    const { span } = this.session;
    if (span && Math.abs(this.xOf(span.to) - x) <= GRIP) return span.from;
    return span && Math.abs(this.xOf(span.from) - x) <= GRIP ? span.to : null;
  }

  /** @param {number} x */
  #hint(x) {
    const [time, { shown }] = [this.#timeAt(x), this.events];
    const after = countWhile(shown.length, (index) => shown[index].time < time);
    const event = shown
      .slice(Math.max(0, after - 1), after + 1)
      .find((each) => Math.abs(this.xOf(each.time) - x) <= GRIP);
    const gap = this.session.gaps.find(({ from, to }) => from <= time && time <= to);
    const what = gap ? (gap.damage ? "Damaged" : "Not recorded") : event?.name;
    setText(this.#tip, what ? `${clockText(time, 1)} · ${what}` : clockText(time, 1));
    this.#tip.style.left = `${clamp(x, 50, this.#surface.width - 50)}px`;
    this.#node.classList.toggle("resizing", this.#otherEnd(x) !== null);
    show(this.#tip, true);
  }

  #paint() {
    const { span, gaps } = this.session;
    const [pen, { width, height }] = [this.#surface.clear(), this.#surface];
    const band = (/** @type {{from: number, to: number}} */ { from, to }) => {
      const [left, right] = [from, to].map((time) => clamp(this.xOf(time), -4, width + 4));
      return /** @type {const} */ ([
        left,
        TRACK_TOP,
        Math.max(right - left, 2),
        height - TRACK_TOP,
      ]);
    };
    this.#paintRuler(pen);
    for (const gap of gaps) {
      pen.fillStyle = hatching(pen, gap.damage ? DANGER : "#59647a");
      pen.fillRect(...band(gap));
    }
    this.#paintEvents(pen);
    if (span) {
      const [left, top, length, depth] = band(span);
      Object.assign(pen, { fillStyle: ACCENT, globalAlpha: 0.18 });
      pen.fillRect(left, top, length, depth);
      pen.globalAlpha = 1;
      for (const x of [left, left + length]) pen.fillRect(x - 1.5, top, 3, depth);
    }
  }

  /** @param {CanvasRenderingContext2D} pen */
  #paintRuler(pen) {
    const { width, height } = this.#surface;
    pen.fillStyle = "#1f2530";
    pen.beginPath();
    pen.roundRect(0, TRACK_TOP, width, height - TRACK_TOP, 4);
    pen.fill();
    const least = ((this.to - this.from) * 80) / width;
    const step = RULER_STEPS.find((each) => each >= least) ?? 3600 * Math.ceil(least / 3600);
    Object.assign(pen, { font: `10px ${FONT}`, textBaseline: "top" });
    for (let index = Math.ceil(this.from / step); index * step < this.to; index++) {
      const x = Math.round(this.xOf(index * step));
      pen.fillStyle = "#323b4b";
      pen.fillRect(x, 3, 1, TRACK_TOP - 5);
      pen.fillStyle = FAINT;
      if (x < width - 44)
        pen.fillText(clockText(index * step, step < 0.1 ? 2 : step < 1 ? 1 : 0), x + 5, 4);
    }
  }

  /** @param {CanvasRenderingContext2D} pen */
  #paintEvents(pen) {
    const { shown } = this.events;
    const inView = shown.filter(({ time }) => this.from <= time && time <= this.to);
    // Rare events matter most, so each kind has a lane, and the rarest is on top.
    /** @type {ReplayEvent[][]} */
    const kinds = [...Map.groupBy(inView, (event) => event.name).values()].sort(
      (a, b) => a.length - b.length,
    );
    const depth = (this.#surface.height - TRACK_TOP - 4) / clamp(kinds.length, 1, MOST_LANES);
    kinds.forEach((events, index) => {
      const [top, isDense] = [
        TRACK_TOP + 3 + depth * Math.min(index, MOST_LANES - 1),
        events.length > this.#surface.width / 8,
      ];
      Object.assign(pen, {
        fillStyle: this.events.color(events[0]),
        globalAlpha: isDense ? 0.4 : 1,
      });
      for (const x of new Set(events.map(({ time }) => Math.round(this.xOf(time)))))
        pen.fillRect(x - 1, top, isDense ? 1 : 2, depth - 2);
    });
    pen.globalAlpha = 1;
  }
}

/** @type {Map<string, CanvasPattern | null>} */
const hatchings = new Map();

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {string} color
 * @returns {CanvasPattern | string}
 */
function hatching(pen, color) {
  const tile = hatchings.has(color) ? null : new OffscreenCanvas(6, 6).getContext("2d");
  if (tile) {
    tile.fillStyle = "#0c0f14";
    tile.fillRect(0, 0, 6, 6);
    tile.strokeStyle = color;
    tile.stroke(new Path2D("M-1 1l2-2M0 6l6-6M5 7l2-2"));
    hatchings.set(color, pen.createPattern(tile.canvas, "repeat"));
  }
  return hatchings.get(color) ?? color;
}
