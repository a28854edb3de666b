-- What a comparison needs of one run, as plain data. A figure that the log cannot give is nil.
local attempts = require "kprof.attempts"
local cjson = require "cjson"
local counters = require "kprof.counters"

local snapshot = {}

---@class kprof.diff.Rule One rule in one engine.
---@field engine string
---@field class string rules whose lines the usual filters keep or drop together
---@field key string
---@field id string
---@field name string
---@field label string?
---@field location string?
---@field attempts integer?
---@field applied integer?
---@field undecided integer attempts that may have applied too
---@field fallbacks integer
---@field seconds number? without the attempts nested in it

---@class kprof.diff.Snapshot
---@field inputs kprof.Input[]
---@field narrowed string?
---@field logged table<string, boolean>
---@field rules kprof.diff.Rule[]
---@field counts table<string, table<string, boolean>> by count and class: whether the log would show one
---@field causes table<string, integer>? fallbacks
---@field unattributed table<string, integer>? the same, for those that no rule caused
---@field phases table<string, number>? seconds, by "ENGINE PHASE"
---@field methods table<string, integer> requests
---@field unfinished integer
---@field steps integer?
---@field counters table<string, number>

local CLASSES = { "booster rewrite", "booster equation", "kore rewrite", "kore equation" }

local function add(sums, key, amount)
  sums[key] = (sums[key] or 0) + amount
end

---@param rule kprof.Rule
---@param engine string
---@return kprof.diff.Rule
local function describe(rule, engine)
  return {
    engine = engine, class = engine .. (rule.kind == "rewrite" and " rewrite" or " equation"), fallbacks = 0,
    key = rule.key, id = rule.id, name = rule.name, label = rule.label, location = rule.location,
  }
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
---@param rows kprof.RuleRow[]
---@param fallbacks kprof.Tally
local function add_rules(run, rows, fallbacks)
  local in_booster = {}
  for _, row in ipairs(rows) do
    local rule = describe(row.rule, row.engine)
    rule.attempts, rule.applied, rule.seconds = row.attempts, row.applied, row.self_seconds
    rule.undecided = row.unknown or 0
    run.rules[#run.rules + 1] = rule
    if row.engine == "booster" then in_booster[rule.key] = rule end
  end
  find_counts(run)
  if not (run.logged.timing or run.logged.narration or run.logged.kore) then return end
  run.causes, run.unattributed = {}, {}
  for row in fallbacks:each() do
    add(run.causes, row.cause, row.count)
    local rule = row.rule and in_booster[row.rule.key]
    if rule then rule.fallbacks = rule.fallbacks + row.count else add(run.unattributed, row.cause, row.count) end
  end
end

---@param run kprof.diff.Snapshot
---@param requests kprof.Tally
local function add_requests(run, requests)
  for row in requests:each() do
    add(run.methods, row.method or "unknown", row.count)
    run.unfinished = run.unfinished + (row.cut and row.count or 0)
    if row.sum_steps then add(run, "steps", row.sum_steps) end
  end
end

---Declares the tallies, which saved profiles hold too, and gives the function that reads them in `on_finish`.
---@param report kprof.Report
---@return fun(profile: kprof.Profile): kprof.diff.Snapshot
function snapshot.gather(report)
  local rule_rows = attempts.by_rule(report)
  local fallbacks = report:tally { of = "fallback", by = { "cause", "rule" } }
  local times = report:tally { of = "time", by = { "method", "internal", "engine", "phase" } }
  local requests = report:tally { of = "request", by = { "method", "cut" }, measure = { "steps" } }
  local counted = counters.tally(report)
  return function(profile)
    local run = {
      inputs = profile.inputs, narrowed = profile.narrowed, logged = profile.logged,
      rules = {}, counts = { attempts = {}, applied = {} }, methods = {}, unfinished = 0, counters = {},
    }
    add_rules(run, rule_rows(profile), fallbacks)
    add_requests(run, requests)
    for row in times:each() do
      if (row.seconds or 0) > 0 then
        run.phases = run.phases or {}
        add(run.phases, row.engine .. " " .. row.phase, row.seconds)
      end
    end
    for _, counter in ipairs(counters.rows(counted:rows())) do add(run.counters, counter.name, counter.value) end
    return run
  end
end

---@type fun(run: kprof.diff.Snapshot): string
snapshot.encode = cjson.encode

-- cjson reads every number as a float.
local function restore_integers(values)
  for key, value in pairs(values) do
    if type(value) == "table" then restore_integers(value) end
    if type(value) == "number" then values[key] = math.tointeger(value) or value end
  end
  return values
end

---@param text string
---@return kprof.diff.Snapshot
function snapshot.decode(text)
  return restore_integers(cjson.decode(text))
end

return snapshot
