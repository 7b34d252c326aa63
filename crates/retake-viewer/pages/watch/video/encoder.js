// Encodes pictures with WebCodecs, and joins them into an MP4 file.

/** @import { Connection } from "../decoding/connection.js" */

export const FRAME_RATE = 60;
/** The first that the browser has is used. Baseline H.264 keeps its frames in order. */
const CODECS = ["avc1.420034", "vp09.00.51.08"];
const FRAMES_A_KEYFRAME = 2 * FRAME_RATE;
const MOST_QUEUED = 4;

/**
 * @param {number} width
 * @param {number} height
 * @returns {Promise<VideoEncoderConfig[]>} Those that this browser can encode, the best first.
 */
export async function encodings(width, height) {
  if (!("VideoEncoder" in globalThis)) {
    throw new Error(
      isSecureContext
        ? "This browser cannot encode video."
        : "Browsers encode video only on pages from localhost or over HTTPS.",
    );
  }
  const configs = [];
  for (const codec of CODECS) {
    const config = { codec, width, height, framerate: FRAME_RATE, bitrate: 8e6 };
    if ((await VideoEncoder.isConfigSupported(config)).supported) configs.push(config);
  }
  if (configs.length === 0) throw new Error("This browser can encode neither H.264 nor VP9.");
  return configs;
}

/** The browser's encoder has failed, or has not kept each frame. Another codec may do. */
export class EncodingError extends Error {}

export class Encoder {
  #config;
  #encoder;
  #added = 0;
  /** @type {number[]} */
  #sizes = [];
  /** @type {number[]} */
  #keyframes = [];
  /** @type {BlobPart[]} */
  #parts = [];
  /** @type {number[]} What an H.264 decoder must know first. */
  #record = [];
  /** @type {string | null} */
  #failure = null;
  #wake = () => {};

  /** @param {VideoEncoderConfig} config */
  constructor(config) {
    this.#config = config;
    this.#encoder = new VideoEncoder({
      output: (chunk, about) => this.#take(chunk, about?.decoderConfig?.description),
      error: (error) => this.#fail(error.message),
    });
    this.#encoder.addEventListener("dequeue", () => this.#wake());
    this.#encoder.configure(config);
  }

  /**
   * Adds the next frame, and waits until there is room for another.
   * @param {HTMLCanvasElement} canvas
   */
  async add(canvas) {
    this.#check();
    const index = this.#added++;
    const [timestamp, duration] = [timestampOf(index), timestampOf(1)];
    const frame = new VideoFrame(canvas, { timestamp, duration, alpha: "discard" });
    this.#encoder.encode(frame, { keyFrame: index % FRAMES_A_KEYFRAME === 0 });
    frame.close();
    while (this.#encoder.encodeQueueSize >= MOST_QUEUED && this.#failure === null)
      await new Promise((resolve) => (this.#wake = () => resolve(null)));
  }

  /**
   * @param {Connection} connection
   * @returns {Promise<Blob>}
   */
  async finish(connection) {
    await this.#encoder.flush().catch((error) => this.#fail(error.message));
    if (this.#sizes.length !== this.#added) this.#fail("it left out frames");
    this.#check();
    const { codec, width, height } = this.#config;
    const header = await connection.videoHeader({
      codec: codec.startsWith("avc") ? { avc: this.#record } : "vp9",
      width,
      height,
      frameRate: FRAME_RATE,
      sizes: this.#sizes,
      keyframes: this.#keyframes,
    });
    return new Blob([header, ...this.#parts], { type: "video/mp4" });
  }

  close() {
    if (this.#encoder.state !== "closed") this.#encoder.close();
  }

  /**
   * @param {EncodedVideoChunk} chunk
   * @param {AllowSharedBufferSource | undefined} record
   */
  #take(chunk, record) {
    const index = this.#sizes.length;
    if (Math.abs(chunk.timestamp - timestampOf(index)) > timestampOf(1) / 2)
      this.#fail("it left out frames");
    if (record) {
      const { buffer, byteOffset } = ArrayBuffer.isView(record) ? record : new DataView(record);
      this.#record = [...new Uint8Array(buffer, byteOffset, record.byteLength)];
    }
    if (chunk.type === "key") {
      this.#keyframes.push(index);
      // The browser can move a blob to disk.
      this.#parts = [new Blob(this.#parts)];
    }
    const bytes = new Uint8Array(chunk.byteLength);
    chunk.copyTo(bytes);
    this.#parts.push(bytes);
    this.#sizes.push(bytes.length);
  }

  /** @param {string} reason */
  #fail(reason) {
    this.#failure ??= reason;
    this.#wake();
  }

  #check() {
    if (this.#failure !== null)
      throw new EncodingError(`The browser could not encode the video: ${this.#failure}`);
  }
}

/**
 * @param {number} index
 * @returns {number} In microseconds.
 */
function timestampOf(index) {
  return Math.round((index * 1e6) / FRAME_RATE);
}
