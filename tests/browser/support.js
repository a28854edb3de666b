// Runs the built command, and opens what it wrote in headless Chromium.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const folder = mkdtempSync(join(tmpdir(), "kprof-browser-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

export const TALLY = ["--definition", "examples/tally/before/definition.kore", "examples/tally/before/full.jsonl.zst"];

// A path in a folder that is removed at exit.
export function scratch(name) {
  return join(folder, name);
}

export function kprof(...words) {
  return execFileSync(join(process.env.KPROF_BUILD ?? "build", "kprof"), words, { encoding: "utf8" });
}

// Writes an HTML report, and gives its address.
export function report(name, ...words) {
  kprof("-o", scratch(name), ...words);
  return pathToFileURL(scratch(name)).href;
}

export function launch() {
  const executablePath = process.env.CHROMIUM || execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
  return chromium.launch({ executablePath });
}

// The page's `problems` list its errors, its dialogs and its requests for anything but itself.
export async function open(browser, address, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, ...options });
  page.problems = [];
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && page.problems.push(message.text()));
  page.on("pageerror", (error) => page.problems.push(error.message));
  page.on("dialog", (dialog) => page.problems.push(dialog.message()) && dialog.dismiss());
  page.on("request", (request) => request.url() !== address.split("#")[0] && page.problems.push(request.url()));
  await page.goto(address);
  return page;
}

// Declares tests of one page. Each also checks that the page had no error and asked for nothing.
export function testsOf(browser, address) {
  return (name, body, options) =>
    test(name, async () => {
      const page = await open(browser, address, options);
      await body(page);
      assert.deepEqual(page.problems, []);
      await page.close();
    });
}

// Waits until the page has acted on changes of size and scroll.
export function settled(page) {
  return page.evaluate(async () => {
    for (let i = 0; i < 3; i++) await new Promise(requestAnimationFrame);
  });
}
