// Finds what the camera should follow, as a player's entities come and go.

import { isolated } from "../../shared/format.js";

/** @import { Directory, Naming } from "../directory.js" */
/** @import { Thing, Things } from "./things.js" */

/**
 * @typedef {object} Pursuit
 * @property {Thing | null} thing What to follow now.
 * @property {number} selected It moves on to a player's next entity.
 * @property {string | null} waiting What it is waiting for, if there is nothing to see meanwhile.
 * @property {boolean} isLost Whether there is nothing to wait for.
 */

export class Follower {
  /** @type {{id: number, naming: Naming} | null} */
  #lastSeen = null;

  /**
   * @param {Things} things
   * @param {number} selected
   * @returns {Pursuit}
   */
  pursue(things, selected) {
    const { identities, instant } = things;
    const here = things.withId(selected);
    if (here) this.#lastSeen = { id: selected, naming: here.look };
    const naming =
      this.#lastSeen?.id === selected
        ? this.#lastSeen.naming
        : identities.directory.naming(selected, instant.tick);
    const heir = here || !naming ? null : successor(things, naming);
    const thing = here ? (here.placed ? here : controlledBy(things, here)) : heir;
    const isLost =
      !thing && !(naming && mayReturn(identities.directory, naming, instant.tick, here !== null));
    const player = identities.directory.player(naming?.owner ?? null, instant.tick);
    const name = player ? isolated(player.name) : identities.nameOf(instant, selected);
    let waiting = null;
    if (thing?.hidden) waiting = `Following ${name}, who is not visible at this moment.`;
    else if (!thing && !isLost) waiting = `Waiting to follow the next entity of ${name}.`;
    return { thing, selected: heir?.track.id ?? selected, waiting, isLost };
  }
}

/**
 * What stands in the scene for an entity with no place, such as a player's own.
 * @param {Things} things
 * @param {Thing} holder
 * @returns {Thing | null}
 */
export function controlledBy(things, { track, look: { owner, template } }) {
  const isTheirs = (/** @type {Thing} */ { look }) =>
    look.labelFrom === track.id || (owner !== null && look.owner === owner);
  const rank = (/** @type {Thing} */ thing) =>
    2 * Number(hasName(thing)) + Number(!thing.parent?.placed);
  const drawn = things.drawn();
  // Where players' bodies have names, what has none is a shot or a mine, and no stand-in.
  const bodiesAreNamed =
    drawn.some((thing) => thing.look.owner !== null && hasName(thing)) ||
    things.identities.directory
      .holdings(owner)
      .some((it) => it.isNamed && it.template !== template);
  const theirs = drawn.filter((thing) => isTheirs(thing) && (hasName(thing) || !bodiesAreNamed));
  const size = (/** @type {Thing} */ thing) => Math.max(...thing.size);
  return theirs.sort((a, b) => rank(b) - rank(a) || size(b) - size(a))[0] ?? null;
}

/**
 * What has taken the place of an entity that is gone: another like it, or else that player's body.
 * @param {Things} things
 * @param {Naming} gone
 * @returns {Thing | null}
 */
function successor(things, { owner, template, label }) {
  if (owner === null && label === null) return null;
  const theirs = things
    .drawn()
    .filter(({ look }) => look.owner === owner && (owner !== null || look.label === label));
  const alike = theirs.filter(({ look }) => look.template === template);
  return (
    alike.findLast(({ look }) => look.label === label) ??
    alike.at(-1) ??
    theirs.findLast((thing) => hasName(thing) && !thing.parent?.placed) ??
    null
  );
}

/**
 * Whether a player may yet have something to follow.
 * @param {Directory} directory
 * @param {Naming} selected
 * @param {number} tick
 * @param {boolean} isHolder Whether the selection is their entity with no place, and not one that is gone.
 * @returns {boolean}
 */
function mayReturn(directory, { owner, template }, tick, isHolder) {
  if (owner === null || !directory.hasSurvivors) return owner !== null;
  const later = directory.holdings(owner).filter(({ until }) => until > tick);
  return later.some((it) =>
    isHolder ? it.template !== template : it.template === template || it.isNamed,
  );
}

/**
 * @param {Thing} thing
 * @returns {boolean}
 */
function hasName({ look }) {
  return look.named === true || look.label !== null || look.labelFrom !== null;
}
