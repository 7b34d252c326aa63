// Reads and works the page as a user does.

import assert from "node:assert/strict";
import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";

import { IS_FIREFOX, eventually, stateAt } from "./harness.js";

export class Viewer {
  /** Runs `retake view` on a file, and opens its page for one test. */
  static async open(bench, test, file, query = "", options = {}) {
    const server = await bench.view(file);
    test.after(server.stop);
    const page = await bench.open(test, `${server.url}?${query}`, options);
    await page.waitForSelector("#cover", { state: "hidden" });
    return Object.assign(new Viewer(page, file), server);
  }

  constructor(page, file) {
    this.page = page;
    this.file = file;
  }

  async tick() {
    const text = await this.page.textContent("#tick");
    return text === "" ? NaN : Number(text);
  }

  async time() {
    return Number(await this.page.getAttribute("#timeline", "aria-valuenow"));
  }

  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  reaches(tick) {
    return eventually(async () => assert.equal(await this.tick(), tick));
  }

  shows(selector, pattern) {
    return eventually(async () => {
      assert.ok(await this.page.isVisible(selector), `${selector} is hidden`);
      assert.match(await this.page.textContent(selector), pattern);
    });
  }

  hides(selector) {
    return eventually(async () => assert.equal(await this.page.isVisible(selector), false));
  }

  lists(selector, expected) {
    return eventually(async () =>
      assert.deepEqual(await this.page.locator(selector).allTextContents(), expected),
    );
  }

  async goTo(position) {
    await this.page.fill("#position", String(position));
    await this.press("Enter");
  }

  /** Clicks a button, and returns the path of the file that it saves. */
  async save(button, bench) {
    if (IS_FIREFOX) return this.#saveToFolder(button, bench.downloads);
    const [download] = await Promise.all([
      this.page.waitForEvent("download"),
      this.page.click(button),
    ]);
    await download.saveAs(bench.path(download.suggestedFilename()));
    return bench.path(download.suggestedFilename());
  }

  /** Firefox does not tell Playwright of a download that a script starts. */
  async #saveToFolder(button, folder) {
    for (const name of readdirSync(folder)) rmSync(join(folder, name));
    await this.page.click(button);
    return eventually(() => {
      const [name, ...partial] = readdirSync(folder);
      assert.ok(
        partial.length === 0 && !name.endsWith(".part") && statSync(join(folder, name)).size > 0,
      );
      return join(folder, name);
    });
  }

  /** As `find`, once the camera has come to rest. */
  settled(part) {
    return eventually(async () => {
      const earlier = await this.find(part);
      await this.page.evaluate(async () => {
        for (let frame = 0; frame < 5; frame++) await new Promise(requestAnimationFrame);
      });
      assert.ok(earlier.count > 0);
      assert.deepEqual(await this.find(part), earlier, "the camera is still moving");
      return earlier;
    });
  }

  /** Waits for the tick shown to pass a test. */
  runsUntil(test) {
    return eventually(async () => assert.ok(test(await this.tick())));
  }

  /** The point on the timeline that lies this part of the way along. */
  async along(part) {
    const box = await this.page.locator("#track").boundingBox();
    return [box.x + box.width * part, box.y + box.height * 0.7];
  }

  async drag(from, to, steps = 5) {
    await this.page.mouse.move(...from);
    await this.page.mouse.down();
    await this.page.mouse.move(...to, { steps });
    await this.page.mouse.up();
  }

  /** Checks every value in the inspector against `retake state`, at the tick that is shown. */
  agreesWithState(id) {
    return eventually(async () => {
      const tick = await this.tick();
      const { components } = stateAt(this.file, `tick:${tick}`).entities.find((it) => it.id === id);
      const shown = await this.page.evaluate(() => {
        for (const group of document.querySelectorAll("#values details")) group.open = true;
        const fields = [...document.querySelectorAll("#values .field:not(.kind-vector)")];
        const text = ({ lastChild }) => lastChild.dataset.id ?? lastChild.textContent;
        const values = fields.map((field) => [field.dataset.path, text(field)]);
        return { ...document.querySelector("#inspector").dataset, values };
      });
      const comparable = ([path, text]) => [
        path.replace(/\.([xyzw])$/, (_, part) => `.${"xyzw".indexOf(part)}`),
        /^-?\d/.test(text) ? Number(text) : text,
      ];
      assert.deepEqual([shown.entity, shown.tick], [String(id), String(tick)]);
      assert.deepEqual(shown.values.map(comparable), leaves(components).map(comparable));
      assert.ok(shown.values.length > 0);
    });
  }

  /** The middle of the pixels in which one of red, green and blue is strong, in the page. */
  find(part) {
    return this.page.evaluate((part) => {
      const canvas = document.querySelector("#scene");
      const { data, width } = canvas
        .getContext("2d")
        .getImageData(0, 0, canvas.width, canvas.height);
      let [x, y, count] = [0, 0, 0];
      for (let at = 0; at < data.length; at += 4) {
        if (data[at + part] < 210 || data[at + ((part + 2) % 4)] > 70 || data[at + 1] > 130)
          continue;
        [x, y, count] = [x + ((at / 4) % width), y + Math.floor(at / 4 / width), count + 1];
      }
      const box = canvas.getBoundingClientRect();
      const [right, down] = [x / count - box.width / 2, y / count - box.height / 2];
      return { x: box.x + x / count, y: box.y + y / count, right, down, count };
    }, part);
  }
}

export const [RED_PART, BLUE_PART] = [0, 2];

function leaves(value, path = []) {
  if (value === null || typeof value !== "object") return [[path.join("."), String(value)]];
  return Object.entries(value).flatMap(([name, inner]) => leaves(inner, [...path, name]));
}
