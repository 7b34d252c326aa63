// The buttons and figures under the timeline.

import { byId, onClick, setAttribute, setText, show } from "../shared/dom.js";
import { clockText } from "../shared/format.js";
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
    const [position, duration] = [clock.time, clock.duration].map((time) => clockText(time, 2));
    if (document.activeElement !== this.#position && this.#position.value !== position)
      this.#position.value = position;
    if (this.#speed.value !== String(clock.speed)) this.#speed.value = String(clock.speed);
    setText(this.#duration, duration);
    setText(this.#tick, instant ? String(instant.tick) : "");
    setAttribute(this.#play, "aria-label", clock.playing ? "Pause" : "Play");
    setAttribute(this.#reverse, "aria-pressed", clock.reversed);
    setAttribute(this.#live, "aria-pressed", clock.live);
    show(this.#live, isGrowing);
  }
}
