// The page says what is so, when a file changes, is damaged, or ends badly.

import assert from "node:assert/strict";
import { appendFileSync, readFileSync, renameSync, utimesSync, writeFileSync } from "node:fs";
import { after, before, test } from "node:test";

import { Bench, HEADER, eventually, partsOf, retake, stateAt } from "./harness.js";
import { cards, duel, runner, swarm } from "./replays.js";
import { Viewer } from "./viewer.js";

const bench = new Bench();
let duelFile, swarmFile;
before(() => {
  duelFile = bench.record("duel", duel());
  swarmFile = bench.record("swarm", swarm({ entities: 3, seconds: 120, rate: 10 }));
});
after(() => bench.close());

const open = (t, file, query) => Viewer.open(bench, t, file, query);

for (const decoder of ["worker", "server"]) {
  test(`a file that is recorded again or replaced is opened afresh, by the ${decoder}`, async (t) => {
    const file = bench.path(`again-${decoder}.retake`);
    writeFileSync(file, partsOf(swarmFile, [0.05])[0]);
    const viewer = await open(t, file, `at=1&decoder=${decoder}`);
    await viewer.reaches(10);
    const opens = async (title) => {
      await viewer.shows("#title", title);
      await viewer.shows(".toast", /The file has changed/);
      await viewer.page.click('#entities [data-id="1"]');
      await viewer.press("End");
      await viewer.agreesWithState(1);
      await viewer.hides("#damaged");
    };
    // In place and longer, as though the unfinished recording had grown.
    assert.ok(readFileSync(duelFile).length > readFileSync(file).length);
    writeFileSync(file, readFileSync(duelFile));
    await opens(/^Duel$/);
    writeFileSync(file, "");
    await viewer.shows("#cover", /The file has changed.*empty/s);
    renameSync(bench.record(`run-${decoder}`, runner({ seconds: 3 })), file);
    await opens(/^Run$/);
  });
}

test("JSON Lines that grows is followed", async (t) => {
  const lines = [...runner({ seconds: 6 })].map((line) => `${JSON.stringify(line)}\n`);
  const file = bench.path("growing.jsonl");
  writeFileSync(file, lines.slice(0, 12).join(""));
  const viewer = await open(t, file, "entity=1&speed=4");
  await viewer.reaches(10);
  await viewer.page.evaluate(() => (window.isSamePage = true));
  const rest = lines.slice(12).join("");
  const middle = rest.indexOf("\n", rest.length / 2) - 9;
  appendFileSync(file, rest.slice(0, middle));
  await viewer.runsUntil((tick) => tick > 20);
  appendFileSync(file, rest.slice(middle));
  await viewer.reaches(60);
  assert.ok(await viewer.page.evaluate(() => window.isSamePage));
  appendFileSync(file, '{"tick": 61, "despawn": [99]}\n');
  await viewer.shows("#status", /The rest of the file cannot be read: line 63/);
});

test("damage breaks a plot, is named at its ticks, and is left out of a clip", async (t) => {
  const [file, bytes] = [bench.path("damaged.retake"), readFileSync(swarmFile)];
  bytes[Math.floor(bytes.length * 0.4)] ^= 0xff;
  writeFileSync(file, bytes);
  const viewer = await open(t, file, "at=0&plot=1/Body/position/x&from=1&to=119");
  await viewer.shows("#damaged", /Damaged/);
  const lost = /ticks (\d+) to (\d+)/.exec(await viewer.page.getAttribute("#damaged", "title"));
  const [first, last] = lost.slice(1).map(Number);
  const middle = Math.round((first + last) / 2);
  await viewer.shows(".plot .range", /\d$/);
  const isDrawnAt = (tick) =>
    viewer.page.$eval(
      ".plot canvas",
      (canvas, part) =>
        canvas
          .getContext("2d")
          .getImageData(canvas.width * part, 0, 1, canvas.height)
          .data.some(Boolean),
      tick / 1200,
    );
  assert.deepEqual([await isDrawnAt(first - 5), await isDrawnAt(middle)], [true, false]);

  await viewer.goTo(`tick:${middle}`);
  await viewer.shows(
    "#status",
    new RegExp(`Tick ${middle} is missing.*damaged.*tick ${first - 1}`),
  );
  await viewer.press(",");
  await viewer.hides("#status");

  const clip = await viewer.save("#save-clip", bench);
  await viewer.shows(
    ".toast",
    /The replay is damaged from \d:\d\d.\d to \d:\d\d.\d. The clip leaves/,
  );
  retake("check", clip);
  assert.deepEqual(stateAt(clip, `tick:${first - 1}`), stateAt(swarmFile, `tick:${first - 1}`));
});

test("a plot's caption tells close numbers apart", async (t) => {
  const file = bench.record("scores", runner({ seconds: 2 }));
  await (
    await open(t, file, "at=0&plot=1/Body/score")
  ).shows(".plot .range", /^1000000 to 1000003$/);
});

test("a plot's caption says when its numbers are rounded", async (t) => {
  const file = bench.record("seeds", cards());
  const viewer = await open(t, file, "at=0&plot=1/Deck/seed");
  await viewer.shows(".plot .range", /^about 0.000000e\+0 to 1.844674e\+19$/);
});

test("the time that is shown gives `retake state` the frame that is shown", async (t) => {
  const times = [0, 0.033333, 0.066667, 0.0671, 0.06711, 0.1, 1.234567];
  const frames = times.map((time, tick) => ({ tick, time }));
  const file = bench.record("uneven", [{ retake: 1, tick_rate: 30 }, ...frames]);
  const viewer = await open(t, file, "at=0");
  for (const { tick } of frames) {
    await viewer.reaches(tick);
    assert.equal(stateAt(file, await viewer.page.inputValue("#position")).tick, tick);
    await viewer.press(".");
  }
  await viewer.shows("#duration", /^0:01.234567$/);
});

test("a crashed replay ends, says so, and plays again", async (t) => {
  const file = bench.path("crashed.retake");
  writeFileSync(file, partsOf(swarmFile, [0.3])[0]);
  utimesSync(file, 0, 1e9);
  const viewer = await open(t, file, "at=end-0.5");
  await viewer.runsUntil(Number.isFinite);
  await viewer.press(" ");
  await viewer.shows("#status", /The recording stops here, unfinished/);
  const last = await viewer.tick();
  await viewer.page.click("#play[aria-label=Play]");
  await viewer.runsUntil((tick) => tick < last / 2);
});

test("a live link waits for the first block, and a broadcast that is cut short says so", async (t) => {
  const { url, ask } = await bench.serve(t);
  const [start] = partsOf(duelFile, [0.3]);
  const [header] = partsOf(duelFile, [0], HEADER);
  const viewer = new Viewer(await bench.open(t, `${url}watch?replay=match&at=live`), duelFile);
  await viewer.shows("#cover", /The broadcast has not started/);
  await ask("PUT", "match/blocks/0", header);
  await viewer.shows("#cover", /Waiting for the first frame/);
  await ask("PUT", "match/blocks/1", start.subarray(header.length));
  await viewer.shows("#status", /Waiting for more/);
  await ask("PUT", "match/end");
  await viewer.shows("#status", /The broadcast was cut short/);
  await viewer.shows("#cut-short", /Cut short/);
  await eventually(async () =>
    assert.equal(await viewer.page.getAttribute("#play", "aria-label"), "Play"),
  );
});
