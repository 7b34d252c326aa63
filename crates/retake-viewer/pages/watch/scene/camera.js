// Takes points in the world to the screen, from above or in perspective.

import { add, dot, mix } from "./vector.js";

/** @import { Vector } from "./vector.js" */
/** @typedef {{x: number, y: number, scale: number}} Spot A point on the screen, and the pixels in a unit there. */

/** The lens, in heights of the screen: a field of view of about 37°. */
const FOCAL_LENGTH = 1.5;
/** What is nearer than this part of the way to the target is cut off. */
const NEAR = 0.05;

export class Camera {
  target = [0, 0, 0];
  distance = 10;
  /** Radians round from looking along y. */
  yaw = 0;
  /** Radians down from level. */
  pitch = Math.PI / 2;
  /** 0 for a plan and 1 for full perspective. Between them, one view is turning into the other. */
  perspective = 0;
  width = 1;
  height = 1;
  right = [1, 0, 0];
  up = [0, 1, 0];
  back = [0, 0, 1];

  /** @returns {number} */
  get focalLength() {
    return FOCAL_LENGTH * this.height;
  }

  /** @returns {number} The pixels in a unit at the target. */
  get scale() {
    return this.focalLength / this.distance;
  }

  /** Works out its axes from its yaw and pitch. */
  aim() {
    const [sinYaw, cosYaw] = [Math.sin(this.yaw), Math.cos(this.yaw)];
    const [sinPitch, cosPitch] = [Math.sin(this.pitch), Math.cos(this.pitch)];
    this.right = [cosYaw, sinYaw, 0];
    this.up = [-sinYaw * sinPitch, cosYaw * sinPitch, cosPitch];
    this.back = [sinYaw * cosPitch, -cosYaw * cosPitch, sinPitch];
  }

  /**
   * How far a point is beyond the near limit. Behind that, it is negative.
   * @param {Vector} point
   * @returns {number}
   */
  #clearance(point) {
    return (
      this.distance * (1 - NEAR) -
      (dot(point, this.back) - dot(this.target, this.back)) * this.perspective
    );
  }

  /**
   * @param {Vector} point
   * @returns {Spot}
   */
  #spot(point) {
    const offset = add(point, this.target, -1);
    const scale = this.focalLength / (this.distance - dot(offset, this.back) * this.perspective);
    const x = this.width / 2 + dot(offset, this.right) * scale;
    return { x, y: this.height / 2 - dot(offset, this.up) * scale, scale };
  }

  /**
   * @param {Vector} point
   * @returns {Spot | null} Null if it is behind the camera.
   */
  project(point) {
    return this.#clearance(point) >= 0 ? this.#spot(point) : null;
  }

  /**
   * The part of a polygon that is in front of the camera. Two points are a line.
   * @param {Vector[]} points
   * @returns {Spot[]}
   */
  outline(points) {
    /** @type {Spot[]} */
    const spots = [];
    points.forEach((point, index) => {
      const next = points[(index + 1) % points.length];
      const [here, there] = [this.#clearance(point), this.#clearance(next)];
      if (here >= 0) spots.push(this.#spot(point));
      if (here >= 0 !== there >= 0) spots.push(this.#spot(mix(point, next, here / (here - there))));
    });
    return spots;
  }

  /**
   * The distance from a target at which all these points are within a margin of the screen.
   * @param {Vector} target
   * @param {Vector[]} points
   * @param {number[]} margins Across and down, in pixels.
   * @returns {number}
   */
  distanceToFit(target, points, margins) {
    const [across, down] = [this.width, this.height].map((side, axis) =>
      Math.max(side / 2 - margins[axis], side / 4),
    );
    return points.reduce((most, point) => {
      const offset = add(point, target, -1);
      const spread = Math.max(
        Math.abs(dot(offset, this.right)) / across,
        Math.abs(dot(offset, this.up)) / down,
      );
      return Math.max(most, spread * this.focalLength + dot(offset, this.back) * this.perspective);
    }, 0);
  }
}
