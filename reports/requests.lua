-- Each request that the server got.
local kprof = require "kprof"
local format = require "kprof.format"

local report = kprof.report {
  name = "requests",
  about = "Time, steps and fallbacks for each request",
  options = { { "top", default = 10, about = "rows to show; 0 for all" } },
}

local requests = report:tally {
  of = "request",
  each = true,
  by = { "request", "method", "start", "cut", "steps", "fallbacks", "line", "end_line" },
}

-- Numbers are padded, so that request 9 comes before request 10.
local function natural(id)
  return (id:gsub("%d+", function(digits) return ("0"):rep(20 - #digits) .. digits end))
end

local function in_order(a, b)
  if a.start ~= b.start then return (a.start or 0) < (b.start or 0) end
  if a.order ~= b.order then return a.order < b.order end
  return a.position < b.position
end

local function rows_of(logged)
  local rows = {}
  local kore_shows = logged.timing or logged.timestamps and logged.kore
  for request in requests:each() do
    rows[#rows + 1] = {
      id = request.request,
      method = request.method,
      seconds = request.seconds,
      raw_seconds = request.raw_seconds,
      kore_seconds = kore_shows and request.method and request.kore_seconds or nil,
      steps = request.steps,
      fallbacks = (logged.timing or logged.narration or logged.kore) and request.fallbacks or nil,
      complete = not request.cut,
      one_line = request.line == request.end_line and request.raw_seconds == 0,
      start = request.start,
      order = request.start and "" or natural(request.request or ""),
      position = #rows,
    }
  end
  table.sort(rows, in_order)
  return rows
end

local function time_column(name, title)
  return { name, title = title, show = function(row) return row.one_line and "not logged" or nil end }
end

report:on_finish(function(doc, profile)
  if profile.requests == 0 then return end
  local rows, unfinished = rows_of(profile.logged), 0
  for _, row in ipairs(rows) do unfinished = unfinished + (row.complete and 0 or 1) end
  local columns = {
    { "id", format = "code" },
    "method",
    time_column("seconds", "time"),
    time_column("raw_seconds", "with logging"),
    { "kore_seconds", title = "in Kore", missing = "Add " .. profile.flags.timing .. "." },
    { "steps", missing = "Add " .. profile.flags.steps .. "." },
    "fallbacks",
    { "complete", hidden = unfinished == 0 },
  }

  doc:heading("Requests")
  doc:table { id = "requests", hidden = true, columns = columns, rows = rows }
  local top = report.options.top
  doc:table { columns = columns, rows = rows, top = top, sort = top > 0 and #rows > top and "seconds" or nil }
  if unfinished > 0 then
    doc:note("The log shows no end of ", format.count(unfinished, "request"), ": cancelled, or the log was cut. ",
      "The work until then is counted.")
  end
end)

return report
