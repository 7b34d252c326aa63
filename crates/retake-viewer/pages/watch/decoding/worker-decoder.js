// The page's end of the worker that decodes.

import { Refusal } from "../../shared/refusal.js";

/** @import { Query } from "../../shared/refusal.js" */
/** @import { Place } from "./origins.js" */

/**
 * @typedef {{place: Place} | {name: string, query: Query} | {description: string}} Job
 * @typedef {{status: number, code: unknown, message: string}} Fault
 * @typedef {{id: number, answer: Uint8Array<ArrayBuffer>} | {id: number, fault: Fault}} Reply
 */

const SCRIPT = new URL("worker.js", import.meta.url).href;
// The page's policy lets no script be loaded from a mere string.
const trusted = Reflect.get(globalThis, "trustedTypes")?.createPolicy("decoder", {
  createScriptURL: () => SCRIPT,
});

export class WorkerDecoder {
  #worker = new Worker(trusted?.createScriptURL("") ?? SCRIPT, { type: "module" });
  /** @type {Map<number, (reply: Reply) => void>} */
  #waiting = new Map();
  #jobs = 0;

  /**
   * @param {Place} place
   * @returns {Promise<WorkerDecoder>} Once its module has loaded.
   */
  static async start(place) {
    const decoder = new WorkerDecoder();
    await decoder.#send({ place }).catch((error) => {
      decoder.#worker.terminate();
      throw new Error(`This browser cannot run the decoder: ${error.message}`);
    });
    return decoder;
  }

  constructor() {
    this.#worker.addEventListener("message", ({ data }) => this.#waiting.get(data.id)?.(data));
    this.#worker.addEventListener("error", ({ message }) => {
      const fault = { status: 500, code: "internal", message: message ?? "it did not load" };
      for (const [id, settle] of this.#waiting) settle({ id, fault });
    });
  }

  /**
   * @param {string} name
   * @param {Query} query
   */
  answer(name, query) {
    return this.#send({ name, query });
  }

  /** @param {string} description */
  videoHeader(description) {
    return this.#send({ description });
  }

  /**
   * @param {Job} job
   * @returns {Promise<Uint8Array<ArrayBuffer>>}
   */
  async #send(job) {
    const id = this.#jobs++;
    this.#worker.postMessage({ id, job });
    /** @type {Reply} */
    const reply = await new Promise((settle) => this.#waiting.set(id, settle));
    this.#waiting.delete(id);
    if ("answer" in reply) return reply.answer;
    throw new Refusal(reply.fault.status, reply.fault.code, reply.fault.message);
  }
}
