// The pages of `retake serve`: the library, and live viewing.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, test } from "node:test";

import { Bench, eventually, partsOf, retake } from "./harness.js";
import { cards, duel, swarm } from "./replays.js";
import { Viewer } from "./viewer.js";

const bench = new Bench();
let duelFile, cardsFile, swarmFile;
before(() => {
  duelFile = bench.record("duel", duel());
  cardsFile = bench.record("cards", cards({ title: "<b>Card night</b>" }));
  swarmFile = bench.record("swarm", swarm({ entities: 5, seconds: 60, rate: 10 }));
});
after(() => bench.close());

function lists(page, table, expected) {
  return eventually(async () =>
    assert.deepEqual(await page.locator(`#${table} .name`).allTextContents(), expected),
  );
}

test("the library lists and searches replays, and opens and downloads one", async (t) => {
  const { url, upload } = await bench.serve(t);
  const page = await bench.open(t, url);
  const viewer = new Viewer(page, duelFile);
  await viewer.shows("#message", /No replays yet/);
  await upload("a-duel", duelFile);
  await upload("b-cards", cardsFile);
  await lists(page, "replays", ["<b>Card night</b>", "Duel"]);
  await viewer.shows("#replays tr:has-text('Duel')", /NorthSouth.*0:30/);
  assert.equal(await page.locator("b").count(), 0);

  for (const [text, found] of [
    ["nigh card", ["<b>Card night</b>"]],
    ["title=duel", ["Duel"]],
    ['title="<b>card night</b>"', ["<b>Card night</b>"]],
    ["title=due", []],
  ]) {
    await page.fill("[name=q]", text);
    await lists(page, "replays", found);
  }
  await viewer.shows("#message", /Nothing matches/);
  await page.fill("[name=q]", "");
  await page.fill("[name=player]", "south");
  await lists(page, "replays", ["Duel"]);
  await page.reload();
  await lists(page, "replays", ["Duel"]);

  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.click("[title=Download]"),
  ]);
  assert.deepEqual(readFileSync(await download.path()), readFileSync(duelFile));
  await page.click("#replays .open");
  await page.click('#entities [data-id="2"]');
  await viewer.press(" ");
  await viewer.agreesWithState(2);
  await page.click(".crumb");
  await lists(page, "replays", ["<b>Card night</b>", "Duel"]);
});

test("events are found across replays, a page at a time, and open at their moment", async (t) => {
  const { url, upload } = await bench.serve(t);
  for (const id of ["first", "second", "third"]) await upload(id, duelFile);
  const page = await bench.open(t, `${url}?event=Hit+damage%3D10`);
  const viewer = new Viewer(page, duelFile);
  const hits = retake("events", duelFile, "--name", "Hit")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  await lists(page, "events", Array(25).fill("Hit"));
  await page.click("#next");
  await lists(page, "events", Array(3 * hits.length - 25).fill("Hit"));
  assert.ok(await page.isDisabled("#next"));
  await page.click("#previous");
  await viewer.shows("#page", /Page 1/);

  await page.click("#events tr:nth-child(3) .open");
  await viewer.reaches(hits[2].tick);
  await viewer.agreesWithState(hits[2].subject);
});

test("a guarded server asks for the read token once, and for the write token to delete", async (t) => {
  const [read, write] = ["read-token-of-the-test", "write-token-of-the-test"];
  const { url, upload } = await bench.serve(t, {
    RETAKE_READ_TOKEN: read,
    RETAKE_WRITE_TOKEN: write,
  });
  await upload("duel", duelFile);
  const page = await bench.open(t, url);
  const library = new Viewer(page);
  const enter = async (box, text) => {
    await page.fill(box, text);
    await library.press("Enter");
  };
  await enter(".token input", "a-wrong-token-of-the-test");
  await library.shows("dialog[open]", /refused that token/);
  await enter(".token input", read);
  await lists(page, "replays", ["Duel"]);
  const kept = await page.evaluate(() =>
    JSON.stringify([document.cookie, localStorage, sessionStorage, location.href]),
  );
  assert.ok(!kept.includes(read));

  const viewer = new Viewer(await page.context().newPage(), duelFile);
  await viewer.page.goto(`${url}watch?replay=duel&at=3&entity=1`);
  await viewer.agreesWithState(1);

  await page.click("[title=Delete]");
  await page.click("#remove");
  await enter("#write-token", read);
  await library.shows("#removal", /not the write token/);
  await enter("#write-token", write);
  await library.shows("#message", /No replays yet/);
  await viewer.shows("#status", /has been deleted/);
  await viewer.page.reload();
  await viewer.shows("#cover", /Cannot open this replay/);
});

