// Opens the replay, joins the parts of the page, and runs them.

import { byId, drawIcons, onClick, setText, show } from "../shared/dom.js";
import { reason } from "../shared/notices.js";
import { Refusal, get, sleep } from "../shared/server.js";
import { Address } from "./address.js";
import { bindKeys } from "./keys.js";
import { Events } from "./panels/events.js";
import { Inspector } from "./panels/inspector.js";
import { Plots } from "./panels/plots.js";
import { Tree } from "./panels/tree.js";
import { Saving } from "./saving.js";
import { Stage } from "./scene/stage.js";
import { Session } from "./session.js";
import { shortcuts } from "./shortcuts.js";
import { Status } from "./status.js";
import { Timeline } from "./timeline.js";
import { Transport } from "./transport.js";

/** After a hitch, or a spell in a hidden tab, play goes on from where it was. In seconds. */
const LONGEST_FRAME = 0.25;

/** @returns {Promise<Session>} */
async function open() {
  const id = new URLSearchParams(location.search).get("replay");
  for (const link of document.querySelectorAll(".to-library")) show(link, id !== null);
  const base = id === null ? "v1/view/" : `v1/replays/${encodeURIComponent(id)}/view/`;
  return new Session(base, id ?? (await get("v1/name")), await released(base));
}

/**
 * Waits out a broadcast delay that still holds back all of the replay.
 * @param {string} base
 * @returns {Promise<import("./session.js").Summary>}
 */
async function released(base) {
  for (; ; await sleep(1)) {
    try {
      return await get(`${base}summary`);
    } catch (error) {
      if (!(error instanceof Refusal && error.code === "not_released")) throw error;
      cover(
        "The broadcast has not started",
        "It is delayed, and will play here once it is released.",
      );
    }
  }
}

/**
 * @param {string} title
 * @param {string} text
 */
function cover(title, text) {
  setText(byId("cover-title", HTMLElement), title);
  setText(byId("cover-text", HTMLElement), text);
}

/** @param {Session} session */
function run(session) {
  const stage = new Stage(session);
  const [tree, events] = [new Tree(session), new Events(session)];
  const timeline = new Timeline(session, events);
  const plots = new Plots(session, timeline);
  const inspector = new Inspector(session, (id, path) => plots.toggle(id, path));
  const saving = new Saving(session, stage.surface.canvas);
  const address = new Address(session, stage.director);
  const parts = [
    saving,
    tree,
    events,
    inspector,
    timeline,
    plots,
    new Transport(session),
    new Status(session),
    address,
  ];
  bindKeys(shortcuts({ session, stage, tree, events, saving }));
  onClick("copy-link", () => address.copy());

  let [last, hasOpened] = [performance.now(), false];
  const frame = (/** @type {number} */ now) => {
    requestAnimationFrame(frame);
    const elapsed = Math.min(Math.max(now - last, 0) / 1000, LONGEST_FRAME);
    last = now;
    document.body.classList.toggle("sceneless", session.summary.stage === null);
    document.body.classList.toggle("eventless", session.summary.events.length === 0);
    session.update(elapsed);
    stage.update(elapsed, saving.isRecording);
    for (const part of parts) part.update();
    if (hasOpened || !session.instant) return;
    hasOpened = true;
    if (!session.summary.stage && session.selected === null) tree.selectNeighbour(1);
  };
  requestAnimationFrame(frame);
}

drawIcons();
try {
  run(await open());
  show(byId("cover", HTMLElement), false);
} catch (error) {
  byId("cover", HTMLElement).classList.add("failed");
  cover("Cannot open this replay", reason(error));
}
