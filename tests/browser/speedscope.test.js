import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import Ajv from "ajv";
import { kprof, launch, open, scratch, TALLY } from "./support.js";

const release = new URL("node_modules/speedscope/dist/release/", import.meta.url);
const validate = new Ajv({ strict: false }).compile(
  JSON.parse(readFileSync(new URL("file-format-schema.json", release), "utf8")),
);
const browser = await launch();
after(() => browser.close());

function exported(name, ...words) {
  kprof("export", "-o", scratch(name), ...words);
  return scratch(name);
}

for (const [name, words] of Object.entries({
  "a timed log": TALLY,
  "a log without timestamps": ["examples/tally/before/haskell-log.tar.zst"],
  "a folded export": ["--max-size=4k", ...TALLY],
})) {
  test(`speedscope's schema accepts ${name}`, () => {
    const file = JSON.parse(readFileSync(exported("valid.speedscope.json", ...words), "utf8"));
    assert.ok(validate(file), JSON.stringify(validate.errors));
    delete file.profiles[0].events[0].at;
    assert.ok(!validate(file));
  });
}

for (const name of ["tally.speedscope.json", "tally.trace.json", "tally.folded", "tally.pb.gz"]) {
  test(`speedscope opens ${name} and lists the slow rule`, async () => {
    const page = await open(browser, new URL("index.html", release).href);
    await page.setInputFiles("input[type=file]", exported(name, ...TALLY));
    await page.getByText("Sandwich").click();
    await page.getByText("Total", { exact: true }).click();
    await page.getByText(/^TALLY\.prime/).first().waitFor();
    await page.getByText("logging", { exact: true }).waitFor();
    // It also warns when recursive trace events end at one instant, and then takes them rightly.
    const harmless = /WebGL|GL Driver|on the top of the stack\. Ending /;
    const isSpeedscopes = (problem) => problem.startsWith(release.href) || harmless.test(problem);
    assert.deepEqual(page.problems.filter((problem) => !isSpeedscopes(problem)), []);
    await page.close();
  });
}
