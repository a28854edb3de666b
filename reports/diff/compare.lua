-- What differs between two snapshots. No change is claimed where either log cannot give the figure.
local pair_rules = require "reports.diff.pairing"
local rows = require "kprof.rows"

---@class kprof.diff.Change
---@field group "fallbacks"|"applying"|"attempts"|"applied"|nil the first of these in which it changed
---@field size number how much it changed in that
---@field [string] any engine, name, location, and each count and `seconds` with `_before` and `_after`

---@class kprof.diff.Figure
---@field name string
---@field before number?
---@field after number?
---@field noise number? of a time

---@class kprof.diff.Comparison
---@field before kprof.diff.Snapshot
---@field after kprof.diff.Snapshot
---@field rules kprof.diff.Change[] all of them
---@field changes kprof.diff.Change[] those with a group, weightiest first
---@field totals kprof.diff.Figure[]
---@field stopped integer? rules that applied before, and in neither engine now
---@field only table<"before"|"after", string[]> what only that run's filter lets through
---@field same_filter boolean
---@field time kprof.diff.Figure
---@field causes kprof.diff.Figure[]
---@field unattributed kprof.diff.Figure[]
---@field phases kprof.diff.Figure[]
---@field methods kprof.diff.Figure[]
---@field counters kprof.diff.Figure[]

local RANKS = { fallbacks = 1, applying = 2, attempts = 3, applied = 4 }

-- What a filter lets through, as far as that does not also depend on what the proof did.
local FILTERED = {
  { "timestamps", "timestamps" }, { "timing", "the server's timings" }, { "rewrites", "rewrite attempts" },
  { "equations", "equation attempts" }, { "failures", "failed attempts" }, { "matches", "matches" },
  { "successes", "applications" }, { "terms", "whole configurations" },
}

---@return number? sum nil if a row lacks the field
local function sum(list, field)
  return #rows.filter(list, field) == #list and (rows.sum(list, field) or 0) or nil
end

-- Where applications are inferred, some attempts stay undecided, and could make up the whole difference.
---@param change kprof.diff.Change
---@param pair kprof.diff.Pair
local function drop_doubtful_applications(change, pair)
  local before, after = change.applied_before, change.applied_after
  if not (before and after) then return end
  local function undecided(side) return rows.sum(side, "unknown") or 0 end
  if before < after and before + undecided(pair.before) >= after then change.applied_before = nil end
  if after < before and after + undecided(pair.after) >= before then change.applied_after = nil end
end

