-- Any grouping of spans:  kprof --script query run.jsonl -- --of attempt --by kind,outcome --where engine=booster
local columns = require "kprof.columns"
local format = require "kprof.format"
local kprof = require "kprof"
local rows = require "kprof.rows"
local suggest = require "kprof.suggest"

local report = kprof.report {
  name = "query", about = "Spans added up by the fields that you name", top = 20,
  options = {
    { "of", default = "attempt", about = "kinds of span, with commas between; or time, for each span's own time" },
    { "by", default = "kind", about = "the fields to group by, with commas between" },
    { "where", repeated = true, about = "FIELD=VALUE; the same field again allows another value" },
    { "sort", about = "the column to order by; seconds, or count where there are no times" },
  },
}
local options = report.options

local function field_called(name)
  if kprof.fields[name] ~= nil then return name end
  local names = {}
  for known in pairs(kprof.fields) do names[#names + 1] = known end
  table.sort(names)
  error { usage = ("a span has no field '%s'%s\nThe fields are: %s")
    :format(name, suggest.hint(name, names), table.concat(names, ", ")) }
end

local by, where = {}, {}
for name in options.by:gmatch("[^,%s]+") do by[#by + 1] = field_called(name) end
for _, test in ipairs(options.where) do
  local name, value = test:match("^([%w_]+)=(.*)$")
  if not name then error { usage = ("--where takes FIELD=VALUE, not '%s'"):format(test) } end
  local values = where[field_called(name)] or {}
  -- The value is taken both as a text and as what it spells, since a request's id can look like a number.
  if value == "true" or value == "false" then value = value == "true" end
  where[name] = rows.concat(values, { value, tonumber(value) })
end

local declared, groups = pcall(report.tally, report, { of = options.of, by = by, where = where, limit = 200000 })
if not declared then error { usage = (groups:gsub("^[^\n]-:%d+: ", "")) } end

local function key_column(name)
  local is_rule = name == "rule" or name == "caller" or name == "culprit"
  return { name, format = is_rule and "rule" or nil, value = function(row)
    if row[name] == nil then return format.none end
    return is_rule and row[name].name or row[name]
  end }
end

report:section("Query", function(doc)
  local found, shown = groups:rows(), rows.map(by, key_column)
  shown = rows.concat(shown, { "count", columns.time("seconds") })
  if options.of ~= "time" then
    shown = rows.concat(shown, { columns.time("self_seconds", "self"), columns.hidden {
      "own_seconds", "match_seconds", "condition_seconds", "smt_seconds", "llvm_seconds", "kore_seconds", "gc_seconds",
    } })
  end
  shown[#shown + 1] = columns.hidden { "raw_seconds", "logging_seconds", "error_seconds" }
  doc:table { id = "query", rows = found, columns = shown, empty = "No span fits.",
    sort = options.sort or (rows.sum(found, "seconds") or 0) > 0 and "seconds" or "count" }
  if groups:partial() then doc:note("Not saved: some times of this grouping. The log itself would give them.") end
  if groups:rest() then doc:note("There were too many groups to keep them all, so the counts are lower bounds.") end
end)

return report