test("a replay with hidden data shows only after signing in with the write token", async (t) => {
  const write = "write-token-of-the-test";
  const { url, upload } = await bench.serve(t, { RETAKE_WRITE_TOKEN: write });
  const secret = bench.record("secret", [
    { retake: 1, tick_rate: 10, meta: { title: "Ambush" } },
    { tick: 0, spawn: [{ id: 1, template: "trap", audience: "server" }] },
  ]);
  await upload("secret", secret);
  const page = await bench.open(t, url);
  const library = new Viewer(page);
  await library.shows("#message", /No public replays.*upload --public/s);
  await page.click("#sign-in");
  await library.press("Escape");
  await upload("duel", duelFile);
  await lists(page, "replays", ["Duel"]);

  await page.click("#sign-in");
  await page.fill(".token input", write);
  await library.press("Enter");
  await lists(page, "replays", ["Duel", "Ambush"]);
  await library.shows("#replays tr:has-text('Ambush')", /holds hidden data/);
  assert.equal(await page.isVisible("#sign-in"), false);

  const stranger = new Viewer(await bench.open(t, `${url}watch?replay=secret`), secret);
  await stranger.shows("dialog[open]", /holds hidden data.*upload --public/);
  await stranger.page.fill(".token input", write);
  await stranger.press("Enter");
  await stranger.shows("#entities", /trap/);
});

test("a live match is joined at its newest frames, rewound, and followed to its end", async (t) => {
  const { url, ask } = await bench.serve(t);
  const parts = partsOf(swarmFile, [0.4, 0.6, 0.8]);
  const send = (number) => ask("PUT", `match/blocks/${number}`, parts[number]);
  await send(0);
  const page = await bench.open(t, `${url}?complete=false`);
  const viewer = new Viewer(page, swarmFile);
  await viewer.shows("#replays .badge", /^Live$/);
  await page.click("#replays .open");
  await viewer.shows("#status", /Waiting for more/);
  const joined = await viewer.tick();
  assert.ok(joined > 100 && joined < 400, `it joined at tick ${joined}`);
  await send(1);
  await viewer.runsUntil((tick) => tick > joined + 50);
  await viewer.shows("#live[aria-pressed=true]", /Live/);

  await page.click('#entities [data-id="2"]');
  await viewer.press(" ", "Home");
  await viewer.reaches(0);
  await viewer.agreesWithState(2);
  const duration = await page.textContent("#duration");
  await send(2);
  await eventually(async () => assert.notEqual(await page.textContent("#duration"), duration));
  assert.equal(await viewer.tick(), 0);
  await page.click("#live[aria-pressed=false]");
  await viewer.runsUntil((tick) => tick > joined + 150);

  await send(3);
  await viewer.shows("#duration", /1:00.00/);
  await page.selectOption("#speed", "16");
  await viewer.reaches(600);
  await viewer.agreesWithState(2);
  assert.equal(await page.isVisible("#live"), false);
});

test("a delayed broadcast gives nothing away, and plays once it is released", async (t) => {
  const { url, ask } = await bench.serve(t);
  await ask("PUT", "later/blocks/0?delay=3600", readFileSync(duelFile));
  const viewer = new Viewer(await bench.open(t, url), duelFile);
  await viewer.shows("#replays tbody", /^laterStarts soon/);
  assert.doesNotMatch(await viewer.page.textContent("#replays"), /Duel|North|0:30/);
  await viewer.page.click("#replays .open");
  await viewer.shows("#cover", /has not started/);

  await ask("PUT", "soon/blocks/0?delay=3", readFileSync(duelFile));
  await viewer.page.goto(`${url}watch?replay=soon&at=live`);
  await viewer.runsUntil((tick) => tick > 110);
});
