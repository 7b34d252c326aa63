import assert from "node:assert/strict";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { after, test } from "node:test";

import { Bench, eventually } from "./harness.js";
import { cards, duel, swarm } from "./replays.js";
import { Viewer } from "./viewer.js";

const bench = new Bench();
after(() => bench.close());

const open = (t, file, query) => Viewer.open(bench, t, file, query);

test("a replay with no positions opens on the inspector, and steps through every frame", async (t) => {
  bench.record("cards", cards());
  const viewer = await open(t, bench.path("cards.jsonl"));
  await viewer.shows('[data-path="Deck.left"]', /52/);
  assert.equal(await viewer.page.isVisible("#scene"), false);
  for (const left of [52, 51, 50, 49]) {
    await viewer.press(".");
    await viewer.shows('[data-path="Deck.left"]', new RegExp(left));
    await viewer.shows('[data-path="Deck.seed"]', /18446744073709551615$/);
  }
});

test("markup in a replay stays text, and the page's policy would stop it anyway", async (t) => {
  const text = '<img src="x" onerror="alert(1)"><b>bold</b>';
  const viewer = await open(
    t,
    bench.record("markup", cards({ title: text, template: text, note: text })),
  );
  for (const selector of ["#title", "#entities .name", '[data-path="Deck.note"]', "#events .row"]) {
    await viewer.shows(selector, /<b>bold<\/b>|^<img|b>$/);
  }
  await viewer.press("Escape");
  await viewer.shows("#players", /<b>bold<\/b>/);
  assert.equal(await viewer.page.locator('b, img[src="x"]').count(), 0);

  const bare = await viewer.page.context().browser().newPage();
  await bare.goto(viewer.url);
  await assert.rejects(
    bare.evaluate((text) => (document.body.innerHTML = text), text),
    /TrustedHTML/,
  );
  await bare.close();
});

test("damage is named, and play goes on after it", async (t) => {
  const file = bench.record("damaged", swarm({ entities: 3, seconds: 120, rate: 10 }));
  const bytes = readFileSync(file);
  bytes[Math.floor(bytes.length * 0.4)] ^= 0xff;
  writeFileSync(file, bytes);
  const viewer = await open(t, file, "at=0&entity=1");
  await viewer.shows("#damaged", /Damaged/);
  const lost = /ticks (\d+) to (\d+) are lost/.exec(
    await viewer.page.getAttribute("#damaged", "title"),
  );
  const [first, last] = lost.slice(1).map(Number);
  await viewer.page.goto(`${viewer.url}?at=${(first + last) / 20}&entity=1`);
  await viewer.shows("#status", /This part is damaged/);
  await viewer.reaches(first - 1);
  await viewer.press(" ");
  await viewer.runsUntil((tick) => tick > last);
  await viewer.press(" ");
  await viewer.agreesWithState(1);
});

test("a lost server is reported, and the page goes on when it is back", async (t) => {
  const file = bench.record("lost", duel());
  const viewer = await open(t, file, "at=1&entity=1");
  await viewer.agreesWithState(1);
  await viewer.stop();
  await viewer.press("9");
  await viewer.shows(".banner", /Lost the server/);
  await bench.view(file, "--listen", new URL(viewer.url).host);
  await viewer.reaches(910);
  await viewer.agreesWithState(1);
  await viewer.hides(".banner");
});

test("a slow answer shows as loading", async (t) => {
  const viewer = await open(t, bench.record("slow", duel()), "at=1&decoder=server");
  await viewer.reaches(130);
  let release;
  const held = new Promise((resolve) => (release = resolve));
  await viewer.page.route("**/scene?*", (route) => held.then(() => route.continue()));
  await viewer.press("5");
  await viewer.shows("#status", /Loading/);
  release();
  await viewer.reaches(550);
});

test("a file that is being written is followed from its header to its end", async (t) => {
  const [whole, file] = [
    readFileSync(bench.record("whole", swarm({ entities: 20, seconds: 60, rate: 10 }))),
    bench.path("growing.retake"),
  ];
  const cuts = [0, 0.2, 0.5, 0.9, 1].map((part) => Math.floor(whole.length * part));
  const grow = (piece) => appendFileSync(file, whole.subarray(cuts[piece], cuts[piece + 1]));
  grow(0);
  const viewer = await open(t, file);
  await viewer.shows("#unfinished", /Unfinished/);
  await viewer.page.click('#entities [data-id="1"]');
  await viewer.page.click('[data-path="Body.position.x"] button');
  grow(1);
  await viewer.shows("#live[aria-pressed=true]", /Live/);
  await viewer.shows("#status", /Waiting for more/);
  await viewer.agreesWithState(1);
  const reached = await viewer.tick();
  grow(2);
  await viewer.runsUntil((tick) => tick > reached + 150);
  grow(3);
  await viewer.shows("#duration", /1:00.00/);
  await viewer.reaches(600);
  await viewer.shows("#event-count", /^61$/);
  await eventually(async () =>
    assert.equal(await viewer.page.isVisible("#live, #unfinished"), false),
  );
});
