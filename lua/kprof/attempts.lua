-- Attempts added up by engine and rule, with nil for what the log's filter left out.
local outcomes = require("kprof").outcomes

local attempts = {}

---@class kprof.RuleRow: kprof.Times
---@field engine "booster"|"kore"
---@field kind string
---@field rule kprof.Rule
---@field attempts integer?
---@field matched integer?
---@field inferred integer applications that are not logged, but follow from the step
---@field ticks integer?
---@field rough boolean?
---@field [string] any a count for each outcome

---@param row { engine: string, kind: string }
---@return string class rules whose lines the usual filters keep or drop together
local function class_of(row)
  return row.engine .. (row.kind == "rewrite" and " rewrite" or " equation")
end

---@param row kprof.RuleRow
---@param part kprof.Row
---@param seen table<string, boolean> by class, and by class and outcome
local function count(row, part, seen)
  local class = class_of(row)
  -- Kore logs a rewrite only when it succeeds. Any other span without a start only restates an attempt.
  if not part.counted and (class ~= "kore rewrite" or part.outcome == "unknown") then return end
  row[part.outcome] = row[part.outcome] + part.count
  row.attempts = row.attempts + part.count
  row.matched = row.matched + (part.matched and part.count or 0)
  row.inferred = row.inferred + (part.inferred and part.outcome == "applied" and part.count or 0)
  seen[class] = true
  seen[class .. " " .. part.outcome] = seen[class .. " " .. part.outcome] or not part.cut
end

---@param row kprof.RuleRow
---@param seen table<string, boolean>
---@param logged table<string, boolean>
local function blank_counts(row, seen, logged)
  local class = class_of(row)
  local started = seen[class] and class ~= "kore rewrite"
  local all_decided = started and not seen[class .. " unknown"]
  for _, outcome in ipairs(outcomes) do
    local failure_is_logged = started and logged.matches and outcome ~= "applied"
    if not (all_decided or failure_is_logged or seen[class .. " " .. outcome]) then row[outcome] = nil end
  end
  if not started then row.attempts = nil end
  if not (all_decided or started and logged.matches) then row.matched = nil end
end

---@param row kprof.RuleRow
---@param logged table<string, boolean>
local function blank_times(row, logged)
  if not logged.failures or not row.attempts then row.match_seconds = nil end
  if not (logged.equations or row.engine == "kore") then row.condition_seconds = nil end
  if not logged[row.engine == "kore" and "kore_smt" or "smt"] then row.smt_seconds = nil end
  if not logged.llvm then row.llvm_seconds = nil end
  if not row.attempts and row.engine ~= "kore" then
    row.seconds, row.raw_seconds, row.self_seconds, row.rough = nil, nil, nil, nil
  end
end

---@param times kprof.Tally
---@param verdicts kprof.Tally
---@param logged table<string, boolean>
---@return kprof.RuleRow[]
local function add_up(times, verdicts, logged)
  local rows, by_rule, seen = {}, {}, {}
  for row in times:each() do
    row.attempts, row.matched, row.inferred, row.count = 0, 0, 0, nil
    for _, outcome in ipairs(outcomes) do row[outcome] = 0 end
    by_rule[row.rule] = by_rule[row.rule] or {}
    rows[#rows + 1], by_rule[row.rule][row.engine .. row.kind] = row, row
  end
  for part in verdicts:each() do count(by_rule[part.rule][part.engine .. part.kind], part, seen) end
  for _, row in ipairs(rows) do
    blank_counts(row, seen, logged)
    blank_times(row, logged)
  end
  return rows
end

---Declares the tallies, and gives the function that reads them in `on_finish`.
---@param report kprof.Report
---@return fun(profile: kprof.Profile): kprof.RuleRow[]
function attempts.by_rule(report)
  local times = report:tally { of = "attempt", by = { "engine", "kind", "rule" } }
  local verdicts = report:tally {
    of = "attempt",
    by = { "engine", "kind", "rule", "outcome", "counted", "matched", "inferred", "cut" },
  }
  return function(profile) return add_up(times, verdicts, profile.logged) end
end

return attempts