---@param pair kprof.diff.Pair
---@param runs table<string, kprof.diff.Snapshot>
---@return kprof.diff.Change
local function measure(pair, runs)
  local rule, class = pair.named.rule, pair.named.class
  local change = { identity = pair.identity, engine = pair.engine, name = rule.name, location = rule.location }
  for side, run in pairs(runs) do
    local known = {
      attempts = run.counts.attempts[class],
      applied = run.counts.applied[class],
      fallbacks = run.causes and run.logged.aborts,
      seconds = run.logged.timestamps and (run.counts.attempts[class] or #pair[side] > 0),
    }
    for field, is_known in pairs(known) do
      change[field .. "_" .. side] = is_known and sum(pair[side], field:gsub("^seconds", "self_%0")) or nil
    end
  end
  change.error_seconds = rows.sum(pair.parts, "self_error_seconds") or 0
  drop_doubtful_applications(change, pair)
  return change
end

local function distance(change, count)
  local before, after = change[count .. "_before"], change[count .. "_after"]
  return before and after and math.abs(after - before) or 0
end

-- A fallback is a step that Kore takes instead, so Kore's applications of that rule are the same news.
---@param change kprof.diff.Change
---@param falls_back_differently table<string, any>
local function classify(change, falls_back_differently)
  local applied = distance(change, "applied")
  local began_or_stopped = applied > 0 and (change.applied_before == 0 or change.applied_after == 0)
  if distance(change, "fallbacks") > 0 then
    change.group, change.size = "fallbacks", distance(change, "fallbacks")
  elseif began_or_stopped and not falls_back_differently[change.identity] then
    change.group, change.size = "applying", applied
  elseif distance(change, "attempts") > 0 then
    change.group, change.size = "attempts", distance(change, "attempts")
  elseif applied > 0 then
    change.group, change.size = "applied", applied
  end
end

---@param rules kprof.diff.Change[]
---@return kprof.diff.Change[]
local function changes_among(rules)
  local function falls_back_differently(change) return distance(change, "fallbacks") > 0 end
  local moved = rows.index(rows.filter(rules, falls_back_differently), "identity")
  for _, change in ipairs(rules) do classify(change, moved) end
  local function rank(change) return RANKS[change.group] end
  return rows.sort(rows.filter(rules, "group"), rank, "-size", "name", "engine", "identity")
end

-- Over the rules for which both logs give the count.
---@param rules kprof.diff.Change[]
---@return kprof.diff.Figure
local function total_of(rules, name, count)
  local known = rows.filter(rows.filter(rules, count .. "_before"), count .. "_after")
  return { name = name, before = rows.sum(known, count .. "_before"), after = rows.sum(known, count .. "_after") }
end

---@param rules kprof.diff.Change[]
---@return integer?
local function count_stopped(rules)
  local applied, applies, stopped = {}, {}, nil
  for _, change in ipairs(rules) do
    if change.applied_before and change.applied_after then stopped = 0 end
    if (change.applied_before or 0) > 0 then applied[change.identity] = true end
    if change.applied_after ~= 0 then applies[change.identity] = true end
  end
  for identity in pairs(stopped and applied or {}) do stopped = stopped + (applies[identity] and 0 or 1) end
  return stopped
end

---@param before table<string, number>?
---@param after table<string, number>?
---@param absent number? the figure for a name that one side lacks
---@return kprof.diff.Figure[] figures by name
local function side_by_side(before, after, absent)
  local figures = {}
  for _, amounts in ipairs { before or {}, after or {} } do
    for name in pairs(amounts) do figures[#figures + 1] = { name = name } end
  end
  return rows.map(rows.sort(rows.group(figures, { "name" }), "name"), function(figure)
    local name = figure.name
    return { name = name, before = before and (before[name] or absent), after = after and (after[name] or absent) }
  end)
end

---@param run kprof.diff.Snapshot
---@param other kprof.diff.Snapshot
---@return string[]
local function logged_only_by(run, other)
  return rows.map(FILTERED, function(sort) return run.logged[sort[1]] and not other.logged[sort[1]] and sort[2] end)
end

---@param before kprof.diff.Snapshot
---@param after kprof.diff.Snapshot
---@return kprof.diff.Comparison
return function(before, after)
  local runs = { before = before, after = after }
  local rules = rows.map(pair_rules(before, after), function(pair) return measure(pair, runs) end)
  local compared = {
    before = before, after = after, rules = rules, changes = changes_among(rules), stopped = count_stopped(rules),
    only = { before = logged_only_by(before, after), after = logged_only_by(after, before) },
    counters = side_by_side(before.counters, after.counters),
  }
  for _, field in ipairs { "causes", "unattributed", "phases", "methods" } do
    compared[field] = side_by_side(before[field], after[field], 0)
  end
  local function summed(name, field)
    local figures = compared[field]
    return {
      name = name, before = before[field] and sum(figures, "before"), after = after[field] and sum(figures, "after"),
    }
  end
  compared.time = summed("time", "phases")
  compared.totals = {
    summed("fallbacks", "causes"),
    { name = "kore_calls", before = before.kore_calls, after = after.kore_calls },
    { name = "changed_passes", before = before.changed_passes, after = after.changed_passes },
    total_of(rules, "attempts", "attempts"),
    total_of(rules, "applications", "applied"),
    { name = "steps", before = before.steps, after = after.steps },
    summed("requests", "methods"),
    compared.time,
  }
  compared.same_filter = #compared.only.before + #compared.only.after == 0
  compared.time.noise = compared.same_filter and before.error_seconds + after.error_seconds or math.huge
  return compared
end
