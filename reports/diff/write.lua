-- The document of `kprof diff`. Counts lead, because times are noisy.
local format = require "kprof.format"
local rows = require "kprof.rows"
local signed = require "reports.diff.signed"

local GROUPS = {
  { "fallbacks", "Fallbacks" }, { "applying", "Began or stopped applying" }, { "attempts", "Attempts" },
  { "applied", "Other applications" },
}

-- The totals of which less is better. Steps and requests only say whether the work was the same.
local COSTS = {
  kore_calls = { "call of Kore", "calls of Kore" }, fallbacks = { "fallback", "fallbacks" }, time = {},
  changed_passes = { "pass that needs Kore", "passes that need Kore" }, attempts = { "attempt", "attempts" },
}

-- A rule's time is shown if it moved by this share of the whole run and of itself, and by more than both errors.
local NOTABLE_OF_RUN, NOTABLE_OF_RULE = 0.01, 0.2

local function arrow(before, after, show)
  if before == after then return before and show(before) or format.none end
  return (before and show(before) or "?") .. " → " .. (after and show(after) or "?")
end

local function is_news(figure)
  if not (COSTS[figure.name] and figure.before and figure.after) then return false end
  local noise = figure.noise and math.max(figure.noise, NOTABLE_OF_RULE * figure.before) or 0
  return math.abs(figure.after - figure.before) > noise
end

local function difference(figure, show)
  if not (figure.before and figure.after) then return format.none end
  local text = signed(figure.before, figure.after, show)
  return is_news(figure) and (figure.after > figure.before and format.worse or format.better)(text) or text
end

---@param comparison kprof.diff.Comparison
local function write_verdict(doc, comparison)
  local news = rows.filter(comparison.totals, is_news)
  local worse = #rows.filter(news, function(figure) return figure.after > figure.before end)
  local parts = rows.map(news, function(figure)
    local change, words = figure.after - figure.before, COSTS[figure.name]
    if figure.name == "time" then return { format.seconds(math.abs(change)), change > 0 and " slower" or " faster" } end
    return { math.abs(change), change > 0 and " more " or " fewer ", words[math.abs(change) == 1 and 1 or 2] }
  end)
  if news[1] then
    doc:headline(worse == 0 and format.better("Better") or worse == #news and format.worse("Worse") or "Mixed", ": ",
      format.series(parts), ".")
  elseif comparison.methods[1] then
    doc:headline("No change beyond noise in the costs that both runs log.")
  end
end

---@param title string
---@param show fun(figure: kprof.diff.Figure): fun(number?): string
local function figure_columns(title, show)
  local function side(name)
    return { name, align = "right", value = function(figure) return show(figure)(figure[name]) end }
  end
  return { { "name", title = title }, side "before", side "after",
    { "change", align = "right", value = function(figure) return difference(figure, show(figure)) end } }
end

local function write_data(doc, id, name, figures)
  local columns = { { name, value = "name" }, "before", "after" }
  doc:table { id = id, hidden = true, columns = columns, rows = figures }
end

---@param run kprof.diff.Snapshot
local function name_of(run)
  local more = #run.inputs > 1 and " and " .. format.count(#run.inputs - 1, "more log") or ""
  return { format.code(run.inputs[1] and run.inputs[1].name), more }
end

