// Remakes the README's picture of the example suite's report. From the top of the tree, after tests/run, with pngquant:
//   node tests/browser/screenshot.js
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { launch, open, report } from "./support.js";

const browser = await launch();
const words = ["examples/suite/parallel/logs", "examples/suite/parallel/proofs.tar.zst"];
const page = await open(browser, report("suite.html", ...words), { viewport: { width: 1280, height: 2400 } });
const { y, height } = await page.locator(".findings > li").nth(1).boundingBox();
await page.setViewportSize({ width: 1280, height: Math.ceil(y + height + 8) });
writeFileSync("docs/images/suite.png", execFileSync("pngquant", ["--nofs", "-"], { input: await page.screenshot() }));
await browser.close();
