-- What the time went to: a flame graph of requests, engines, rules and phases.
local kprof = require "kprof"
local format = require "kprof.format"
local phases = require "kprof.phases"

local report = kprof.report {
  name = "flame",
  about = "A flame graph of requests, phases and rules",
  options = {
    { "weight", choices = { "seconds", "attempts" }, about = "the flame graph's widths; seconds if they are logged" },
  },
}

-- Each span gives only its own time, so the stacks add up to the requests.
local stacks = report:tally {
  of = "time", keep = "seconds", limit = 12000, by = { "stack", "phase", "kind", "counted" },
}

local ATTEMPTS = { rewrite = true, ["function"] = true, simplification = true }

-- The frames that have a colour of their own; the others have their parent's.
local groups = { fallback = "fallback" }
for _, phase in ipairs(phases.order) do groups[phases.title(phase)] = phases.title(phase) end

-- A frame is a method, "fallback", an engine's call such as "kore simplify", or "rule:" and a rule's key.
local function label_of(frame)
  local rule = frame:find("^rule:") and kprof.rule(frame:sub(#"rule:" + 1))
  if rule then return format.rule(rule) end
  local engine = frame:match("^booster") or frame:match("^kore")
  if not engine then return frame end
  local label = phases.title(engine) .. frame:sub(#engine + 1)
  groups[label] = phases.title(engine)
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
    if by_time and row.phase ~= "other" then stack[#stack + 1] = phases.title(row.phase) end
    flame[#flame + 1] = stack
  end
  local rest = stacks:rest()
  if rest and by_time then flame[#flame + 1] = { "(small stacks)", value = rest.seconds } end
  doc:flame {
    title = (by_time and "Time" or "Attempts") .. " by request, engine and rule",
    stacks = flame, groups = groups, format = by_time and "seconds" or "count",
  }
  if rest and not by_time then doc:note("There are too many stacks to keep, so the counts are lower bounds.") end
end

report:section("Flame graph", function(doc, profile)
  write_flame(doc, (report.options.weight or profile.logged.timestamps and "seconds") == "seconds")
end)

return report
