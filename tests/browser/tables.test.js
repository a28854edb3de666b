// A table of many rules, as a large semantics gives.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { after } from "node:test";
import { launch, report, scratch, settled, testsOf } from "./support.js";

// Rule N is tried once, for 600 - N ms. The last is tried 2,304 times more, and two share a location.
function writeLog() {
  const lines = [];
  let clock = Date.UTC(2026, 0, 1);
  const say = (rule, word, message, wait = 0) => {
    const context = [{ request: "1" }, "booster", "execute", { rewrite: (0xa000000 + rule).toString(16) }, word];
    lines.push(JSON.stringify({ timestamp: new Date(clock).toISOString().slice(0, -1), context, message }));
    clock += wait;
  };
  const attempt = (rule, wait) => {
    say(rule, "detail", `/src/rules.k :  (${rule === 2 ? 1 : rule}, 3)`, wait);
    say(rule, "failure", "Symbols differ");
  };
  for (let rule = 1; rule < 600; rule++) attempt(rule, 600 - rule);
  for (let i = 0; i < 2304; i++) attempt(600, 0);
  writeFileSync(scratch("rules.jsonl"), lines.join("\n") + "\n");
  return scratch("rules.jsonl");
}

const browser = await launch();
const onRules = testsOf(browser, report("rules.html", "--raw-times", "--script", "rules", writeLog()));
after(() => browser.close());

const table = (page) => page.locator("#table-rules");
const shown = (page) => table(page).locator("tbody tr:not([hidden]) td:first-child").allTextContents();
const PHONE = { viewport: { width: 390, height: 700 } };

onRules("the filter covers every rule, and finds a figure without its comma", async (page) => {
  for (const [typed, found] of [["rules.k:599", "rules.k:599"], ["2304", "rules.k:600"], ["2,304", "rules.k:600"]]) {
    await table(page).getByLabel("Filter rows").fill(typed);
    assert.deepEqual(await shown(page), [found]);
  }
});

onRules("sorting covers every rule", async (page) => {
  assert.ok(!(await shown(page)).includes("rules.k:600"));
  await table(page).getByRole("button", { name: "attempts" }).click();
  assert.equal((await shown(page))[0], "rules.k:600");
});

onRules("two rules at one location read differently", async (page) => {
  assert.deepEqual((await shown(page)).slice(0, 3), ["rules.k:1 (a000001)", "rules.k:1 (a000002)", "rules.k:3"]);
});

onRules("Show more leaves the reader at the first new row, and the headings stick", async (page) => {
  const more = table(page).getByRole("button", { name: "Show 580 more" });
  await more.scrollIntoViewIfNeeded();
  const { y } = await more.boundingBox();
  await more.click();
  await settled(page);
  assert.ok(Math.abs((await table(page).locator("tbody tr").nth(20).boundingBox()).y - y) < 20);
  await page.evaluate(() => scrollBy(0, 3000));
  assert.equal(Math.round((await table(page).locator("th").first().boundingBox()).y), 0);
});

onRules("print says which rows it lacks", async (page) => {
  const notice = table(page).getByText("Printed: 20 of 600 rows.");
  assert.ok(await notice.isHidden());
  await page.emulateMedia({ media: "print" });
  assert.ok(await notice.isVisible());
});

onRules("on a phone no figure is seen in part, and a button leads to the other columns", async (page) => {
  const partlySeen = () =>
    table(page).locator(".scroll").evaluate((scroll) => {
      const view = scroll.getBoundingClientRect();
      return [...scroll.querySelector("tbody tr").cells].filter((cell) => {
        const text = document.createRange();
        text.selectNodeContents(cell);
        const { left, right } = text.getBoundingClientRect();
        const crosses = (edge) => left < edge - 1 && right > edge + 1;
        return !cell.align && (crosses(view.left) || crosses(view.right)) && !getComputedStyle(cell).color.endsWith(", 0)");
      }).length;
    });
  await settled(page);
  assert.equal(await partlySeen(), 0);
  assert.ok((await table(page).locator("tbody tr").first().locator(".cut").count()) > 0);
  await table(page).getByRole("button", { name: /more columns? →/ }).click();
  await settled(page);
  assert.ok(await table(page).locator(".scroll").evaluate((scroll) => scroll.scrollLeft > 50));
  assert.equal(await partlySeen(), 0);
}, PHONE);
