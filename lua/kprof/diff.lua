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
    local this = snapshot.encode(take(profile))
    if not report.options.before then
      return doc:table { id = "snapshot", hidden = true, rows = { { text = this } } }
    end
    -- Both go through JSON, so that equal times are rounded alike.
    local before = cjson.decode(report.options.before).tables.snapshot[1].text
    local comparison = compare(snapshot.decode(before), snapshot.decode(this))
    write(doc, comparison, checks.run(wanted, comparison), report.options.top)
  end)
  return report
end

return diff
