// Vectors are [x, y, z], and rotations are quaternions: [x, y, z, w].

/** @typedef {number[]} Vector */

export const ZERO = [0, 0, 0];
export const ONE = [1, 1, 1];
export const NO_ROTATION = [0, 0, 0, 1];

/**
 * @param {Vector} a
 * @param {Vector} b
 * @param {number} times How many of `b` to add.
 * @returns {Vector}
 */
export function add(a, b, times = 1) {
  return [a[0] + b[0] * times, a[1] + b[1] * times, a[2] + b[2] * times];
}

/**
 * @param {Vector} a
 * @param {Vector} b
 * @param {number} part
 * @returns {Vector}
 */
export function mix(a, b, part) {
  return add(a, add(b, a, -1), part);
}

/**
 * @param {Vector} a
 * @param {Vector} b
 * @returns {Vector}
 */
export function stretch(a, b) {
  return [a[0] * b[0], a[1] * b[1], a[2] * b[2]];
}

/**
 * @param {Vector} a
 * @param {Vector} b
 * @returns {number}
 */
export function dot(a, b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/**
 * @param {number[]} rotation
 * @returns {number[]}
 */
export function normalize(rotation) {
  const length = Math.hypot(...rotation);
  return length > 0 ? rotation.map((part) => part / length) : NO_ROTATION;
}

/**
 * The rotation that is the second, then the first.
 * @param {number[]} first
 * @param {number[]} second
 * @returns {number[]}
 */
export function combine([ax, ay, az, aw], [bx, by, bz, bw]) {
  return [
    aw * bx + ax * bw + ay * bz - az * by,
    aw * by - ax * bz + ay * bw + az * bx,
    aw * bz + ax * by - ay * bx + az * bw,
    aw * bw - ax * bx - ay * by - az * bz,
  ];
}

/**
 * @param {number[]} rotation
 * @param {Vector} vector
 * @returns {Vector}
 */
export function rotate([qx, qy, qz, qw], [x, y, z]) {
  const [tx, ty, tz] = [2 * (qy * z - qz * y), 2 * (qz * x - qx * z), 2 * (qx * y - qy * x)];
  return [
    x + qw * tx + qy * tz - qz * ty,
    y + qw * ty + qz * tx - qx * tz,
    z + qw * tz + qx * ty - qy * tx,
  ];
}
