import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { Bench, eventually, retake, stateAt } from "./harness.js";
import { duel } from "./replays.js";
import { BLUE_PART, RED_PART, Viewer } from "./viewer.js";

const bench = new Bench();
let file, url;
before(async () => {
  file = bench.record("duel", duel());
  ({ url } = await bench.view(file));
});
after(() => bench.close());

async function open(t, query) {
  const viewer = new Viewer(await bench.open(t, `${url}?${query}`), file);
  await viewer.runsUntil(Number.isFinite);
  await eventually(async () => assert.ok((await viewer.find(RED_PART)).count > 0));
  return viewer;
}

test("the address and the position box take what `retake state --at` takes", async (t) => {
  const viewer = await open(t, "at=0:08.5&entity=2");
  await viewer.reaches(stateAt(file, "0:08.5").tick);
  for (const position of ["tick:777", "end-1.5", "21", "0", "end"]) {
    await viewer.page.fill("#position", position);
    await viewer.press("Enter");
    await viewer.reaches(stateAt(file, position).tick);
    await viewer.agreesWithState(2);
  }
  await viewer.page.fill("#position", "99");
  await viewer.press("Enter");
  await viewer.shows(".toast", /outside the replay, which runs to 0:30.00/);
});

test("scrubbing, skipping and single steps land on the right frames", async (t) => {
  const viewer = await open(t, "at=0&entity=1");
  await viewer.drag(await viewer.along(0.9), await viewer.along(0.41));
  await eventually(async () => assert.ok(Math.abs((await viewer.time()) - 12.3) < 0.1));
  const { tick } = stateAt(file, await viewer.time());
  await viewer.reaches(tick);
  await viewer.agreesWithState(1);
  await viewer.press("ArrowLeft");
  await viewer.reaches(tick - 150);
  await viewer.press(...".".repeat(40));
  await viewer.reaches(tick - 110);
  await viewer.press(...",".repeat(100));
  await viewer.reaches(tick - 210);
  await viewer.agreesWithState(1);
  await viewer.press("Home", ",", ".");
  await viewer.reaches(101);
});

test("it plays, reverses, and passes over a gap to the end", async (t) => {
  const viewer = await open(t, "at=10&entity=2");
  await viewer.press(" ");
  await viewer.runsUntil((tick) => tick > 420);
  await viewer.press("r");
  await viewer.runsUntil((tick) => tick < 390);
  await viewer.page.click("#play");
  await viewer.agreesWithState(2);

  await viewer.page.selectOption("#speed", "16");
  await viewer.press("r");
  await viewer.reaches(1000);
  await eventually(async () =>
    assert.equal(await viewer.page.getAttribute("#play", "aria-label"), "Play"),
  );
  await viewer.agreesWithState(2);
  await viewer.page.mouse.click(...(await viewer.along(0.72)));
  await viewer.shows("#status", /Nothing was recorded from 0:20.0 to 0:23.0/);
  await viewer.shows("#tip", /Not recorded/);
});

test("the scene puts entities where they are, and moves between ticks", async (t) => {
  const viewer = await open(t, "at=1");
  const [x, y] = stateAt(file, 1).entities[1].components.Body.position;
  const [blue, red] = [await viewer.find(BLUE_PART), await viewer.find(RED_PART)];
  const angle = Math.atan2(blue.y - red.y, red.x - blue.x);
  assert.ok(Math.abs(angle - Math.atan2(y, x)) < 0.05, `the fighters are at ${angle} radians`);

  const places = [red];
  for (const position of ["1.0166", "1.0333"]) {
    await viewer.page.fill("#position", position);
    await viewer.press("Enter");
    await eventually(async () => assert.ok((await viewer.find(RED_PART)).x < places.at(-1).x - 1));
    places.push(await viewer.find(RED_PART));
    assert.equal(await viewer.tick(), 130);
  }
});

test("a click in the scene selects, and the camera follows, orbits and goes free", async (t) => {
  const viewer = await open(t, "at=1");
  const isPressed = (id) =>
    eventually(async () =>
      assert.equal(await viewer.page.getAttribute(id, "aria-pressed"), "true"),
    );
  const isAt = (right, down) =>
    eventually(async () => {
      const earlier = await viewer.find(RED_PART);
      await viewer.page.evaluate(
        () => new Promise((next) => requestAnimationFrame(() => requestAnimationFrame(next))),
      );
      const red = await viewer.find(RED_PART);
      assert.deepEqual(red, earlier, "the camera is still moving");
      assert.ok(Math.hypot(red.right - right, red.down - down) < 12, JSON.stringify(red));
    });
  const { x, y } = await viewer.find(RED_PART);
  await viewer.page.mouse.click(x, y);
  await viewer.shows("#inspector-title", /South/);
  await viewer.press("f", "ArrowRight");
  await isPressed("#follow");
  await viewer.reaches(280);
  await isAt(0, 0);
  await viewer.drag([500, 200], [600, 250]);
  await isAt(100, 50);
  await viewer.press("v", "f");
  await isPressed("#view-orbit");
  await isAt(0, 0);
});

