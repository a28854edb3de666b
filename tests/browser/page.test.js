// The HTML page, on a sample with every kind of block.
import assert from "node:assert/strict";
import { after } from "node:test";
import { TALLY, launch, report, settled, testsOf } from "./support.js";

const HOSTILE = `</script><img src=x onerror="document.title='broken'">`;

const browser = await launch();
const sample = report("sample.html", "--script", "tests/browser/sample.lua", ...TALLY);
after(() => browser.close());

const onSample = testsOf(browser, sample);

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
  for (const place of [".headline", ".findings h3", ".findings dd", "h2", "nav a", "p", "blockquote", "ol li", "pre", "td", "figcaption", ".stack li", ".bars li",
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
  assert.equal(await page.locator(".flame [role=status]").textContent(), "2 frames, 5.00 s, 50.0%");
  await page.getByLabel("Search frames").fill("m");
  assert.equal(await page.locator(".flame [role=status]").textContent(), "5 frames, 9.00 s, 90.0%");
});

onSample("the flame graph's search leads to each match, the widest first", async (page) => {
  const chosen = () => page.locator(".flame .status").textContent();
  await page.getByLabel("Search frames").pressSequentially("match");
  await page.keyboard.press("Enter");
  assert.equal(await chosen(), "match: 3.00 s, 30.0%");
  assert.equal(await share(page, ".flame", "match"), 100);
  await page.getByRole("button", { name: "Next match" }).click();
  assert.equal(await chosen(), "match: 2.00 s, 20.0%");
});

onSample("a frame's link stays while the pointer crosses other frames to it", async (page) => {
  await frame(page, ".flame", "lemma-1").click();
  const { x, y } = await page.locator(".flame .status a").boundingBox();
  await page.mouse.move(x + 4, y + 4, { steps: 20 });
  await page.mouse.click(x + 4, y + 4);
  assert.equal(await page.locator("dialog h2").textContent(), "lemma-1");
});

onSample("Reset zoom keeps the keyboard's focus", async (page) => {
  await frame(page, ".flame", "execute").click();
  await page.locator(".flame").getByRole("button", { name: "Reset zoom" }).focus();
  await page.keyboard.press("Enter");
  await settled(page);
  assert.deepEqual([await share(page, ".flame", "execute"), await focused(page)], [60, "Reset zoom"]);
});

onSample("a span too narrow for its label shows the end of the id", async (page) => {
  const span = frame(page, ".timeline", "execute 139845421764784-006");
  const [box, label] = [await span.boundingBox(), await span.locator("bdi").boundingBox()];
  assert.ok(label.width > box.width);
  assert.equal(Math.round(label.x + label.width), Math.round(box.x + box.width));
});

onSample("a span leads to its row", async (page) => {
  await frame(page, ".timeline", "second").click();
  await page.locator(".timeline .status a").click();
  assert.deepEqual(await shownRules(page), ["lemma-17"]);
});

onSample("a finding leads to its rule's rows, at an address that can be shared", async (page) => {
  await page.getByRole("link", { name: "See the evidence" }).click();
  assert.equal(new URL(page.url()).hash, "#table-lemmas?lemma-1");
  await page.reload();
  assert.equal((await shownRules(page)).filter((name) => !name.startsWith("lemma-1")).length, 0);
  assert.equal(await page.getByLabel("Filter rows").inputValue(), "lemma-1");
});

onSample("better and worse have their colours", async (page) => {
  const colour = (tone) => page.locator(tone).first().evaluate((node) => getComputedStyle(node).color);
  assert.deepEqual([await colour(".better"), await colour(".worse")], ["rgb(23, 117, 58)", "rgb(194, 43, 43)"]);
});

onSample("the flame graph works by keyboard", async (page) => {
  await page.getByLabel("Search frames").focus();
  for (const key of ["Tab", "Tab", "ArrowDown", "ArrowRight"]) await page.keyboard.press(key);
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
  await page.locator("section > p a").first().click();
  assert.match(await page.locator("dialog").textContent(), /It calls lemma-1/);
  await page.locator("dialog a", { hasText: "lemma-1" }).click();
  assert.equal(await page.locator("dialog h2").textContent(), "lemma-1");
  assert.equal(await page.locator("dialog #rule-lemma-1").textContent(), "\nIt calls nothing.\n");
  await page.keyboard.press("Escape");
  await page.locator("dialog").waitFor({ state: "hidden" });
  assert.equal(await focused(page), HOSTILE);
  await page.locator("summary").last().click();
  await page.locator("details").getByText("It calls nothing.").waitFor();
});

onSample("the theme follows the system, and the switch overrides it, also after a reload", async (page) => {
  const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  assert.equal(await paper(), "rgb(20, 23, 28)");
  await page.getByRole("button", { name: "Light theme" }).click();
  assert.equal(await paper(), "rgb(255, 255, 255)");
  await page.reload();
  assert.equal(await paper(), "rgb(255, 255, 255)");
}, { colorScheme: "dark" });

onSample("without JavaScript every row, picture and detail can be read", async (page) => {
  assert.equal((await shownRules(page)).length, 32);
  assert.equal(await share(page, ".flame", "execute"), 60);
  assert.equal(await share(page, ".timeline", "booster"), 40);
  assert.equal(await page.locator("button, input").count(), 0);
  await page.locator("section > p a").first().click();
  await page.getByText("It calls lemma-1").waitFor();
}, { javaScriptEnabled: false });

onSample("a narrow window does not scroll sideways", async (page) => {
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
}, { viewport: { width: 360, height: 700 } });
