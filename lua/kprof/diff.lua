-- The script behind `kprof diff`. On the first run it only takes a snapshot, which the command hands to the second.
local cjson = require "cjson"
local checks = require "kprof.diff.checks"
local compare = require "kprof.diff.compare"
local kprof = require "kprof"
local snapshot = require "kprof.diff.snapshot"
local write = require "kprof.diff.write"

local diff = {}

---@return kprof.Report
function diff.report()
  local report = kprof.report {
    name = "diff",
    preface = false,
    options = { { "before" }, { "fail_on", repeated = true }, { "top", default = 10 } },
  }
  local wanted = checks.parse(report.options.fail_on)
  local take = snapshot.gather(report)
  report:on_finish(function(doc, profile)
    if not report.options.before then
      return doc:table { id = "snapshot", hidden = true, rows = { { text = snapshot.encode(take(profile)) } } }
    end
    local before = snapshot.decode(cjson.decode(report.options.before).tables.snapshot[1].text)
    local comparison = compare(before, take(profile))
    write(doc, comparison, checks.run(wanted, comparison), report.options.top)
  end)
  return report
end

return diff
