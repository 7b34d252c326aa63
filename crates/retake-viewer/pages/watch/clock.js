// Where the playhead is, and how it moves.

import { clamp, toMicrosecond } from "../shared/format.js";

/** @import { Gap } from "./window.js" */

export const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4, 8, 16];
/** Blocks arrive about once a second, so live play keeps this far behind to run smoothly. */
const LIVE_LAG = 2;

export class Clock {
  /** Seconds from the first frame. */
  time = 0;
  /** @type {number | null} Names the frame after a step or a jump, since frames may share a time. */
  tick = null;
  playing = false;
  speed = 1;
  reversed = false;
  duration = 0;
  /** Whether more frames may come, so that play waits at the end. */
  open = false;
  /** Whether it keeps up with the end of a replay that grows. */
  live = false;
  /** @type {(1 | -1)[]} Steps that wait for their frames. No sum will do: one past an end is lost. */
  steps = [];
  /** Rises each time that the user moves the playhead. */
  jumps = 0;
  /** Whether play stopped only because there were no more frames. */
  hasRunOut = false;

  /** @returns {boolean} */
  get isWaiting() {
    return this.playing && !this.reversed && this.open && this.time >= this.duration;
  }

  /** @param {number} time */
  seek(time) {
    this.time = clamp(toMicrosecond(time), 0, this.duration);
    [this.tick, this.live, this.steps, this.hasRunOut] = [null, false, [], false];
    this.jumps++;
  }

  /**
   * Pauses on a frame. Its time is filled in once that frame has arrived.
   * @param {number} tick
   */
  seekTick(tick) {
    this.pause();
    [this.tick, this.steps] = [tick, []];
    this.jumps++;
  }

  /** @param {1 | -1} direction */
  step(direction) {
    this.pause();
    this.steps.push(direction);
  }

  play() {
    if (this.reversed && this.time <= 0) this.seek(this.duration);
    else if (!this.reversed && !this.open && this.time >= this.duration) this.seek(0);
    [this.playing, this.tick, this.steps, this.hasRunOut] = [true, null, [], false];
  }

  pause() {
    if (this.playing) this.time = toMicrosecond(this.time);
    [this.playing, this.live, this.hasRunOut] = [false, false, false];
  }

  toggle() {
    if (this.playing) this.pause();
    else this.play();
  }

  /** Turns round, and plays. */
  reverse() {
    [this.reversed, this.live] = [!this.reversed, false];
    this.play();
  }

  /** @param {number} speed */
  setSpeed(speed) {
    [this.speed, this.live] = [speed, false];
  }

  /** @param {1 | -1} direction */
  shiftSpeed(direction) {
    this.setSpeed(SPEEDS[SPEEDS.indexOf(this.speed) + direction] ?? this.speed);
  }

  goLive() {
    this.seek(this.duration - LIVE_LAG);
    [this.playing, this.reversed, this.speed, this.live] = [true, false, 1, true];
  }

  /**
   * @param {number} elapsed Real seconds.
   * @param {Gap[]} gaps Play passes over these.
   */
  advance(elapsed, gaps) {
    if (!this.playing) return;
    if (this.live && this.duration - this.time > 3 * LIVE_LAG) this.goLive();
    let time = this.time + elapsed * this.speed * (this.reversed ? -1 : 1);
    const gap = gaps.find(({ from, to }) => from < time && time < to);
    if (gap) time = this.reversed ? gap.from : gap.to;
    this.time = clamp(time, 0, this.duration);
    if (this.reversed ? time <= 0 : time >= this.duration && !this.open) {
      this.pause();
      [this.hasRunOut, this.reversed] = [!this.reversed, false];
    }
  }
}
