// Keeps the moment in the page's address, so that a link shares it.

import { parsePosition, toMicrosecond } from "../shared/format.js";
import { toast } from "../shared/notices.js";

/** @import { Director } from "./scene/director.js" */
/** @import { Session } from "./session.js" */

/** Browsers limit how often an address may change. In milliseconds. */
const WRITE_EVERY = 400;

export class Address {
  #writtenAt = 0;

  /**
   * Goes to what the address says. Without a position, it starts to play.
   * @param {Session} session
   * @param {Director} director
   */
  constructor(session, director) {
    this.session = session;
    this.director = director;
    this.usualView = director.view;
    const { clock, summary } = session;
    const query = new URLSearchParams(location.search);
    const [at, view, entity] = [query.get("at"), query.get("view"), Number(query.get("entity"))];
    if (at === "live" && !summary.complete) clock.goLive();
    else if (at !== null && at !== "live") session.goTo(at);
    else if (summary.stage && !matchMedia("(prefers-reduced-motion: reduce)").matches) clock.play();

    if (Number.isSafeInteger(entity) && entity > 0) session.selected = entity;
    if (view === "top" || view === "orbit") director.view = view;
    if (query.has("follow")) director.framing = "follow";
    const [from, to] = ["from", "to"].map((name) =>
      parsePosition(query.get(name) ?? "", summary.duration),
    );
    if (from && to && "time" in from && "time" in to) session.setSpan(from.time, to.time);
  }

  update() {
    if (performance.now() - this.#writtenAt < WRITE_EVERY) return;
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
    const [{ clock, selected, span }, { view, framing }] = [this.session, this.director];
    const time = clock.playing ? Math.floor(clock.time * 10) / 10 : toMicrosecond(clock.time);
    const parts = {
      replay: new URLSearchParams(location.search).get("replay"),
      at: clock.live ? "live" : clock.tick === null ? time : `tick:${clock.tick}`,
      entity: selected,
      follow: framing === "follow" ? 1 : null,
      view: view === this.usualView ? null : view,
      from: span && toMicrosecond(span.from),
      to: span && toMicrosecond(span.to),
    };
    const given = Object.entries(parts).flatMap(([name, value]) =>
      value === null ? [] : [[name, String(value)]],
    );
    return new URL(`?${String(new URLSearchParams(given)).replaceAll("%3A", ":")}`, location.href)
      .href;
  }
}
