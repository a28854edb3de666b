-- Which rules were tried, how that went, and what it cost. To change it:  kprof --print-script rules > my-rules.lua
-- A row is one rule in one engine. It holds
--   engine, kind, rule   and the rule's name, key, id, label, location, file, module and head, where known
--   attempts, matched    and a count for each outcome: applied, no_match, match_unclear, concreteness, definedness,
--                        condition_false, condition_unclear and unknown
--   seconds              and self_seconds, match_seconds, condition_seconds, smt_seconds and llvm_seconds
-- A figure that the log lacks is NaN: a ratio of it reads "not logged", and a comparison with it is false.
local attempts = require "kprof.attempts"
local columns = require "kprof.columns"
local rows = require "kprof.rows"

local report = require("kprof").report {
  name = "rules", about = "Attempts, outcomes and time for each rule and engine", top = 20,
  options = rows.concat(attempts.options, {
    { "group", choices = { "module", "file", "kind", "head" }, about = "add the rules up in sets" },
    { "sort", choices = rows.concat(attempts.times, attempts.counts), about = "the order; by time, else by attempts" },
  }),
}
local options, rule_rows, time = report.options, attempts.rows(report), columns.time

local function selected(r) return attempts.fits(r, options) end -- add your own test, such as: and r.attempts > 100
-- Prose goes by the time less its error, so that one pause of the server does not put a rule first.
local function at_least(r) return r.error_seconds and math.max(r.seconds - r.error_seconds, 0) or r.seconds end

local FAILURES = { table.unpack(attempts.counts, 3) }
local COLUMNS = { -- add your own, such as: { "success_share", value = function(r) return r.applied / r.attempts end },
  columns.rule(), { "title", value = "rule.title", hidden = true }, "engine", "attempts", attempts.applied,
  time("seconds"), { "least_seconds", title = "at least", value = at_least }, time("self_seconds", "self"),
  time("match_seconds", "match"), time("condition_seconds", "condition"), time("smt_seconds", "SMT"),
  time("llvm_seconds", "LLVM"), columns.hidden { "kind", "id", "inferred", "raw_seconds", "error_seconds" },
  columns.hidden(FAILURES),
}

-- A set's time is its rules' self time, since their whole times overlap where one is tried inside another.
local function write_sets(doc, chosen, sort)
  local sums = rows.concat({ "self_seconds", "match_seconds" }, attempts.counts)
  local sets = rows.group(chosen, { "engine", set = function(r) return r[options.group] or "(not logged)" end }, sums)
  if sort:find("seconds") and sort ~= "match_seconds" then sort = "self_seconds" end
  doc:table { id = "rule_sets", rows = sets, sort = sort, columns = {
    { "set", title = options.group, format = "code" }, "engine", { "rules", value = "size" }, { group = sums },
  } }
end

report:on_finish(function(doc, profile)
  if profile.requests == 0 then return end
  doc:heading("Rules")
  local all = rule_rows(profile)
  local chosen = rows.filter(all, selected)
  local sort = options.sort or profile.logged.timestamps and "seconds" or "attempts"
  if options.group then write_sets(doc, chosen, sort) end
  doc:table { id = "rules", columns = COLUMNS, rows = chosen, sort = sort, hidden = options.group,
    prose_sort = not options.sort and profile.logged.timestamps and "least_seconds" or nil,
    empty = all[1] and "No rule fits the options." or { "Rule attempts are not logged. ", profile.advice "matches" } }
  attempts.write_legend(doc, profile, chosen)
  doc:table { heading = "Outcomes", rows = chosen, sort = sort:gsub(".*seconds", "attempts"), hidden = options.group,
    columns = { columns.rule(), "engine", "attempts", "applied", { group = FAILURES } } }
end)

return report
