// The name and the colour of an entity, which are the same in the scene and in the panels.

import { FAINT, colorOfName, paletteColor } from "../shared/colors.js";
import { shortId, shortName } from "../shared/format.js";

/** @import { Summary } from "./session.js" */
/** @import { Instant, Look } from "./window.js" */

export class Identities {
  /** @type {WeakMap<Look, string>} */
  #fallbacks = new WeakMap();

  /** @param {Summary} summary */
  constructor(summary) {
    this.summary = summary;
  }

  /**
   * @param {number | null} owner
   * @returns {Summary["players"][number] | undefined}
   */
  player(owner) {
    return owner === null
      ? undefined
      : this.summary.players.find((player) => player.owner === owner);
  }

  /**
   * What is written above it, if anything.
   * @param {Instant} instant
   * @param {Look} look
   * @returns {string | null}
   */
  label(instant, look) {
    const label =
      look.label ?? (look.labelFrom === null ? null : instant.lookOf(look.labelFrom)?.label);
    return label ?? (look.named ? this.player(look.owner)?.name || shortName(look.template) : null);
  }

  /**
   * @param {Instant} instant
   * @param {Look} look
   * @returns {string}
   */
  name(instant, look) {
    return this.label(instant, look) ?? look.key ?? shortName(look.template);
  }

  /**
   * The name of an entity that is referred to, which may not be here.
   * @param {Instant | null} instant
   * @param {number} id
   * @returns {string}
   */
  nameOf(instant, id) {
    const look = instant?.lookOf(id);
    if (!instant || !look) return `#${shortId(id)}`;
    const owner = this.player(look.owner)?.name;
    return (
      this.label(instant, look) ??
      `${this.name(instant, look)} ${owner ? `(${owner})` : `#${shortId(id)}`}`
    );
  }

  /**
   * @param {number} team
   * @returns {string}
   */
  teamColor(team) {
    return this.summary.stage?.teams[team] ?? paletteColor(team);
  }

  /**
   * The colour that its fields or its style give it, if they do.
   * @param {Instant} instant
   * @param {Look} look
   * @returns {string | null}
   */
  ownColor(instant, look) {
    const lender = look.colorFrom === null ? null : instant.lookOf(look.colorFrom);
    return this.#given(look) ?? (lender && (this.#given(lender) ?? this.fallbackColor(lender)));
  }

  /**
   * @param {Look} look
   * @returns {string}
   */
  fallbackColor(look) {
    let color = this.#fallbacks.get(look);
    if (color === undefined) {
      color = look.owner === null ? colorOfName(look.template) : this.ownerColor(look.owner);
      this.#fallbacks.set(look, color);
    }
    return color;
  }

  /**
   * @param {number} owner
   * @returns {string}
   */
  ownerColor(owner) {
    const team = this.player(owner)?.team ?? null;
    if (team !== null) return this.teamColor(team);
    // Where there are teams, a colour from the palette would put a spectator in one.
    return this.summary.players.some((it) => it.team !== null) ? FAINT : paletteColor(owner);
  }

  /**
   * @param {Look} look
   * @returns {string | null}
   */
  #given({ color, team }) {
    return color ?? (team === null ? null : this.teamColor(team));
  }
}
