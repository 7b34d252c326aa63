// Runs the real `retake` command and a real browser. These variables change how:
//   RETAKE             the command, if it is not the workspace's debug build
//   SITE               the static site, if it is not where `retake-web`'s script puts it
//   BROWSER=firefox    uses `firefox-esr` in place of `chromium`; BROWSER_PATH names either
//   DECODER=server     acts as a build without the WebAssembly module
//   PATIENCE           the seconds to wait for anything, if not 60
//   PAGES=disk         takes the page's files from disk, so that a change needs no build

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import { chromium, firefox } from "playwright-core";

const target =
  process.env.CARGO_TARGET_DIR ?? fileURLToPath(new URL("../../../../target", import.meta.url));
const RETAKE = process.env.RETAKE ?? join(target, "debug", "retake");
export const SITE = process.env.SITE ?? join(target, "site");
export const IS_FIREFOX = process.env.BROWSER === "firefox";
const PATIENCE = Number(process.env.PATIENCE ?? 60);
const PAGES = fileURLToPath(new URL("../../pages", import.meta.url));
const onPath = (name) =>
  process.env.PATH.split(delimiter)
    .map((folder) => join(folder, name))
    .find(existsSync);

export function retake(...args) {
  return execFileSync(RETAKE, args, { encoding: "utf8", maxBuffer: 1 << 30, stdio: "pipe" });
}

/** What `retake state` prints. */
export function stateAt(file, position) {
  return JSON.parse(retake("state", file, "--at", String(position)));
}

/** Runs a check until it passes. */
export async function eventually(check, seconds = PATIENCE) {
  for (const deadline = Date.now() + seconds * 1000; ; await sleep(50)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** Playwright turns off the rest of each browser's own use of the network. */
const OFFLINE_FIREFOX = {
  "dom.push.connection.enabled": false,
  "network.captive-portal-service.enabled": false,
  "network.dns.disabled": true,
  "network.proxy.type": 0,
};

function launch(downloadsPath) {
  const executablePath =
    process.env.BROWSER_PATH ?? onPath(IS_FIREFOX ? "firefox-esr" : "chromium");
  return IS_FIREFOX
    ? firefox.launch({
        executablePath,
        downloadsPath,
        channel: "moz-firefox",
        firefoxUserPrefs: OFFLINE_FIREFOX,
      })
    : chromium.launch({ executablePath, args: ["--disable-gpu"] });
}

export const [HEADER, BLOCK] = [1, 3];

/** Cuts a replay as an uploader does: after the first record of a kind past each of some shares. */
export function partsOf(file, shares, lastKind = BLOCK) {
  const [SIGNATURE, CHECKSUM] = [9, 4];
  const [bytes, cuts] = [readFileSync(file), [0]];
  for (let at = SIGNATURE; at < bytes.length;) {
    const kind = bytes[at++];
    let length = 0;
    for (let unit = 1, more = true; more; unit *= 128) {
      length += (bytes[at] & 127) * unit;
      more = bytes[at++] > 127;
    }
    at += length + CHECKSUM;
    if (kind === lastKind && at > bytes.length * shares[cuts.length - 1]) cuts.push(at);
  }
  return cuts.map((cut, index) => bytes.subarray(cut, cuts[index + 1]));
}

/** A folder, a browser and servers, which `close` takes away. */
export class Bench {
  folder = mkdtempSync(join(tmpdir(), "retake-viewer-"));
  downloads = mkdtempSync(join(this.folder, "downloads-"));
  #servers = [];
  #browser = null;

  path(name) {
    return join(this.folder, name);
  }

  /** Writes frames as JSON Lines. */
  write(name, lines) {
    const written = Array.from(lines, (line) =>
      typeof line === "string" ? line : JSON.stringify(line),
    );
    writeFileSync(this.path(`${name}.jsonl`), written.join("\n") + "\n");
    return this.path(`${name}.jsonl`);
  }

  /** Writes frames as JSON Lines, and imports them. */
  record(name, lines) {
    retake("import", this.write(name, lines), "-o", this.path(`${name}.retake`));
    return this.path(`${name}.retake`);
  }

  /** Starts a command that prints its address. */
  async start(args, env = {}) {
    const child = spawn(RETAKE, args, {
      env: { ...process.env, ...env },
      stdio: ["ignore", "pipe", "ignore"],
    });
    const exited = once(child, "exit");
    const stop = () => (child.kill("SIGKILL"), exited);
    this.#servers.push(stop);
    for await (const line of createInterface(child.stdout)) {
      const url = /http:\/\/\S+/.exec(line)?.[0];
      if (url) return { url, stop };
    }
    assert.fail(`retake ${args.join(" ")} printed no address`);
  }

  view(file, ...options) {
    return this.start(["view", file, "--no-open", ...options]);
  }

  /** Starts `retake serve` for one test. */
  async serve(test, env = {}) {
    const store = this.path(`store-${this.#servers.length}`);
    const server = await this.start(["serve", "--store", store, "--listen", "127.0.0.1:0"], env);
    test.after(server.stop);
    const url = new URL(server.url).href;
    const token = env.RETAKE_WRITE_TOKEN;
    const headers = token ? { authorization: `Bearer ${token}` } : {};
    const ask = async (method, path, body) => {
      const response = await fetch(`${url}v1/replays/${path}`, { method, headers, body });
      assert.ok(response.ok, await response.text());
    };
    return { url, ask, upload: (id, file) => ask("PUT", `${id}/blocks/0`, readFileSync(file)) };
  }

  /** Opens a page for one test, which fails if the page throws or breaks its own policy. */
  async open(test, url, options = {}) {
    this.#browser ??= await launch(this.downloads);
    const viewport = { width: 1280, height: 760 };
    const context = await this.#browser.newContext({ viewport, ...options });
    if (process.env.PAGES === "disk") {
      await context.route(/\/assets\/(library|shared|watch)\//, (route) =>
        route.fulfill({ path: join(PAGES, route.request().url().split("/assets/")[1]) }),
      );
    }
    if (process.env.DECODER === "server") {
      await context.route("**/assets/host.json", async (route) => {
        const host = await (await route.fetch()).json();
        await route.fulfill({ json: { ...host, hasModule: false } });
      });
    }
    context.setDefaultTimeout(PATIENCE * 1000);
    const page = await context.newPage();
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on(
      "console",
      (message) => /Security.Policy|Trusted/.test(message.text()) && faults.push(message.text()),
    );
    test.after(async () => {
      await context.close();
      assert.deepEqual(faults, []);
    });
    await page.goto(url);
    return page;
  }

  async close() {
    await Promise.all([this.#browser?.close(), ...this.#servers.map((stop) => stop())]);
    rmSync(this.folder, { recursive: true });
  }
}
