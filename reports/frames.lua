-- The frames that a program opens and closes in its eventlog, as Kore does around its work.
local format = require "kprof.format"
local stacks = require "kprof.stacks"

local report = require("kprof").report {
  name = "frames",
  about = "An eventlog's O and C frames: count, total and self time",
  options = { { "top", default = 20, about = "rows to show; 0 for all" } },
}

local FLAME_DEPTH = 16

local frames = report:tally { of = "frame", by = { "name" }, measure = { "raw_seconds" }, keep = "seconds" }
local threads = report:tally { of = "frame", by = { "track" }, keep = "seconds" }

local shallow = {}
for depth = 1, FLAME_DEPTH do shallow[depth] = depth - 1 end
local paths = report:tally {
  of = "frame", where = { depth = shallow }, by = { "stack" }, measure = { "raw_seconds", "self_seconds" },
  keep = "seconds", limit = 5000,
}

-- The deepest frame drawn stands for all that is in it.
local function flame_stacks()
  local found = {}
  for row in paths:each() do
    local stack = stacks.split(row.stack)
    stack.value = #stack == FLAME_DEPTH and row.sum_raw_seconds or row.sum_self_seconds
    found[#found + 1] = stack
  end
  return found
end

report:on_finish(function(doc)
  local rows = frames:rows()
  if not rows[1] then
    if not report.quiet then
      doc:text("No frames. Kore writes them to the eventlog when it runs with ", format.code("GHCRTS=-l"), ".")
    end
    return
  end
  doc:heading("Frames")
  doc:text("Wall time between each frame's opening and closing, with waiting and GC. Recursion counts once.")
  doc:table {
    id = "frames", rows = rows, sort = "seconds", top = report.options.top,
    columns = { { "name", format = "code" }, "count", { "seconds", title = "time" }, "self_seconds",
      { "max_seconds", title = "longest", value = function(row) return row.max_raw_seconds end } },
  }
  if frames:rest() then
    doc:note("There are too many names to keep: ", format.count(frames:rest().count, "frame"), " with ",
      format.seconds(frames:rest().self_seconds), " of self time are left out.")
  end
  doc:flame { title = "Frames", stacks = flame_stacks(), format = "seconds", only = "html" }
  doc:table {
    id = "frame_threads", rows = threads:rows(), sort = "seconds", top = 5, hidden = not threads:rows()[2],
    columns = { { "thread", value = function(row) return row.track end }, { "count", title = "frames" },
      { "seconds", title = "time in frames" } },
  }
end)

return report
