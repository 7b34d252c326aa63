// Where things have just been.

import { clamp } from "../../shared/format.js";
import { TRAIL_SECONDS } from "../windows.js";
import { Things } from "./things.js";

/** @import { Shot } from "./painting.js" */
/** @import { Brush, Mark } from "./shapes.js" */

const STEPS = 24;
const MOST_TRAILS = 100;
/** A trail ends after this many of its thing's radii, or a fast shot would look like a beam. */
const REACH = 24;
/** In pixels. */
const LEAST_REACH = 140;

/**
 * @param {Brush} brush
 * @param {Mark[]} marks
 * @param {Shot} shot
 */
export function paintTrails(brush, marks, { windows, identities, selected, instant: present }) {
  const [{ pen, camera }, now] = [brush, present.time];
  const isRoot = (/** @type {Mark} */ { thing }) =>
    !thing.parent?.shape && thing.shape !== "line" && !thing.look.noTrail;
  const roots = marks.filter(isRoot);
  const crowded = roots.length > MOST_TRAILS;
  const trailed = marks.filter(
    (mark) => mark.thing.track.id === selected || (!crowded && isRoot(mark)),
  );
  if (trailed.length === 0) return;

  // On a fixed grid of times, so that a trail does not shimmer as the playhead moves.
  const step = TRAIL_SECONDS / STEPS;
  const past = [];
  for (
    let index = Math.floor(now / step);
    index >= 0 && now - index * step < TRAIL_SECONDS;
    index--
  ) {
    const instant = windows.covering(index * step)?.at(index * step);
    if (!instant) break;
    past.push(new Things(instant, identities));
  }

  pen.lineCap = "butt";
  for (const { thing, x, y, radius } of trailed) {
    let from = { x, y };
    let travelled = 0;
    const reach = Math.max(REACH * radius, LEAST_REACH);
    let jumped = present.lastJump(thing.track);
    for (const things of past) {
      const { time } = things.instant;
      const then = time < jumped ? null : things.withId(thing.track.id);
      const to = then?.placed ? camera.project(then.position) : null;
      if (!then || !to) break;
      jumped = Math.max(jumped, things.instant.lastJump(then.track));
      const length = Math.hypot(to.x - from.x, to.y - from.y);
      if (length < 0.5) continue;
      const freshness = 1 - Math.max((now - time) / TRAIL_SECONDS, travelled / reach);
      if (freshness <= 0) break;
      travelled += length;
      pen.globalAlpha = 0.7 * freshness ** 1.5 * thing.opacity;
      brush.stroke([from, to], thing.color, clamp(radius * 0.6, 1.5, 4) * (0.4 + 0.6 * freshness));
      from = to;
    }
  }
  Object.assign(pen, { lineCap: "round", globalAlpha: 1 });
}
