-- What changed between two runs:  kprof diff BEFORE AFTER
local checks = require "reports.diff.checks"
local compare = require "reports.diff.compare"
local snapshot = require "reports.diff.snapshot"
local write = require "reports.diff.write"

local report = require("kprof").report {
  name = "diff",
  about = "What changed between two runs; `kprof diff` gives it both",
  preface = false,
  top = 10,
  options = { { "fail_on", repeated = true, about = "fail if this rose, as fallbacks or attempts:10%" } },
}

local wanted = checks.parse(report.options.fail_on)
local after = snapshot.gather(report)
local before = report.baseline and snapshot.gather(report.baseline)
local write_proofs = require("reports.proofs.changes").of(report)

report:on_finish(function(doc, profile)
  if not before then error { usage = "a comparison needs two runs: kprof diff BEFORE AFTER" } end
  local comparison = compare(before(profile.baseline, profile), after(profile, profile.baseline))
  write(doc, comparison, checks.run(wanted, comparison))
  write_proofs(doc, profile)
  for _, check in ipairs(wanted) do
    if not check.passed then report:fail("--fail-on: " .. check.text) end
  end
end)

report:include "haskell-diff"

return report
