// Opens the replay, joins the parts of the page, and runs them.

import { byId, drawIcons, onClick, show } from "../shared/dom.js";
import { reason } from "../shared/notices.js";
import { Address } from "./address.js";
import { bindKeys } from "./keys.js";
import { cover, open } from "./opening.js";
import { Events } from "./panels/events.js";
import { Inspector } from "./panels/inspector.js";
import { Plots } from "./panels/plots.js";
import { Tabs } from "./panels/tabs.js";
import { Tree } from "./panels/tree.js";
import { Saving } from "./saving.js";
import { Stage } from "./scene/stage.js";
import { shortcuts } from "./shortcuts.js";
import { Status } from "./status.js";
import { Timeline } from "./timeline.js";
import { Transport } from "./transport.js";

/** After a hitch, or a spell in a hidden tab, play goes on from where it was. In seconds. */
const LONGEST_FRAME = 0.25;

/**
 * @param {object} opened
 * @param {import("./session.js").Session} opened.session
 * @param {boolean} opened.hasWaited Whether the replay began only after the page did.
 */
function run({ session, hasWaited }) {
  const stage = new Stage(session);
  const [tree, events] = [new Tree(session), new Events(session)];
  const timeline = new Timeline(session, events);
  const plots = new Plots(session, timeline);
  const inspector = new Inspector(session, (id, path) => plots.toggle(id, path));
  const saving = new Saving(session, stage);
  const address = new Address({ session, stage, tree, events, plots });
  address.read(hasWaited);
  const parts = [
    saving,
    tree,
    events,
    inspector,
    timeline,
    plots,
    new Transport(session),
    new Status(session, stage),
    new Tabs(session),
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
    stage.update(elapsed);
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
  cover("Cannot open this replay", reason(error), "failed");
}
