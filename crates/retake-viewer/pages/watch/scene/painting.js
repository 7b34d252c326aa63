// Paints one whole picture of the scene, for the page or for a video.

import { paintGround, paintKey, paintMarkings } from "./ground.js";
import { CROWD, locateAll, paintAll, paintSelection } from "./picture.js";
import { Brush } from "./shapes.js";
import { paintTrails } from "./trails.js";

/** @import { Identities } from "../identities.js" */
/** @import { Staging } from "../session.js" */
/** @import { Instant, SceneWindow } from "../window.js" */
/** @import { Captions } from "./captions.js" */
/** @import { Director } from "./director.js" */
/** @import { Mark } from "./shapes.js" */
/** @import { Thing } from "./things.js" */

/**
 * All that a picture depends on.
 * @typedef {object} Shot
 * @property {Instant} instant
 * @property {Thing[]} drawn
 * @property {Staging} staging
 * @property {Director} director
 * @property {Identities} identities
 * @property {Captions} captions
 * @property {{covering(time: number): SceneWindow | null}} windows The past, for trails.
 * @property {number | null} selected
 * @property {number | null} hovered
 * @property {boolean} trails
 * @property {boolean} labels
 */

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Shot} shot
 * @returns {Mark[]} Where it has put each thing.
 */
export function paintShot(pen, shot) {
  const { staging, director } = shot;
  const { camera, ground } = director;
  const brush = new Brush(pen, camera, staging);
  const marks = locateAll(brush, shot.drawn);
  paintGround(pen, camera, ground);
  paintMarkings(brush);
  if (!staging.flat && camera.perspective > 0.01 && marks.length <= CROWD) {
    for (const mark of marks) brush.shadow(mark, ground);
  }
  if (shot.trails) paintTrails(brush, marks, shot);
  paintAll(brush, marks);
  const chosen = marks.find((mark) => mark.thing.track.id === shot.selected);
  if (chosen) paintSelection(brush, chosen);
  shot.captions.paint(pen, marks, shot);
  paintKey(pen, camera, staging.axes);
  return marks;
}
