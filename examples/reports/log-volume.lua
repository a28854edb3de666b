-- A callback for each line: what fills the log, to help choose a filter for the next recording.
local kprof = require "kprof"
local report = kprof.report { name = "log-volume", about = "Lines and bytes for each sort of line" }

local rows, by_sort = {}, {}

report:on_line({}, function(line)
  local context = line.context
  local last = context[#context] or "no context"
  local sort = type(last) == "table" and next(last) or last
  if not by_sort[sort] then
    by_sort[sort] = { sort = sort, lines = 0, bytes = 0 }
    rows[#rows + 1] = by_sort[sort]
  end
  local row = by_sort[sort]
  row.lines, row.bytes = row.lines + 1, row.bytes + line.bytes
end)

report:on_finish(function(doc)
  doc:heading("What fills the log")
  doc:table { id = "volume", columns = { "sort", "lines", "bytes" }, rows = rows, sort = "bytes" }
end)

return report
