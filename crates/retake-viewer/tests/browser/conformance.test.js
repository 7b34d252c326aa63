// The conformance files give the same answers in WebAssembly as they do natively.

import assert from "node:assert/strict";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

import { Bench, SITE, retake } from "./harness.js";

const CONFORMANCE = fileURLToPath(new URL("../../../../conformance", import.meta.url));
const bench = new Bench();
after(() => bench.close());

// The site has no `package.json`, so Node knows its script for a module only by this name.
writeFileSync(bench.path("decoder.mjs"), readFileSync(join(SITE, "assets/module/decoder.js")));
const { Failure, Opened, initSync } = await import(pathToFileURL(bench.path("decoder.mjs")));
initSync({ module: readFileSync(join(SITE, "assets/module/decoder_bg.wasm")) });

function open(file) {
  const bytes = readFileSync(file);
  return Opened.replay({
    length: bytes.length,
    read: (offset, into) => bytes.copy(into, 0, offset),
  });
}

function filesOf(kind) {
  const names = readdirSync(CONFORMANCE, { recursive: true });
  const files = names.filter((name) => new RegExp(`/${kind}/[^/]*\\.retake$`).test(name));
  assert.ok(files.length > 40);
  return files.map((name) => join(CONFORMANCE, name));
}

test("each file that must be read is cut to the clip that the command cuts", () => {
  for (const file of filesOf("read")) {
    const replay = open(file);
    const { frames, firstTick, lastTick } = JSON.parse(
      Buffer.from(replay.answer("summary", "", 0)),
    );
    if (frames === 0) continue;
    // A clip decodes every frame, and codes it again.
    const [from, to] = [firstTick, lastTick].map((tick) => `tick:${tick}`);
    const [inWasm, native] = [bench.path("wasm.retake"), bench.path("native.retake")];
    writeFileSync(inWasm, replay.answer("clip", `from=${from}&to=${to}`, Infinity));
    retake("clip", file, "--from", from, "--to", to, "-o", native, "--force");
    assert.ok(readFileSync(inWasm).equals(readFileSync(native)), file);
  }
});

test("each bad file gives the damage or the refusal that it gives natively", async () => {
  for (const file of filesOf("refuse")) {
    const [replay, unopened] = attempt(() => open(file));
    if (unopened) {
      const isAlike = ({ stderr }) => stderr.includes(unopened.message);
      assert.throws(() => retake("info", file), isAlike, `${file}: ${unopened.message}`);
      continue;
    }
    // With this much, the server has the same limits as the module.
    const server = await bench.view(file, "--memory", String(1e12));
    const native = await (await fetch(`${server.url}v1/view/survey?from=0`)).json();
    await server.stop();
    const [survey, failure] = attempt(() => replay.answer("survey", "from=0", Infinity));
    assert.equal(failure?.code, native.code, file);
    assert.equal(failure?.message, native.error?.replace(/\. The viewer has .*/, ""), file);
    assert.deepEqual(survey && JSON.parse(Buffer.from(survey)).gaps, native.gaps, file);
  }
});

/** What a call returns, or else the module's reason for failing. */
function attempt(call) {
  try {
    return [call(), undefined];
  } catch (error) {
    assert.ok(error instanceof Failure, error);
    return [undefined, error];
  }
}
