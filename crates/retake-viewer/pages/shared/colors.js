// The colours that canvases use. Those of the page around them are in base.css.

export const ACCENT = "#ffb224";
export const TEXT = "#e8ebf1";
export const FAINT = "#8791a3";
export const DANGER = "#ff6369";
export const FONT = 'Inter, system-ui, "Segoe UI", sans-serif';

const PALETTE = [
  "#4da3ff",
  "#ff8f40",
  "#46d39a",
  "#f472b6",
  "#a78bfa",
  "#e8d44d",
  "#3fd0e0",
  "#ff6b6b",
];

/**
 * @param {number} index
 * @returns {string}
 */
export function paletteColor(index) {
  return PALETTE[index % PALETTE.length];
}

/**
 * @param {string} name
 * @returns {string}
 */
export function colorOfName(name) {
  let hash = 0;
  for (let index = 0; index < name.length; index++)
    hash = (hash * 31 + name.charCodeAt(index)) >>> 0;
  return paletteColor(hash);
}

/**
 * @param {string} color As `#rrggbb`, perhaps with an opacity that is dropped.
 * @param {number} amount From -1, which is black, to 1, which is white.
 * @returns {string}
 */
export function shade(color, amount) {
  const parts = [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16));
  return `rgb(${parts.map((part) => Math.round(part + (amount > 0 ? 255 - part : part) * amount)).join()})`;
}