test("the tree searches, and references are links", async (t) => {
  const viewer = await open(t, "at=8.5");
  const names = (expected) =>
    eventually(async () =>
      assert.deepEqual(await viewer.page.locator("#entities .name").allTextContents(), expected),
    );
  await names(["North", "beam", "South", "level", "middle", "west", "east"]);
  await viewer.page.click('#entities [data-id="3"] .toggle');
  await viewer.press("ArrowRight");
  await names(["North", "South", "level"]);
  await viewer.press("/", ..."wall st");
  await names(["west", "east"]);
  await viewer.press("Enter");
  await viewer.agreesWithState(5);

  await viewer.page.fill("#entity-search", "");
  await viewer.page.click('#entities [data-id="1"]');
  await viewer.page.click('[data-path="Fighter.target"] button:text("South")');
  await viewer.agreesWithState(2);
});

test("a plot covers the whole replay", async (t) => {
  const viewer = await open(t, "at=2&entity=2");
  await viewer.page.click('[data-path="Fighter.health"] button');
  const health = (position) => stateAt(file, position).entities[1].components.Fighter.health;
  await viewer.shows(
    ".plot",
    new RegExp(`South · Fighter.health${health("end")} to ${health(0)}$`),
  );
  const heights = await viewer.page.$eval(".plot canvas", (canvas) =>
    [0.05, 0.5, 0.95].map((part) => {
      const { data } = canvas
        .getContext("2d")
        .getImageData(canvas.width * part, 0, 1, canvas.height);
      return data.filter((alpha, at) => at % 4 === 3 && alpha > 0).length;
    }),
  );
  assert.ok(heights[0] > heights[1] && heights[1] > heights[2] && heights[2] > 0, String(heights));
  await viewer.page.click('[data-path="Body.position.x"] button');
  await viewer.shows(".plot:last-child", /-8 to 8$/);
  await viewer.page.click(".plot button");
  assert.equal(await viewer.page.locator(".plot").count(), 1);
});

test("events are filtered, and a click jumps to one", async (t) => {
  const viewer = await open(t, "at=0");
  const events = retake("events", file)
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  await viewer.shows("#event-count", new RegExp(`^${events.length}$`));
  await viewer.page.click('#events [data-index="2"]');
  await viewer.reaches(events[2].tick);
  await viewer.agreesWithState(events[2].subject);
  await viewer.press("]");
  await viewer.reaches(events[3].tick);

  await viewer.page.fill("#event-search", "by north");
  await viewer.shows("#event-count", /^9$/);
  await viewer.page.selectOption("#event-kind", "Taunt");
  await viewer.shows("#event-empty", /No event matches/);
  await viewer.page.fill("#event-search", "");
  await viewer.page.click('#events .row:has-text("too slow")');
  await viewer.reaches(550);
});

test("a span saves as the clip that `retake clip` cuts", async (t) => {
  const viewer = await open(t, "at=5");
  await viewer.press("i", "l", "o");
  const clip = await viewer.save("#save-clip", bench);
  assert.match(clip, /Duel-5s-15s\.retake$/);
  retake("clip", file, "--from", "5", "--to", "15", "-o", bench.path("expected.retake"));
  // It fails, and so throws, if they differ.
  retake("diff", clip, bench.path("expected.retake"));

  await viewer.page.keyboard.down("Shift");
  await viewer.drag(await viewer.along(0.041), await viewer.along(0.107));
  await viewer.page.keyboard.up("Shift");
  await viewer.shows("#span", /0:01.2 – 0:03.2/);
});

test("a link brings back the time, the selection and the span", async (t) => {
  const viewer = await open(t, "at=4");
  await viewer.press("i", "l", "o", ",", "ArrowDown", "v");
  await eventually(() =>
    assert.match(viewer.page.url(), /\?at=tick:519&entity=1&view=orbit&from=4&to=14$/),
  );
  const other = await open(t, viewer.page.url().split("?")[1]);
  await other.reaches(519);
  await other.agreesWithState(1);
  await other.shows("#span", /0:04.0 – 0:14.0/);
  await other.press("?");
  await other.shows("#help", /Play or pause/);
});
