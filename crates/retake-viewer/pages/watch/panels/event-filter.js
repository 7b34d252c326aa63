// Reads what is typed in the events' filter, such as `kill victim dune` or `damage=10`.

/**
 * An event as it reads, in lower case.
 * @typedef {{name: string, text: string, fields: Map<string, Field>}} Wording
 * @typedef {{text: string, id: string | null}} Field It has an id if it is an entity.
 */

const NUMBER = /^-?\d+(\.\d*)?$/;

/**
 * Every word must be in the event. One that is the name of a field of it looks for the next word in
 * that field alone, as `name:word` does. `name=word` wants the whole value. Quotes keep spaces.
 * @param {string} typed
 * @returns {(event: Wording) => boolean}
 */
export function parseFilter(typed) {
  const parts = typed.toLowerCase().match(/(?:[^\s"]+|"[^"]*"?)+/g) ?? [];
  const words = parts.map((part) => {
    const [, name, sign, value] = /^([^":=]+)([:=])(.*)$/.exec(part) ?? [];
    return { whole: part.replaceAll('"', ""), name, sign, value: value?.replaceAll('"', "") };
  });
  return ({ name: kind, text, fields }) => {
    for (let index = 0; index < words.length; index++) {
      const [{ whole, name, sign, value }, next] = [words[index], words.at(index + 1)];
      const isJoined = fields.has(name);
      const field = fields.get(isJoined ? name : whole);
      // In `damage bob`, the first word is the event's name, though it has such a field too.
      const isKind =
        !isJoined && whole === kind.split(":").at(-1) && !NUMBER.test(next?.whole ?? "");
      if (field === undefined || isKind) {
        if (!text.includes(whole) && ![...fields.values()].some((it) => hasId(it, whole)))
          return false;
        continue;
      }
      // In `killer victim=dune`, the second word is a test of its own.
      const takesNext = !(isJoined && value) && next !== undefined && !fields.has(next.name);
      const wanted = takesNext ? words[++index].whole : isJoined ? value : "";
      if (!holds(field, wanted, isJoined && sign === "=")) return false;
    }
    return true;
  };
}

/**
 * @param {Field} field
 * @param {string} wanted
 * @param {boolean} isExact
 * @returns {boolean}
 */
function holds(field, wanted, isExact) {
  const { text, id } = field;
  if (wanted === "" || hasId(field, wanted)) return true;
  // `damage 10` is not asking for 100. The digits are compared, as a number may have 64 bits.
  if (NUMBER.test(wanted) && (NUMBER.test(text) || id !== null))
    return plainNumber(text) === plainNumber(wanted);
  return isExact ? text === wanted : text.includes(wanted);
}

/**
 * @param {Field} field
 * @param {string} word
 * @returns {boolean}
 */
function hasId({ id }, word) {
  return id === word.replace(/^#/, "");
}

/**
 * @param {string} text
 * @returns {string} With no zeros at the end of its fraction.
 */
function plainNumber(text) {
  return text.includes(".") ? text.replace(/\.?0*$/, "") : text;
}
