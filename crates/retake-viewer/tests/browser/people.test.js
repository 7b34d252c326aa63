// Names, events and following, as players die, come back and are renamed.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { Bench, eventually } from "./harness.js";
import { duel, respawns } from "./replays.js";
import { RED_PART, Viewer } from "./viewer.js";

const bench = new Bench();
let file;
before(() => (file = bench.record("respawns", respawns())));
after(() => bench.close());

const open = (t, query) => Viewer.open(bench, t, file, query);
const BOB_DIES = "Bob · killer Alice · victim Bob";
const ALICE_DIES = "Alice · killer Bob · victim Alice";
const isFollowing = (viewer, state) => viewer.shows(`#follow[aria-pressed=${state}]`, /Follow/);
const isCentred = (viewer) =>
  eventually(async () => {
    const { right, down } = await viewer.settled(RED_PART);
    assert.ok(Math.hypot(right, down) < 5);
  });

test("events have the names of their own time, and what has died shows its last state", async (t) => {
  const viewer = await open(t, "at=0&kind=Kill");
  for (const position of ["0", "5", "end"]) {
    await viewer.goTo(position);
    await viewer.lists("#events .detail", [BOB_DIES, BOB_DIES, BOB_DIES, ALICE_DIES]);
  }
  await viewer.page.click('#events [data-index="0"]');
  await viewer.reaches(60);
  await viewer.shows("#inspector-title", /^Bob$/);
  await viewer.shows("#inspector-note", /It is gone. This is its last state, at tick 50/);
  await viewer.shows('[data-path="Body.health"]', /^health7$/);
});

test("a player has the name of the moment, and owners above 2^53 stay apart", async (t) => {
  const [one, other] = ["76561190000000123", "76561190000000125"];
  const players = (...list) =>
    `"players": [${list.map(([owner, name]) => `{"owner": ${owner}, "name": "${name}"}`)}]`;
  const pawn = (id, owner) => `{"id": ${id}, "template": "pawn", "owner": ${owner}}`;
  const wave = (id) => `"events": [{"name": "Wave", "subject": ${id}}]`;
  const view = '"view": {"styles": {"pawn": {"label": true}}}';
  const renamed = bench.record("renamed", [
    `{"retake": 1, "tick_rate": 10, "events": {"Wave": {"fields": {}}}, "meta": {${view}, ${players([one, "North"], [other, "South"])}}}`,
    `{"tick": 0, "spawn": [${pawn(1, one)}, ${pawn(2, other)}], ${wave(1)}}`,
    `{"tick": 10, "meta": {${players([one, "East"])}}, ${wave(2)}}`,
    `{"tick": 20, ${wave(1)}}`,
    '{"tick": 100}',
  ]);
  const viewer = await Viewer.open(bench, t, renamed, "at=0&entity=2");
  await viewer.lists("#entities .name", ["North", "South"]);
  await viewer.lists("#events .detail", ["North", "South", "East"]);
  await viewer.shows('[data-path="owner"]', new RegExp(`South \\(${other}\\)`));
  await viewer.goTo(2);
  await viewer.lists("#entities .name", ["East", "South"]);
});

