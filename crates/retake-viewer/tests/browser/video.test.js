import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, test } from "node:test";

import { Bench } from "./harness.js";
import { runner } from "./replays.js";
import { RED_PART, Viewer } from "./viewer.js";

const bench = new Bench();
const SMALL = { viewport: { width: 900, height: 520 } };
let file;
before(() => (file = bench.record("run", runner({ seconds: 6, gap: [30, 40] }))));
after(() => bench.close());

/** Its length and width as a browser plays it, and where the runner is in some of its frames. */
async function watch(t, path, frames) {
  const bytes = readFileSync(path);
  const page = await bench.open(t, "about:blank");
  const seen = await page.evaluate(
    async ([text, frames]) => {
      const video = document.createElement("video");
      const after = (name) =>
        new Promise((done, fail) => {
          video.addEventListener(name, done, { once: true });
          video.onerror = () => fail(new Error(video.error.message));
        });
      const data = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
      video.src = URL.createObjectURL(new Blob([data], { type: "video/mp4" }));
      await after("loadeddata");
      const { videoWidth: width, videoHeight: height, duration } = video;
      const [pen, places] = [new OffscreenCanvas(width, height).getContext("2d"), []];
      for (const frame of frames) {
        video.currentTime = (frame + 0.5) / 60;
        await after("seeked");
        pen.drawImage(video, 0, 0);
        const { data } = pen.getImageData(0, 0, width, height);
        let [sum, count] = [0, 0];
        for (let at = 0; at < data.length; at += 4) {
          // The same shades as `Viewer.find` takes, since the runner is lit from one side.
          if (data[at] >= 210 && data[at + 1] <= 130 && data[at + 2] <= 70)
            [sum, count] = [sum + ((at / 4) % width), count + 1];
        }
        places.push(count > 20 ? sum / count - width / 2 : null);
      }
      return { width, duration, places };
    },
    [bytes.toString("base64"), frames],
  );
  return { ...seen, frames: bytes.readUInt32BE(bytes.indexOf("stsz") + 12) };
}

/** Where the page draws the runner at each of some times. */
async function placesAt(viewer, times) {
  const places = [];
  for (const time of times) {
    await viewer.goTo(time);
    await viewer.reaches(time * 10);
    places.push((await viewer.settled(RED_PART)).right);
  }
  return places;
}

function assertNear(found, expected) {
  // The runner goes over three pixels in a frame, and video holds colour for every second one.
  const isNear = found.every(
    (place, index) => place !== null && Math.abs(place - expected[index]) < 1.8,
  );
  assert.ok(isNear, `${found} should be ${expected}`);
}

test("each frame of a video is drawn at its time, whatever the user does meanwhile", async (t) => {
  const viewer = await Viewer.open(bench, t, file, "at=0&from=0.5&to=2.5&speed=2", SMALL);
  const expected = await placesAt(viewer, [0.5, 1.5, 2.4]);
  const saving = viewer.save("#save-video", bench);
  await viewer.page.waitForFunction(() => document.querySelector(".recording, .toast"));
  await viewer.press(" ", "End", "v", "x");
  const video = await watch(t, await saving, [0, 30, 57]);
  assert.deepEqual([video.frames, video.duration], [60, 1]);
  assert.equal(video.width, await viewer.page.$eval("#scene", (it) => it.width));
  assertNear(video.places, expected);
});

test("a video in reverse ends, and keeps its length through a gap, which it names", async (t) => {
  const viewer = await Viewer.open(
    bench,
    t,
    file,
    "at=5&from=2&to=5&speed=2&decoder=server",
    SMALL,
  );
  await viewer.reaches(50);
  await viewer.press("r", " ");
  const expected = await placesAt(viewer, [5, 2.5]);
  const path = await viewer.save("#save-video", bench);
  await viewer.shows(".toast", /Nothing was recorded from 0:03.0 to 0:04.0. The video holds still/);
  const video = await watch(t, path, [0, 75, 45]);
  assert.deepEqual([video.frames, video.duration], [90, 1.5]);
  assertNear(video.places.slice(0, 2), expected);
  assert.equal(video.places[2], null, "the picture is dimmed within the gap");
});

test("a video can be cancelled", async (t) => {
  const viewer = await Viewer.open(bench, t, file, "at=0&from=0&to=6&speed=0.1", SMALL);
  await viewer.reaches(0);
  await viewer.page.click("#save-video");
  await viewer.shows("#save-video", /Cancel/);
  await viewer.page.click("#save-video");
  await viewer.shows("#save-video", /Save video/);
  assert.equal(await viewer.page.locator(".toast").count(), 0);
});
