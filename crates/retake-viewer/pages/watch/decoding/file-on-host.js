// A file on any web server, which may or may not serve ranges, and may grow or be replaced.

import { Refusal, UNREACHABLE, request } from "../../shared/refusal.js";
import { Pieces, changed } from "./pieces.js";

/** A replay opens from its two ends. */
const END_BYTES = 64 << 10;
/** If this much of its end is still there, it is the same recording. */
const TAIL_BYTES = 256;

export class FileOnHost {
  pieces = new Pieces(async (start, end) => {
    const { headers, part } = await this.#range(start, end);
    if (this.#stamp !== "" && stampOf(headers) !== this.#stamp) await this.#checkTail();
    return part;
  });
  #address;
  /** Whether a range's answer says how long the file is. Another origin's may hide that. */
  #showsLength = false;
  /** Changes when the file is written to. It is empty until the file has been opened. */
  #stamp = "";
  /** What the host last said. A time is only to the second, and a compressed length is not the file's. */
  #statedLength = 0;
  #tail = "";

  /** @param {string} address */
  constructor(address) {
    this.#address = address;
  }

  async start() {
    const { status, headers, body } = await this.#range(0, END_BYTES).catch((error) => {
      if (error.status !== UNREACHABLE) throw error;
      const reason = "cannot be fetched. Its host may be down, or may not allow this site (CORS)";
      throw new Refusal(400, null, `${this.#address} ${reason}.`);
    });
    const { pieces } = this;
    this.#showsLength = headers.has("content-range");
    pieces.append(0, body);
    if (status === 206 && body.size === END_BYTES)
      pieces.length = lengthOf(this.#showsLength ? headers : await this.#probe());
    await pieces.load(Math.max(0, pieces.length - END_BYTES), pieces.length);
    const tail = new Uint8Array(Math.min(TAIL_BYTES, pieces.length));
    for (let at = 0, count = 1; at < tail.length && count > 0; at += count)
      count = pieces.read(pieces.length - tail.length + at, tail.subarray(at));
    [this.#stamp, this.#tail] = [stampOf(headers), tail.join()];
    this.#statedLength = pieces.length;
    return undefined;
  }

  /** @param {boolean} isComplete */
  async refresh(isComplete) {
    const headers = await this.#probe();
    if (stampOf(headers) === this.#stamp && lengthOf(headers) === this.#statedLength) return;
    const { length } = this.pieces;
    const start = Math.max(0, length - TAIL_BYTES);
    const rest = await this.#checkTail(isComplete ? length + 1 : Infinity);
    if (isComplete && start + rest.size > length) throw changed();
    this.pieces.append(start, rest);
    this.#statedLength = lengthOf(headers);
    [this.#stamp, this.#tail] = [stampOf(headers), await textOf(rest.slice(-TAIL_BYTES))];
  }

  /**
   * @param {number} end
   * @returns {Promise<Blob>} The file from its known tail up to there.
   */
  async #checkTail(end = this.pieces.length) {
    const [{ length }, known] = [this.pieces, this.#tail];
    const { part } = await this.#range(Math.max(0, length - TAIL_BYTES), end);
    if ((await textOf(part.slice(0, Math.min(TAIL_BYTES, length)))) !== known) throw changed();
    return part;
  }

  /** @returns {Promise<Headers>} A signed address may not allow `HEAD`, so a range is tried first. */
  async #probe() {
    const asking = this.#showsLength ? this.#range(0, 1) : this.#request({ method: "HEAD" });
    return (await asking).headers;
  }

  /**
   * @param {number} start
   * @param {number} end
   */
  async #range(start, end) {
    const isBounded = Number.isFinite(end);
    const range = `bytes=${start}-${isBounded ? end - 1 : ""}`;
    const answer = await this.#request({ headers: { range } });
    const { status, body } = answer;
    return { ...answer, part: status === 206 ? body : body.slice(start, Math.min(end, body.size)) };
  }

  /** @param {RequestInit} options */
  async #request(options) {
    try {
      return await request(this.#address, { ...options, cache: "no-store" });
    } catch (error) {
      if (!(error instanceof Refusal) || error.status < 400 || error.status > 416) throw error;
      if (error.status === 416 && this.#stamp !== "") throw changed();
      const reason = error.status === 416 ? "is empty" : `was refused with status ${error.status}`;
      // No token of this page's would help.
      throw new Refusal(400, error.status === 404 && "not_found", `${this.#address} ${reason}.`);
    }
  }
}

/**
 * @param {Headers} headers Of an answer to a range, or to `HEAD`.
 * @returns {number}
 */
function lengthOf(headers) {
  return Number(headers.get("content-range")?.split("/")[1] ?? headers.get("content-length"));
}

/**
 * @param {Headers} headers
 * @returns {string}
 */
function stampOf(headers) {
  const length = headers.get("content-range")?.split("/")[1];
  return `${headers.get("etag")} ${headers.get("last-modified")} ${length}`;
}

/**
 * @param {Blob} blob
 * @returns {Promise<string>}
 */
async function textOf(blob) {
  return new Uint8Array(await blob.arrayBuffer()).join();
}
