-- Keeps luck out of the ranking of rules. The server's clock ticks every few milliseconds, so a cheap rule's time is
-- that of the ticks which happened to fall into it. Where it is no more than chance explains, what as many matches
-- take on average is the better estimate. docs/time.md has the details.
local chance = {}

-- In standard errors, were ticks evenly spaced. They are not, so this is about three.
local ERRORS = 4

-- With fewer attempts, a single long one is no outlier.
local MANY_ATTEMPTS = 20

-- The most that is put down to luck: two pauses, or one tick that comes very late.
local PAUSES, LATE_TICK = 2.5, 20

---@class kprof.Average what one match of an engine takes
---@field seconds number
---@field raw_seconds number
---@field ticks number

---@param report kprof.Report
---@return kprof.Tally
function chance.declare(report)
  return report:tally { of = "time", by = { "method", "internal", "engine", "phase" } }
end

---@param phases kprof.Tally
---@return kprof.Average? average of Booster's matches; Kore's differ too much from each other
local function average_match(phases)
  local sum = { count = 0, seconds = 0, raw_seconds = 0, ticks = 0 }
  for row in phases:each() do
    if row.engine == "booster" and row.phase == "match" and row.seconds then
      for field in pairs(sum) do sum[field] = sum[field] + row[field] end
    end
  end
  if sum.count == 0 then return nil end
  return { seconds = sum.seconds / sum.count, raw_seconds = sum.raw_seconds / sum.count, ticks = sum.ticks / sum.count }
end

-- A rule that is slow gets many ticks. One that got as few as any other, but a long one, was hit by a pause.
---@param row kprof.RuleRow
---@param average kprof.Average
---@param profile kprof.Profile
---@return number seconds that are the pause's and not the rule's
local function paused_for(row, average, profile)
  local ticks = row.attempts * average.ticks
  local sampled = row.seconds - (row.smt_seconds or 0) - (row.llvm_seconds or 0)
  local excess = sampled - row.ticks * profile.resolution
  local unlucky = row.attempts >= MANY_ATTEMPTS and row.ticks <= ticks + ERRORS * math.sqrt(math.max(1, ticks))
    and excess <= math.max(PAUSES * (profile.pause_seconds or 0), LATE_TICK * profile.resolution)
  return unlucky and math.max(0, excess) or 0
end

---@param row kprof.RuleRow
---@param seconds number to take off its sampled parts, in proportion
local function shorten(row, seconds)
  local sampled = row.seconds - (row.smt_seconds or 0) - (row.llvm_seconds or 0)
  for _, part in ipairs { "match_seconds", "condition_seconds" } do
    if row[part] then row[part] = row[part] * (1 - seconds / sampled) end
  end
  row.seconds, row.self_seconds = row.seconds - seconds, math.max(0, row.self_seconds - seconds)
end

---@param row kprof.RuleRow
---@param average kprof.Average
---@param profile kprof.Profile
local function steady(row, average, profile)
  local tick = profile.resolution
  local spread = ERRORS * math.sqrt(tick * math.max(tick, row.attempts * average.raw_seconds))
  local paused = paused_for(row, average, profile)
  if paused > 0 then shorten(row, paused) end
  local difference = row.attempts * average.seconds - row.match_seconds
  if math.abs(difference) <= spread then
    local change = math.min(difference, math.max(0, row.raw_seconds - row.gc_seconds - row.seconds))
    row.match_seconds, row.seconds = math.max(0, row.match_seconds + change), math.max(0, row.seconds + change)
    row.self_seconds = math.max(0, math.min(row.self_seconds + change, row.seconds))
  end
  row.rough = row.rough or row.seconds < spread
end

---@param phases kprof.Tally from `declare`
---@param profile kprof.Profile
---@return fun(row: kprof.RuleRow) steady changes the row's times in place
function chance.steadier(phases, profile)
  local average = profile.resolution and not profile.raw_times and average_match(phases)
  return function(row)
    if average and row.engine == "booster" and row.match_seconds and row.attempts and row.seconds then
      steady(row, average, profile)
    end
  end
end

return chance
