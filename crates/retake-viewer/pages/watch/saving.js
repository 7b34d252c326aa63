// Selects a span, and saves it as a clip or as a video.

import { byId, download, onClick, setText, show } from "../shared/dom.js";
import { clockText, fileStem, sizeText } from "../shared/format.js";
import { complain, toast } from "../shared/notices.js";
import { getBlob } from "../shared/server.js";

/** @import { Session } from "./session.js" */

const VIDEO_TYPES = ["video/mp4;codecs=avc1", "video/webm;codecs=vp9", "video/webm", "video/mp4"];

export class Saving {
  #spanTools = byId("span-tools", HTMLElement);
  #spanText = byId("span", HTMLElement);
  #videoText = byId("video-text", HTMLElement);
  #clip;
  #video;
  /** @type {{recorder: MediaRecorder, from: number, to: number} | null} */
  #recording = null;

  /**
   * @param {Session} session
   * @param {HTMLCanvasElement} canvas
   */
  constructor(session, canvas) {
    this.session = session;
    this.canvas = canvas;
    onClick("mark-start", () => this.markStart());
    onClick("mark-end", () => this.markEnd());
    onClick("clear-span", () => (session.span = null));
    this.#clip = onClick("save-clip", () => this.#saveClip());
    this.#video = onClick("save-video", () =>
      this.#recording ? this.#stopVideo() : this.#startVideo(),
    );
  }

  /** @returns {boolean} */
  get isRecording() {
    return this.#recording !== null;
  }

  markStart() {
    const { span, clock } = this.session;
    this.session.setSpan(clock.time, span && span.to > clock.time ? span.to : clock.duration);
  }

  markEnd() {
    const { span, clock } = this.session;
    this.session.setSpan(span && span.from < clock.time ? span.from : 0, clock.time);
  }

  update() {
    const { span, summary, clock, isCurrent } = this.session;
    show(this.#spanTools, span !== null || this.isRecording);
    show(this.#video, summary.stage !== null);
    setText(this.#spanText, span ? `${clockText(span.from, 1)} – ${clockText(span.to, 1)}` : "");
    setText(this.#videoText, this.#recording ? "Stop" : "Record video");
    this.#video.classList.toggle("recording", this.isRecording);
    if (!this.#recording) return;

    const { recorder, from, to } = this.#recording;
    // Time spent waiting for frames, or paused, is left out of the video.
    const rolls = isCurrent && clock.playing;
    if (rolls && recorder.state === "inactive") recorder.start();
    else if (rolls && recorder.state === "paused") recorder.resume();
    else if (!rolls && recorder.state === "recording") recorder.pause();
    if (clock.reversed ? clock.time <= from : clock.time >= to) this.#stopVideo();
  }

  /**
   * @param {{from: number, to: number}} span
   * @param {Blob} blob
   * @param {string} extension
   */
  #save({ from, to }, blob, extension) {
    const name = `${fileStem(this.session.title)}-${Math.floor(from)}s-${Math.ceil(to)}s.${extension}`;
    download(blob, name);
    toast(`Saved ${name} (${sizeText(blob.size)})`);
  }

  async #saveClip() {
    const { span, base } = this.session;
    if (!span) return;
    this.#clip.disabled = true;
    await getBlob(`${base}clip`, span).then((blob) => this.#save(span, blob, "retake"), complain);
    this.#clip.disabled = false;
  }

  #startVideo() {
    const { span, clock } = this.session;
    const mimeType = VIDEO_TYPES.find((type) => globalThis.MediaRecorder?.isTypeSupported(type));
    if (!mimeType) return toast("This browser cannot record video.", "error");
    if (!span) return;
    const recorder = new MediaRecorder(this.canvas.captureStream(60), {
      mimeType,
      videoBitsPerSecond: 8e6,
    });
    recorder.addEventListener("error", () =>
      toast("The browser could not encode the video.", "error"),
    );
    recorder.addEventListener("dataavailable", ({ data }) => {
      if (data.size > 0) this.#save(span, data, mimeType.includes("mp4") ? "mp4" : "webm");
      else toast("The span was too short for a video.", "error");
    });
    this.#recording = { recorder, ...span };
    clock.seek(clock.reversed ? span.to : span.from);
    clock.play();
  }

  #stopVideo() {
    const recorder = this.#recording?.recorder;
    this.#recording = null;
    this.session.clock.pause();
    recorder?.stop();
    for (const track of recorder?.stream.getTracks() ?? []) track.stop();
  }
}
