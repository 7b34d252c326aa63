// Decoding in the browser: what it costs a server, and the static site.

import assert from "node:assert/strict";
import {
  appendFileSync,
  copyFileSync,
  readFileSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { after, before, test } from "node:test";

import { Bench, SITE, partsOf, retake } from "./harness.js";
import { fileHost, relay } from "./hosts.js";
import { duel, marathon, runner, swarm } from "./replays.js";
import { Viewer } from "./viewer.js";

const bench = new Bench();
let duelFile, swarmFile;
before(() => {
  duelFile = bench.record("duel", duel());
  swarmFile = bench.record("swarm", swarm({ entities: 150, seconds: 120, rate: 10 }));
});
after(() => bench.close());

const decodes = (log) => log.filter(({ path }) => path.includes("/view/"));

test("`retake view` leaves the decoding to the browser, unless it is asked not to", async (t) => {
  const { url, log } = await relay(t, (await bench.view(duelFile)).url);
  const viewer = new Viewer(await bench.open(t, `${url}?at=8&entity=2`), duelFile);
  await viewer.agreesWithState(2);
  assert.deepEqual(decodes(log), []);
  await viewer.page.goto(`${url}?at=9&entity=2&decoder=server`);
  await viewer.agreesWithState(2);
  assert.ok(decodes(log).length > 0);
});

test("watching all of a hosted replay costs no decoding, and its bytes once", async (t) => {
  const server = await bench.serve(t);
  await server.upload("swarm", swarmFile);
  const { url, log, bytesOf } = await relay(t, server.url);
  const viewer = new Viewer(
    await bench.open(t, `${url}watch?replay=swarm&at=90&entity=3`),
    swarmFile,
  );
  await viewer.shows("#event-count", /^121$/);
  await viewer.page.click('[data-path="Body.position.x"] button');
  await viewer.shows(".plot .range", /\d$/);
  await viewer.page.selectOption("#speed", "16");
  await viewer.press("Home", " ");
  await viewer.reaches(1200);
  await viewer.agreesWithState(3);
  await viewer.press("j", "i");
  retake("check", await viewer.save("#save-clip", bench));
  assert.deepEqual(decodes(log), []);
  const share = bytesOf(/^\/v1\//) / statSync(swarmFile).size;
  t.diagnostic(`the server sent ${share.toFixed(3)} times the replay`);
  assert.ok(share > 0.9 && share < 1.5);
});

test("a live match is read block by block", async (t) => {
  const server = await bench.serve(t);
  const parts = partsOf(swarmFile, [0.3, 0.6, 0.65, 0.7]);
  const send = (number) => server.ask("PUT", `match/blocks/${number}`, parts[number]);
  for (const number of [0, 1]) await send(number);
  const { url, log, bytesOf } = await relay(t, server.url);
  const viewer = new Viewer(
    await bench.open(t, `${url}watch?replay=match&at=live&entity=3`),
    swarmFile,
  );
  for (const number of [2, 3, 4]) {
    await viewer.shows("#status", /Waiting for more/);
    const reached = await viewer.tick();
    await send(number);
    await viewer.runsUntil((tick) => tick > reached);
  }
  await viewer.shows("#event-count", /^121$/);
  await viewer.press(" ");
  await viewer.agreesWithState(3);
  assert.deepEqual(decodes(log), []);
  assert.equal(bytesOf(/blocks\/3$/) >= parts[3].length, true);
  assert.ok(bytesOf(/^\/v1\//) < 1.5 * statSync(swarmFile).size);
});

test("the first picture of ten hours needs under 2 MB", async (t) => {
  const [file, server] = [
    bench.record("marathon", marathon({ seconds: 36_000, bytes: 150 })),
    await bench.serve(t),
  ];
  assert.ok(statSync(file).size > 5e6);
  await server.upload("marathon", file);
  for (const at of [0, 20_000]) {
    const { url, bytesOf } = await relay(t, server.url);
    const page = await bench.open(t, `${url}watch?replay=marathon&at=${at}`);
    await page.waitForFunction((at) => document.querySelector("#tick").textContent === at, `${at}`);
    const bytes = bytesOf(/^\/v1\//);
    t.diagnostic(`the picture at ${at} s took ${bytes} bytes`);
    assert.ok(bytes < 2e6);
    if (at > 0) await new Viewer(page).shows("#event-count", /^11$/);
  }
});

test("a large replay is downloaded whole only when its events are asked for", async (t) => {
  const file = bench.record("heavy", marathon({ seconds: 600, bytes: 110_000 }));
  const [site, files] = [await fileHost(t, SITE), await fileHost(t, bench.folder, { cors: true })];
  const viewer = new Viewer(await bench.open(t, `${site.url}?url=${files.url}heavy.retake&at=0`));
  await viewer.shows("#list-events", /List the events \(downloads \d+.\d MB\)/);
  await viewer.press(" ");
  await viewer.runsUntil((tick) => tick >= 3);
  assert.ok(files.bytesOf(/heavy/) < statSync(file).size / 10);
  await viewer.page.click("#list-events");
  await viewer.shows("#event-count", /^11$/);
});

test("the static site opens dropped files of each format, and sends them nowhere", async (t) => {
  const { url, log } = await fileHost(t, SITE);
  const viewer = new Viewer(await bench.open(t, url), duelFile);
  const { page } = viewer;
  const drop = (name, text) =>
    page.evaluate(
      ([name, text]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], name));
        dispatchEvent(new DragEvent("drop", { dataTransfer }));
      },
      [name, text],
    );
  await viewer.shows("#cover", /Drop a replay here/);
  await page.setInputFiles("#file", duelFile);
  await page.click('#entities [data-id="2"]');
  await viewer.press(" ");
  await viewer.agreesWithState(2);

  const hips =
    "OFFSET 0 0 0\nCHANNELS 3 Xposition Yposition Zposition\nEnd Site\n{\nOFFSET 0 9 0\n}";
  await drop(
    "hop.bvh",
    `HIERARCHY\nROOT Hips\n{\n${hips}\n}\nMOTION\nFrames: 2\nFrame Time: 0.5\n0 0 0\n1 2 3\n`,
  );
  await viewer.shows("#entities", /Hips/);
  await drop("notes.txt", "not a game");
  await viewer.shows("#cover", /Cannot open this replay.*not JSON Lines/s);
  await drop("run.jsonl", readFileSync(bench.write("run", runner({ seconds: 2 })), "utf8"));
  await viewer.shows("#title", /^Run$/);
  const isOwnFile = ({ method, path }) =>
    method === "GET" && /^\/(assets\/|\?|$|favicon)/.test(path);
  assert.deepEqual(
    log.filter((entry) => !isOwnFile(entry)),
    [],
  );
});

for (const ranges of [true, false]) {
  test(`the static site opens a URL in a frame, from a host ${ranges ? "with" : "without"} ranges`, async (t) => {
    const [site, files] = [
      await fileHost(t, SITE),
      await fileHost(t, bench.folder, { ranges, cors: true }),
    ];
    const source = `${site.url}?url=${files.url}swarm.retake&at=100&entity=3`;
    writeFileSync(
      bench.path("index.html"),
      `<iframe width="1200" height="700" src="${source}"></iframe>`,
    );
    const page = await bench.open(t, files.url);
    const viewer = new Viewer(page.frames()[1], swarmFile);
    await viewer.reaches(1000);
    await viewer.agreesWithState(3);
    await viewer.shows("#event-count", /^121$/);
    assert.ok(files.bytesOf(/swarm/) < 1.5 * statSync(swarmFile).size);
  });
}

test("the static site follows a URL that grows or is replaced, and says why one does not open", async (t) => {
  const [site, files] = [await fileHost(t, SITE), await fileHost(t, bench.folder, { cors: true })];
  const [file, [start, rest]] = [bench.path("moving.retake"), partsOf(swarmFile, [0.5])];
  writeFileSync(file, start);
  const viewer = new Viewer(await bench.open(t, `${site.url}?url=${files.url}moving.retake&at=1`));
  await viewer.reaches(10);
  appendFileSync(file, rest);
  await viewer.shows("#duration", /2:00.00/);
  // As though within the same second, so that only its length tells.
  const { atime, mtime } = statSync(file);
  copyFileSync(duelFile, file);
  utimesSync(file, atime, mtime);
  await viewer.shows("#title", /^Duel$/);

  await viewer.page.goto(`${site.url}?url=${files.url}absent.retake`);
  await viewer.shows("#cover", /absent.retake was refused with status 404/);
  await viewer.page.goto(`${site.url}?url=${(await fileHost(t, bench.folder)).url}duel.retake`);
  await viewer.shows("#cover", /may not allow this site/);
});

test("the static site follows JSON Lines that grows, and keeps the user's place", async (t) => {
  const [site, files] = [await fileHost(t, SITE), await fileHost(t, bench.folder, { cors: true })];
  const text = readFileSync(bench.write("longer", runner({ seconds: 6 })), "utf8");
  const cut = text.indexOf('{"tick":31') + 5;
  writeFileSync(bench.path("longer.jsonl"), text.slice(0, cut));
  const query = `url=${files.url}longer.jsonl&at=2&entity=1`;
  const viewer = new Viewer(await bench.open(t, `${site.url}?${query}`));
  await viewer.shows("#duration", /0:03.00/);
  appendFileSync(bench.path("longer.jsonl"), text.slice(cut));
  await viewer.shows("#duration", /0:06.00/);
  await viewer.reaches(20);
  await viewer.press("End");
  await viewer.shows('[data-path="Body.position.x"]', /^x6/);
});

test("with a token in its link, the viewer serves only those who have that", async (t) => {
  const { url } = await bench.view(duelFile, "--require-token");
  const viewer = new Viewer(await bench.open(t, `${url}&at=3&entity=1`), duelFile);
  await viewer.agreesWithState(1);
  await viewer.press(".");
  await viewer.page.waitForURL(/at=tick/);
  await new Viewer(await bench.open(t, viewer.page.url()), duelFile).agreesWithState(1);
  const { origin } = new URL(url);
  for (const path of [
    "/",
    "/?token=0",
    "/v1/source",
    "/v1/bytes?offset=0&length=9",
    "/v1/view/summary",
  ])
    assert.equal((await fetch(origin + path)).status, 403, path);
});

test("a world past the server's memory is refused with the reason", async (t) => {
  const { url } = await bench.view(swarmFile, "--memory", "200000");
  const viewer = new Viewer(await bench.open(t, `${url}?decoder=server`));
  await viewer.shows("#status", /Cannot read this part.*past the limit.*of memory/);
});
