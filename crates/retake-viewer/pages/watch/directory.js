// Who is who at each tick: the players, and the entities that events name or that have gone.

import { countWhile } from "../shared/format.js";

/** @import { Player, Summary } from "./session.js" */
/** @import { Instant, WindowData } from "./window.js" */

/**
 * What a name is made from. A look is one too.
 * @typedef {object} Naming
 * @property {string} template
 * @property {string | null} key
 * @property {string | null} owner
 * @property {string | null} label
 * @property {boolean} [named]
 */

/**
 * An entity in a frame where an event names it, or where it goes.
 * @typedef {object} Sighting
 * @property {number} tick
 * @property {number} id
 * @property {Naming | null} naming Null if it went earlier.
 * @property {boolean} isMentioned
 * @property {number | null} lastTick If it goes here, the last tick that it is in.
 */

/**
 * A player's entities of one template.
 * @typedef {{template: string, isNamed: boolean, until: number}} Holding The last is there until that tick.
 */

/** Past these, the entities that no event names are forgotten, and those that one does are not added. */
const [MOST_PASSING, MOST_MENTIONED] = [50_000, 200_000];
const [MOST_CHANGES, MOST_OWNERS, MOST_HOLDINGS] = [1000, 10_000, 100];

export class Directory {
  /** Every frame up to this tick has been looked at. */
  reached = -1;
  /** Rises when a name may have changed. */
  version = 0;
  hasTeams = false;
  /** Whether it knows who is left at the end of a finished replay, and so all that is to come. */
  hasSurvivors = false;
  /** @type {Map<string, Player>} */
  #first = new Map();
  /** @type {Map<string, Player>} */
  #last = new Map();
  /** @type {Map<string, (Player & {tick: number})[]>} */
  #changes = new Map();
  /** @type {Map<number, Sighting[]>} */
  #mentioned = new Map();
  /** @type {Map<number, Sighting[]>} */
  #passing = new Map();
  /** @type {Map<string, Map<string, Holding>>} By owner, and then by template. */
  #holdings = new Map();
  #middleTick = 0;

  /** @param {Summary} summary */
  takeSummary({ firstPlayers, players, firstTick, lastTick }) {
    [this.#first, this.#last] = [firstPlayers, players].map(
      (list) => new Map(list.map((player) => [player.owner, player])),
    );
    this.hasTeams ||= [...firstPlayers, ...players].some(({ team }) => team !== null);
    this.hasSurvivors = false;
    this.#middleTick = (firstTick + lastTick) / 2;
    this.version++;
  }

  /**
   * @param {{sightings: Sighting[], players: [number, Player][]}} survey
   * @param {number} reached
   */
  takeSurvey({ sightings, players }, reached) {
    for (const sighting of sightings) this.#add(sighting);
    for (const [tick, player] of players) {
      const changes = this.#changes.get(player.owner) ?? [];
      const last = changes.at(-1);
      if (
        changes.length < MOST_CHANGES &&
        (last?.name !== player.name || last.team !== player.team)
      )
        this.#changes.set(player.owner, [...changes, { ...player, tick }]);
      this.hasTeams ||= player.team !== null;
    }
    this.reached = reached;
    this.version++;
  }

