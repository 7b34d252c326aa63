// Requests to the server. Each read waits out a lost connection or a missing token, and goes on.

import { announce, askForToken } from "./notices.js";

const PASSING_FAULTS = [408, 429, 502, 503, 504];

/** @typedef {Record<string, string | number | boolean | null>} Query */

/** @type {Promise<void> | null} */
let signingIn = null;
let signIns = 0;
let lost = false;

/** The server's reason for not doing as it was asked. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} body
   */
  constructor(status, body) {
    const { error, code } = parse(body);
    super(String(error ?? `the server answered with status ${status}`));
    this.status = status;
    this.code = code;
  }
}

/** @returns {boolean} */
export function isLost() {
  return lost;
}

/**
 * @param {number} seconds
 * @returns {Promise<void>}
 */
export function sleep(seconds) {
  return new Promise((resolve) => setTimeout(resolve, seconds * 1000));
}

/**
 * @param {string} path Relative to the page.
 * @param {Query} query Those that are null are left out.
 * @returns {Promise<Blob>}
 * @throws {Refusal}
 */
export async function getBlob(path, query = {}) {
  const address = new URL(path, location.href);
  for (const [name, value] of Object.entries(query)) {
    if (value !== null) address.searchParams.set(name, String(value));
  }
  for (let wait = 0.25; ; wait = Math.min(wait * 2, 3)) {
    await signingIn;
    const signInsBefore = signIns;
    const answer = await fetch(address)
      .then(async (response) => ({ status: response.status, body: await response.blob() }))
      .catch(() => null);
    lost = answer === null || PASSING_FAULTS.includes(answer.status);
    announce(
      !lost ? "" : answer ? "The server is busy. Trying again…" : "Lost the server. Trying again…",
    );
    if (answer === null || lost) await sleep(wait);
    else if (answer.status === 200) return answer.body;
    else {
      const refusal = new Refusal(answer.status, await answer.body.text());
      if (refusal.status !== 401) throw refusal;
      // Several requests are refused together, and the user is asked once.
      if (signIns === signInsBefore) signingIn ??= signInAfter(refusal);
    }
  }
}

/**
 * As `getBlob`, for JSON.
 * @template Answer
 * @param {string} path
 * @param {Query} query
 * @returns {Promise<Answer>}
 */
export async function get(path, query = {}) {
  return JSON.parse(await (await getBlob(path, query)).text());
}

/**
 * Asks for a change, once.
 * @param {"POST" | "DELETE"} method
 * @param {string} path
 * @param {string | null} token
 * @returns {Promise<void>}
 */
export async function send(method, path, token) {
  const headers = new Headers(token === null ? {} : { authorization: `Bearer ${token}` });
  const response = await fetch(path, { method, headers }).catch(() => null);
  if (!response) throw new Error("The server cannot be reached.");
  if (!response.ok) throw new Refusal(response.status, await response.text());
}

/**
 * Lets the user give the write token to a server that also serves those without one.
 * @returns {Promise<void>}
 */
export function offerSignIn() {
  const advice = "It shows the replays that hold hidden data. The page keeps no copy of it.";
  return (signingIn ??= signIn("write", advice, true));
}

/**
 * @param {Refusal} refusal
 * @returns {Promise<void>}
 */
function signInAfter({ code, message }) {
  return code === "hidden_data"
    ? signIn("write", `${message}.`, false)
    : signIn("read", "This server shows replays only to those who have one.", false);
}

/**
 * Trades the token for a cookie that can only read, so that the page keeps no token.
 * @param {"read" | "write"} kind
 * @param {string} advice
 * @param {boolean} isOptional
 * @returns {Promise<void>}
 */
async function signIn(kind, advice, isOptional) {
  for (let fault = ""; ;) {
    try {
      const token = await askForToken({ kind, advice, fault, isOptional });
      if (token !== null) await send("POST", "v1/session", token);
      break;
    } catch (error) {
      const isWrong = error instanceof Refusal && error.status < 500;
      fault = isWrong ? "The server refused that token." : "The server did not answer. Try again.";
    }
  }
  [signingIn, signIns] = [null, signIns + 1];
}

/**
 * @param {string} body It is not JSON if a proxy wrote it.
 * @returns {{error?: unknown, code?: unknown}}
 */
function parse(body) {
  try {
    return JSON.parse(body) ?? {};
  } catch {
    return {};
  }
}
