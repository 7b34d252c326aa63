// Numbers and times as people read and write them.

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 * @returns {number}
 */
export function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}

/**
 * Such as `1:23.50`, or `1:02:03` past an hour.
 * @param {number} seconds
 * @param {number} decimals
 * @returns {string}
 */
export function clockText(seconds, decimals = 0) {
  const unit = 10 ** decimals;
  const units = Math.floor(Math.round(seconds * 1e7) / (1e7 / unit));
  const whole = Math.floor(units / unit);
  const pad = (/** @type {number} */ part, width = 2) => String(part).padStart(width, "0");
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const fraction = decimals ? `.${pad(units % unit, decimals)}` : "";
  return `${hours ? `${hours}:${pad(minutes)}` : minutes}:${pad(whole % 60)}${fraction}`;
}

/**
 * A time close to `time` that names the same frame, in as few decimals as can, from two up.
 * @param {number} time
 * @param {number} frame The time of the frame that is shown.
 * @param {number} next That of the frame after it, or else `time`.
 * @returns {{seconds: number, decimals: number}}
 */
export function timeWithinFrame(time, frame, next) {
  for (let decimals = 2; decimals < 6; decimals++) {
    const unit = 10 ** decimals;
    const seconds = Math.max(Math.floor(time * unit + 1e-6), Math.ceil(frame * unit - 1e-6)) / unit;
    if (seconds < next || seconds <= time) return { seconds, decimals };
  }
  return { seconds: toMicrosecond(time), decimals: 6 };
}

/**
 * Reads a position as the command line writes it: `83.5`, `1:23.5`, `tick:2500`, `end` or `end-5`.
 * @param {string} text
 * @param {number} duration
 * @returns {{time: number} | {tick: number} | null}
 */
export function parsePosition(text, duration) {
  const plain = text.trim().toLowerCase();
  if (/^tick:\d+$/.test(plain)) return { tick: Number(plain.slice("tick:".length)) };
  if (plain === "end") return { time: duration };
  const clock = plain.replace(/^end-/, "");
  if (!/^(\d*\.?\d+(e-?\d+)?|\d+(:[0-5]?\d){1,2}(\.\d+)?)$/.test(clock)) return null;
  const seconds = clock.split(":").reduce((sum, part) => sum * 60 + Number(part), 0);
  return { time: toMicrosecond(clock === plain ? seconds : duration - seconds) };
}

/**
 * Frames are timed to the microsecond, so a rounded time compares with theirs exactly.
 * @param {number} seconds
 * @returns {number}
 */
export function toMicrosecond(seconds) {
  return Math.round(seconds * 1e6) / 1e6;
}

/**
 * @param {number} count
 * @returns {string}
 */
export function countText(count) {
  return count.toLocaleString("en");
}

/**
 * @param {number} bytes
 * @returns {string}
 */
export function sizeText(bytes) {
  const power = clamp(Math.floor(Math.log10(bytes) / 3), 0, 4);
  const number = bytes / 1000 ** power;
  return `${number.toFixed(power && number < 100 ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/**
 * A number in at most six digits.
 * @param {number} number
 * @returns {string}
 */
export function shortNumber(number) {
  return String(Number(number.toPrecision(6)));
}

/**
 * Such as `0.25 to 80`, with digits enough to show how far apart the two are.
 * @param {number} low
 * @param {number} high
 * @returns {string}
 */
export function rangeText(low, high) {
  const size = Math.max(Math.abs(low), Math.abs(high));
  // Past this, the numbers were rounded on their way here, and two that differ may have met.
  if (size > Number.MAX_SAFE_INTEGER)
    return `about ${[...new Set([low, high].map((number) => number.toExponential(6)))].join(" to ")}`;
  const needed = [6, Math.log10(size) + 1, Math.log10(size / (high - low)) + 3];
  const digits = low < high ? Math.min(Math.floor(Math.max(...needed)), 17) : 17;
  return [low, high].map((number) => Number(number.toPrecision(digits))).join(" to ");
}

/**
 * Keeps text that runs right to left, or that forces a direction, from turning its neighbours round.
 * @param {string} text
 * @returns {string}
 */
export function isolated(text) {
  const turns =
    /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}\p{Bidi_Control}]/u;
  return turns.test(text) ? `\u2068${undirected(text)}\u2069` : text;
}

/**
 * @param {string} text
 * @returns {string} Without the marks that set a direction.
 */
export function undirected(text) {
  return text.replace(/\p{Bidi_Control}/gu, "");
}

/**
 * The last part of a long name that is a path, such as `Car` for `Archetypes.Vehicles.Car`.
 * @param {string} name
 * @returns {string}
 */
export function shortName(name) {
  return /[.:/]([A-Za-z_][^.:/]*)$/.exec(name.length > 20 ? name : "")?.[1] ?? name;
}

/**
 * An id, or the end of one that is too long for a list, as those of predicted spawns are.
 * @param {number} id
 * @returns {string}
 */
export function shortId(id) {
  return id < 1e7 ? String(id) : `…${String(id).slice(-6)}`;
}

/**
 * A title as the start of a file's name.
 * @param {string} title
 * @returns {string}
 */
export function fileStem(title) {
  const words = title.replace(/\.(retake|replay|jsonl|bvh)$/, "").match(/[\p{L}\p{N}_]+/gu);
  return words?.join("-").slice(0, 60) ?? "replay";
}

/**
 * How many items at the start of a sorted list pass a test.
 * @param {number} length
 * @param {(index: number) => boolean} passes
 * @returns {number}
 */
export function countWhile(length, passes) {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}
