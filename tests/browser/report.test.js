// The whole profile of Tally, as a user gets it.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { TALLY, launch, open, report } from "./support.js";

const browser = await launch();
const tally = report("tally.html", ...TALLY);
after(() => browser.close());

test("opens with the findings, with no error and no request", async () => {
  const page = await open(browser, tally);
  assert.equal(await page.locator("main h2").first().textContent(), "Findings");
  assert.deepEqual(await page.locator("nav li").allTextContents(), await page.locator("main > h2").allTextContents());
  assert.deepEqual(page.problems, []);
});

test("every link leads to one place in the page", async () => {
  const page = await open(browser, tally, { javaScriptEnabled: false });
  const links = await page.locator("a").evaluateAll((all) => all.map((link) => link.getAttribute("href")));
  const places = await page.locator("[id]").evaluateAll((all) => all.map((place) => `#${place.id}`));
  assert.ok(links.length > 100);
  assert.equal(new Set(places).size, places.length);
  assert.deepEqual(links.filter((link) => !places.includes(link)), []);
});

test("a rule in the findings leads to its source and its callers", async () => {
  const page = await open(browser, tally);
  await page.locator("main > ol a", { hasText: "xor-absorb" }).first().click();
  assert.match(await page.locator("dialog pre").textContent(), /^rule \[xor-absorb\]/);
  await page.locator("dialog a", { hasText: "audited-next" }).click();
  assert.equal(await page.locator("dialog h2").textContent(), "TALLY-FUNCTIONS.audited-next");
  assert.deepEqual(page.problems, []);
});

test("fits a phone's window", async () => {
  const page = await open(browser, tally, { viewport: { width: 360, height: 700 } });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
});
