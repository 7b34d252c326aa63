// Finds what the camera should follow, as a player's entities come and go.

/** @import { Naming } from "../directory.js" */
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
    const isLost = !thing && (naming?.owner ?? null) === null;
    const player = identities.directory.player(naming?.owner ?? null, instant.tick);
    const name = player?.name ?? identities.nameOf(instant, selected);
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
export function controlledBy(things, { track, look: { owner } }) {
  const isTheirs = (/** @type {Thing} */ { look }) =>
    look.labelFrom === track.id || (owner !== null && look.owner === owner);
  const rank = (/** @type {Thing} */ thing) =>
    2 * Number(hasName(thing)) + Number(!thing.parent?.placed);
  const theirs = things.drawn().filter(isTheirs);
  const size = (/** @type {Thing} */ thing) => Math.max(...thing.size);
  return theirs.sort((a, b) => rank(b) - rank(a) || size(b) - size(a))[0] ?? null;
}

/**
 * What has taken the place of an entity that is gone. The same player's shots have not.
 * @param {Things} things
 * @param {Naming} gone
 * @returns {Thing | null}
 */
function successor(things, { owner, template, label, named }) {
  if (owner === null && label === null) return null;
  const theirs = things
    .drawn()
    .filter(({ look }) => look.owner === owner && (owner !== null || look.label === label));
  const alike = theirs.filter(({ look }) => look.template === template);
  const wasNamed = named || label !== null;
  return (
    alike.findLast(({ look }) => look.label === label) ??
    alike.at(-1) ??
    theirs.findLast((thing) => wasNamed && hasName(thing) && !thing.parent?.placed) ??
    null
  );
}

/**
 * @param {Thing} thing
 * @returns {boolean}
 */
function hasName({ look }) {
  return look.named === true || look.label !== null || look.labelFrom !== null;
}
