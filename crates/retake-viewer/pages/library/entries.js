// What the server lists, and how the page words it.

/**
 * The released part of a replay.
 * @typedef {object} Entry
 * @property {string} id
 * @property {number} created_ms
 * @property {number} delay
 * @property {boolean} complete
 * @property {boolean} hidden Whether it holds hidden data.
 * @property {number} bytes
 * @property {number} duration
 * @property {Record<string, unknown>} meta
 */

/**
 * @typedef {object} FoundEvent
 * @property {string} replay
 * @property {number} tick
 * @property {number} time
 * @property {number} [at] The seconds since the first frame.
 * @property {Record<string, Record<string, string>>} [names] Of entities, by field and id.
 * @property {string} name
 * @property {number | null} subject
 * @property {Record<string, unknown> | null} fields Null if they are too large.
 */

const MOST_PLAYERS = 16;
const DATES = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/**
 * @param {string} id
 * @returns {string} The address of its file, which its other routes extend.
 */
export function routeOf(id) {
  return `v1/replays/${encodeURIComponent(id)}`;
}

/**
 * @param {Entry} entry
 * @returns {string}
 */
export function titleOf({ id, meta: { title } }) {
  return typeof title === "string" && title !== "" ? title : id;
}

/**
 * @param {Entry} entry
 * @returns {string}
 */
export function addedText(entry) {
  return DATES.format(entry.created_ms);
}

/**
 * Metadata may hold anything, so what is not a player is passed over.
 * @param {Entry} entry
 * @returns {{name: string, side: number | null}[]} Each with the number that picks its colour.
 */
export function playersOf({ meta: { players } }) {
  const listed = Array.isArray(players) ? players.slice(0, MOST_PLAYERS) : [];
  const hasTeams = listed.some((player) => Number.isInteger(player?.team));
  return listed.flatMap((player) => {
    const [name, side] = [player?.name ?? player, hasTeams ? player?.team : player?.owner];
    return typeof name === "string"
      ? [{ name, side: Number.isSafeInteger(side) && side >= 0 ? side : null }]
      : [];
  });
}

/**
 * @param {FoundEvent} event
 * @returns {string}
 */
export function fieldsText({ fields, subject, names = {} }) {
  /** @type {(value: unknown, path: string) => unknown} */
  const named = (value, path) => {
    if (Array.isArray(value)) return value.map((item) => named(item, path));
    if (value === null || typeof value !== "object")
      return (typeof value === "number" && names[path]?.[value]) || value;
    return Object.fromEntries(
      Object.entries(value).map(([key, member]) => [key, named(member, `${path}.${key}`)]),
    );
  };
  const text = (/** @type {unknown} */ value) =>
    typeof value === "string" ? value : JSON.stringify(value);
  const parts = Object.entries(fields ?? {}).map(
    ([name, value]) => `${name} ${text(named(value, name))}`,
  );
  const about = subject === null ? undefined : names.subject?.[subject];
  return (about ? [about, ...parts] : parts).join(" · ");
}
