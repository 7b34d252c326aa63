// The name and the colour of an entity, which are the same in the scene and in the panels.

import { FAINT, colorOfName, paletteColor } from "../shared/colors.js";
import { isolated, shortId, shortName } from "../shared/format.js";

/** @import { Directory, Naming } from "./directory.js" */
/** @import { Summary } from "./session.js" */
/** @import { Instant, Look } from "./window.js" */

export class Identities {
  /** @type {WeakMap<Look, string>} */
  #fallbacks = new WeakMap();

  /**
   * @param {Summary} summary
   * @param {Directory} directory
   */
  constructor(summary, directory) {
    this.summary = summary;
    this.directory = directory;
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
    return label ?? this.#styledLabel(look, instant.tick);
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
    const now = instant?.tick ?? 0;
    if (!instant || !look) return this.nameAt(this.directory.lastTickOf(id, now) ?? now, id);
    return this.#fullName({ ...look, label: this.label(instant, look) }, instant.tick, id);
  }

  /**
   * The name that an entity had at a tick where an event names it, or when it went.
   * @param {number} tick
   * @param {number} id
   * @returns {string}
   */
  nameAt(tick, id) {
    const naming = this.directory.naming(id, tick);
    return naming ? this.#fullName(naming, tick, id) : `#${shortId(id)}`;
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
    return (
      this.#given(look) ?? (lender && (this.#given(lender) ?? this.fallbackColor(instant, lender)))
    );
  }

  /**
   * @param {Instant} instant
   * @param {Look} look
   * @returns {string}
   */
  fallbackColor(instant, look) {
    if (look.owner !== null) return this.ownerColor(look.owner, instant.tick);
    let color = this.#fallbacks.get(look);
    if (color === undefined) this.#fallbacks.set(look, (color = colorOfName(look.template)));
    return color;
  }

  /**
   * @param {string} owner
   * @param {number} tick
   * @returns {string}
   */
  ownerColor(owner, tick) {
    const team = this.directory.player(owner, tick)?.team ?? null;
    if (team !== null) return this.teamColor(team);
    // Where there are teams, a colour from the palette would put a spectator in one. Its last digits
    // are exact, however large the number is.
    return this.directory.hasTeams ? FAINT : paletteColor(Number(owner.slice(-9)));
  }

  /**
   * @param {Naming} naming
   * @param {number} tick
   * @returns {string | null}
   */
  #styledLabel({ named, owner, template }, tick) {
    return named ? this.directory.player(owner, tick)?.name || shortName(template) : null;
  }

  /**
   * @param {Naming} naming
   * @param {number} tick
   * @param {number} id
   * @returns {string}
   */
  #fullName(naming, tick, id) {
    const owner = this.directory.player(naming.owner, tick)?.name;
    const label = naming.label ?? this.#styledLabel(naming, tick);
    if (label !== null) return isolated(label);
    const kind = isolated(naming.key ?? shortName(naming.template));
    return `${kind} ${owner ? `(${isolated(owner)})` : `#${shortId(id)}`}`;
  }

  /**
   * @param {Look} look
   * @returns {string | null}
   */
  #given({ color, team }) {
    return color ?? (team === null ? null : this.teamColor(team));
  }
}
