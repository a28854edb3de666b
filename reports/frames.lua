-- The frames that a program opens and closes in its eventlog, as Kore does around its work.
local format = require "kprof.format"
local stacks = require "kprof.stacks"

local report = require("kprof").report {
  name = "frames",
  about = "An eventlog's O and C frames: count, total and self time",
  top = 20,
}

local FLAME_DEPTH = 16

local frames = report:tally { of = "frame", by = { "name" }, measure = { "raw_seconds" }, keep = "seconds" }
local threads = report:tally { of = "frame", by = { "track" }, keep = "seconds" }

-- In the flame graph, a frame at the last depth stands for all that is in it.
local shallow = {}
for depth = 0, FLAME_DEPTH - 2 do shallow[depth + 1] = depth end
local paths = report:tally {
  of = "frame", where = { depth = shallow }, by = { "stack" }, keep = "seconds", limit = 5000,
}
local deep_paths = report:tally {
  of = "frame", where = { depth = FLAME_DEPTH - 1 }, by = { "stack" }, measure = { "raw_seconds" }, limit = 5000,
}

local function write_flame(html)
  local found, deep = stacks.of(paths, "own_seconds"), stacks.of(deep_paths, "sum_raw_seconds")
  stacks.warn_of_rest(html, paths)
  html:flame { title = "Frames", stacks = table.move(deep, 1, #deep, #found + 1, found), format = "seconds" }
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
    id = "frames", rows = rows, sort = "seconds",
    columns = { { "name", format = "code" }, "count", { "seconds", title = "time" }, "self_seconds",
      { "max_seconds", title = "longest", value = "max_raw_seconds" } },
  }
  if frames:rest() then
    doc:note("There are too many names to keep: ", format.count(frames:rest().count, "frame"), " with ",
      format.seconds(frames:rest().self_seconds), " of self time are left out.")
  end
  doc:html_only(write_flame)
  doc:table {
    id = "frame_threads", rows = threads:rows(), sort = "seconds", top = 5, hidden = not threads:rows()[2],
    columns = { { "thread", value = "track" }, { "count", title = "frames" },
      { "seconds", title = "time in frames" } },
  }
end)

return report
