-- What `perf stat` counted. Several runs stand side by side.
local counters = require "reports.counters.rows"
local format = require "kprof.format"
local rows = require "kprof.rows"

local report = require("kprof").report {
  name = "counters",
  about = "perf stat's counters, with instructions per cycle",
}

local RUNS_IN_PROSE = 6

-- `number` counts the runs in one file. Older saved profiles have only the sums.
local by_run = report:tally {
  of = "counter", where = { source = "perf-stat" }, by = { "file", "number", "name", "reason" },
  measure = { "weight", "spread" },
}
local sums = counters.tally(report)

local function runs_of(tally)
  local runs = rows.group(tally, { "file", "number" })
  for _, run in ipairs(runs) do
    local is_shared = #rows.filter(runs, "file", run.file) > 1
    run.name = run.file and run.file .. (is_shared and (", run %d"):format((run.number or 0) + 1) or "")
    run.counters = counters.rows(run.parts)
    for _, counter in ipairs(run.counters) do counter.run, counter.file = run.name, run.file end
  end
  return runs
end

local UNIT = { "unit", value = function(row) return row.unit or format.none end }

local function column_of(run, number, title)
  local by_name = rows.index(run.counters, "name")
  return { "run_" .. number, title = title, align = "right", value = function(row)
    local counter = by_name[row.name] and by_name[row.name][1]
    if not counter then return format.none end
    return format.number(counter.value) .. (counter.spread and " ± " .. format.percent(counter.spread) or "")
  end }
end

report:on_finish(function(doc)
  local runs = runs_of(by_run:missing() and sums or by_run)
  if not runs[1] then
    return report.quiet or doc:text("No counters. Give kprof the output of ", format.code "perf stat", ".")
  end
  local all, columns = {}, { "name" }
  for i, run in ipairs(runs) do
    table.move(run.counters, 1, #run.counters, #all + 1, all)
    if i <= RUNS_IN_PROSE then columns[i + 1] = column_of(run, i, runs[2] and format.code(run.name) or "value") end
  end
  columns[#columns + 1] = UNIT
  doc:heading("Counters")
  doc:table { rows = rows.group(all, { "name", "unit" }), columns = columns, top = false }
  if #runs > RUNS_IN_PROSE then
    doc:note("Only JSON has the other ", format.count(#runs - RUNS_IN_PROSE, "run"), ".")
  end
  doc:table { id = "counters", hidden = true, rows = all, columns = { "name", "value", UNIT, "spread", "file", "run" } }
end)

return report
