-- The whole run in two pictures: a flame graph of what the time went to, and a timeline of when.
local kprof = require "kprof"
local format = require "kprof.format"

local report = kprof.report {
  name = "overview",
  about = "A flame graph of requests, phases and rules, and a timeline of requests",
  options = {
    { "weight", choices = { "seconds", "attempts" }, about = "the flame graph's widths; seconds if they are logged" },
  },
}

-- Each span gives only its own time, so the stacks add up to the requests.
local stacks = report:tally {
  of = "time", keep = "seconds", limit = 12000, by = { "stack", "phase", "kind", "counted" },
}
local spans = report:tally {
  of = { "request", "call", "fallback" }, each = true, keep = "seconds", limit = 8000,
  by = { "kind", "engine", "method", "start", "request", "cause", "rule" },
}

local ATTEMPTS = { rewrite = true, ["function"] = true, simplification = true }
local LANES = { request = "requests", booster = "Booster", kore = "Kore", fallback = "fallbacks" }
local PHASES = { smt = "SMT", smt_startup = "z3 start", llvm = "LLVM", gc = "GC" }
local COLOURS = {
  fallback = "fallback", match = "match", condition = "condition", SMT = "SMT", ["z3 start"] = "SMT", LLVM = "LLVM",
  GC = "GC",
}

-- A frame is a method, "fallback", an engine's call such as "kore simplify", or "rule:" and a rule's key.
local function label_of(frame)
  local rule = frame:find("^rule:") and kprof.rule(frame:sub(#"rule:" + 1))
  if rule then return format.rule(rule) end
  local engine = LANES[frame:match("^booster") or frame:match("^kore")]
  if not engine then return frame end
  local label = engine .. frame:sub(#engine + 1)
  COLOURS[label] = engine
  return label
end

local function write_flame(doc, by_time)
  local flame, labels = {}, {}
  for row in stacks:each() do
    local stack = { value = row.seconds }
    if not by_time then stack.value = ATTEMPTS[row.kind] and row.counted and row.count or nil end
    for frame in row.stack:gmatch("[^\n]+") do
      labels[frame] = labels[frame] or label_of(frame)
      stack[#stack + 1] = labels[frame]
    end
    if by_time and row.phase ~= "other" then stack[#stack + 1] = PHASES[row.phase] or row.phase end
    flame[#flame + 1] = stack
  end
  local rest = stacks:rest()
  if rest and by_time then flame[#flame + 1] = { "(small stacks)", value = rest.seconds } end
  doc:flame {
    title = (by_time and "Time" or "Attempts") .. " by request, engine and rule",
    stacks = flame, groups = COLOURS, format = by_time and "seconds" or "count",
  }
  if rest and not by_time then doc:note("There are too many stacks to keep, so the counts are lower bounds.") end
end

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
      }
    end
  end
  local cut, rest = cut_pauses(timeline), spans:rest()
  doc:timeline {
    title = profile.logger.seconds > 0 and "Timeline, as the clock ran: with logging" or "Timeline",
    lanes = { LANES.request, LANES.fallback, LANES.booster, LANES.kore }, spans = timeline,
  }
  if cut > 0 then doc:text("The timeline skips ", format.seconds(cut), " of long pauses between requests.") end
  if rest then doc:note("The timeline lacks the ", rest.count, " shortest requests, calls and fallbacks.") end
end

report:section("Overview", function(doc, profile)
  local timed = profile.logged.timestamps
  write_flame(doc, (report.options.weight or timed and "seconds") == "seconds")
  if timed then
    write_timeline(doc, profile)
  else
    doc:text("A timeline needs ", format.code(profile.flags.timestamps), ".")
  end
end)

return report
