// The whole profile of Tally, as a user gets it.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { TALLY, kprof, launch, open, report, scratch, settled, testsOf } from "./support.js";

const browser = await launch();
const tally = report("tally.html", ...TALLY);
const onTally = testsOf(browser, tally);
after(() => browser.close());

const tab = (page, name) => page.locator(".tabs > li > a", { hasText: name });
const currentTab = (page) => page.locator(".tabs > li > a[aria-current]").textContent();
const panelClosed = (page) => page.locator("dialog").waitFor({ state: "hidden" });

onTally("opens with the headline and the findings, and keeps the rest behind tabs", async (page) => {
  assert.match(await page.locator(".headline").textContent(), /^The server ran [\d.]+ s: \d+% in /);
  assert.ok((await page.locator("h2:visible").allTextContents()).includes("Findings"));
  assert.equal(await page.locator("#table-rules").isVisible(), false);
  await tab(page, "Rules").click();
  assert.equal(await page.locator("#table-rules").isVisible(), true);
  assert.deepEqual(await page.locator(".sections a:visible").allTextContents(),
    await page.locator("main h2:visible").allTextContents());
  await page.goBack();
  assert.equal(await currentTab(page), "Summary");
});

onTally("every finding leads to evidence that is in view", async (page) => {
  const links = page.locator("section .findings .evidence");
  assert.equal(await links.count(), await page.locator("section .findings > li").count());
  for (const link of await links.all()) {
    await link.click();
    const place = page.locator(new URL(page.url()).hash.split("?")[0]);
    assert.ok(await place.isVisible(), page.url());
    assert.doesNotMatch(await place.textContent(), /(^|\D)0 of \d+ rows/);
    await page.goBack();
  }
});

onTally("without JavaScript has every tab, and every link leads to one place", async (page) => {
  const links = await page.locator("a").evaluateAll((all) => all.map((link) => link.getAttribute("href")));
  const places = await page.locator("[id]").evaluateAll((all) => all.map((place) => `#${place.id}`));
  assert.ok(links.length > 100);
  assert.equal(new Set(places).size, places.length);
  assert.deepEqual(links.filter((link) => !places.includes(link)), []);
  assert.equal(await page.locator("main > section:visible").count(), await page.locator(".tabs > li").count());
}, { javaScriptEnabled: false });

onTally("a rule in the findings leads to its source and its callers, and Back returns step by step", async (page) => {
  await page.locator("section a:visible", { hasText: "xor-absorb" }).first().click();
  assert.match(await page.locator("dialog pre").textContent(), /^rule \[xor-absorb\]/);
  await page.locator("dialog td a", { hasText: "audited-next" }).click();
  assert.equal(await page.locator("dialog h2").textContent(), "TALLY-FUNCTIONS.audited-next");
  await page.goBack();
  assert.equal(await page.locator("dialog h2").textContent(), "TALLY-LEMMAS.xor-absorb");
  await page.goBack();
  await panelClosed(page);
  assert.deepEqual([page.url(), await currentTab(page)], [tally, "Summary"]);
});

test("a rule's address opens its details, which say why it matters", async () => {
  const page = await open(browser, `${tally}#rule-tally-div`);
  assert.match(await page.locator("dialog").textContent(), /Remedy.*5 fallbacks to Kore/s);
  assert.equal(await page.locator("dialog").evaluate((panel) => panel.scrollTop), 0);
  await page.keyboard.press("Escape");
  await panelClosed(page);
  await page.goto(`${tally}#rule-tally-div`);
  await page.locator("dialog").getByRole("link", { name: "Fallbacks", exact: true }).click();
  await panelClosed(page);
  assert.deepEqual(await page.locator("#table-fallbacks tbody tr:visible a").allTextContents(), ["TALLY.div"]);
  assert.deepEqual(page.problems, []);
});

onTally("a rule with a label is found by its location", async (page) => {
  await tab(page, "Rules").click();
  const row = page.locator("#table-rules tbody tr", { hasText: "xor-absorb" }).first();
  await page.locator("#table-rules").getByLabel("Filter rows").fill(await row.getAttribute("data-at"));
  assert.match(await row.getAttribute("data-at"), /^tally\.k:\d+$/);
  assert.equal(await page.locator("#table-rules tbody tr:visible td").first().textContent(), "TALLY-LEMMAS.xor-absorb");
});

onTally("the two clocks are in different tabs, and a request's span leads to its row", async (page) => {
  assert.equal(await page.locator("section:has(figure.flame):has(figure.timeline)").count(), 0);
  await tab(page, "Requests").click();
  await page.getByText("This is the wall clock").waitFor();
  await page.locator('.timeline span[title^="execute 140211835904272-007"]').click();
  await page.locator(".timeline .status a").click();
  assert.deepEqual(await page.locator("#table-requests tbody tr:visible td:first-child").allTextContents(),
    ["140211835904272-007"]);
});

onTally("a name has one colour in all pictures", async (page) => {
  const entries = await page.locator(".legend li").evaluateAll((all) =>
    all.map((entry) => [entry.firstChild.textContent.trim(), entry.className]));
  const colours = new Map(entries);
  assert.ok(colours.size < entries.length);
  assert.deepEqual(entries.filter(([name, colour]) => colours.get(name) !== colour), []);
});

onTally("every tab fits a phone's window", async (page) => {
  for (const link of await page.locator(".tabs > li > a").all()) {
    await link.click();
    await settled(page);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, await link.textContent());
  }
}, { viewport: { width: 360, height: 700 } });

test("a comparison opens with its verdict, and colours better and worse", async () => {
  const runs = ["before", "after"].map((run) => `examples/tally/${run}/full.jsonl.zst`);
  for (const [tone, word] of [["better", "Better"], ["worse", "Worse"]]) {
    kprof("diff", "-o", scratch("diff.html"), ...runs);
    const page = await open(browser, pathToFileURL(scratch("diff.html")).href);
    assert.equal(await page.locator(`h1 + .headline .${tone}`).first().textContent(), word);
    assert.ok((await page.locator(`td .${tone}`).count()) > 0);
    runs.reverse();
  }
});
