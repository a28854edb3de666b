-- A card for each rule: its source, how its attempts ended and why, where it was tried and what it tried.
--
-- After other reports it is for HTML alone, where the rules that they name link to their cards.
local kprof = require "kprof"
local columns = require "kprof.columns"
local format = require "kprof.format"
local rows = require "kprof.rows"
local source = require "kprof.source"

local report = kprof.report {
  name = "details",
  about = "Each rule's source, outcomes, reasons, callers and callees",
  options = { { "cards", type = "integer", about = "rules to detail; 1000 after other reports, else 10" } },
}

local rule_rows = require("kprof.attempts").by_rule(report)
local reasons = report:tally {
  of = "attempt", where = { counted = true }, by = { "engine", "rule", "outcome", "reason" }, example = { "line" },
}
local fallbacks = report:tally { of = "fallback", by = { "cause", "rule" } }
local calls = report:tally {
  of = "attempt", by = { "engine", "caller", "rule", "counted" }, limit = 30000, keep = "seconds",
}

local LINKED_CARDS, PLAIN_CARDS = 1000, 10
local NEIGHBOURS = 8

local function weight_of(profile)
  return profile.logged.timestamps and "seconds" or "attempts"
end

-- A suite has far more pairs of rules than the cards show, so only those rules' rows are kept.
local function gather(profile, rules, engines)
  local is_shown = {}
  for _, rule in ipairs(rules) do is_shown[rule] = true end
  local function of_shown(tally) return rows.filter(tally, function(row) return is_shown[row.rule] end) end
  -- Work under a rule that has no logged start adds time, but no attempt.
  local all_calls = rows.group(rows.map(calls, function(row)
    return (is_shown[row.rule] or is_shown[row.caller]) and { engine = row.engine, caller = row.caller, rule = row.rule,
      seconds = row.seconds, attempts = row.counted and row.count or nil, rough = row.rough,
      error_seconds = row.error_seconds }
  end), { "engine", "caller", "rule" }, { "seconds", "attempts" })
  return {
    engines = engines, reasons = rows.index(of_shown(reasons), "rule"), fallbacks = rows.index(fallbacks, "rule"),
    callers = rows.index(all_calls, "rule"), callees = rows.index(all_calls, "caller"),
    source_of = source.reader(profile), timed = profile.logged.timestamps, weight = weight_of(profile),
  }
end

local function summary(rule, data)
  local engines, parts = data.engines[rule], { rule.kind or "rule" }
  if not engines then return parts end
  local attempts, seconds = rows.sum(engines, "attempts"), data.timed and rows.sum(engines, "seconds")
  if attempts then parts[#parts + 1] = { ", ", format.count(attempts, "attempt") } end
  if seconds then parts[#parts + 1] = { ", ", format.seconds(seconds) } end
  local handed_over = rows.sum(data.fallbacks[rule] or {}, "count")
  if handed_over then parts[#parts + 1] = { ", ", format.count(handed_over, "fallback") } end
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

local function write_fallbacks(doc, rule, data)
  for _, row in ipairs(rows.sort(data.fallbacks[rule] or {}, "-count", "cause")) do
    doc:text(format.strong(format.count(row.count, "fallback"), " to Kore"), " (", row.cause, ")",
      row.seconds and { " took ", format.seconds(row.seconds) } or "", ".")
  end
end

local function write_attempts(doc, rule, data)
  local function time(name, title) return columns.time(name, title, not data.timed) end
  doc:table { rows = data.engines[rule], columns = {
    "engine", "attempts", "applied", time("seconds"), time("self_seconds", "self"), time("match_seconds", "match"),
    time("condition_seconds", "condition"), time("smt_seconds", "SMT"), time("llvm_seconds", "LLVM"),
  } }
  if not data.reasons[rule] then return end
  doc:heading("Outcomes", 4)
  doc:table { rows = data.reasons[rule], sort = "count", columns = {
    "engine",
    { "outcome", format = "words" },
    { "reason", value = function(row) return row.reason or format.none end },
    { "count", title = "attempts" },
    { "line", title = "first at log line", format = tostring, value = "example.line" },
  } }
end

-- `side` is the field that names the other rule.
local function write_neighbours(doc, heading, side, others, data)
  if not rows.filter(others or {}, side)[1] then return end
  local heaviest = rows.first(rows.sort(others, "-" .. data.weight, "engine", side .. ".key"), NEIGHBOURS)
  doc:heading(heading, 4)
  doc:table { rows = heaviest, columns = {
    { side, title = "rule", value = function(row) return row[side] or "(no rule)" end },
    "engine", "attempts", columns.time("seconds", "time", not data.timed),
  } }
  if #others > NEIGHBOURS then doc:text("And ", format.count(#others - NEIGHBOURS), " lighter.") end
  if calls:rest() then doc:text("These are lower bounds: there are too many pairs of rules to keep.") end
end

local function write_card(doc, rule, data)
  write_definition(doc, rule, data)
  write_fallbacks(doc, rule, data)
  if not data.engines[rule] then return doc:text("The log shows no attempt of it.") end
  write_attempts(doc, rule, data)
  write_neighbours(doc, "Callers: tried inside these", "caller", data.callers[rule], data)
  write_neighbours(doc, "Callees: tried inside it", "rule", data.callees[rule], data)
end

local function heaviest_first(rules, engines, profile)
  return rows.sort(rules, function(rule) return -(rows.sum(engines[rule] or {}, weight_of(profile)) or 0) end, "key")
end

local function write_linked(html, named, profile)
  if not named[1] then return end
  local shown = rows.first(named, report.options.cards or LINKED_CARDS)
  local data = gather(profile, shown, rows.index(rule_rows(profile), "rule"))
  html:heading("Rule details")
  html:text(#shown < #named and { "The most prominent ", #shown, " of the " } or "The ", format.count(#named, "rule"),
    " that the report names. A rule's name anywhere opens its details.")
  for _, rule in ipairs(heaviest_first(shown, data.engines, profile)) do
    write_card(html:details(rule, summary(rule, data)), rule, data)
  end
end

local function write_plain(doc, profile)
  local engines = rows.index(rule_rows(profile), "rule")
  local tried = rows.filter(kprof.rules(), function(rule) return engines[rule] end)
  if not tried[1] then return end
  local shown = rows.first(heaviest_first(tried, engines, profile), report.options.cards or PLAIN_CARDS)
  local data = gather(profile, shown, engines)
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
