-- Each request that the server got.
local kprof = require "kprof"
local format = require "kprof.format"
local rows = require "kprof.rows"

local report = kprof.report {
  name = "requests", about = "Time, steps and fallbacks for each request", top = 10,
}

-- A page has at most 1,000 rows, and only JSON has them all.
local MOST_FOR_HTML = 4000

local endings = report:tally { of = "request", by = { "ending", "cut" } }
local requests = report:tally {
  of = "request", each = true, keep = "seconds", limit = kprof.only_format == "html" and MOST_FOR_HTML or 0,
  by = { "request", "method", "start", "cut", "steps", "fallbacks", "line", "end_line", "server", "proof", "node",
    "ending", "slack_seconds" },
}

-- Numbers are padded, so that request 9 comes before request 10.
local function natural(row)
  local id = not row.start and row.request or ""
  return (id:gsub("%d+", function(digits) return ("0"):rep(20 - #digits) .. digits end))
end

-- Without its end, a request ran at least to its last line, and at most until the server's next request.
local function at_most(row)
  if row.ending == "logged" then return row.seconds end
  return row.seconds and (row.slack_seconds or 0) > 0 and row.seconds + row.slack_seconds or nil
end

local function write_endings(doc, profile)
  local by_ending = rows.index(endings, function(row) return row.ending or row.cut and "cancelled" or nil end)
  local function counted(ending) return format.count(rows.sum(by_ending[ending], "count"), "request") end
  if by_ending.cancelled then
    doc:note("The server went on without finishing ", counted "cancelled",
      ": cancelled, or failed. The work until then is counted.")
  end
  if by_ending.lost then
    doc:note("The log ends inside ", counted "lost",
      ", with no line of a shutdown. A server that is killed or stopped by SIGTERM, as pyk does it, loses its last ",
      "lines; ", format.code("kprof record"), " keeps them. The work until then is counted.")
  end
  if by_ending.unlogged and profile.logged.timestamps then
    doc:note("The log does not show when ", counted "unlogged", " ended, so it gives only ",
      "bounds for the time. ", profile.advice "timing")
  end
end

report:section("Requests", function(doc, profile)
  local top = report.options.top
  local all = rows.sort(requests, function(row) return row.start or 0 end, natural)
  local function kore_seconds(row)
    local logged = profile.logged_by(row.server)
    return (logged.timing or logged.timestamps and logged.kore) and row.method and row.kore_seconds or nil
  end
  local bounded = rows.filter(all, function(row) return (row.slack_seconds or 0) > 0 end)[1]
  local columns = {
    { "id", format = "code", value = "request" },
    { "proof", format = "code", hidden = not rows.filter(all, "proof")[1] },
    { "node", hidden = not rows.filter(all, "node")[1], show = function(row) return not row.node and format.none end },
    "method",
    { "seconds", title = bounded and "at least" or "time" },
    { "most_seconds", title = "at most", hidden = not bounded, value = at_most },
    { "raw_seconds", title = "with logging" },
    { "kore_seconds", title = "in Kore", missing = tostring(profile.advice "timing"), value = kore_seconds },
    { "steps", missing = tostring(profile.advice "steps") },
    { "fallbacks", value = function(row) return profile.logged_by(row.server).fallbacks and row.fallbacks or nil end },
    { "complete", hidden = not rows.filter(all, "cut")[1], value = function(row) return not row.cut end },
    { "server", hidden = true }, { "ending", hidden = true },
  }
  doc:table { id = "requests", hidden = true, columns = columns, rows = all }
  local rest = requests:rest()
  local sort = bounded and not rest and "most_seconds" or "seconds"
  doc:table { columns = columns, rows = all, sort = (rest or top > 0 and #all > top) and sort or nil,
    total = rest and #all + rest.count }
  write_endings(doc, profile)
end)

return report
