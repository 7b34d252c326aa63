// The backdrop: a grid on the ground, the level's markings, and a key to the axes and scale.

import { FAINT, FONT } from "../../shared/colors.js";
import { clamp, shortNumber } from "../../shared/format.js";
import { dot } from "./vector.js";

/** @import { Camera } from "./camera.js" */
/** @import { Brush } from "./shapes.js" */
/** @import { Vector } from "./vector.js" */

const BACKDROP = "#12161e";
const MARKING = "#59647a";
const AXIS_COLORS = ["#f2777a", "#7ccf8a", "#6fa8f5"];
/** The finest lines fade in once they are this many pixels apart. */
const FINEST = 16;

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Camera} camera
 * @param {number} ground Its height.
 */
export function paintGround(pen, camera, ground) {
  const { width, height, target, scale, perspective } = camera;
  pen.fillStyle = BACKDROP;
  pen.fillRect(0, 0, width, height);

  const reach = (Math.max(width, height) / scale) * (0.55 + 0.9 * perspective);
  const [x, y] = camera.right;
  const far = camera.project([target[0] - y * reach, target[1] + x * reach, ground]);
  const fade = pen.createLinearGradient(0, Math.max(far?.y ?? 0, -4 * height), 0, height * 0.6);
  fade.addColorStop(0, `rgba(150, 170, 205, ${1 - perspective})`);
  fade.addColorStop(1, "rgb(150, 170, 205)");
  pen.strokeStyle = fade;
  pen.lineWidth = 1;

  const finest = 10 ** Math.ceil(Math.log10(FINEST / scale));
  for (const spacing of [finest, 10 * finest]) {
    pen.globalAlpha =
      (0.15 * Math.sqrt(clamp(Math.log10((spacing * scale) / FINEST), 0, 1.5))) / 1.2;
    pen.beginPath();
    for (const [across, along] of [
      [0, 1],
      [1, 0],
    ]) {
      const first = Math.ceil((target[across] - reach) / spacing);
      for (let line = 0; line <= (2 * reach) / spacing; line++) {
        const ends = [-reach, reach].map((offset) => {
          const point = [0, 0, ground];
          [point[across], point[along]] = [(first + line) * spacing, target[along] + offset];
          return point;
        });
        const [from, to] = camera.outline(ends);
        if (!to) continue;
        pen.moveTo(from.x, from.y);
        pen.lineTo(to.x, to.y);
      }
    }
    pen.stroke();
  }
  pen.globalAlpha = 1;
}

/** @param {Brush} brush */
export function paintMarkings(brush) {
  for (const { points, color } of brush.staging.markings) {
    // Each stretch is cut by itself where it passes behind the camera.
    points.slice(1).forEach((to, index) => {
      brush.stroke(brush.camera.outline([points[index], to]), color ?? MARKING, 1.5);
    });
  }
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Camera} camera
 * @param {Vector[]} axes The game's x, y and z.
 */
export function paintKey(pen, camera, axes) {
  const [left, bottom] = [34, camera.height - 32];
  Object.assign(pen, {
    font: `500 10px ${FONT}`,
    textAlign: "center",
    textBaseline: "middle",
    lineWidth: 1.5,
  });
  axes.forEach((axis, index) => {
    const [x, y] = [dot(axis, camera.right), -dot(axis, camera.up)];
    if (Math.hypot(x, y) < 0.2) return;
    pen.strokeStyle = pen.fillStyle = AXIS_COLORS[index];
    pen.beginPath();
    pen.moveTo(left, bottom);
    pen.lineTo(left + x * 16, bottom + y * 16);
    pen.stroke();
    pen.fillText("xyz"[index], left + x * 23, bottom + y * 23);
  });

  const power = 10 ** Math.floor(Math.log10(110 / camera.scale));
  const length = power * ([5, 2].find((times) => times * power * camera.scale <= 110) ?? 1);
  const [right, pixels, level] = [camera.width - 16, length * camera.scale, camera.height - 16];
  Object.assign(pen, { strokeStyle: FAINT, fillStyle: FAINT, lineWidth: 1 });
  pen.beginPath();
  for (const [x, y] of [
    [right - pixels, level - 4],
    [right - pixels, level],
    [right, level],
    [right, level - 4],
  ])
    pen.lineTo(x, y);
  pen.stroke();
  pen.fillText(shortNumber(length), right - pixels / 2, level - 8);
}
