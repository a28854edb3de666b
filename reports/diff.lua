-- What changed between two runs:  kprof diff BEFORE AFTER
local checks = require "kprof.diff.checks"
local compare = require "kprof.diff.compare"
local snapshot = require "kprof.diff.snapshot"
local write = require "kprof.diff.write"

local report = require("kprof").report {
  name = "diff",
  about = "What changed between two runs; `kprof diff` gives it both",
  preface = false,
  options = {
    { "fail_on", repeated = true, about = "fail if this rose, as fallbacks or attempts:10%" },
    { "top", default = 10, about = "rows to show; 0 for all" },
  },
}

local wanted = checks.parse(report.options.fail_on)
local after = snapshot.gather(report)
local before = report.baseline and snapshot.gather(report.baseline)

report:on_finish(function(doc, profile)
  if not before then error { usage = "a comparison needs two runs: kprof diff BEFORE AFTER" } end
  local comparison = compare(before(profile.baseline), after(profile))
  write(doc, comparison, checks.run(wanted, comparison), report.options.top)
  for _, check in ipairs(wanted) do
    if not check.passed then report:fail("--fail-on: " .. check.text) end
  end
end)

return report
