// The canvas timeline of an eventlog.
import assert from "node:assert/strict";
import { test } from "node:test";
import { launch, open, report } from "./support.js";

test("an eventlog's timeline zooms down to single runs", async (t) => {
  const browser = await launch();
  t.after(() => browser.close());
  const page = await open(browser, report("runtime.html", "--script", "runtime", "tests/fixtures/haskell/primes.eventlog"));
  const [canvas, status] = [page.locator(".threads canvas"), page.locator(".threads .status")];
  const seconds = () => canvas.evaluate((node) => node.dataset.to - node.dataset.from);
  await canvas.scrollIntoViewIfNeeded();
  const { x, y, width } = await canvas.boundingBox();
  const whole = await seconds();
  const colours = await canvas.evaluate((node) => {
    const row = node.getContext("2d").getImageData(0, 24 * devicePixelRatio, node.width, 1).data;
    return new Set(new Uint32Array(row.buffer)).size;
  });
  assert.ok(colours >= 3, "running and GC have colours of their own");

  await page.mouse.move(x + width * 0.4, y + 14);
  await page.mouse.down();
  await page.mouse.move(x + width * 0.5, y + 14);
  await page.mouse.up();
  assert.ok(Math.abs((await seconds()) / whole - 0.1) < 0.01);

  let told = "";
  for (let step = 1; step < 20; step++) {
    for (const lane of [0, 1]) {
      await page.mouse.move(x + (width * step) / 20, y + 14 + 28 * lane);
      told += await status.textContent();
    }
  }
  assert.match(told, /running: thread \d+.*, then (heap overflow|yielding), [\d.]+ .s, at /);

  await canvas.press("Escape");
  assert.equal(await seconds(), whole);
  assert.deepEqual(page.problems, []);
});
