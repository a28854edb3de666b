-- A callback for each span: the lemmas that cost attempts and never paid off.
local kprof = require "kprof"
local report = kprof.report { name = "idle-lemmas", about = "Lemmas that were tried and never applied" }

local tried, applied = {}, {}

report:on_span({ "simplification", engine = "booster", counted = true }, function(span)
  tried[span.rule] = (tried[span.rule] or 0) + 1
  applied[span.rule] = applied[span.rule] or span.outcome == "applied"
end)

report:on_finish(function(doc)
  local rows = {}
  for rule, attempts in pairs(tried) do
    if not applied[rule] then rows[#rows + 1] = { lemma = rule, attempts = attempts } end
  end
  doc:heading("Idle lemmas")
  doc:table { id = "idle", columns = { "lemma", "attempts" }, rows = rows, sort = "attempts" }
end)

return report
