// Paints each kind of thing, and says where on the screen it landed.

import { shade } from "../../shared/colors.js";
import { clamp } from "../../shared/format.js";
import { corners, inWorld } from "./things.js";
import { add, dot, rotate } from "./vector.js";

/** @import { Staging } from "../session.js" */
/** @import { Camera, Spot } from "./camera.js" */
/** @import { Thing } from "./things.js" */
/** @import { Vector } from "./vector.js" */

/**
 * Where a thing is on the screen. A box or a line has its `outlines` too.
 * @typedef {{thing: Thing, x: number, y: number, radius: number, outlines: Spot[][]}} Mark
 */

/** The corners of each face of a box, anticlockwise from outside, and its normal. */
const FACES = [
  { at: [1, 3, 7, 5], normal: [1, 0, 0] },
  { at: [2, 0, 4, 6], normal: [-1, 0, 0] },
  { at: [3, 2, 6, 7], normal: [0, 1, 0] },
  { at: [0, 1, 5, 4], normal: [0, -1, 0] },
  { at: [4, 5, 7, 6], normal: [0, 0, 1] },
  { at: [0, 2, 3, 1], normal: [0, 0, -1] },
];
const TOPS = FACES.filter(({ normal }) => normal[2] === 1);
const LIGHT = [0.25, -0.4, 0.88];
/** In pixels: the radius of a thing with no size, and the least of one that has. */
const [DOT, SMALLEST] = [6, 2.5];
/** A sphere with a smaller radius has no room for the mark that shows where it faces. */
const LEAST_FACING = 9;
/** @type {Spot[][]} */
const NO_OUTLINES = [];

