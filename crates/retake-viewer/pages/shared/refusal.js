// The reason that a request was not served. The worker uses this too, so it touches no page.

export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {unknown} code
   * @param {string} message
   */
  constructor(status, code, message) {
    super(message);
    this.status = status;
    this.code = code;
  }

  /**
   * @param {number} status
   * @param {string} body It is not JSON if a proxy wrote it.
   * @returns {Refusal}
   */
  static from(status, body) {
    let problem;
    try {
      problem = JSON.parse(body);
    } catch {
      problem = null;
    }
    const message = problem?.error ?? `the server answered with status ${status}`;
    return new Refusal(status, problem?.code, String(message));
  }
}

/** The status that stands for no answer at all. */
export const UNREACHABLE = 0;

/**
 * Fetches what a server should have.
 * @param {string | URL} address
 * @param {RequestInit} options
 * @returns {Promise<{status: number, headers: Headers, body: Blob}>}
 * @throws {Refusal}
 */
export async function request(address, options = {}) {
  let response, body;
  try {
    response = await fetch(address, options);
    body = await response.blob();
  } catch {
    throw new Refusal(UNREACHABLE, null, "The server cannot be reached.");
  }
  if (!response.ok) throw Refusal.from(response.status, await body.text());
  return { status: response.status, headers: response.headers, body };
}

/** @typedef {Record<string, string | number | boolean | null>} Query */

/**
 * @param {Query} query Those that are null are left out.
 * @returns {string}
 */
export function queryText(query) {
  const given = Object.entries(query).filter(([, value]) => value !== null);
  return String(new URLSearchParams(given.map(([name, value]) => [name, String(value)])));
}
