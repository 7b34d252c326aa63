// The parts of a file that have arrived. No byte is fetched twice: the browser keeps them as blobs,
// which it can move to disk.

import { countWhile } from "../../shared/format.js";
import { Refusal } from "../../shared/refusal.js";

/** @typedef {{start: number, end: number, blob: Blob | Promise<void>}} Piece A promise is on its way. */

/** Reading a blob is a call to another process, so it takes this much at once. */
const BUFFER_BYTES = 128 << 10;
const MOST_BYTES_A_REQUEST = 4 << 20;

/** @returns {Refusal} */
export function changed() {
  return new Refusal(409, "conflict", "the file has changed");
}

export class Pieces {
  /** Of the whole file, as far as it is known. */
  length = 0;
  /** @type {{offset: number, length: number} | null} The last read that found nothing. */
  missed = null;
  /** @type {Piece[]} In order. They do not overlap. */
  #pieces = [];
  #buffer = { start: 0, bytes: new Uint8Array() };
  #readTo = 0;
  #isUnreadable = false;
  /** @type {{readAsArrayBuffer(blob: Blob): ArrayBuffer}} */
  #reader = new (Reflect.get(globalThis, "FileReaderSync"))();
  #fetchRange;

  /** @param {(start: number, end: number) => Promise<Blob>} fetchRange */
  constructor(fetchRange) {
    this.#fetchRange = fetchRange;
  }

  /**
   * Adds what lies past the known length, of bytes that start at an offset.
   * @param {number} offset
   * @param {Blob} blob
   */
  append(offset, blob) {
    const [start, end] = [Math.max(offset, this.length), offset + blob.size];
    if (start >= end) return;
    this.#pieces.push({ start, end, blob: blob.slice(start - offset) });
    this.length = end;
  }

  /**
   * Rust calls this, and it must not throw.
   * @param {number} offset
   * @param {Uint8Array} into
   * @returns {number} How many bytes it has copied.
   */
  read(offset, into) {
    const { start, bytes } = this.#buffer;
    if ((offset < start || offset >= start + bytes.length) && !this.#fill(offset, into.length)) {
      this.missed = { offset, length: into.length };
      return 0;
    }
    const from = offset - this.#buffer.start;
    const found = this.#buffer.bytes.subarray(from, from + into.length);
    into.set(found);
    this.#readTo = offset + found.length;
    return found.length;
  }

  /**
   * Fetches whatever is missing of a range.
   * @param {number} start
   * @param {number} end
   * @returns {Promise<void>}
   */
  async load(start, end) {
    if (this.#isUnreadable) throw changed();
    for (let at = start; at < Math.min(end, this.length);) {
      const index = this.#indexAfter(at);
      const next = this.#pieces.at(index);
      if (!next || next.start > at) {
        const until = Math.min(end, next?.start ?? this.length, at + MOST_BYTES_A_REQUEST);
        this.#pieces.splice(index, 0, this.#request(at, until));
      } else if (next.blob instanceof Blob) at = next.end;
      else await next.blob;
    }
  }

  /**
   * Starts to fetch what follows the last read, if that is close to running out.
   * @param {number} bytes
   */
  loadAhead(bytes) {
    const until = Math.ceil((this.#readTo + bytes) / bytes) * bytes;
    // Whoever needs those bytes will meet the failure too.
    this.load(this.#readTo, until).catch(() => {});
  }

  /**
   * @param {number} offset
   * @param {number} wanted
   * @returns {boolean} Whether the buffer now starts there.
   */
  #fill(offset, wanted) {
    const piece = this.#pieces.at(this.#indexAfter(offset));
    if (!piece || piece.start > offset || !(piece.blob instanceof Blob)) return false;
    const from = offset - piece.start;
    try {
      const part = piece.blob.slice(from, from + Math.max(wanted, BUFFER_BYTES));
      this.#buffer = { start: offset, bytes: new Uint8Array(this.#reader.readAsArrayBuffer(part)) };
    } catch {
      this.#buffer.bytes = new Uint8Array();
    }
    // A browser will not read a dropped file that has been written to since.
    this.#isUnreadable ||= this.#buffer.bytes.length === 0;
    return this.#buffer.bytes.length > 0;
  }

  /**
   * @param {number} start
   * @param {number} end
   * @returns {Piece}
   */
  #request(start, end) {
    const arriving = this.#fetchRange(start, end).then((blob) => {
      if (blob.size !== end - start) throw changed();
      piece.blob = blob;
    });
    const forget = (/** @type {unknown} */ error) => {
      this.#pieces.splice(this.#pieces.indexOf(piece), 1);
      throw error;
    };
    /** @type {Piece} */
    const piece = { start, end, blob: arriving.catch(forget) };
    return piece;
  }

  /**
   * @param {number} offset
   * @returns {number} The place of the first piece that ends after it.
   */
  #indexAfter(offset) {
    return countWhile(this.#pieces.length, (index) => this.#pieces[index].end <= offset);
  }
}