  /**
   * Notes who goes in a window, as the survey may be far behind the playhead.
   * @param {WindowData} window
   */
  takeWindow({ tracks, ticks, looks }) {
    if (ticks[ticks.length - 1] <= this.reached) return;
    for (const { id, states } of tracks) {
      for (let at = 3; at < states.length; at += 3) {
        const [frame, naming] = [states[at], looks[states[at - 2]]];
        if (states[at + 1] < 0 && naming && ticks[frame] > this.reached)
          this.#add({
            tick: ticks[frame],
            id,
            naming,
            isMentioned: false,
            lastTick: ticks[frame - 1],
          });
      }
    }
  }

  /** @param {Instant} end The last frame. */
  takeSurvivors(end) {
    for (const track of end.window.data.tracks) {
      const look = end.look(track);
      if (look && (track.position || look.shape)) this.#addHolding(look, Infinity);
    }
    this.hasSurvivors = true;
  }

  /**
   * What a player is known to have had that has gone by now or will, or that is left at the end.
   * @param {string | null} owner
   * @returns {Holding[]}
   */
  holdings(owner) {
    return owner === null ? [] : [...(this.#holdings.get(owner)?.values() ?? [])];
  }

  /**
   * A player who has left keeps their last name.
   * @param {string | null} owner
   * @param {number} tick
   * @returns {Player | undefined}
   */
  player(owner, tick) {
    if (owner === null) return undefined;
    const [changes, last] = [this.#changes.get(owner), this.#last.get(owner)];
    if (last && tick > Math.max(this.reached, this.#middleTick)) return last;
    const latest = changes?.findLast((change) => change.tick <= tick);
    return latest ?? this.#first.get(owner) ?? changes?.[0] ?? last;
  }

  /**
   * Everyone who takes part at any time.
   * @param {number} tick
   * @returns {Player[]}
   */
  players(tick) {
    const owners = new Set(
      [this.#first, this.#changes, this.#last].flatMap((it) => [...it.keys()]),
    );
    return [...owners].flatMap((owner) => this.player(owner, tick) ?? []);
  }

  /**
   * As it was when it was last seen, or else when it first will be.
   * @param {number} id
   * @param {number} tick
   * @returns {Naming | null}
   */
  naming(id, tick) {
    const sightings = this.#sightings(id);
    return sightings[Math.max(0, countUpTo(sightings, tick) - 1)]?.naming ?? null;
  }

  /**
   * For an entity that is not there at a tick: the last tick that it was, if that is known.
   * @param {number} id
   * @param {number} tick
   * @returns {number | null}
   */
  lastTickOf(id, tick) {
    const went = this.#sightings(id).findLast((it) => it.tick <= tick && it.lastTick !== null);
    return went?.lastTick ?? null;
  }

  /**
   * @param {number} id
   * @returns {Sighting[]} In order. Each has a naming.
   */
  #sightings(id) {
    return this.#mentioned.get(id) ?? this.#passing.get(id) ?? [];
  }

  /**
   * @param {Naming} naming
   * @param {number} until
   */
  #addHolding({ owner, template, label, named }, until) {
    if (owner === null || (!this.#holdings.has(owner) && this.#holdings.size >= MOST_OWNERS))
      return;
    const holdings = this.#holdings.get(owner) ?? new Map();
    const known = holdings.get(template);
    if (!known && holdings.size >= MOST_HOLDINGS) return;
    const isNamed = Boolean(known?.isNamed || named || label !== null);
    holdings.set(template, { template, isNamed, until: Math.max(until, known?.until ?? 0) });
    this.#holdings.set(owner, holdings);
  }

  /** @param {Sighting} sighting */
  #add(sighting) {
    const { id, tick, naming, isMentioned } = sighting;
    if (naming && sighting.lastTick !== null) this.#addHolding(naming, sighting.lastTick);
    const sightings = this.#sightings(id);
    const before = countUpTo(sightings, tick - 1);
    if (naming) sightings.splice(before, sightings[before]?.tick === tick ? 1 : 0, sighting);
    if (sightings.length === 0 || this.#mentioned.has(id)) return;
    if (isMentioned && this.#mentioned.size < MOST_MENTIONED) {
      this.#passing.delete(id);
      this.#mentioned.set(id, sightings);
    } else if (this.#passing.set(id, sightings).size > 2 * MOST_PASSING) {
      this.#passing = new Map([...this.#passing].slice(-MOST_PASSING));
    }
  }
}

/**
 * @param {Sighting[]} sightings
 * @param {number} tick
 * @returns {number}
 */
function countUpTo(sightings, tick) {
  return countWhile(sightings.length, (index) => sightings[index].tick <= tick);
}
