-- What to fix first: the weightiest of the findings that any report has raised with `report:finding`.
local columns = require "kprof.columns"
local format = require "kprof.format"
local rows = require "kprof.rows"

local report = require("kprof").report {
  name = "findings",
  about = "What to fix first",
  options = { { "most_findings", default = 10, about = "findings to show; 0 for all" } },
}

local SOURCES = { "fallbacks", "loops", "lemmas", "smt", "llvm", "terms" }

local function rank(findings, profile)
  return rows.sort(findings, profile.logged.timestamps and "-seconds" or "-count", "-count")
end

-- Leaves out what another finding explains or says better, and the same again for another engine.
local function distinct(findings)
  local explained, by_rule = rows.index(findings, "explains"), rows.index(findings, "rule")
  return rows.filter(findings, function(finding)
    local others = by_rule[finding.rule] or { finding }
    local alike = rows.filter(others, function(it) return it.kind == finding.kind and it.name == finding.name end)
    local is_symptom = finding.symptom and #rows.filter(others, "symptom") < #others
    return alike[1] == finding and not is_symptom and not explained[finding.rule]
  end)
end

-- The weightiest of each kind comes first in line, so that many of one kind cannot hide another.
local function choose(ranked)
  local by_kind = rows.index(ranked, "kind")
  local in_line = rows.sort(ranked, function(finding) return by_kind[finding.kind][1] == finding and 1 or 2 end)
  return rows.first(in_line, report.options.most_findings)
end

local function write_blind_spots(doc, profile)
  local subjects = { { "matches", "lemmas" }, { "aborts", "causes of fallbacks" }, { "terms", "cells" } }
  local unseen = rows.map(subjects, function(subject) return not profile.logged[subject[1]] and subject[2] end)
  if unseen[1] then
    doc:text("The log is too sparse to judge ", format.series(unseen, "or"), ". The sections name the flags to add.")
  end
end

report:section("Findings")
report:on_findings(SOURCES, function(doc, profile, raised)
  if profile.requests == 0 and not raised[1] then return end
  local all = distinct(rank(raised, profile))
  local chosen = rank(choose(all), profile)
  local items = rows.map(chosen, function(finding) return { format.strong(finding.title, "."), " ", finding.text } end)
  items.numbered = true
  doc:table { id = "findings", hidden = true, rows = chosen, columns = {
    "kind", { "name", value = function(finding) return finding.rule and finding.rule.name or finding.name end },
    { "key", value = "rule.key" }, columns.hidden { "location", "seconds", "count", "text" },
  } }
  if chosen[1] then doc:list(items) else doc:text("Nothing stands out.") end
  if #all > #chosen then doc:text(format.count(#all - #chosen, "lesser finding"), " left out; see the sections.") end
  write_blind_spots(doc, profile)
end)

return report
