// Lists a page of what the search finds, and keeps it fresh.

import { byId, onClick, setText, show } from "../shared/dom.js";
import { reason } from "../shared/notices.js";
import { get, offerSignIn, sleep } from "../shared/server.js";
import { routeOf } from "./entries.js";
import { Removal } from "./removal.js";
import { Search } from "./search.js";
import { EventRow, ReplayRow, Table } from "./tables.js";

/** @import { Query } from "../shared/server.js" */
/** @import { Entry, FoundEvent } from "./entries.js" */
/**
 * @typedef {object} Page
 * @property {Entry[]} [replays]
 * @property {FoundEvent[]} [events]
 * @property {string | null} next
 * @property {boolean} [public_only] Whether replays with hidden data are left out.
 */

const PAGE_SIZE = 25;
const REFRESH_SECONDS = 3;

class Library {
  #search = new Search(() => this.#turnTo([]));
  #removal = new Removal(() => this.load());
  #replays = new Table("replays", () => new ReplayRow((entry) => this.#removal.confirm(entry)));
  #events = new Table("events", () => new EventRow());
  #previous = onClick("previous", () => this.#turnTo(this.#starts.slice(0, -1)));
  #next = onClick("next", () => this.#after && this.#turnTo([...this.#starts, this.#after]));
  #signIn = onClick("sign-in", () => offerSignIn().then(() => this.#turnTo([])));
  /** @type {string[]} Where each page after the first starts, up to the one that is shown. */
  #starts = [];
  /** @type {string | null} Where the next page starts. */
  #after = null;
  /** @type {Map<string, Entry | null>} The replays that the events shown are in. */
  #entries = new Map();
  /** Rises with each request, so that an answer that was overtaken is dropped. */
  #asked = 0;

  /** @returns {Promise<void>} */
  async load() {
    const [asked, query] = [++this.#asked, this.#search.query()];
    try {
      const page = await this.#find(query);
      if (asked !== this.#asked) return;
      const isEmpty = (page.replays ?? page.events ?? []).length === 0;
      if (isEmpty && this.#starts.length > 0) return this.#turnTo(this.#starts.slice(0, -1));
      this.#show(page);
      if (!isEmpty) say("");
      else if (Object.values(query).some((value) => value !== null))
        say(
          "Nothing matches",
          "Every condition must hold. Players, events and values match whole.",
        );
      else if (page.public_only)
        say(
          "No public replays",
          "Sign in to see any that hold hidden data. To publish one for everyone:",
          `retake upload --public match.retake ${new URL(".", location.href)}`,
        );
      else
        say(
          "No replays yet",
          "Upload one, or broadcast from your game:",
          `retake upload match.retake ${new URL(".", location.href)}`,
        );
    } catch (error) {
      if (asked !== this.#asked) return;
      this.#show({ next: null });
      say("Cannot search", reason(error));
    }
  }

  /**
   * @param {string[]} starts
   * @returns {Promise<void>}
   */
  #turnTo(starts) {
    [this.#starts, this.#after] = [starts, null];
    return this.load();
  }

  /**
   * @param {Query} query
   * @returns {Promise<Page>}
   */
  async #find(query) {
    const route = query.event === null ? "v1/replays" : "v1/events";
    /** @type {Page} */
    const page = await get(route, {
      ...query,
      limit: PAGE_SIZE,
      after: this.#starts.at(-1) ?? null,
    });
    const entries = [...new Set(page.events?.map((event) => event.replay))].map(async (id) => {
      // One that was deleted a moment ago is shown by its id.
      const entry =
        this.#entries.get(id) ?? (await get(`${routeOf(id)}/summary`).catch(() => null));
      return /** @type {[string, Entry | null]} */ ([id, entry]);
    });
    this.#entries = new Map(await Promise.all(entries));
    return page;
  }

  /** @param {Page} page */
  #show({ replays = [], events = [], next, public_only = false }) {
    show(this.#signIn, public_only);
    this.#replays.update(replays.map((entry) => [entry.id, entry]));
    this.#events.update(
      events.map((event, index) => [
        String(index),
        { event, entry: this.#entries.get(event.replay) ?? null },
      ]),
    );
    this.#after = next;
    [this.#previous.disabled, this.#next.disabled] = [this.#starts.length === 0, next === null];
    setText(byId("page", HTMLElement), `Page ${this.#starts.length + 1}`);
    show(byId("pages", HTMLElement), this.#starts.length > 0 || next !== null);
  }
}

/**
 * Says why there is no table, or with no title, says nothing.
 * @param {string} title
 * @param {string} text
 * @param {string} command
 */
function say(title, text = "", command = "") {
  setText(byId("message-title", HTMLElement), title);
  setText(byId("message-text", HTMLElement), text);
  setText(byId("message-command", HTMLElement), command);
  show(byId("message-command", HTMLElement), command !== "");
  show(byId("message", HTMLElement), title !== "");
}

const library = new Library();
await library.load();
for (;;) {
  await sleep(REFRESH_SECONDS);
  if (!document.hidden) await library.load();
}
