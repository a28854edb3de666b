-- Which rules were tried, how that went, and what it cost.
--
-- To make it your own:  kprof --print-script rules > my-rules.lua
-- Change `selected` for other rules, or COLUMNS for other columns.
local kprof = require "kprof"
local format = require "kprof.format"

local TIMES = { "seconds", "self_seconds", "match_seconds", "condition_seconds", "smt_seconds", "llvm_seconds" }
local COUNTS = { "attempts", table.unpack(kprof.outcomes) }
local SORTS = table.move(COUNTS, 1, #COUNTS, #TIMES + 1, { table.unpack(TIMES) })

local report = kprof.report {
  name = "rules",
  about = "Attempts, outcomes and time for each rule and engine",
  options = {
    { "label", type = "pattern", about = "only rules whose name has this text or Lua pattern" },
    { "id", about = "only rules whose id starts like this" },
    { "kind", choices = { "rewrite", "function", "simplification" }, about = "only rules of this kind" },
    { "engine", choices = { "booster", "kore" }, about = "only attempts by this engine" },
    { "file", about = "only rules whose file's path has this text" },
    { "group", choices = { "module", "file" }, about = "add the rules up in sets" },
    { "sort", choices = SORTS, about = "the order; by seconds, or by attempts where there are no times" },
    { "top", default = 20, about = "rows to show; 0 for all" },
  },
}
local options = report.options

-- One row for each engine and rule, counted in C while the log is read.
local rule_rows = require("kprof.attempts").by_rule(report)

local function selected(row)
  local rule = row.rule
  return (not options.label or rule.name:find(options.label, 1, true) or rule.name:find(options.label))
    and (not options.id or rule.id:sub(1, #options.id) == options.id)
    and (not options.kind or row.kind == options.kind)
    and (not options.engine or row.engine == options.engine)
    and (not options.file or (rule.file or ""):find(options.file, 1, true))
end

local function of_rule(field)
  return function(row) return row.rule[field] end
end

local function time_column(name, title)
  return { name, title = title, show = function(row) return row[name] and format.seconds(row[name], row.rough) end }
end

local function applied(row)
  return row.applied and format.count(row.applied) .. (row.inferred > 0 and "†" or "")
end

-- JSON has every column; `hidden` ones are left out of Markdown and HTML.
local COLUMNS = {
  { "name", title = "rule", format = "rule", value = of_rule "name" },
  "engine",
  { "kind", hidden = true },
  { "key", hidden = true, value = of_rule "key" },
  { "id", hidden = true, value = of_rule "id" },
  { "location", hidden = true, value = of_rule "location" },
  "attempts",
  { "applied", show = applied },
  { "inferred", hidden = true },
  time_column("seconds", "time"),
  time_column("self_seconds", "self"),
  time_column("match_seconds", "match"),
  time_column("condition_seconds", "condition"),
  time_column("smt_seconds", "SMT"),
  time_column("llvm_seconds", "LLVM"),
  { "raw_seconds", hidden = true },
}
local OUTCOME_COLUMNS = { COLUMNS[1], "engine", "attempts", { "applied", show = applied } }
for position = 2, #kprof.outcomes do
  COLUMNS[#COLUMNS + 1] = { kprof.outcomes[position], hidden = true }
  OUTCOME_COLUMNS[#OUTCOME_COLUMNS + 1] = kprof.outcomes[position]
end

-- A set's time is its rules' self time, since their whole times overlap where one is tried inside another.
local function write_sets(doc, rows, sort)
  local sets, by_name = {}, {}
  for _, row in ipairs(rows) do
    local name = row.rule[options.group] or "(not logged)"
    local set = by_name[row.engine .. name] or { set = name, engine = row.engine, rules = 0 }
    if set.rules == 0 then sets[#sets + 1], by_name[row.engine .. name] = set, set end
    set.rules = set.rules + 1
    for _, column in ipairs { "self_seconds", "match_seconds", table.unpack(COUNTS) } do
      if row[column] then set[column] = (set[column] or 0) + row[column] end
    end
  end
  local columns = { { "set", title = options.group, format = "code" }, "engine", "rules", "self_seconds",
    "match_seconds", table.unpack(COUNTS) }
  doc:table { id = "rule_sets", columns = columns, rows = sets, top = options.top,
    sort = sort:find("seconds") and sort ~= "match_seconds" and "self_seconds" or sort }
end

local function write_legend(doc, rows, profile)
  local inferred, rough, undecided = false, false, false
  for _, row in ipairs(rows) do
    inferred, rough = inferred or row.inferred > 0, rough or row.rough
    undecided = undecided or row.attempts and not row.applied
  end
  if rough then doc:text("~ rests on few ticks of the server's clock.") end
  if inferred then
    doc:text("† inferred from how the step or attempt ended. ", format.code(profile.flags.successes), " logs it.")
  end
  if undecided then doc:note("Outcomes are not logged. Add ", format.code(profile.flags.matches), ".") end
end

report:on_finish(function(doc, profile)
  if profile.requests == 0 then return end
  local all, rows = rule_rows(profile), {}
  for _, row in ipairs(all) do
    if selected(row) then rows[#rows + 1] = row end
  end
  local sort = options.sort or (profile.logged.timestamps and "seconds" or "attempts")
  local empty = #all > 0 and "No rule fits the options."
    or { "Rule attempts are not logged. Add ", format.code(profile.flags.matches), "." }

  doc:heading("Rules")
  if options.group then write_sets(doc, rows, sort) end
  doc:table {
    id = "rules", columns = COLUMNS, rows = rows, sort = sort, top = options.top, empty = empty,
    hidden = options.group ~= nil,
  }
  if #rows > 0 and not options.group then
    doc:heading("Outcomes", 3)
    doc:table { columns = OUTCOME_COLUMNS, rows = rows, sort = sort:find("seconds") and "attempts" or sort,
      top = options.top }
  end
  write_legend(doc, rows, profile)
end)

return report
