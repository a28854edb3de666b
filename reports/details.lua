-- A card for each rule: its source, how its attempts ended and why, where it was tried and what it tried.
--
-- After other reports it is for HTML alone, where the rules that they name link to their cards.
local kprof = require "kprof"
local format = require "kprof.format"
local source = require "kprof.source"

local report = kprof.report {
  name = "details",
  about = "Each rule's source, outcomes, reasons, callers and callees",
  options = { { "cards", type = "integer", about = "rules to detail; 400 after other reports, else 10" } },
}

local rule_rows = require("kprof.attempts").by_rule(report)
local reasons = report:tally {
  of = "attempt", where = { counted = true }, by = { "engine", "rule", "outcome", "reason" }, example = { "line" },
}
local calls = report:tally { of = "attempt", by = { "engine", "caller", "rule", "counted" } }

local LINKED_CARDS, PLAIN_CARDS = 400, 10
local NEIGHBOURS = 8

local function grouped_by(field, rows)
  local groups = {}
  for _, row in ipairs(rows) do
    local rule = row[field]
    if rule then
      groups[rule] = groups[rule] or {}
      table.insert(groups[rule], row)
    end
  end
  return groups
end

local function sum(rows, field)
  local total
  for _, row in ipairs(rows or {}) do total = row[field] and (total or 0) + row[field] or total end
  return total
end

-- A row for each engine, caller and rule. Work under a rule that has no logged start adds time, but no attempt.
local function call_rows()
  local rows, by_key = {}, {}
  for part in calls:each() do
    local key = ("%s %s %s"):format(part.engine, part.caller and part.caller.key, part.rule.key)
    local row = by_key[key] or { engine = part.engine, caller = part.caller, rule = part.rule }
    if not by_key[key] then rows[#rows + 1], by_key[key] = row, row end
    if part.counted then row.attempts = part.count end
    if part.seconds then row.seconds = (row.seconds or 0) + part.seconds end
    row.rough = row.rough ~= false and part.rough == true
  end
  return rows
end

local function gather(profile)
  local all_calls = call_rows()
  return {
    engines = grouped_by("rule", rule_rows(profile)), reasons = grouped_by("rule", reasons:rows()),
    callers = grouped_by("rule", all_calls), callees = grouped_by("caller", all_calls),
    source_of = source.reader(profile), timed = profile.logged.timestamps,
    weight = profile.logged.timestamps and "seconds" or "attempts",
  }
end

local function summary(rule, data)
  local engines, parts = data.engines[rule], { rule.kind or "rule" }
  if not engines then return parts end
  local attempts, seconds = sum(engines, "attempts"), data.timed and sum(engines, "seconds")
  if attempts then parts[#parts + 1] = { ", ", format.count(attempts, "attempt") } end
  if seconds then parts[#parts + 1] = { ", ", format.seconds(seconds) } end
  return parts
end

local function write_definition(doc, rule, data)
  local kind = ({ rewrite = "Rewrite rule", ["function"] = "Function rule", simplification = "Lemma" })[rule.kind]
  doc:text(kind or "Rule", " ", format.code(rule.id:sub(1, 7)),
    rule.module and { " in ", format.code(rule.module) } or "",
    rule.location and { " at ", format.code(rule.location) } or "",
    (rule.attributes or "") ~= "" and { ", with ", format.code(rule.attributes) } or "", ".")
  local lines = data.source_of(rule)
  if lines then doc:code(lines, "k") end
end

local function time_column(name, title, data)
  return {
    name, title = title, hidden = not data.timed,
    show = function(row) return row[name] and format.seconds(row[name], row.rough) end,
  }
end

local function write_attempts(doc, rule, data)
  doc:table { rows = data.engines[rule], columns = {
    "engine", "attempts", "applied", time_column("seconds", "time", data), time_column("self_seconds", "self", data),
    time_column("match_seconds", "match", data), time_column("condition_seconds", "condition", data),
    time_column("smt_seconds", "SMT", data), time_column("llvm_seconds", "LLVM", data),
  } }
  if not data.reasons[rule] then return end
  doc:heading("Outcomes", 4)
  doc:table { rows = data.reasons[rule], sort = "count", columns = {
    "engine",
    { "outcome", format = function(outcome) return (outcome:gsub("_", " ")) end },
    { "reason", value = function(row) return row.reason or format.none end },
    { "count", title = "attempts" },
    { "line", title = "first at log line", format = tostring, value = function(row) return row.example.line end },
  } }
end

-- `side` is the field that names the other rule.
local function write_neighbours(doc, heading, side, rows, data)
  if not next(grouped_by(side, rows or {})) then return end
  local weight = data.weight
  local function order(row) return row.engine .. (row[side] and row[side].key or "") end
  table.sort(rows, function(a, b)
    if a[weight] ~= b[weight] then return (a[weight] or -1) > (b[weight] or -1) end
    return order(a) < order(b)
  end)
  doc:heading(heading, 4)
  doc:table { rows = table.move(rows, 1, math.min(#rows, NEIGHBOURS), 1, {}), columns = {
    { side, title = "rule", value = function(row) return row[side] or "(no rule)" end },
    "engine", "attempts", time_column("seconds", "time", data),
  } }
  if #rows > NEIGHBOURS then doc:text("And ", format.count(#rows - NEIGHBOURS), " lighter.") end
end

local function write_card(doc, rule, data)
  write_definition(doc, rule, data)
  if not data.engines[rule] then return doc:text("The log shows no attempt of it.") end
  write_attempts(doc, rule, data)
  write_neighbours(doc, "Callers: tried inside these", "caller", data.callers[rule], data)
  write_neighbours(doc, "Callees: tried inside it", "rule", data.callees[rule], data)
end

local function heaviest_first(rules, data)
  local weights = {}
  for _, rule in ipairs(rules) do weights[rule] = sum(data.engines[rule], data.weight) or 0 end
  table.sort(rules, function(a, b) return weights[a] > weights[b] or weights[a] == weights[b] and a.key < b.key end)
  return rules
end

local function first(rules, count)
  return table.move(rules, 1, count > 0 and math.min(count, #rules) or #rules, 1, {})
end

local function write_linked(html, named, profile)
  if not named[1] then return end
  local data, shown = gather(profile), first(named, report.options.cards or LINKED_CARDS)
  html:heading("Rule details")
  html:text(#shown < #named and { "The most prominent ", #shown, " of the " } or "The ", format.count(#named, "rule"),
    " named above. A rule's name anywhere in the report opens its details.")
  for _, rule in ipairs(heaviest_first(shown, data)) do
    write_card(html:details(rule, summary(rule, data)), rule, data)
  end
end

local function write_plain(doc, profile)
  local data, tried = gather(profile), {}
  for _, rule in ipairs(kprof.rules()) do
    if data.engines[rule] then tried[#tried + 1] = rule end
  end
  if not tried[1] then return end
  local shown = first(heaviest_first(tried, data), report.options.cards or PLAIN_CARDS)
  doc:heading("Rule details")
  if #shown < #tried then doc:text("The heaviest ", #shown, " of ", format.count(#tried, "rule"), ".") end
  for _, rule in ipairs(shown) do
    doc:heading(rule, 3)
    write_card(doc, rule, data)
  end
end

report:on_finish(function(doc, profile)
  if doc:is_blank() then return write_plain(doc, profile) end
  doc:html_only(function(html) write_linked(html, doc:rules(), profile) end)
end)

return report