test("the camera goes on with a player's next entity, or says that it has stopped", async (t) => {
  const viewer = await open(t, "at=1&entity=2&follow=1");
  await isCentred(viewer);
  await viewer.goTo(2.5);
  await viewer.shows("#status", /Waiting to follow the next entity of Bob/);
  await isFollowing(viewer, "mixed");
  await viewer.goTo(6);
  await viewer.shows("#inspector-detail", /#4/);
  await isFollowing(viewer, true);
  await isCentred(viewer);

  await viewer.page.goto(`${viewer.url}?at=1&entity=13&follow=1`);
  await viewer.reaches(30);
  await isFollowing(viewer, true);
  await viewer.goTo(3);
  await viewer.shows(".toast", /Stopped following: crate #13 is not in the world/);
  await isFollowing(viewer, false);
});

test("a player's shot is no stand-in for them, and nobody waits for one who never returns", async (t) => {
  const lines = respawns();
  const at = (tick) => lines.find((line) => line.tick === tick);
  at(30).spawn = [20, 21].map((id) => ({ id, template: id === 20 ? "mine" : "rocket", owner: 2 }));
  at(30).set = [20, 21].map((id) => ({ id, components: { Body: { at: [9, id] } } }));
  at(50).despawn = [21];
  at(70).events = [{ name: "Goal", fields: { scorer: 11 } }];
  const viewer = await Viewer.open(
    bench,
    t,
    bench.record("mines", lines),
    "at=1&entity=21&follow=1",
  );
  await viewer.shows("#inspector-title", /rocket/);
  await viewer.goTo(1.8);
  await viewer.shows("#inspector-detail", /^#2$/);

  await viewer.page.locator('#events .row:has-text("Goal")').first().click();
  await viewer.shows("#status", /Waiting to follow the next entity of Bob/);
  await viewer.shows("#inspector-detail", /^#11$/);

  await viewer.page.goto(`${viewer.url}?at=8&entity=4&follow=1`);
  await viewer.shows(".toast", /Stopped following: Bob is not in the world/);
  await isFollowing(viewer, false);
});

test("a word that names both an event and its field finds either, and names keep their direction", async (t) => {
  const fields = { damage: { type: "i64" }, target: { type: "string" } };
  const hit = (damage, target) => ({ name: "Damage", fields: { damage, target } });
  const hits = bench.record("hits", [
    { retake: 1, events: { Damage: { fields } } },
    { tick: 0, events: [hit(10, "Bob"), hit(100, "Bob"), hit(100, "Ann\u202eabc")] },
  ]);
  const viewer = await Viewer.open(bench, t, hits);
  for (const [filter, count] of [
    ["damage bob", 2],
    ["damage 10", 1],
    ["damage", 3],
    ["target=annabc", 1],
  ]) {
    await viewer.page.fill("#event-search", filter);
    await viewer.shows("#event-count", new RegExp(`^${count}$`));
  }
  await viewer.lists("#events .detail", ["damage 100 · target \u2068Annabc\u2069"]);
});

test("an event about a player with no position leads to what they control", async (t) => {
  const viewer = await open(t, "at=0");
  await viewer.page.click('#events .row:has-text("Goal")');
  await viewer.reaches(100);
  await viewer.agreesWithState(3);
});

test("the filter can name a field, and the brackets work after choosing a kind", async (t) => {
  const viewer = await open(t, "at=0");
  for (const [filter, count] of [
    ["bob", 5],
    ["victim bob", 3],
    ["killer BOB", 1],
    ["kill victim=alice", 1],
    ["victim=ali", 0],
    ['victim: "ali" killer:b', 1],
    ["subject alice", 1],
    ["victim", 4],
    ["victim 3", 1],
    ["kill #4", 2],
    ["", 6],
  ]) {
    await viewer.page.fill("#event-search", filter);
    await viewer.shows("#event-count", new RegExp(`^${count}$`));
  }
  await viewer.page.focus("#event-kind");
  await viewer.page.selectOption("#event-kind", "Kill");
  for (const [tick, victim] of [
    [60, 2],
    [130, 3],
  ]) {
    await viewer.press("]");
    await viewer.reaches(tick);
    await viewer.shows("#inspector-detail", new RegExp(`^#${victim}$`));
  }
  await viewer.page.selectOption("#event-kind", "");
  await viewer.press("]");
  await viewer.reaches(140);
  await viewer.shows("#inspector-title", /^Replay$/);
});

test("internal entities and events are folded away at first", async (t) => {
  const viewer = await open(t, "at=0");
  const names = ["Alice", "Bob", "player", "player", "crate"];
  await viewer.shows("#event-count", /^6$/);
  await viewer.lists("#entities .name", names);
  await viewer.page.click("#unfold-entities");
  await viewer.lists("#entities .name", names.toSpliced(4, 0, "retake:teams"));
  await viewer.page.selectOption("#event-kind", { label: "All kinds" });
  await viewer.shows("#event-count", /^46$/);
});

test("a link and a reload keep the camera, the plots and the filter", async (t) => {
  const viewer = await Viewer.open(bench, t, bench.record("duel", duel()), "at=4&entity=2");
  const { page } = viewer;
  const looksTheSame = async (other, expected) => {
    await other.shows("#event-count", /^9$/);
    await other.shows(".plot", /South · Fighter.health10 to 100/);
    assert.equal(await other.page.inputValue("#event-search"), "by north");
    assert.equal(await other.page.inputValue("#event-kind"), "Hit");
    await eventually(async () => {
      const { x, y, count } = await other.settled(RED_PART);
      assert.ok(Math.hypot(x - expected.x, y - expected.y) < 2);
      assert.ok(Math.abs(count / expected.count - 1) < 0.05);
    });
  };
  await page.click('[data-path="Fighter.health"] button');
  await page.selectOption("#event-kind", "Hit");
  await page.fill("#event-search", "by north");
  await viewer.press("Enter", "v");
  await viewer.drag([500, 200], [560, 230]);
  await page.mouse.wheel(0, -100);
  await page.waitForURL(/angle=.*zoom=.*look=.*filter=.*plot=2\/Fighter\/health/);
  const free = await viewer.settled(RED_PART);
  await page.reload();
  await looksTheSame(viewer, free);

  await viewer.press("f");
  await page.waitForURL(/follow=1.*zoom=/);
  const link = page.url();
  await page.mouse.wheel(0, -200);
  await page.waitForURL((now) => now.href !== link);
  const close = await viewer.settled(RED_PART);
  assert.ok(close.count > free.count);
  await looksTheSame(new Viewer(await bench.open(t, page.url())), close);
});

test("a link that follows opens on the close-up", async (t) => {
  const viewer = await open(t, "at=1&entity=2");
  const wide = await viewer.settled(RED_PART);
  await viewer.press("f");
  await isCentred(viewer);
  const close = await viewer.settled(RED_PART);
  assert.ok(close.count > 2 * wide.count);
  await viewer.page.goto(`${viewer.url}?at=1&entity=2&follow=1`);
  assert.ok(Math.abs((await viewer.settled(RED_PART)).count / close.count - 1) < 0.05);
});
