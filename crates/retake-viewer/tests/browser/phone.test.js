import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { Bench, eventually } from "./harness.js";
import { cards, duel } from "./replays.js";
import { Viewer } from "./viewer.js";

const bench = new Bench();
before(() => void bench.record("duel", duel()));
after(() => bench.close());

const boxOf = (page, selector) => page.locator(selector).boundingBox();

/** The names of the controls that lie outside the screen. */
function overflowing(page) {
  return page.$$eval("body, button, input, select, h1", (nodes) => {
    const isOutside = (node) => {
      const { left, right, bottom, width } = node.getBoundingClientRect();
      return width > 0 && (left < 0 || right > innerWidth || bottom > innerHeight);
    };
    return nodes
      .filter((node) => !node.closest(".list, .scroll") && isOutside(node))
      .map((node) => node.id || node.tagName);
  });
}

for (const [width, height] of [
  [390, 750],
  [320, 568],
  [750, 340],
]) {
  test(`a screen of ${width} by ${height} has the scene first, and panels that unfold`, async (t) => {
    const server = await bench.serve(t);
    await server.upload("duel", bench.path("duel.retake"));
    const options = { viewport: { width, height }, hasTouch: true };
    const page = await bench.open(t, `${server.url}watch?replay=duel&at=5`, options);
    const viewer = new Viewer(page, bench.path("duel.retake"));
    await viewer.reaches(250);
    const scene = await boxOf(page, "#scene");
    assert.ok(scene.width === width && scene.height > 0.55 * height, JSON.stringify(scene));
    assert.ok(
      await page.$eval("#title", (it) => it.clientWidth > 0 && it.scrollWidth <= it.clientWidth),
    );
    assert.deepEqual(await overflowing(page), []);

    for (const list of ["entities", "events"]) {
      await page.click(`#tabs [value=${list}]`);
      await eventually(async () => assert.ok((await boxOf(page, `#${list}`)).height > 100));
      assert.deepEqual(await overflowing(page), []);
    }
    await page.click('#events [data-index="1"]');
    await page.click("#tabs [value=inspector]");
    await viewer.agreesWithState(2);
    await page.click("#mark-start");
    await viewer.shows("#save-clip", /Save clip/);
    assert.deepEqual(await overflowing(page), []);
    await page.click("#tabs [value=inspector]");
    await viewer.hides("#inspector");
  });
}

for (const [width, height] of [
  [375, 667],
  [900, 560],
  [1280, 720],
]) {
  test(`at ${width} by ${height}, plots and a span leave room for the scene and the events`, async (t) => {
    const query = "at=5&from=1&to=2&plot=1/Body/heading&plot=2/Fighter/health";
    const options = { viewport: { width, height } };
    const { page } = await Viewer.open(bench, t, bench.path("duel.retake"), query, options);
    if (width < 1000) await page.click("#tabs [value=events]");
    await eventually(async () => {
      assert.ok((await boxOf(page, "#scene")).height >= 0.39 * height);
      assert.ok((await boxOf(page, "#events")).height >= 26);
      assert.ok((await boxOf(page, ".plot:last-child")).height >= 36);
      assert.ok((await boxOf(page, ".tools")).height < 45);
    });
    assert.deepEqual(await overflowing(page), []);
  });
}

test("on a phone, a replay with no scene gives its room to a panel", async (t) => {
  const options = { viewport: { width: 390, height: 750 } };
  const viewer = await Viewer.open(bench, t, bench.record("cards", cards()), "", options);
  await viewer.shows('[data-path="Deck.left"]', /52/);
  assert.ok((await boxOf(viewer.page, "#inspector")).height > 400);
});
