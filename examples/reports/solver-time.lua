-- A declared tally, which C fills without calling Lua: the rules that keep the solver busy.
local kprof = require "kprof"
local report = kprof.report {
  name = "solver-time",
  about = "SMT queries for each rule",
  options = { { "top", default = 5, about = "rules to show" } },
}

local queries = report:tally { of = "smt", where = { rule = true }, by = { "rule" } }

report:on_finish(function(doc)
  doc:heading("Solver time")
  doc:table {
    id = "solver_time",
    columns = { "rule", { "count", title = "queries" }, "seconds" },
    rows = queries:rows(),
    sort = "seconds",
    top = report.options.top,
  }
end)

return report
