// Every value of the selected entity, or with none selected, what is known of the replay.

import { Watch, byId, element, onClick, setText, show } from "../../shared/dom.js";
import { clockText, countText, isolated, shortNumber, sizeText } from "../../shared/format.js";
import { reason } from "../../shared/notices.js";
import { sleep } from "../../shared/server.js";
import { Outline } from "./outline.js";

/** @import { Moment, Session } from "../session.js" */
/** @import { OutlineNode } from "./outline.js" */

/**
 * @typedef {object} Inspected
 * @property {string} template
 * @property {number | null} parent
 * @property {string | null} owner
 * @property {string | null} key
 * @property {string} audience
 * @property {OutlineNode[]} components
 * @property {string[]} withheld The components that lack some fields.
 */

export class Inspector {
  #panel = byId("inspector", HTMLElement);
  #title = byId("inspector-title", HTMLElement);
  #detail = byId("inspector-detail", HTMLElement);
  #note = byId("inspector-note", HTMLElement);
  #players = byId("players", HTMLElement);
  #close;
  #facts;
  #values;
  #asking = false;
  #entityWatch = new Watch();
  #replayWatch = new Watch();
  #playersWatch = new Watch();

  /**
   * @param {Session} session
   * @param {(id: number, path: string[]) => void} plot
   */
  constructor(session, plot) {
    this.session = session;
    this.#close = onClick("deselect", () => (session.selected = null));
    const hooks = {
      nameOf: (/** @type {number} */ id) => session.identities.nameOf(session.instant, id),
      select: (/** @type {number} */ id) => void (session.selected = id),
      isOpen: (/** @type {string[]} */ path) => path.length === 1,
      plot: null,
    };
    const plotSelected = (/** @type {string[]} */ path) =>
      void (session.selected !== null && plot(session.selected, path));
    this.#facts = new Outline(byId("facts", HTMLElement), hooks);
    this.#values = new Outline(byId("values", HTMLElement), { ...hooks, plot: plotSelected });
  }

  update() {
    const { selected, instant, isCurrent, summary, directory } = this.session;
    if (this.#replayWatch.changed(selected === null && summary) && selected === null)
      this.#showReplay();
    if (selected === null) this.#showPlayers(instant?.tick ?? summary.firstTick);
    if (this.#asking || (selected !== null && !isCurrent) || !instant) return;
    const isHere = selected === null || instant.lookOf(selected) !== null;
    const lastTick = isHere ? null : directory.lastTickOf(selected, instant.tick);
    const tick = lastTick ?? instant.tick;
    // The survey's findings rename it only once they have reached it.
    const inputs = [selected, tick, lastTick, directory.reached >= tick];
    if (this.#entityWatch.changed(...inputs) && selected !== null)
      this.#ask(selected, tick, lastTick !== null);
  }

  /**
   * @param {number} id
   * @param {number} tick
   * @param {boolean} isGone Whether that is the last tick that it was there.
   */
  async #ask(id, tick, isGone) {
    const { session } = this;
    this.#asking = true;
    try {
      /** @type {{at: Moment, entity: Inspected | null}} */
      const { at, entity } = await session.connection.ask("entity", { id, at: `tick:${tick}` });
      if (session.selected === id) this.#showEntity(id, at, entity, isGone);
    } catch (error) {
      if (session.selected === id) this.#show(`#${id}`, "", reason(error), [], []);
    }
    // Digits that change faster than this cannot be read.
    if (session.clock.playing) await sleep(0.1);
    this.#asking = false;
    // If another was selected meanwhile, this one's answer was dropped.
    if (session.selected !== id) this.#entityWatch.changed();
  }

  /**
   * @param {number} id
   * @param {Moment} at
   * @param {Inspected | null} entity
   * @param {boolean} isGone
   */
  #showEntity(id, at, entity, isGone) {
    const { identities, directory, instant } = this.session;
    if (entity) {
      const look = instant?.lookOf(id);
      const player = directory.player(entity.owner, at.tick);
      /** @type {OutlineNode[]} */
      const parent =
        entity.parent === null
          ? []
          : [{ name: "parent", kind: "entity", text: String(entity.parent) }];
      const facts = texts({
        template: entity.template,
        owner: player ? `${isolated(player.name)} (${entity.owner})` : entity.owner,
        key: entity.key,
        audience: entity.audience === "all" ? null : entity.audience,
      });
      const notes = [
        isGone &&
          `It is gone. This is its last state, at tick ${at.tick} (${clockText(at.time, 1)}).`,
        entity.withheld.length > 0 &&
          `Some fields of ${entity.withheld.join(", ")} are withheld from this replay.`,
      ];
      const formerName = isGone ? identities.nameOf(instant, id) : entity.template;
      this.#show(
        instant && look ? identities.name(instant, look) : formerName,
        `#${id}`,
        notes.filter(Boolean).join("\n"),
        [...facts, ...parent],
        entity.components,
      );
    } else this.#show("Entity", `#${id}`, "It is not in the world at this moment.", [], []);
    Object.assign(this.#panel.dataset, { entity: id, tick: at.tick });
  }

  #showReplay() {
    const { summary } = this.session;
    const facts = texts({
      length: clockText(summary.duration, 2),
      ticks: `${summary.firstTick} to ${summary.lastTick}, at ${shortNumber(summary.tickRate)} a second`,
      frames: countText(summary.frames),
      size: sizeText(summary.bytes),
    });
    if (summary.meta.length > 0)
      facts.push({ name: "Metadata", kind: "group", text: "", children: summary.meta });
    this.#show("Replay", "", summary.damage.join("\n"), facts, []);
    delete this.#panel.dataset.entity;
  }

  /** @param {number} tick */
  #showPlayers(tick) {
    const { identities, directory } = this.session;
    const players = directory.players(tick).slice(0, 100);
    show(this.#players, players.length > 0);
    const colors = players.map(({ owner }) => identities.ownerColor(owner, tick));
    if (!this.#playersWatch.changed(...colors, ...players.map(({ name }) => name))) return;
    this.#players.replaceChildren(
      ...players.map(({ name }, index) => {
        const dot = element("span", "dot");
        dot.style.background = colors[index];
        return element("li", "", dot, name);
      }),
    );
  }

  /**
   * @param {string} title
   * @param {string} detail
   * @param {string} note
   * @param {OutlineNode[]} facts
   * @param {OutlineNode[]} values
   */
  #show(title, detail, note, facts, values) {
    const { selected } = this.session;
    setText(this.#title, title);
    setText(this.#detail, detail);
    setText(this.#note, note);
    show(this.#note, note !== "");
    show(this.#close, selected !== null);
    if (selected !== null) show(this.#players, false);
    this.#facts.update(facts);
    this.#values.update(values);
  }
}

/**
 * @param {Record<string, string | null>} facts Those that are null are left out.
 * @returns {OutlineNode[]}
 */
function texts(facts) {
  return Object.entries(facts).flatMap(([name, text]) =>
    text === null ? [] : [{ name, kind: "text", text }],
  );
}
