// The scene, and its buttons.

import { Surface, Watch, byId, onClick, setAttribute } from "../../shared/dom.js";
import { toast } from "../../shared/notices.js";
import { Captions } from "./captions.js";
import { Director } from "./director.js";
import { paintGround, paintKey, paintMarkings } from "./ground.js";
import { CROWD, locateAll, paintAll, paintSelection, pick } from "./picture.js";
import { Brush } from "./shapes.js";
import { Steering } from "./steering.js";
import { Things } from "./things.js";
import { paintTrails } from "./trails.js";

/** @import { Session, Staging } from "../session.js" */
/** @import { Instant } from "../window.js" */
/** @import { Mark } from "./shapes.js" */
/** @import { Thing } from "./things.js" */

export class Stage {
  surface = new Surface(byId("scene", HTMLCanvasElement));
  labels = true;
  /** @type {Things | null} */
  #things = null;
  /** @type {Thing[]} */
  #drawn = [];
  /** @type {Mark[]} */
  #marks = [];
  #captions = new Captions();
  #worldWatch = new Watch();
  #pictureWatch = new Watch();
  #pointerWatch = new Watch();
  /** @type {number | null} */
  #hovered = null;
  #steering;
  /** @type {[HTMLButtonElement, () => boolean][]} Each with whether it is pressed. */
  #buttons;

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    this.director = new Director(session.summary.stage?.flat ? "top" : "orbit");
    const { director, surface } = this;
    this.#steering = new Steering(surface.canvas, director, (point) => {
      session.selected = pick(this.#marks, point)?.track.id ?? null;
    });
    surface.canvas.addEventListener("dblclick", () => {
      if (session.selected !== null) director.framing = "follow";
    });
    this.#buttons = [
      [onClick("view-top", () => (director.view = "top")), () => director.view === "top"],
      [onClick("view-orbit", () => (director.view = "orbit")), () => director.view === "orbit"],
      [onClick("frame", () => (director.framing = "auto")), () => director.framing === "auto"],
      [onClick("follow", () => this.toggleFollow()), () => director.framing === "follow"],
      [onClick("trails", () => (session.trails = !session.trails)), () => session.trails],
      [onClick("labels", () => (this.labels = !this.labels)), () => this.labels],
    ];
  }

  toggleView() {
    this.director.view = this.director.view === "top" ? "orbit" : "top";
  }

  toggleFollow() {
    const { director, session } = this;
    if (director.framing === "follow") director.framing = "auto";
    else if (session.selected === null) toast("Select an entity to follow.");
    else director.framing = "follow";
  }

  /**
   * @param {number} elapsed Real seconds.
   * @param {boolean} filmed A video gets a frame only when the canvas is painted.
   */
  update(elapsed, filmed) {
    const { session, director, surface } = this;
    const { instant, clock, selected, summary } = session;
    if (director.framing === "follow" && selected === null) director.framing = "auto";
    for (const [button, isPressed] of this.#buttons)
      setAttribute(button, "aria-pressed", isPressed());
    if (!instant || !summary.stage || surface.width * surface.height === 0) return;

    if (this.#worldWatch.changed(instant.window, instant.index, instant.time)) {
      this.#things = new Things(instant, session.identities);
      this.#drawn = this.#things.drawn();
    }
    const { width, height } = surface;
    Object.assign(director.camera, { width, height });
    this.#steering.update(elapsed);
    const chosen = selected === null ? null : (this.#things?.withId(selected) ?? null);
    const moved = director.update(elapsed, this.#drawn, chosen, clock.playing ? clock.speed : 0);

    const { pointer } = this.#steering;
    if (this.#pointerWatch.changed(pointer, pointer && this.#marks)) {
      this.#hovered = pointer && (pick(this.#marks, pointer)?.track.id ?? null);
      surface.canvas.classList.toggle("pointing", this.#hovered !== null);
    }
    const panned = director.framing === "free" && director.camera.target.join();
    const inputs = [
      this.#things,
      session.windows.version,
      selected,
      this.#hovered,
      session.trails,
      this.labels,
    ];
    if (this.#pictureWatch.changed(...inputs, width, height, panned) || moved || filmed)
      this.#paint(instant, summary.stage);
  }

  /**
   * @param {Instant} instant
   * @param {Staging} staging
   */
  #paint(instant, staging) {
    const { session } = this;
    const { camera, ground } = this.director;
    const pen = this.surface.clear();
    const brush = new Brush(pen, camera, staging);
    const marks = (this.#marks = locateAll(brush, this.#drawn));
    paintGround(pen, camera, ground);
    paintMarkings(brush);
    if (!staging.flat && camera.perspective > 0.01 && marks.length <= CROWD) {
      for (const mark of marks) brush.shadow(mark, ground);
    }
    if (session.trails) paintTrails(brush, marks, session, instant);
    paintAll(brush, marks);
    const chosen = marks.find((mark) => mark.thing.track.id === session.selected);
    if (chosen) paintSelection(brush, chosen);
    this.#captions.paint(pen, marks, session, instant, {
      all: this.labels,
      hovered: this.#hovered,
    });
    paintKey(pen, camera, staging.axes);
  }
}