export class Brush {
  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Camera} camera
   * @param {Staging} staging
   */
  constructor(pen, camera, staging) {
    this.pen = pen;
    this.camera = camera;
    this.staging = staging;
    Object.assign(pen, { lineCap: "round", lineJoin: "round" });
  }

  /**
   * @param {Thing} thing
   * @param {number} dot The radius of a thing with no size.
   * @returns {Mark | null} Null if it cannot be seen.
   */
  locate(thing, dot = DOT) {
    const { camera } = this;
    const spot = camera.project(thing.position);
    // These can reach into view from a centre that is out of it.
    const reaches = thing.shape === "line" || thing.shape === "box" || thing.shape === "joint";
    if (!spot)
      return reaches ? { thing, x: NaN, y: NaN, radius: Infinity, outlines: NO_OUTLINES } : null;
    const extent = Math.max(thing.size[0], thing.size[1], thing.size[2]);
    const radius =
      extent > 0
        ? Math.max((extent * spot.scale) / 2, Math.min(dot, SMALLEST))
        : thing.shape === "joint"
          ? dot / 2
          : dot;
    const outside = Math.max(-spot.x, spot.x - camera.width, -spot.y, spot.y - camera.height);
    return outside > 2 * radius + 40 && (!reaches || thing.shape === "box")
      ? null
      : { thing, x: spot.x, y: spot.y, radius, outlines: NO_OUTLINES };
  }

  /** @param {Mark} mark */
  paint(mark) {
    const { thing } = mark;
    this.pen.globalAlpha = thing.opacity;
    if (thing.shape === "line") this.#line(mark);
    else if (thing.shape === "joint") this.#joint(mark);
    else if (thing.shape === "ring") this.#ring(mark);
    else if (thing.shape === "box") this.#box(mark);
    else this.#sphere(mark);
    if (thing.look.halo) this.#bubble(mark.x, mark.y, haloRadius(mark), thing.color, 0.3);
    this.pen.globalAlpha = 1;
  }

  /**
   * Paints a box's top again, over the sides of any that it runs into.
   * @param {Mark} mark
   */
  cap(mark) {
    if (mark.outlines.length > 0 && mark.thing.opacity === 1) this.#box(mark, TOPS);
  }

  /**
   * Shows how high a thing is, with its shadow and a line down to it.
   * @param {Mark} mark
   * @param {number} ground
   */
  shadow({ thing, x, y, radius }, ground) {
    const { pen, camera } = this;
    const flatten = (/** @type {Vector} */ [east, north]) => [east, north, ground];
    const spot = camera.project(flatten(thing.position));
    if (!spot || thing.shape === "line" || thing.opacity < 1) return;
    pen.globalAlpha = 0.45 * camera.perspective;
    if (thing.shape === "joint") {
      for (const bone of bones(thing)) this.stroke(camera.outline(bone.map(flatten)), "#000", 4);
    } else if (radius < 80) {
      pen.beginPath();
      pen.ellipse(
        spot.x,
        spot.y,
        radius * 1.1,
        radius * 1.1 * Math.abs(Math.sin(camera.pitch)),
        0,
        0,
        2 * Math.PI,
      );
      this.#fill("#000");
      if (spot.y - y > 2 * radius) {
        Object.assign(pen, { strokeStyle: thing.color, lineWidth: 1 });
        pen.stroke();
        this.stroke([spot, { x, y }], thing.color, 1);
      }
    }
    pen.globalAlpha = 1;
  }

  /**
   * @param {{x: number, y: number}[]} spots
   * @param {string} color
   * @param {number} width
   */
  stroke(spots, color, width) {
    this.#path(spots);
    this.pen.strokeStyle = color;
    this.pen.lineWidth = width;
    this.pen.stroke();
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {number} radius
   */
  circle(x, y, radius) {
    this.pen.beginPath();
    this.pen.arc(x, y, radius, 0, 2 * Math.PI);
  }

  /** @param {{x: number, y: number}[]} spots */
  #path(spots) {
    this.pen.beginPath();
    for (const { x, y } of spots) this.pen.lineTo(x, y);
  }

  /** @param {string | CanvasGradient} style */
  #fill(style) {
    this.pen.fillStyle = style;
    this.pen.fill();
  }

  /** @param {Mark} mark */
  #sphere(mark) {
    const { pen } = this;
    const { thing, x, y, radius } = mark;
    if (thing.opacity < 1 && radius > DOT)
      return this.#bubble(x, y, radius, thing.color, thing.opacity);
    this.circle(x, y, radius);
    if (radius < 5) return this.#fill(shade(thing.color, 0.3));
    const light = pen.createRadialGradient(
      x - radius * 0.35,
      y - radius * 0.4,
      0,
      x,
      y,
      radius * 1.15,
    );
    light.addColorStop(0, shade(thing.color, 0.25));
    light.addColorStop(1, shade(thing.color, this.staging.flat ? -0.15 : -0.35));
    this.#fill(light);
    // A ball rolls, and faces nowhere.
    if (
      thing.turned &&
      (radius >= LEAST_FACING || thing.shape === "dot") &&
      Math.abs(rotate(thing.rotation, [0, 0, 1])[2]) > 0.9999
    )
      this.#heading(mark);
  }

  /** @param {Mark} mark */
  #heading({ thing, x, y, radius }) {
    const way = rotate(thing.rotation, this.staging.forward);
    const [right, up] = [dot(way, this.camera.right) * radius, dot(way, this.camera.up) * radius];
    const ends = [0.35, 1.35].map((part) => ({ x: x + right * part, y: y - up * part }));
    this.stroke(ends, shade(thing.color, 0.75), clamp(radius * 0.28, 1.5, 8));
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {number} radius
   * @param {string} color
   * @param {number} opacity
   */
  #bubble(x, y, radius, color, opacity) {
    if (!Number.isFinite(radius)) return;
    this.circle(x, y, radius);
    this.pen.globalAlpha = opacity;
    this.#fill(shade(color, 0.15));
    Object.assign(this.pen, {
      globalAlpha: Math.min(1, 3 * opacity),
      strokeStyle: shade(color, 0.5),
      lineWidth: 1.5,
    });
    this.pen.stroke();
  }

  /**
   * @param {Mark} mark
   * @param {{at: number[], normal: Vector}[]} faces
   */
  #box(mark, faces = FACES) {
    const { pen, camera, staging } = this;
    const { thing } = mark;
    const [across, along, height] = thing.size;
    if (across + along + height === 0) return this.#sphere(mark);
    // A flat game's walls get a little height, so that they read as walls in perspective.
    const raised =
      staging.flat && height === 0
        ? Math.min(across, along, 20 / camera.scale) * camera.perspective
        : 0;
    const grown = Math.max(1, 4 / (mark.radius || 1));
    const size = [across * grown, along * grown, (height || raised) * grown];
    const points = corners(thing, size).map((corner) => add(corner, [0, 0, raised / 2]));
    if (faces === FACES) mark.outlines = [];
    for (const { at, normal } of faces) {
      const spots = camera.outline(at.map((corner) => points[corner]));
      if (signedArea(spots) > -0.01) continue;
      // The front of a thing that turns is lighter.
      const front = thing.turned && height > 0 && dot(normal, staging.forward) > 0.5 ? 0.6 : 0;
      this.#path(spots);
      pen.closePath();
      const light = front || 0.42 * (dot(rotate(thing.rotation, normal), LIGHT) - 0.88);
      this.#fill(shade(thing.color, light));
      // Flat walls have no edges, so that those which overlap look like one.
      Object.assign(pen, {
        strokeStyle: shade(thing.color, height > 0 ? 0.22 : light),
        lineWidth: 1,
      });
      pen.stroke();
      mark.outlines.push(spots);
    }
    if (thing.turned && height > 0 && camera.perspective < 0.5 && mark.radius < 40)
      this.#heading(mark);
  }

  /** @param {Mark} mark */
  #ring({ thing, radius }) {
    const reach = Math.max(...thing.size) / 2 || radius / this.camera.scale;
    const points = Array.from({ length: 49 }, (_, index) => {
      const angle = (index * Math.PI) / 24;
      return add(
        thing.position,
        rotate(thing.rotation, [Math.cos(angle), Math.sin(angle), 0]),
        reach,
      );
    });
    this.stroke(this.camera.outline(points), thing.color, 2);
    this.pen.globalAlpha *= 0.1;
    this.#fill(thing.color);
  }

  /** @param {Mark} mark */
  #line(mark) {
    const { thing } = mark;
    const spots = this.camera.outline([thing.position, thing.end ?? thing.position]).slice(0, 2);
    const width = clamp(Math.max(...thing.size) * this.camera.scale, 2, 200);
    this.pen.globalAlpha = thing.opacity * 0.25;
    this.stroke(spots, thing.color, width + 6);
    this.pen.globalAlpha = thing.opacity;
    this.stroke(spots, shade(thing.color, 0.4), width);
    Object.assign(mark, { outlines: [spots], radius: width / 2 });
  }

  /** @param {Mark} mark */
  #joint({ thing, x, y, radius }) {
    const { camera } = this;
    for (const bone of bones(thing)) {
      const spots = camera.outline(bone);
      this.stroke(spots, shade(thing.color, -0.55), radius * 2 + 1);
      this.stroke(spots, thing.color, radius * 2 - 1.5);
    }
    const parent = thing.parent?.shape === "joint" ? camera.project(thing.parent.position) : null;
    for (const spot of [{ x, y }, parent ?? { x, y }]) {
      this.circle(spot.x, spot.y, radius);
      this.#fill(shade(thing.color, 0.75));
    }
  }
}

/**
 * @param {Mark} mark
 * @returns {number}
 */
export function haloRadius({ radius }) {
  return Math.max(radius * 1.6, radius + 6);
}

/**
 * @param {Thing} joint
 * @returns {Vector[][]}
 */
function bones(joint) {
  const ends = joint.look.tips.map((tip) => inWorld(joint, tip));
  if (joint.parent?.shape) ends.push(joint.parent.position);
  return ends.map((end) => [joint.position, end]);
}

/**
 * Negative for a face that is turned to the camera.
 * @param {Spot[]} spots
 * @returns {number}
 */
function signedArea(spots) {
  return spots.reduce((sum, { x, y }, index) => {
    const next = spots[(index + 1) % spots.length];
    return sum + (x * next.y - next.x * y) / 2;
  }, 0);
}
