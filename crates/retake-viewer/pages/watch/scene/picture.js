// Paints the things in order, and finds the one under the pointer.

import { ACCENT } from "../../shared/colors.js";
import { clamp } from "../../shared/format.js";
import { haloRadius } from "./shapes.js";
import { dot } from "./vector.js";

/** @import { Spot } from "./camera.js" */
/** @import { Brush, Mark } from "./shapes.js" */
/** @import { Thing } from "./things.js" */

/** With more things than this, the small ones are plain squares, and none has a shadow. */
export const CROWD = 600;
/** How near a click must be, in pixels. */
const REACH = 10;

/**
 * @param {Brush} brush
 * @param {Thing[]} things
 * @returns {Mark[]} Those in view.
 */
export function locateAll(brush, things) {
  const dotRadius = things.length > CROWD ? clamp(150 / Math.sqrt(things.length), 1, 4) : undefined;
  const marks = [];
  for (const thing of things) {
    const mark = brush.locate(thing, dotRadius);
    if (mark) marks.push(mark);
  }
  return marks;
}

/**
 * @param {Brush} brush
 * @param {Mark[]} marks
 */
export function paintAll(brush, marks) {
  const { pen, camera, staging } = brush;
  const smallest = marks.length > CROWD ? 8 : 0;
  const detailed = [];
  let color = "";
  for (const mark of marks) {
    const { thing, x, y, radius } = mark;
    if (radius >= smallest || thing.shape === "line" || thing.shape === "joint")
      detailed.push(mark);
    else {
      if (thing.color !== color) pen.fillStyle = color = thing.color;
      pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
    }
  }
  // Sorting by centres would put a floor over what stands on its far half, so scenery goes first.
  const layer = (/** @type {Mark} */ { thing, radius }) => {
    if (thing.shape === "ring" || (radius > camera.height / 4 && thing.shape === "box")) return 0;
    if (!staging.flat) return 2;
    if (thing.shape === "box") return 0;
    return thing.shape === "line" ? 1 : thing.opacity < 1 ? 3 : 2;
  };
  const keyed = detailed.map((mark) => ({
    mark,
    layer: layer(mark),
    near: dot(mark.thing.position, camera.back),
  }));
  const isPlan = staging.flat && camera.perspective < 0.01;
  keyed.sort(
    (a, b) =>
      a.layer - b.layer ||
      (isPlan || a.layer === 0 ? b.mark.radius - a.mark.radius : a.near - b.near),
  );
  const [scenery, rest] = [true, false].map((wanted) =>
    keyed.filter(({ layer }) => (layer === 0) === wanted).map(({ mark }) => mark),
  );
  for (const mark of scenery) brush.paint(mark);
  if (staging.flat && !isPlan) for (const mark of scenery) brush.cap(mark);
  for (const mark of rest) brush.paint(mark);
}

/**
 * @param {Brush} brush
 * @param {Mark} mark
 */
export function paintSelection(brush, mark) {
  const { thing, x, y, radius, outlines } = mark;
  if (thing.shape === "line" || (thing.shape === "box" && radius > 24)) {
    for (const spots of outlines.filter((each) => each.length > 0))
      brush.stroke([...spots, spots[0]], ACCENT, 1.5);
    return;
  }
  const around = thing.look.halo ? haloRadius(mark) : radius * (thing.shape === "box" ? 1.3 : 1);
  brush.circle(x, y, around + 4);
  Object.assign(brush.pen, { strokeStyle: ACCENT, lineWidth: 1.5 });
  brush.pen.stroke();
}

/**
 * The thing at a point. A small one wins over a large one that it stands on.
 * @param {Mark[]} marks
 * @param {{x: number, y: number}} point
 * @returns {Thing | null}
 */
export function pick(marks, point) {
  let [best, least] = [/** @type {Thing | null} */ (null), Infinity];
  for (const { thing, x, y, radius, outlines } of marks) {
    const fromCentre = Math.hypot(point.x - x, point.y - y);
    const away =
      outlines.length > 0
        ? Math.min(...outlines.map((spots) => distanceTo(spots, point)))
        : Math.max(0, fromCentre - radius);
    const cost =
      away +
      Math.min(radius, 1000) / 5 +
      Math.min(fromCentre || 0, 50) / 50 +
      (thing.opacity < 1 ? REACH : 0);
    if (away <= REACH && cost < least) [best, least] = [thing, cost];
  }
  return best;
}

/**
 * @param {Spot[]} spots A convex polygon, or a line.
 * @param {{x: number, y: number}} point
 * @returns {number} Zero inside it.
 */
function distanceTo(spots, { x, y }) {
  const edges = spots.map((from, index) => {
    const to = spots[(index + 1) % spots.length];
    const [across, down] = [to.x - from.x, to.y - from.y];
    const along = clamp(
      ((x - from.x) * across + (y - from.y) * down) / (across ** 2 + down ** 2 || 1),
      0,
      1,
    );
    const distance = Math.hypot(from.x + across * along - x, from.y + down * along - y);
    return { distance, side: Math.sign(across * (y - from.y) - down * (x - from.x)) };
  });
  const isInside = spots.length > 2 && edges.every(({ side }) => side === edges[0].side);
  return isInside ? 0 : Math.min(...edges.map(({ distance }) => distance));
}
