// Has the whole replay decoded once, in the background, for its gaps and damage and for who is who.

import { complain } from "../shared/notices.js";
import { sleep } from "../shared/server.js";
import { SceneWindow } from "./window.js";

/** @import { Sighting } from "./directory.js" */
/** @import { Moment, Player, Session } from "./session.js" */
/** @import { Gap } from "./window.js" */
/** @typedef {{gaps: Gap[], reached: Moment, done: boolean, sightings: Sighting[], players: [number, Player][]}} Stretch */

/** A larger replay is not downloaded whole unless the user asks. */
const MOST_BYTES_UNASKED = 64e6;
/** A download larger than this leaves the line to the first seconds of play. */
const SMALL_BYTES = 1e6;

export class Survey {
  /** Whether the page may start to read the whole replay, as listing its events does too. */
  mayRead = false;
  /** Whether it is waiting for the user's leave. */
  needsLeave;
  #hasFailed = false;
  /** The last tick at which the survivors were asked for. */
  #survivorsAt = -1;

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    this.needsLeave = session.connection.isDownload && session.summary.bytes > MOST_BYTES_UNASKED;
    this.#run().catch((error) => {
      this.#hasFailed = true;
      if (!session.isGone) complain(error);
    });
  }

  /** @returns {boolean} Whether it may yet find more in the frames that there are. */
  get isBehind() {
    const { directory, summary } = this.session;
    const isStopped = this.#hasFailed || this.needsLeave;
    return !isStopped && summary.frames > 0 && directory.reached < summary.lastTick;
  }

  /** Finds who is left at the end, once all before that is known. */
  async findSurvivors() {
    const { connection, directory, summary } = this.session;
    const { complete, lastTick } = summary;
    if (!complete || directory.reached < lastTick || this.#survivorsAt === lastTick) return;
    this.#survivorsAt = lastTick;
    const end = `tick:${lastTick}`;
    const data = await connection.ask("scene", { from: end, to: end }).catch(complain);
    if (data) directory.takeSurvivors(new SceneWindow(data, 0).atTick(lastTick));
  }

  async #run() {
    const { session } = this;
    const { connection, directory } = session;
    while (!session.isCurrent && !session.windows.failure && !session.isGone) await sleep(0.05);
    if (connection.isDownload && session.summary.bytes > SMALL_BYTES) await sleep(2);
    for (let from = session.summary.firstTick; !session.isGone;) {
      this.mayRead = !this.needsLeave;
      const [{ lastTick }, began] = [session.summary, performance.now()];
      // What the user is waiting for comes first.
      if (this.isBehind && session.isCurrent) {
        /** @type {Stretch} */
        const stretch = await connection.ask("survey", { from: `tick:${from}` });
        from = stretch.reached.tick;
        session.addGaps(stretch.gaps);
        directory.takeSurvey(stretch, stretch.done ? Math.max(from, lastTick) : from);
      }
      const rest = session.clock.playing && session.windows.isLarge ? 4 : 1;
      await sleep(
        this.isBehind ? Math.max(0.02, (rest * (performance.now() - began)) / 1000) : 0.2,
      );
    }
  }
}
