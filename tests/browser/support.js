// Runs the built command, and opens what it wrote in headless Chromium.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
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
  page.on("request", (request) => request.url() !== address && page.problems.push(request.url()));
  await page.goto(address);
  return page;
}
