-- What a comparison needs of one run, as plain data. A figure that the log cannot give is nil.
local attempts = require "kprof.attempts"
local counters = require "reports.counters.rows"
local rows = require "kprof.rows"

local snapshot = {}

---@class kprof.diff.Rule: kprof.RuleRow
---@field run kprof.diff.Snapshot
---@field fallbacks integer

---@class kprof.diff.Snapshot: kprof.Profile
---@field rules kprof.diff.Rule[]
---@field counts table<string, table<string, boolean>> by count and class: whether the log would show one
---@field causes table<string, integer>? fallbacks
---@field unattributed table<string, integer>? the same, for those that no rule caused
---@field phases table<string, number>? seconds, by "ENGINE PHASE"
---@field methods table<string, integer> requests
---@field unfinished integer
---@field error_seconds number of the whole time
---@field steps integer?
---@field kore_calls integer?
---@field changed_passes integer? simplifications in which Kore changed the state
---@field counters table<string, number>

local NAMED_LATER = { remainder = true, stuck = true, branching = true }
local CLASSES = { "booster rewrite", "booster equation", "kore rewrite", "kore equation" }

---@return table<string, number> sums of `field`, by each row's `key`
local function sums_by(source, key, field)
  local sums = {}
  for _, group in ipairs(rows.group(source, { key = key }, { sum = field })) do sums[group.key] = group.sum end
  return sums
end

-- A rule that a log does not mention was not tried, but only if the log would show such a rule.
---@param run kprof.diff.Snapshot
local function find_counts(run)
  local seen = {}
  for _, rule in ipairs(run.rules) do
    seen[rule.class] = true
    for count, classes in pairs(run.counts) do classes[rule.class] = classes[rule.class] or rule[count] ~= nil end
  end
  for _, class in ipairs(CLASSES) do
    if not seen[class] and run.logged.matches then
      run.counts.attempts[class], run.counts.applied[class] = class ~= "kore rewrite", true
    end
  end
end

---@param run kprof.diff.Snapshot
---@param fallbacks kprof.Tally
---@param other kprof.Profile
local function add_fallbacks(run, fallbacks, other)
  local in_booster = rows.index(rows.filter(run.rules, "engine", "booster"), "rule")
  -- These causes have a rule only under a broad filter, so both logs must have one.
  local broad = run.logged.matches and other.logged.matches and run.logged.kore == other.logged.kore
    and run.servers[1] and other.servers[1] -- a profile of version 1 has none, and names no such rule
  local function is_named(row) return row.rule and (broad or not NAMED_LATER[row.cause]) end
  local by_rule = sums_by(rows.filter(fallbacks, is_named), "rule", "count")
  for _, row in ipairs(run.rules) do
    row.run, row.fallbacks = run, row.engine == "booster" and by_rule[row.rule] or 0
  end
  if not (run.logged.timing or run.logged.narration) then return end -- else they are only lower bounds
  run.causes = sums_by(fallbacks, "cause", "count")
  local ruleless = rows.filter(fallbacks, function(row) return not (is_named(row) and in_booster[row.rule]) end)
  run.unattributed = sums_by(ruleless, "cause", "count")
end

-- A request whose steps are not logged is left out of the sum, so the mean shows whether there is one.
---@param requests kprof.Tally
---@return integer?
local function count_steps(requests)
  for _, row in ipairs(rows.filter(requests, "method", "execute")) do
    if not row.sum_steps or math.abs(row.mean_steps * row.count - row.sum_steps) > 0.5 then return nil end
  end
  return rows.sum(requests, "sum_steps")
end

---@param run kprof.diff.Snapshot
---@param handovers kprof.Tally
local function add_handovers(run, handovers)
  if handovers:missing() or not run.logged.timing then return end
  local passes = rows.filter(handovers, function(row) return row.name == "simplify" or row.name:find("^pass_") end)
  run.kore_calls = rows.sum(handovers, "count") or 0
  if rows.filter(passes, function(row) return row.reason ~= "changed" and row.reason ~= "unchanged" end)[1] then
    return
  end
  run.changed_passes = rows.sum(rows.filter(passes, "reason", "changed"), "count") or 0
end

---Declares the tallies, which saved profiles hold too, and gives the function that reads them in `on_finish`.
---@param report kprof.Report
---@return fun(profile: kprof.Profile, other: kprof.Profile): kprof.diff.Snapshot
function snapshot.gather(report)
  local rule_rows = attempts.by_rule(report)
  local fallbacks = report:tally { of = "fallback", by = { "cause", "rule" } }
  local times = report:tally { of = "time", by = { "method", "internal", "engine", "phase" } }
  local requests = report:tally { of = "request", by = { "method", "cut" }, measure = { "steps" } }
  local handovers = report:tally { of = "handover", by = { "name", "reason" } }
  local counted = counters.tally(report)
  return function(profile, other)
    local timed = rows.filter(times, function(row) return (row.seconds or 0) > 0 end)
    local run = setmetatable({
      rules = rule_rows(profile), counts = { attempts = {}, applied = {} },
      methods = sums_by(requests, function(row) return row.method or "unknown" end, "count"),
      unfinished = rows.sum(rows.filter(requests, "cut"), "count") or 0, steps = count_steps(requests),
      phases = timed[1] and sums_by(timed, function(row) return row.engine .. " " .. row.phase end, "seconds"),
      error_seconds = (rows.group(timed, {})[1] or {}).error_seconds or 0,
      counters = sums_by(counters.rows(counted:rows()), "name", "value"),
    }, { __index = profile })
    add_fallbacks(run, fallbacks, other)
    add_handovers(run, handovers)
    find_counts(run)
    return run
  end
end

return snapshot
