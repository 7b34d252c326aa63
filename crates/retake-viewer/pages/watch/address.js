// Keeps what the user sees in the page's address, so that a link shares it.

import { clamp, parsePosition, toMicrosecond } from "../shared/format.js";
import { toast } from "../shared/notices.js";
import { queryText } from "../shared/refusal.js";
import { SPEEDS } from "./clock.js";

/**
 * @typedef {object} Parts
 * @property {import("./session.js").Session} session
 * @property {import("./scene/stage.js").Stage} stage
 * @property {import("./panels/tree.js").Tree} tree
 * @property {import("./panels/events.js").Events} events
 * @property {import("./panels/plots.js").Plots} plots
 */

/** Those that say which replay it is, and how to reach it. */
export const SOURCE_PARAMETERS = ["token", "replay", "url", "decoder"];
/** Browsers limit how often an address may change. In milliseconds. */
const WRITE_EVERY = 400;
const DEGREE = Math.PI / 180;

export class Address {
  #writtenAt = 0;
  #parts;
  #usualView;

  /** @param {Parts} parts */
  constructor(parts) {
    this.#parts = parts;
    this.#usualView = parts.stage.director.view;
  }

  /**
   * Goes to what the address says. Without a position, it starts to play.
   * @param {boolean} hasWaited Whether the replay has only just begun, and so is joined live.
   */
  read(hasWaited) {
    const { session, stage, tree, events, plots } = this.#parts;
    const [{ clock, summary }, { director }] = [session, stage];
    const query = new URLSearchParams(location.search);
    const at = query.get("at") ?? (hasWaited ? "live" : null);
    const speed = Number(query.get("speed"));
    if (SPEEDS.includes(speed)) clock.setSpeed(speed);
    if (at === "live" && clock.open) clock.goLive();
    else if (at !== null && at !== "live") session.goTo(at);
    else if (summary.stage && !matchMedia("(prefers-reduced-motion: reduce)").matches) clock.play();

    const [view, entity] = [query.get("view"), Number(query.get("entity"))];
    if (isId(entity)) session.selected = entity;
    if (view === "top" || view === "orbit") director.view = view;
    if (query.has("follow")) director.framing = "follow";
    director.pose = {
      angle: numbers(query.get("angle"), 2)?.map((degrees) => degrees * DEGREE) ?? null,
      distance: numbers(query.get("zoom"), 1)?.[0] ?? null,
      target: numbers(query.get("look"), 3),
    };
    const [from, to] = ["from", "to"].map((name) =>
      parsePosition(query.get(name) ?? "", summary.duration),
    );
    if (from && to && "time" in from && "time" in to) session.setSpan(from.time, to.time);

    [session.trails, stage.labels] = ["trails", "names"].map((name) => query.get(name) !== "0");
    [events.kind, events.search.value, tree.search.value] = ["kind", "filter", "search"].map(
      (name) => query.get(name) ?? "",
    );
    tree.showsInternal = query.has("internal");
    for (const plot of new Set(query.getAll("plot"))) {
      const [id, ...path] = plot
        .split("/")
        .map((it) => it.replaceAll("~1", "/").replaceAll("~0", "~"));
      if (isId(Number(id)) && path.length > 0) plots.toggle(Number(id), path);
    }
  }

  update() {
    const { connection } = this.#parts.session;
    if (performance.now() - this.#writtenAt < WRITE_EVERY || connection.hasChanged) return;
    this.#writtenAt = performance.now();
    const link = this.#link();
    if (link !== location.href) history.replaceState(null, "", link);
  }

  async copy() {
    history.replaceState(null, "", this.#link());
    try {
      await navigator.clipboard.writeText(location.href);
      toast("Copied a link to this moment");
    } catch {
      toast("The browser would not copy. The address bar has the link.", "error");
    }
  }

  /** @returns {string} */
  #link() {
    const { session, stage, tree, events, plots } = this.#parts;
    const [{ clock, selected, span }, { view, framing, pose }] = [session, stage.director];
    const time = clock.playing ? Math.floor(clock.time * 10) / 10 : toMicrosecond(clock.time);
    const tick = session.missedTick?.tick ?? clock.tick;
    // Well under a pixel, at any zoom.
    const decimals = clamp(4 - Math.floor(Math.log10(pose.distance ?? 1)), 0, 12);
    const query = new URLSearchParams(location.search);
    const parts = {
      ...Object.fromEntries(SOURCE_PARAMETERS.map((name) => [name, query.get(name)])),
      at: clock.live ? "live" : tick === null ? time : `tick:${tick}`,
      entity: selected,
      follow: framing === "follow" ? 1 : null,
      view: view === this.#usualView ? null : view,
      angle:
        pose.angle &&
        numbersText(
          pose.angle.map((radians) => radians / DEGREE),
          2,
        ),
      zoom: pose.distance && numbersText([pose.distance], decimals),
      look: pose.target && numbersText(pose.target, decimals),
      from: span && toMicrosecond(span.from),
      to: span && toMicrosecond(span.to),
      speed: clock.speed === 1 ? null : clock.speed,
      trails: session.trails ? null : 0,
      names: stage.labels ? null : 0,
      kind: events.kind || null,
      filter: events.search.value || null,
      search: tree.search.value || null,
      internal: tree.showsInternal ? 1 : null,
    };
    const given = new URLSearchParams(queryText(parts));
    for (const { id, path } of plots.shown) {
      // As a JSON Pointer writes a path.
      const names = path.map((name) => name.replaceAll("~", "~0").replaceAll("/", "~1"));
      given.append("plot", [id, ...names].join("/"));
    }
    const readable = String(given).replace(/%(3A|2C|2F)/g, decodeURIComponent);
    return new URL(`?${readable}`, location.href).href;
  }
}

/**
 * @param {number} number
 * @returns {boolean}
 */
function isId(number) {
  return Number.isSafeInteger(number) && number > 0;
}

/**
 * @param {string | null} text
 * @param {number} count
 * @returns {number[] | null} Null unless it has that many, with commas between them.
 */
function numbers(text, count) {
  const parts = text ? text.split(",").map(Number) : [];
  return parts.length === count && parts.every(Number.isFinite) ? parts : null;
}

/**
 * @param {number[]} parts
 * @param {number} decimals
 * @returns {string}
 */
function numbersText(parts, decimals) {
  return parts.map((part) => Number(part.toFixed(decimals))).join();
}
