// The HTML page, on a sample with every kind of block.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { TALLY, launch, open, report } from "./support.js";

const HOSTILE = `</script><img src=x onerror="document.title='broken'">`;

const browser = await launch();
const sample = report("sample.html", "--script", "tests/browser/sample.lua", ...TALLY);
after(() => browser.close());

// Every test also checks that the page had no error and asked for nothing.
function onSample(name, body, options) {
  test(name, async () => {
    const page = await open(browser, sample, options);
    await body(page);
    assert.deepEqual(page.problems, []);
    await page.close();
  });
}

const shownRules = (page) => page.locator(".table tbody tr:visible td:first-child").allTextContents();
const frame = (page, figure, name) => page.locator(`${figure} .level span[title^="${name}:"]`).first();
const focused = (page) => page.evaluate(() => document.activeElement.textContent);

async function share(page, figure, name) {
  const whole = await page.locator(`${figure} .frames`).boundingBox();
  const part = await frame(page, figure, name).boundingBox();
  return Math.round((100 * (part?.width ?? 0)) / whole.width);
}

onSample("a name that looks like markup stays text", async (page) => {
  await page.locator(".flame .level span", { hasText: HOSTILE }).click();
  assert.equal(await page.locator(".flame .status").textContent(), `${HOSTILE}: 3.00 s, 30.0% · details`);
  await page.locator(".flame .status a").click();
  assert.equal(await page.title(), "Profile");
  assert.equal(await page.locator("img").count(), 0);
  assert.equal(await page.locator("script").count(), 1);
  for (const place of ["h2", "nav a", "p", "blockquote", "ol li", "pre", "td", "figcaption", ".stack li", ".bars li",
    ".flame li", ".names div", ".timeline .level span", ".lines li", ".unit", "summary", "dialog h2"]) {
    const texts = await page.locator(place).allTextContents();
    assert.ok(texts.some((text) => text.includes(HOSTILE)), place);
  }
});

onSample("a table sorts by its exact figures, with what is not logged last", async (page) => {
  assert.deepEqual((await shownRules(page)).slice(0, 2), ["lemma-30", "lemma-29"]);
  await page.getByRole("button", { name: /^time/ }).click();
  assert.deepEqual((await shownRules(page)).slice(0, 3), [HOSTILE, "lemma-1", "lemma-2"]);
  await page.keyboard.press("Enter");
  assert.equal(await page.locator("th[aria-sort=ascending]").textContent(), "time");
  await page.getByRole("button", { name: "Show 22 more" }).click();
  const rising = await shownRules(page);
  assert.deepEqual([rising[0], ...rising.slice(-2)], ["lemma-30", HOSTILE, "unlogged"]);
  await page.getByRole("button", { name: /^rule/ }).click();
  assert.deepEqual((await shownRules(page)).slice(9, 11), ["lemma-9", "lemma-10"]);
});

onSample("a filter finds rows that are folded away", async (page) => {
  assert.equal((await shownRules(page)).length, 10);
  await page.getByLabel("Filter rows").fill("UNLOG");
  assert.deepEqual(await shownRules(page), ["unlogged"]);
  assert.equal(await page.locator(".table [role=status]").textContent(), "1 of 32 rows");
  await page.getByLabel("Filter rows").fill("");
  assert.equal((await shownRules(page)).length, 10);
});

onSample("the flame graph zooms and resets", async (page) => {
  const shares = () => Promise.all(["execute", "booster", "simplify"].map((name) => share(page, ".flame", name)));
  assert.deepEqual(await shares(), [60, 40, 40]);
  await frame(page, ".flame", "execute").click();
  assert.deepEqual(await shares(), [100, 67, 0]);
  await page.locator(".flame").getByRole("button", { name: "Reset zoom" }).click();
  assert.deepEqual(await shares(), [60, 40, 40]);
});

onSample("the flame graph's search counts nested frames once", async (page) => {
  await page.getByLabel("Search frames").fill("match");
  assert.equal(await page.locator(".flame [role=status]").textContent(), "2 frames, 50.0%");
  await page.getByLabel("Search frames").fill("m");
  assert.equal(await page.locator(".flame [role=status]").textContent(), "5 frames, 90.0%");
});

onSample("the flame graph works by keyboard", async (page) => {
  await page.getByLabel("Search frames").focus();
  for (const key of ["Tab", "ArrowDown", "ArrowRight"]) await page.keyboard.press(key);
  assert.equal(await focused(page), "simplify");
  await page.keyboard.press("Enter");
  assert.equal(await share(page, ".flame", "simplify"), 100);
  await page.keyboard.press("Escape");
  assert.equal(await share(page, ".flame", "simplify"), 40);
});

onSample("the timeline zooms by dragging, clicking and buttons", async (page) => {
  await page.locator(".timeline .frames").scrollIntoViewIfNeeded();
  const { x, y, width } = await page.locator(".timeline .frames").boundingBox();
  await page.mouse.move(x + 0.2 * width, y + 5);
  await page.mouse.down();
  await page.mouse.move(x + 0.6 * width, y + 5);
  await page.mouse.up();
  assert.equal(await share(page, ".timeline", "booster"), 50);
  assert.ok((await page.locator(".timeline .axis span").allTextContents()).includes("2.5 s"));
  await page.locator(".timeline").getByRole("button", { name: "Reset zoom" }).click();
  await frame(page, ".timeline", "second").click();
  assert.equal(await share(page, ".timeline", "second"), 91);
  await page.getByRole("button", { name: "Zoom out" }).click();
  assert.equal(await share(page, ".timeline", "second"), 45);
});

onSample("a rule's link opens its details beside the report, and Escape returns to the link", async (page) => {
  await page.locator("main > p a").first().click();
  assert.match(await page.locator("dialog").textContent(), /It calls lemma-1/);
  await page.locator("dialog a").click();
  assert.equal(await page.locator("dialog").textContent(), "lemma-1Close\nIt calls nothing.\n");
  await page.keyboard.press("Escape");
  assert.equal(await focused(page), HOSTILE);
  await page.locator("summary").last().click();
  await page.locator("details").getByText("It calls nothing.").waitFor();
});

onSample("the theme follows the system, and the switch overrides it", async (page) => {
  const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  assert.equal(await paper(), "rgb(20, 23, 28)");
  await page.getByRole("button", { name: "Light theme" }).click();
  assert.equal(await paper(), "rgb(255, 255, 255)");
}, { colorScheme: "dark" });

onSample("without JavaScript every row, picture and detail can be read", async (page) => {
  assert.equal((await shownRules(page)).length, 32);
  assert.equal(await share(page, ".flame", "execute"), 60);
  assert.equal(await share(page, ".timeline", "booster"), 40);
  assert.equal(await page.locator("button, input").count(), 0);
  await page.locator("main > p a").first().click();
  await page.getByText("It calls lemma-1").waitFor();
}, { javaScriptEnabled: false });

onSample("a narrow window does not scroll sideways", async (page) => {
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
}, { viewport: { width: 360, height: 700 } });
