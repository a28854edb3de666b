-- Each request that the server got.
local format = require "kprof.format"
local rows = require "kprof.rows"

local report = require("kprof").report {
  name = "requests", about = "Time, steps and fallbacks for each request", top = 10,
}

local requests = report:tally {
  of = "request",
  each = true,
  by = { "request", "method", "start", "cut", "steps", "fallbacks", "line", "end_line" },
}

-- Numbers are padded, so that request 9 comes before request 10.
local function natural(row)
  local id = not row.start and row.request or ""
  return (id:gsub("%d+", function(digits) return ("0"):rep(20 - #digits) .. digits end))
end

local function time_column(name, title)
  local function show(row) return row.line == row.end_line and row.raw_seconds == 0 and "not logged" end
  return { name, title = title, show = show }
end

report:section("Requests", function(doc, profile)
  local logged, top = profile.logged, report.options.top
  local all = rows.sort(requests, function(row) return row.start or 0 end, natural)
  local unfinished, kore_shows = rows.sum(all, "cut") or 0, logged.timing or logged.timestamps and logged.kore
  local columns = {
    { "id", format = "code", value = "request" },
    "method",
    time_column("seconds", "time"),
    time_column("raw_seconds", "with logging"),
    { "kore_seconds", title = "in Kore", missing = "Add " .. profile.flags.timing .. ".",
      value = function(row) return kore_shows and row.method and row.kore_seconds or nil end },
    { "steps", missing = "Add " .. profile.flags.steps .. "." },
    { "fallbacks", value = function(row) return logged.fallbacks and row.fallbacks or nil end },
    { "complete", hidden = unfinished == 0, value = function(row) return not row.cut end },
  }
  doc:table { id = "requests", hidden = true, columns = columns, rows = all }
  doc:table { columns = columns, rows = all, sort = top > 0 and #all > top and "seconds" or nil }
  if unfinished > 0 then
    doc:note("The log shows no end of ", format.count(unfinished, "request"), ": cancelled, or the log was cut. ",
      "The work until then is counted.")
  end
end)

return report
