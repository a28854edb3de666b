-- --fail-on: limits on how much a figure may rise.
local format = require "kprof.format"
local rows = require "kprof.rows"

local checks = {}

---@class kprof.diff.Check
---@field check string as the user wrote it
---@field figure string
---@field limit number
---@field relative boolean the limit is a percentage
---@field before number?
---@field after number?
---@field passed boolean?
---@field text string?

local FIGURES = {
  "fallbacks", "kore_calls", "changed_passes", "attempts", "steps", "requests", "time", "instructions", "stopped",
}

---@param text string
---@return kprof.diff.Check
local function parse(text)
  local figure, rest = text:match("^([%a_-]*)(.*)$")
  figure = figure:gsub("-", "_")
  local amount, percent = rest:match("^[:=>+ ]+([%d.]+)(%%?)$")
  local limit = rest == "" and 0 or tonumber(amount or "")
  local is_figure = rows.filter(FIGURES, function(name) return name == figure end)[1]
  if not (is_figure and limit) or figure == "stopped" and percent == "%" then
    error({ usage = ("--fail-on takes one of %s, and a limit such as attempts:10%% or fallbacks:2; not '%s'"):format(
      table.concat(FIGURES, ", "), text) })
  end
  return { check = text, figure = figure, limit = limit, relative = percent == "%" }
end

---@param values string[] each may list several, with commas
---@return kprof.diff.Check[]
function checks.parse(values)
  local parsed = {}
  for _, value in ipairs(values) do
    for text in (value .. ","):gmatch("%s*(.-)%s*,") do parsed[#parsed + 1] = parse(text) end
  end
  return parsed
end

---@param comparison kprof.diff.Comparison
---@param name string
---@return kprof.diff.Figure
local function figure_of(comparison, name)
  if name == "stopped" then return { name = name, before = 0, after = comparison.stopped } end
  -- perf adds such as ":u" to a counter's name.
  local function is_named(figure) return figure.name:gsub(":%a+$", "") == name end
  return rows.filter(rows.concat(comparison.totals, comparison.counters), is_named)[1] or { name = name }
end

---@param check kprof.diff.Check
---@return string
local function account(check)
  local show = check.figure == "time" and format.seconds or format.count
  local limit = check.relative and format.number(check.limit) .. "%" or show(check.limit)
  local verdict = ("%s the limit of %s"):format(check.passed and "within" or "over", limit)
  if check.figure == "stopped" then return format.count(check.after, "rule") .. " stopped applying, " .. verdict end
  if check.after <= check.before then
    return ("%s did not rise: %s, then %s"):format(check.figure, show(check.before), show(check.after))
  end
  return ("%s rose from %s to %s, %s"):format(check.figure, show(check.before), show(check.after), verdict)
end

---A check that the logs cannot answer fails, or a wrong filter would pass every one for ever.
---@param wanted kprof.diff.Check[]
---@param comparison kprof.diff.Comparison
---@return kprof.diff.Check[]
function checks.run(wanted, comparison)
  for _, check in ipairs(wanted) do
    local figure = figure_of(comparison, check.figure)
    check.before, check.after = figure.before, figure.after
    if check.before and check.after then
      check.passed = 100 * (check.after - check.before) <= check.limit * (check.relative and check.before or 100)
      check.text = account(check)
    else
      check.passed, check.text = false, check.figure .. " cannot be checked: not logged in both runs"
    end
  end
  return wanted
end

return checks
