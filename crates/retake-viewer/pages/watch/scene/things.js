// Turns the entities at an instant into things with a place in the world, a shape and a colour.

import { clamp } from "../../shared/format.js";
import { NO_ROTATION, ONE, ZERO, add, combine, normalize, rotate, stretch } from "./vector.js";

/** @import { Identities } from "../identities.js" */
/** @import { Instant, Look, Track } from "../window.js" */
/** @import { Vector } from "./vector.js" */

/**
 * @typedef {object} Thing
 * @property {Track} track
 * @property {Look} look
 * @property {Thing | null} parent
 * @property {"sphere" | "box" | "ring" | "line" | "joint" | "dot" | null} shape Null if it is not drawn.
 * @property {boolean} placed Whether it or an ancestor has a position.
 * @property {boolean} hidden
 * @property {boolean} turned Whether it has a rotation of its own.
 * @property {Vector} position
 * @property {number[]} rotation
 * @property {Vector} scale
 * @property {Vector} size Zero if it has none.
 * @property {Vector | null} end Where its line ends.
 * @property {string | null} ownColor The colour that its children inherit.
 * @property {string} color
 * @property {number} opacity
 */

export class Things {
  /** @type {Map<number, Thing | null>} */
  #resolved = new Map();

  /**
   * @param {Instant} instant
   * @param {Identities} identities
   */
  constructor(instant, identities) {
    this.instant = instant;
    this.identities = identities;
  }

  /** @returns {Thing[]} */
  drawn() {
    const drawn = [];
    for (const track of this.instant.window.data.tracks) {
      const thing = this.of(track);
      if (!thing?.shape || thing.hidden) continue;
      if (thing.look.lineTo !== null) {
        const target = this.withId(thing.look.lineTo);
        if (!target?.placed) continue;
        thing.end = target.position;
      }
      drawn.push(thing);
    }
    return drawn;
  }

  /**
   * @param {number} id
   * @returns {Thing | null}
   */
  withId(id) {
    const track = this.instant.window.track(id);
    return track ? this.of(track) : null;
  }

  /**
   * @param {Track} track
   * @returns {Thing | null} Null unless the entity is here.
   */
  of(track) {
    const { instant } = this;
    // A loop and not recursion, since a chain may be thousands of entities long.
    const unresolved = [];
    /** @type {Track | undefined} */
    let next = track;
    while (next && !this.#resolved.has(next.id)) {
      this.#resolved.set(next.id, null);
      const look = instant.look(next);
      if (!look) break;
      unresolved.push({ track: next, look });
      const parent = instant.parent(next);
      next = parent ? instant.window.track(parent) : undefined;
    }
    let thing = (next && this.#resolved.get(next.id)) ?? null;
    for (const each of unresolved.reverse()) {
      thing = this.#resolve(each.track, each.look, thing);
      this.#resolved.set(each.track.id, thing);
    }
    return thing;
  }

  /**
   * @param {Track} track
   * @param {Look} look
   * @param {Thing | null} parent
   * @returns {Thing}
   */
  #resolve(track, look, parent) {
    const { instant, identities } = this;
    const [position, turn] = [instant.sample(track.position, 3), instant.sample(track.rotation, 4)];
    const [ownScale, size] = [instant.sample(track.scale, 3), instant.sample(track.size, 3)];
    const line = instant.sample(track.line, 3);
    const placed = position !== null || (parent?.placed ?? false);
    const rotation = turn ? normalize(turn) : NO_ROTATION;
    const scale = ownScale ? stretch(parent?.scale ?? ONE, ownScale) : (parent?.scale ?? ONE);

    /** @type {Thing["shape"]} */
    let shape = null;
    if (placed && look.shape !== "none") {
      shape = line || look.lineTo !== null ? "line" : (look.shape ?? (position && "dot"));
    }
    if (shape === "dot" && parent?.shape) {
      shape = "joint";
      if (parent.shape === "dot") parent.shape = "joint";
    }
    const ownColor = identities.ownColor(instant, look) ?? parent?.ownColor ?? null;
    const color =
      ownColor ??
      (parent?.shape && look.owner === null
        ? parent.color
        : identities.fallbackColor(instant, look));
    const alpha = color.length > 7 ? parseInt(color.slice(7), 16) / 255 : 1;
    return {
      track,
      look,
      parent,
      shape,
      placed,
      hidden: (look.hidden ?? false) || (parent?.hidden ?? false),
      turned: turn !== null,
      position: inWorld(parent, position ?? ZERO),
      rotation: parent ? combine(parent.rotation, rotation) : rotation,
      scale,
      size: size || (look.shape && ownScale) ? stretch(size ?? ONE, scale).map(Math.abs) : ZERO,
      end: line && inWorld(parent, line),
      ownColor,
      color: color.length > 7 ? color.slice(0, 7) : color,
      opacity: alpha * clamp(instant.sample(track.opacity, 1)?.[0] ?? 1, 0, 1),
    };
  }
}

/**
 * @param {Thing | null} frame
 * @param {Vector} point In that thing's frame.
 * @returns {Vector}
 */
export function inWorld(frame, point) {
  return frame ? add(frame.position, rotate(frame.rotation, stretch(frame.scale, point))) : point;
}

/**
 * The eight corners of its box. Bits 0, 1 and 2 of a corner's index say which x, y and z it has.
 * @param {Thing} thing
 * @param {Vector} size
 * @returns {Vector[]}
 */
export function corners({ position, rotation }, size) {
  return [0, 1, 2, 3, 4, 5, 6, 7].map((corner) => {
    const signs = [corner & 1, corner & 2, corner & 4].map((bit) => (bit ? 0.5 : -0.5));
    return add(position, rotate(rotation, stretch(size, signs)));
  });
}
