// Reads what is typed in the events' filter, such as `kill victim dune` or `damage=10`.

/**
 * An event as it reads, in lower case.
 * @typedef {{text: string, fields: Map<string, string>}} Wording
 */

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
  return ({ text, fields }) => {
    for (let index = 0; index < words.length; index++) {
      const { whole, name, sign, value } = words[index];
      const isJoined = fields.has(name);
      const field = fields.get(isJoined ? name : whole);
      // In `killer victim=dune`, the second word is a test of its own.
      const takesNext =
        !(isJoined && value) && index + 1 < words.length && !fields.has(words[index + 1].name);
      if (field === undefined) {
        if (!text.includes(whole)) return false;
      } else {
        const wanted = takesNext ? words[++index].whole : isJoined ? value : "";
        if (!holds(field, wanted, isJoined && sign === "=")) return false;
      }
    }
    return true;
  };
}

/**
 * @param {string} value
 * @param {string} wanted
 * @param {boolean} isExact
 * @returns {boolean}
 */
function holds(value, wanted, isExact) {
  if (wanted === "") return true;
  // `damage 10` is not asking for 100. The digits are compared, as a number may have 64 bits.
  if ([value, wanted].every((text) => /^-?\d+(\.\d*)?$/.test(text)))
    return plainNumber(value) === plainNumber(wanted);
  return isExact ? value === wanted : value.includes(wanted);
}

/**
 * @param {string} text
 * @returns {string} With no zeros at the end of its fraction.
 */
function plainNumber(text) {
  return text.includes(".") ? text.replace(/\.?0*$/, "") : text;
}