---@param comparison kprof.diff.Comparison
---@return { kind: string, text: kprof.Part }[]
local function warnings_of(comparison)
  local warnings = {}
  local function warn(kind, ...) warnings[#warnings + 1] = { kind = kind, text = format.join(...) } end
  for _, side in ipairs { "before", "after" } do
    local run, only = comparison[side], comparison.only[side]
    if only[1] then
      warn("filter", "The runs differ in log filter: only the run ", side, " has ", format.series(only),
        ". What either lacks is not compared, nor are times by phase and rule, which the filter changes.")
    end
    if run.partly_logged[1] then
      warn("filter", "The logs of the run ", side, " differ in filter, so its counts are lower bounds.")
    end
    if run.narrowed then warn("narrowed", "The run ", side, " is narrowed by ", format.code(run.narrowed), ".") end
    local damaged = #rows.filter(run.inputs, function(input) return input.partial or input.skipped_lines > 0 end)
    if damaged > 0 or run.unfinished > 0 then
      warn("partial", "The run ", side, " is incomplete: ", format.count(run.unfinished, "unfinished request"), ", ",
        format.count(damaged, "log"), " cut or with skipped lines.")
    end
  end
  local methods = rows.map(comparison.methods, function(method)
    return method.before ~= method.after and method.name .. " " .. arrow(method.before, method.after, format.count)
  end)
  if methods[1] then
    warn("requests", "The runs differ in requests (", format.series(methods), "), so they did not do the same work.")
  end
  return warnings
end

local function write_checks(doc, checks)
  local function item(check) return { check.passed and "Passed: " or format.strong("Failed: "), check.text, "." } end
  doc:list(rows.map(checks, item))
  doc:table { id = "checks", hidden = true, rows = checks, columns = { "check", "before", "after", "passed", "text" } }
end

local RULE = { "rule", value = function(change)
  return change.name == change.location and format.location(change.name) or format.code(change.name)
end }

local function count_column(name, show)
  return { name, title = name == "seconds" and "self time" or name, align = "right", value = function(change)
    local before, after = change[name .. "_before"], change[name .. "_after"]
    local text = arrow(before, after, show or format.count)
    if name == "applied" or not (before and after) or before == after then return text end
    return (after > before and format.worse or format.better)(text)
  end }
end

---@param comparison kprof.diff.Comparison
local function changes_in(comparison, group)
  local changes = rows.filter(comparison.changes, "group", group)
  -- Where a log does not name the rules, none has a fallback, and the causes would only seem to move.
  local attributed = comparison.before.logged.aborts and comparison.after.logged.aborts
  for _, cause in ipairs(group == "fallbacks" and attributed and comparison.unattributed or {}) do
    if cause.before and cause.after and cause.before ~= cause.after then
      changes[#changes + 1] = { name = ("(no rule: %s)"):format(cause.name), engine = "booster",
        fallbacks_before = cause.before, fallbacks_after = cause.after }
    end
  end
  return changes
end

local function write_changes(doc, comparison)
  local shown = false
  for _, group in ipairs(GROUPS) do
    local changes = changes_in(comparison, group[1])
    local columns = { RULE, "engine", count_column "applied", count_column "attempts" }
    if group[1] == "fallbacks" then table.insert(columns, 3, count_column "fallbacks") end
    if group[1] == "attempts" then columns[3], columns[4] = columns[4], columns[3] end
    if changes[1] then
      doc:heading(group[2])
      doc:table { columns = columns, rows = changes }
      shown = true
    end
  end
  if not shown and comparison.rules[1] then doc:text("No rule's counts changed, as far as both runs log them.") end
  doc:table { id = "changes", hidden = true, rows = comparison.changes, columns = {
    "engine", "name", "attempts_before", "attempts_after", "applied_before", "applied_after", "fallbacks_before",
    "fallbacks_after", "seconds_before", "seconds_after", "group", "location",
  } }
end

---@param comparison kprof.diff.Comparison
---@param whole number seconds
local function slower_or_faster(comparison, whole)
  local function size(change) return math.abs(change.seconds_after - change.seconds_before) end
  return rows.sort(rows.filter(comparison.rules, function(change)
    return change.seconds_before and change.seconds_after and size(change) > NOTABLE_OF_RUN * whole
      and size(change) > NOTABLE_OF_RULE * change.seconds_before and size(change) > change.error_seconds
  end), function(change) return -size(change) end)
end

local function write_times(doc, comparison)
  local time, rules = comparison.time, {}
  local comparable = comparison.same_filter and time.before and time.after
  if comparable then
    local function smallness(phase) return -math.abs(phase.after - phase.before) end
    rules = slower_or_faster(comparison, math.max(time.before, time.after))
    doc:heading("Time")
    doc:text("Times are noisy: two runs of the same proof differ too. They leave out the cost of logging unless ",
      format.code("--raw-times"), " is given.")
    doc:table { columns = figure_columns("phase", function() return format.seconds end),
      rows = rows.sort(comparison.phases, smallness) }
    doc:table { columns = { RULE, "engine", count_column("seconds", format.seconds), count_column "attempts" },
      rows = rules, empty = false }
  end
  local phases = rows.map(comparable and comparison.phases or {}, function(phase)
    local engine, name = phase.name:match("(%S+) (.+)")
    return { engine = engine, phase = name, seconds_before = phase.before, seconds_after = phase.after }
  end)
  local times = { "seconds_before", "seconds_after" }
  doc:table { id = "phases", hidden = true, rows = phases, columns = { "engine", "phase", table.unpack(times) } }
  doc:table { id = "rule_times", hidden = true, rows = rules, columns = { "engine", "name", table.unpack(times) } }
end

---@param doc kprof.Document
---@param comparison kprof.diff.Comparison
---@param checks kprof.diff.Check[]
return function(doc, comparison, checks)
  doc:title("Profile diff")
  write_verdict(doc, comparison)
  doc:text("Before: ", name_of(comparison.before), ". After: ", name_of(comparison.after), ".")
  write_checks(doc, checks)
  local warnings = warnings_of(comparison)
  for _, warning in ipairs(warnings) do doc:note(warning.text) end
  doc:table { id = "warnings", hidden = true, rows = warnings, columns = { "kind", "text" } }
  local function show(figure) return figure.name == "time" and format.seconds or format.count end
  doc:table { columns = figure_columns("total", show), rows = comparison.totals, top = false,
    hidden = not comparison.methods[1] }
  write_changes(doc, comparison)
  write_times(doc, comparison)
  if comparison.counters[1] then doc:heading("Counters") end
  doc:table { columns = figure_columns("counter", function() return format.number end), rows = comparison.counters,
    top = false, empty = false }
  write_data(doc, "totals", "name", comparison.totals)
  write_data(doc, "causes", "cause", comparison.causes)
  write_data(doc, "counters", "name", comparison.counters)
end
