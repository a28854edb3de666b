-- What to fix first: the weightiest of the findings that any report has raised with `report:finding`.
local budget_findings = require "reports.findings.budget"
local format = require "kprof.format"
local phrases = require "kprof.phrases"
local rows = require "kprof.rows"

local report = require("kprof").report {
  name = "findings",
  about = "What to fix first",
  options = {
    { "most_findings", default = 10, about = "findings to show; 0 for all" },
    { "budget_share", default = 0.2, about = "a part of the wall clock is a finding from this share" },
  },
}

local budget = report:tally { of = "budget", by = { "name" } }

local say_where = require("reports.proofs.places").marker(report)

local SOURCES = { "fallbacks", "loops", "lemmas", "smt", "llvm", "terms", "handovers", "savings" }

-- Without timestamps few findings have a time, and a count is the better guide to the others.
local function rank(findings, profile)
  return rows.sort(findings, "-saves_seconds", profile.logged.timestamps and "-seconds" or "-count", "-count")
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
  local function turn(finding) return by_kind[finding.kind][1] == finding and 1 or 2 end
  local in_line = rows.sort(ranked, turn)
  return rows.first(in_line, report.options.most_findings)
end

local function write_blind_spots(doc, profile)
  local subjects = { { "matches", "lemmas" }, { "aborts", "causes of fallbacks" }, { "terms", "growth of cells" } }
  local unseen = rows.map(subjects, function(subject) return not profile.logged[subject[1]] and subject[2] end)
  if unseen[1] then
    doc:text("The log is too sparse to judge ", format.series(unseen, "or"), ". The long report (",
      format.code("-- --all"), ") says what to log.")
  end
end

local function sentence(name)
  return { name, value = function(finding) return finding[name] and format.join(finding[name]) end }
end

report:section("Findings")
report:on_findings(SOURCES, function(doc, profile, raised)
  if profile.requests == 0 and not raised[1] then return end
  local specific = distinct(rank(raised, profile))
  local general = budget_findings(budget, specific, report.options)
  for _, finding in ipairs(general) do report:finding(finding) end
  local all = rank(rows.concat(specific, general), profile)
  local chosen = rank(choose(all), profile)
  say_where(chosen)
  for _, finding in ipairs(rows.filter(chosen, "rule")) do
    finding.command = finding.command or phrases.why(profile, finding.rule)
  end
  doc:table { id = "findings", hidden = true, rows = chosen, columns = {
    "kind", { "name", value = function(finding) return finding.rule and finding.rule.name or finding.name end },
    { "key", value = "rule.key" }, "location", "seconds", "count", "text", "saves_seconds",
    sentence "cost", sentence "cause", sentence "remedy", sentence "title", "evidence", "command",
    "proofs", "nodes",
  } }
  doc:findings(chosen)
  if not chosen[1] then doc:text("Nothing stands out.") end
  if #all > #chosen then
    doc:text(format.count(#all - #chosen, "lesser finding"), " left out; ", format.code("-- --most-findings 0"),
      " lists all.")
  end
  write_blind_spots(doc, profile)
end)

return report
