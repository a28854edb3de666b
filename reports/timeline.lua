-- When things happened: requests, fallbacks and the engines' calls on the wall clock.
local format = require "kprof.format"

local report = require("kprof").report { name = "timeline", about = "A timeline of requests, calls and fallbacks" }

local spans = report:tally {
  of = { "request", "call", "fallback" }, each = true, keep = "seconds", limit = 8000,
  by = { "kind", "engine", "method", "start", "request", "cause", "rule" },
}

local LANES = { request = "requests", booster = "Booster", kore = "Kore", fallback = "fallbacks" }

local function span_label(row)
  if row.kind == "request" then return { row.method or "request", " ", row.request or "" } end
  if row.kind == "fallback" then return { row.cause or "unknown", row.rule and { " in ", row.rule } or "" } end
  return row.method
end

-- Hours between two runs would leave nothing of either to see, so pauses longer than all the work are taken out.
local function cut_pauses(timeline)
  table.sort(timeline, function(a, b) return a.from < b.from or a.from == b.from and a.order < b.order end)
  local work, cut, reached = 0, 0, nil
  for _, span in ipairs(timeline) do
    if span.lane == LANES.request then work = work + (span.to - span.from) end
  end
  for _, span in ipairs(timeline) do
    if reached and work > 0 and span.from - reached > work then cut = cut + (span.from - reached) end
    reached = math.max(reached or span.to, span.to)
    span.from, span.to = span.from - cut, span.to - cut
  end
  return cut
end

local function write_timeline(doc, profile)
  local timeline = {}
  for row in spans:each() do
    local lane = LANES[row.kind == "call" and row.engine or row.kind]
    if lane and row.start and row.raw_seconds then
      timeline[#timeline + 1] = {
        lane = lane, from = row.start, to = row.start + row.raw_seconds, label = span_label(row), order = #timeline,
        table = "requests", find = row.request,
      }
    end
  end
  local cut, rest = cut_pauses(timeline), spans:rest()
  if timeline[1] and profile.logger.seconds > 0 and not profile.raw_times then
    doc:text("This is the wall clock, so it includes the ", format.seconds(profile.logger.seconds),
      " of logging that the other times leave out.")
  end
  doc:timeline { lanes = { LANES.request, LANES.fallback, LANES.booster, LANES.kore }, spans = timeline }
  if cut > 0 then doc:text("The timeline skips ", format.seconds(cut), " of long pauses between requests.") end
  if rest then doc:note("The timeline lacks the ", rest.count, " shortest requests, calls and fallbacks.") end
end

report:section("Timeline", function(doc, profile)
  if profile.logged.timestamps then return write_timeline(doc, profile) end
  doc:text("A timeline needs ", format.code(profile.flags.timestamps), ".")
end)

return report
