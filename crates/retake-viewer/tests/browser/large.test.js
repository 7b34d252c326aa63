// What keeps the page responsive is bounded work: these tests count it, and time nothing.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { Bench, eventually, stateAt } from "./harness.js";
import { swarm } from "./replays.js";
import { Viewer } from "./viewer.js";

const bench = new Bench();
after(() => bench.close());

for (const [name, shape] of [
  ["an hour", { entities: 4, seconds: 3600, rate: 20 }],
  ["10,000 entities", { entities: 10_000, seconds: 8, rate: 10 }],
]) {
  test(`a replay of ${name} scrubs and plays from small answers`, async (t) => {
    const file = bench.record(String(shape.entities), swarm(shape));
    const { url } = await bench.view(file);
    const viewer = new Viewer(await bench.open(t, `${url}?at=0&entity=3&decoder=server`), file);
    const { page } = viewer;
    await viewer.shows("#entity-count", new RegExp(`^${shape.entities.toLocaleString("en")}$`));
    await viewer.shows("#event-count", new RegExp(`^${(shape.seconds + 1).toLocaleString("en")}$`));

    await viewer.drag(await viewer.along(0.05), await viewer.along(0.9), 30);
    await eventually(async () =>
      assert.equal(await viewer.tick(), stateAt(file, await viewer.time()).tick),
    );
    await viewer.agreesWithState(3);
    const tick = await viewer.tick();
    assert.ok(Math.abs(tick / shape.rate / shape.seconds - 0.9) < 0.02);
    await viewer.press("r");
    await viewer.runsUntil((now) => now < tick - 2 * shape.rate);
    await viewer.press(" ");
    await viewer.agreesWithState(3);
    await page.click('[data-path="Body.position.x"] button');
    await viewer.shows(".plot .range", /\d$/);

    const { elements, largest } = await page.evaluate(() => ({
      elements: document.querySelectorAll("*").length,
      largest: Math.max(
        ...performance.getEntriesByType("resource").map((it) => it.decodedBodySize),
      ),
    }));
    assert.ok(elements < 1000, `${elements} elements`);
    assert.ok(largest > 0 && largest < 5e6, `an answer of ${largest} bytes`);
  });
}
