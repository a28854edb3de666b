// Remakes the README's picture of the Tally report. From the top of the tree, after tests/run, with pngquant:
//   node tests/browser/screenshot.js
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { TALLY, launch, open, report } from "./support.js";

const browser = await launch();
const page = await open(browser, report("tally.html", ...TALLY), { viewport: { width: 1200, height: 2400 } });
const { y, height } = await page.locator("figure.flame").boundingBox();
await page.setViewportSize({ width: 1200, height: Math.ceil(y + height + 16) });
writeFileSync("docs/images/tally.png", execFileSync("pngquant", ["--nofs", "-"], { input: await page.screenshot() }));
await browser.close();
