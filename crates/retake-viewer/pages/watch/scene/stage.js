// The scene, and its buttons.

import { Surface, Watch, byId, onClick, setAttribute } from "../../shared/dom.js";
import { toast } from "../../shared/notices.js";
import { Captions } from "./captions.js";
import { Director } from "./director.js";
import { Follower } from "./following.js";
import { paintShot } from "./painting.js";
import { pick } from "./picture.js";
import { Steering } from "./steering.js";
import { Things } from "./things.js";

/** @import { Session } from "../session.js" */
/** @import { Mark } from "./shapes.js" */
/** @import { Thing } from "./things.js" */

export class Stage {
  surface = new Surface(byId("scene", HTMLCanvasElement));
  labels = true;
  captions = new Captions();
  /** @type {string | null} Why the camera follows nothing that can be seen, if it does not. */
  waiting = null;
  #follower = new Follower();
  /** @type {Things | null} */
  #things = null;
  /** @type {Thing[]} */
  #drawn = [];
  /** @type {Mark[]} */
  #marks = [];
  #worldWatch = new Watch();
  #pictureWatch = new Watch();
  #pointerWatch = new Watch();
  /** @type {number | null} */
  #hovered = null;
  #steering;
  /** @type {[HTMLButtonElement, () => boolean | string][]} Each with whether it is pressed. */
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
      [
        onClick("follow", () => this.toggleFollow()),
        () => (this.waiting ? "mixed" : director.framing === "follow"),
      ],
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

  /** @param {number} elapsed Real seconds. */
  update(elapsed) {
    const { session, director, surface } = this;
    const { instant, clock, summary, identities, windows, directory } = session;
    if (director.framing === "follow" && session.selected === null) director.framing = "auto";
    for (const [button, isPressed] of this.#buttons)
      setAttribute(button, "aria-pressed", isPressed());
    if (!instant || !summary.stage || surface.width * surface.height === 0) return;

    if (this.#worldWatch.changed(instant.window, instant.index, instant.time, directory.version)) {
      this.#things = new Things(instant, identities);
      this.#drawn = this.#things.drawn();
    }
    const { width, height } = surface;
    Object.assign(director.camera, { width, height });
    this.#steering.update(elapsed);
    const subject = this.#things && this.#pursue(this.#things);
    const moved = director.update(elapsed, this.#drawn, subject, clock.playing ? clock.speed : 0);

    const { pointer } = this.#steering;
    if (this.#pointerWatch.changed(pointer, pointer && this.#marks)) {
      this.#hovered = pointer && (pick(this.#marks, pointer)?.track.id ?? null);
      surface.canvas.classList.toggle("pointing", this.#hovered !== null);
    }
    const panned = director.framing === "free" && director.camera.target.join();
    const { selected, trails } = session;
    const choices = { selected, trails, labels: this.labels, hovered: this.#hovered };
    const inputs = [
      this.#things,
      windows.version,
      ...Object.values(choices),
      width,
      height,
      panned,
    ];
    if (!this.#pictureWatch.changed(...inputs) && !moved) return;
    const world = { instant, drawn: this.#drawn, staging: summary.stage, identities, windows };
    const { captions } = this;
    this.#marks = paintShot(surface.clear(), { ...world, ...choices, director, captions });
  }

  /**
   * @param {Things} things
   * @returns {Thing | null} What the camera follows, if anything.
   */
  #pursue(things) {
    const { session, director } = this;
    this.waiting = null;
    if (director.framing !== "follow" || session.selected === null) return null;
    const { thing, selected, waiting, isLost } = this.#follower.pursue(things, session.selected);
    if (!session.isCurrent) return thing;
    [session.selected, this.waiting] = [selected, waiting];
    if (!thing && waiting) session.survey.findSurvivors();
    // The survey may yet say whose it was.
    if (isLost && !(session.survey.isBehind && !things.identities.directory.naming(selected, 0))) {
      const why = things.withId(selected) ? "has no position" : "is not in the world";
      toast(
        `Stopped following: ${things.identities.nameOf(things.instant, selected)} ${why}.`,
        "long",
      );
      director.framing = "auto";
    }
    return thing;
  }
}
