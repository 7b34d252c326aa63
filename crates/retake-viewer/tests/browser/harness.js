// Runs the real `retake` command and a real browser. RETAKE and CHROMIUM name them, if they are
// not the workspace's debug build and the `chromium` on the PATH.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import { chromium } from "playwright-core";

const target =
  process.env.CARGO_TARGET_DIR ?? fileURLToPath(new URL("../../../../target", import.meta.url));
const RETAKE = process.env.RETAKE ?? join(target, "debug", "retake");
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
export async function eventually(check, seconds = 60) {
  for (const deadline = Date.now() + seconds * 1000; ; await sleep(50)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** A folder, a browser and servers, which `close` takes away. */
export class Bench {
  folder = mkdtempSync(join(tmpdir(), "retake-viewer-"));
  #servers = [];
  #browser = null;

  path(name) {
    return join(this.folder, name);
  }

  /** Writes frames as JSON Lines, and imports them. */
  record(name, lines) {
    const [text, file] = [this.path(`${name}.jsonl`), this.path(`${name}.retake`)];
    const written = Array.from(lines, (line) =>
      typeof line === "string" ? line : JSON.stringify(line),
    );
    writeFileSync(text, written.join("\n"));
    retake("import", text, "-o", file);
    return file;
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

  /** Opens a page for one test, which fails if the page throws or breaks its own policy. */
  async open(test, url) {
    this.#browser ??= await chromium.launch({
      executablePath: process.env.CHROMIUM ?? onPath("chromium"),
      args: ["--disable-gpu"],
    });
    const context = await this.#browser.newContext({ viewport: { width: 1280, height: 760 } });
    context.setDefaultTimeout(60_000);
    const page = await context.newPage();
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on(
      "console",
      (message) => /Security Policy|Trusted/.test(message.text()) && faults.push(message.text()),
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
