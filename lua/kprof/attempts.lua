-- Attempts added up by engine and rule, with nil for what the log's filter left out.
local outcomes = require("kprof").outcomes
local rows = require "kprof.rows"

local attempts = {}

attempts.counts = { "attempts", table.unpack(outcomes) }
attempts.times = { "seconds", "self_seconds", "match_seconds", "condition_seconds", "smt_seconds", "llvm_seconds" }

local FIGURES = rows.concat(attempts.counts, attempts.times,
  { "matched", "inferred", "raw_seconds", "logging_seconds", "own_seconds", "kore_seconds", "gc_seconds", "ticks" },
  { "error_seconds", "self_error_seconds" })
local OF_RULE = { "name", "title", "key", "id", "label", "location", "file", "module", "head" }

---Options that choose among rules, for `attempts.fits`.
---@type kprof.Option[]
attempts.options = {
  { "label", type = "pattern", about = "only rules whose name has this text or Lua pattern" },
  { "id", about = "only rules whose id starts like this" },
  { "kind", choices = { "rewrite", "function", "simplification" }, about = "only rules of this kind" },
  { "engine", choices = { "booster", "kore" }, about = "only attempts by this engine" },
  { "file", about = "only rules whose file's path has this text" },
}

---@class kprof.RuleRow: kprof.Times
---@field engine "booster"|"kore"
---@field kind string
---@field rule kprof.Rule
---@field class string rules whose lines the usual filters keep or drop together
---@field attempts integer?
---@field matched integer?
---@field inferred integer applications that are not logged, but follow from the step
---@field ticks integer?
---@field rough boolean?
---@field [string] any a count for each outcome

---@param row kprof.RuleRow
---@param part kprof.Row
---@param seen table<string, boolean> by class, and by class and outcome
local function count(row, part, seen)
  local class = row.class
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
  local class = row.class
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
  local list, by_rule, seen = times:rows(), {}, {}
  for _, row in ipairs(list) do
    row.attempts, row.matched, row.inferred, row.count = 0, 0, 0, nil
    row.class = row.engine .. (row.kind == "rewrite" and " rewrite" or " equation")
    for _, outcome in ipairs(outcomes) do row[outcome] = 0 end
    local sort = row.engine .. row.kind
    by_rule[sort] = by_rule[sort] or {}
    by_rule[sort][row.rule] = row
  end
  for part in verdicts:each() do count(by_rule[part.engine .. part.kind][part.rule], part, seen) end
  for _, row in ipairs(list) do
    blank_counts(row, seen, logged)
    blank_times(row, logged)
  end
  return list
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

---Declares the tally of what stopped attempts other than a plain mismatch, by engine, rule, outcome and reason.
---@param report kprof.Report
---@return kprof.Tally
function attempts.obstacles(report)
  return report:tally {
    of = "attempt",
    where = { outcome = { "match_unclear", "concreteness", "definedness", "condition_false", "condition_unclear" },
      counted = true },
    by = { "engine", "rule", "outcome", "reason" },
    example = { "file", "line", "text" },
  }
end

---Declares the tally of equations' attempts by engine, rule and outcome, each with a message as its example.
---@param report kprof.Report
---@return kprof.Tally
function attempts.of_equations(report)
  return report:tally {
    of = { "function", "simplification" }, where = { counted = true }, by = { "engine", "rule", "outcome" },
    example = { "text" },
  }
end

---As `attempts.by_rule`, but strict rows, each with its rule's fields.
---@param report kprof.Report
---@return fun(profile: kprof.Profile): kprof.RuleRow[]
function attempts.rows(report)
  local read = attempts.by_rule(report)
  return function(profile)
    local list = read(profile)
    for _, row in ipairs(list) do
      for _, field in ipairs(OF_RULE) do row[field] = row.rule[field] end
    end
    return rows.strict(list, FIGURES, rows.concat(OF_RULE, { "engine", "kind", "rule", "rough", "class" }))
  end
end

---@param row kprof.RuleRow
---@param options table<string, string> the values of `attempts.options`
---@return any fits
function attempts.fits(row, options)
  local rule = row.rule
  return (not options.label or rule.name:find(options.label, 1, true) or rule.name:find(options.label))
    and (not options.id or rule.id:sub(1, #options.id) == options.id)
    and (not options.kind or row.kind == options.kind)
    and (not options.engine or row.engine == options.engine)
    and (not options.file or (rule.file or ""):find(options.file, 1, true))
end

---The column of applications, marked where some are inferred.
---@type kprof.Column
attempts.applied = { "applied", show = function(row) return row.inferred > 0 and { row.applied, "†" } end }

---Explains the marks and gaps in a table of these rows.
---@param doc kprof.Document
---@param profile kprof.Profile
---@param list kprof.RuleRow[]
function attempts.write_legend(doc, profile, list)
  if (rows.sum(list, "inferred") or 0) > 0 then
    doc:text("† inferred from how the step or attempt ended. ", profile.advice "successes")
  end
  if rows.filter(list, function(row) return rawget(row, "attempts") and not rawget(row, "applied") end)[1] then
    doc:note("Outcomes are not logged. ", profile.advice "matches")
  end
end

return attempts
