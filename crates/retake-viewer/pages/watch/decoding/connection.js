// The one seam between the page and the Rust that decodes, in a worker or on the server.

import { Refusal, queryText, request } from "../../shared/refusal.js";
import { get, persist } from "../../shared/server.js";
import { WorkerDecoder } from "./worker-decoder.js";

/** @import { Query } from "../../shared/refusal.js" */
/** @import { Summary } from "../session.js" */
/** @import { Place } from "./origins.js" */

/**
 * Each call is one attempt, which may throw a `Refusal`.
 * @typedef {object} Decoder
 * @property {(name: string, query: Query) => Promise<Blob | Uint8Array<ArrayBuffer>>} answer
 * @property {(description: string) => Promise<Blob | Uint8Array<ArrayBuffer>>} videoHeader
 */

/**
 * What serves the page.
 * @typedef {{source: "file" | "library" | "server" | "static", hasModule: boolean}} Host
 */

/**
 * What `retake view` says of its file.
 * @typedef {object} FileFacts
 * @property {string} name
 * @property {string} version
 * @property {number | null} bytes Null unless the browser can read it.
 * @property {number | null} age The seconds since it was written.
 * @property {string | null} failure Why the rest of it is not shown.
 */

/** `retake view` decodes a larger file itself, which spares the browser a copy of it. */
const MOST_LOCAL_BYTES = 64e6;

export class Connection {
  /** Whether reading all of the replay would download it. */
  isDownload = false;
  /** Whether a server takes its blocks, and will say when no more can come. */
  isBroadcast = false;
  /** @type {number | null} The seconds since the file was written, if that is known. */
  age = null;
  /** @type {string | null} Why the rest of the file is not shown. */
  failure = null;
  hasChanged = false;
  /** Called once the file is another recording. No query is answered after that. */
  onChange = () => {};
  /** @type {string | null} */
  #version = null;
  #decoder;

  /**
   * @param {string} name What to call the replay if it has no title.
   * @param {Decoder} decoder
   */
  constructor(name, decoder) {
    this.name = name;
    this.#decoder = decoder;
  }

  /**
   * To the file that `retake view` shows.
   * @param {boolean} inBrowser
   * @returns {Promise<Connection>}
   */
  static async toLocalFile(inBrowser) {
    /** @type {FileFacts} */
    const { name, version, bytes } = await get("v1/source").catch((error) => {
      // A program that embeds the viewer may have only the routes for queries.
      if (!(error instanceof Refusal && error.code === "not_found")) throw error;
      return { name: "Replay", version: null, bytes: null };
    });
    const address = new URL(`v1/bytes?${queryText({ version })}`, location.href).href;
    const fits = inBrowser && bytes !== null && bytes <= MOST_LOCAL_BYTES;
    const decoder = await choose(fits ? { kind: "local", address } : null, "v1/view", { version });
    const connection = new Connection(name, decoder);
    connection.#version = version;
    return connection;
  }

  /**
   * To one of a server's replays.
   * @param {string} id
   * @param {boolean} inBrowser
   * @returns {Promise<Connection>}
   */
  static async toHosted(id, inBrowser) {
    const address = new URL(`v1/replays/${encodeURIComponent(id)}`, location.href).href;
    const decoder = await choose(inBrowser ? { kind: "hosted", address } : null, `${address}/view`);
    const isDownload = decoder instanceof WorkerDecoder;
    return Object.assign(new Connection(id, decoder), { isBroadcast: true, isDownload });
  }

  /**
   * To a file on any host.
   * @param {URL} url
   * @returns {Promise<Connection>}
   */
  static async toUrl(url) {
    const decoder = await WorkerDecoder.start({ kind: "url", address: url.href });
    const name = new URLSearchParams(`name=${url.pathname.split("/").at(-1)}`).get("name");
    return Object.assign(new Connection(name || "Replay", decoder), { isDownload: true });
  }

  /**
   * To a file that the user has dropped or chosen.
   * @param {File} file
   * @returns {Promise<Connection>}
   */
  static async toDropped(file) {
    const decoder = await WorkerDecoder.start({ kind: "dropped", file });
    return Object.assign(new Connection(file.name, decoder), { age: Infinity });
  }

  /** @returns {Promise<Summary>} With all that has been written so far. */
  async summary() {
    if (this.#version === null) return this.ask("summary");
    /** @type {FileFacts} */
    const facts = await this.#unlessChanged(get("v1/source", { version: this.#version }));
    [this.age, this.failure] = [facts.age, facts.failure];
    return this.ask("summary", { bytes: facts.bytes });
  }

  /**
   * @template Answer
   * @param {"summary" | "scene" | "entity" | "series" | "events" | "survey"} name
   * @param {Query} query
   * @returns {Promise<Answer>}
   */
  async ask(name, query = {}) {
    const answer = await this.#unlessChanged(persist(() => this.#decoder.answer(name, query)));
    const text = answer instanceof Blob ? await answer.text() : new TextDecoder().decode(answer);
    return JSON.parse(text);
  }

  /**
   * @param {Query} query
   * @returns {Promise<Blob>}
   */
  async clip(query) {
    const asking = persist(() => this.#decoder.answer("clip", query));
    return new Blob([await this.#unlessChanged(asking)]);
  }

  /**
   * @param {object} description
   * @returns {Promise<Blob>} The start of an MP4 file.
   */
  async videoHeader(description) {
    const asking = persist(() => this.#decoder.videoHeader(JSON.stringify(description)));
    return new Blob([await this.#unlessChanged(asking)]);
  }

  /**
   * @template Answer
   * @param {Promise<Answer>} asking
   * @returns {Promise<Answer>}
   */
  async #unlessChanged(asking) {
    try {
      const answer = await asking;
      if (!this.hasChanged) return answer;
    } catch (error) {
      if (!(error instanceof Refusal && error.code === "conflict")) throw error;
      if (!this.hasChanged) this.onChange();
      this.hasChanged = true;
    }
    return new Promise(() => {});
  }
}

/**
 * A worker, or else the server: a browser may have WebAssembly turned off.
 * @param {Place | null} place Where a worker would read, if it may.
 * @param {string} base The address of the server's routes for queries.
 * @param {Query} always Goes with each of them.
 * @returns {Promise<Decoder>}
 */
async function choose(place, base, always = {}) {
  const worker = place && (await WorkerDecoder.start(place).catch(() => null));
  /** @type {(name: string, query: Query, options?: RequestInit) => Promise<Blob>} */
  const ask = async (name, query, options) =>
    (await request(`${base}/${name}?${queryText({ ...query, ...always })}`, options)).body;
  return (
    worker ?? { answer: ask, videoHeader: (body) => ask("video", {}, { method: "POST", body }) }
  );
}
