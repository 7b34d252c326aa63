// The buttons and figures under the timeline.

import { byId, onClick, setAttribute, setText, show } from "../shared/dom.js";
import { clockText, timeWithinFrame } from "../shared/format.js";
import { SPEEDS } from "./clock.js";

/** @import { Session } from "./session.js" */

export class Transport {
  #position = byId("position", HTMLInputElement);
  #duration = byId("duration", HTMLElement);
  #tick = byId("tick", HTMLElement);
  #speed = byId("speed", HTMLSelectElement);
  #play;
  #reverse;
  #live;

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    const { clock } = session;
    this.#play = onClick("play", () => clock.toggle());
    this.#reverse = onClick("reverse", () => clock.reverse());
    this.#live = onClick("live", () => clock.goLive());
    onClick("step-back", () => clock.step(-1));
    onClick("step-forward", () => clock.step(1));
    this.#speed.append(...SPEEDS.map((speed) => new Option(`${speed}×`, String(speed))));
    this.#speed.addEventListener("change", () => {
      clock.setSpeed(Number(this.#speed.value));
      this.#speed.blur();
    });
    this.#position.addEventListener("focus", () => this.#position.select());
    this.#position.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      session.goTo(this.#position.value);
      this.#position.blur();
    });
  }

  update() {
    const { clock, instant, isGrowing } = this.session;
    const { seconds, decimals } = this.#shownTime();
    const [position, duration] = [seconds, clock.duration].map((time) => clockText(time, decimals));
    if (document.activeElement !== this.#position && this.#position.value !== position) {
      this.#position.value = position;
      this.#position.style.minWidth = `${position.length + 1}ch`;
    }
    if (this.#speed.value !== String(clock.speed)) this.#speed.value = String(clock.speed);
    setText(this.#duration, duration);
    setText(this.#tick, instant ? String(instant.tick) : "");
    setAttribute(this.#play, "aria-label", clock.playing ? "Pause" : "Play");
    setAttribute(this.#reverse, "aria-pressed", clock.reversed);
    setAttribute(this.#live, "aria-pressed", clock.live);
    show(this.#live, isGrowing);
  }

  /** @returns {{seconds: number, decimals: number}} In a pause, `retake state --at` takes it to the frame that is shown. */
  #shownTime() {
    const { clock, instant, isCurrent } = this.session;
    if (clock.playing || !isCurrent || !instant || instant.time > clock.time)
      return { seconds: clock.time, decimals: 2 };
    const [frame, next = clock.time] = instant.window.data.times.slice(
      instant.index,
      instant.index + 2,
    );
    return timeWithinFrame(clock.time, frame, next);
  }
}
