-- What `perf stat` counted.
local counters = require "reports.counters.rows"
local format = require "kprof.format"

local report = require("kprof").report {
  name = "counters",
  about = "perf stat's counters, with instructions per cycle",
}

local tally = counters.tally(report)

report:on_finish(function(doc)
  local rows = counters.rows(tally:rows())
  if not rows[1] then
    if not report.quiet then doc:text("No counters. Give kprof the output of ", format.code("perf stat"), ".") end
    return
  end
  doc:heading("Counters")
  doc:table {
    id = "counters", rows = rows, top = false,
    columns = { "name", "value", { "unit", value = function(row) return row.unit or format.none end } },
  }
end)

return report
