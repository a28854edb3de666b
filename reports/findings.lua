-- What to fix first. Each report in SOURCES has a function `findings(profile, share_of)`, which gives a list of
--   kind, text        what sort of problem it is, and the sentences for the reader
--   rule or name      whose it is
--   seconds, count    what is at stake; no seconds where the log cannot tell
--   explains          a rule that needs no finding of its own beside this one
--   symptom           true if any other finding about the rule says more
local kprof = require "kprof"
local evidence = require "kprof.evidence"
local format = require "kprof.format"

local report = kprof.report { name = "findings", about = "What to fix first, in at most ten findings" }

local MOST = 10
local HEADLINES = {
  fallback = "Hand-overs to Kore", loop = "Equation loop", recursion = "Deep recursion", runaway = "No end in sight",
  undecided_condition = "Undecided condition", idle_lemma = "Lemma too general", kore_only = "Only Kore applies it",
  slow_smt = "Hard solver query", many_queries = "Many solver queries", slow_llvm = "Slow concrete evaluation",
  growing_cell = "Growing cell", crowded_index = "Too many rules tried",
}
local SOURCES = {}
for position, name in ipairs { "fallbacks", "loops", "lemmas", "smt", "llvm", "terms" } do
  SOURCES[position] = kprof.use(name)
end

local requests = report:tally { of = "request" }

local function gather(profile)
  local busy = (requests:rows()[1] or {}).seconds or 0
  local function share_of(seconds) return seconds and busy > 0 and seconds / busy or 0 end
  local all, covered = {}, {}
  for _, source in ipairs(SOURCES) do
    for _, finding in ipairs(source.findings(profile, share_of)) do
      local subject = finding.rule and finding.rule.key .. " " .. finding.kind
      local said = covered[subject] and finding.kind ~= "fallback"
        or covered[finding.rule] and (finding.symptom or covered[finding.rule] == "explained")
      if not said then
        all[#all + 1], finding.order = finding, #all
        finding.name = finding.rule and finding.rule.name or finding.name
        if subject then covered[subject], covered[finding.rule] = true, true end
        if finding.explains then covered[finding.explains] = "explained" end
      end
    end
  end
  return all
end

local function rank(findings, by_time)
  table.sort(findings, function(a, b)
    if by_time and a.seconds ~= b.seconds then return (a.seconds or -1) > (b.seconds or -1) end
    if a.count ~= b.count then return a.count > b.count end
    return a.order < b.order
  end)
  return findings
end

-- The weightiest of each kind comes first in line, so that many of one kind cannot hide another.
local function choose(ranked)
  local chosen, others, kinds = {}, {}, {}
  for _, finding in ipairs(ranked) do
    table.insert(kinds[finding.kind] and others or chosen, finding)
    kinds[finding.kind] = true
  end
  table.move(others, 1, #others, #chosen + 1, chosen)
  return table.move(chosen, 1, MOST, 1, {})
end

local function write_blind_spots(doc, profile)
  local logged, unseen = profile.logged, {}
  for _, subject in ipairs { { "matches", "lemmas" }, { "aborts", "causes of fallbacks" }, { "terms", "cells" } } do
    if not logged[subject[1]] then unseen[#unseen + 1] = subject[2] end
  end
  if unseen[1] then
    doc:text("The log is too sparse to judge ", format.series(unseen, "or"), ". The sections name the flags to add.")
  end
end

report:on_finish(function(doc, profile)
  if profile.requests == 0 then return end
  local by_time = profile.logged.timestamps
  local all = rank(gather(profile), by_time)
  local rows, sentences = rank(choose(all), by_time), { numbered = true }
  for position, row in ipairs(rows) do
    row.text = format.join(row.text)
    sentences[position] = { format.strong(HEADLINES[row.kind], "."), " ", row.text }
  end
  local columns = evidence.rule_columns("rule", { "seconds", "count", "text" })
  columns[1] = "name"
  table.insert(columns, 1, "kind")

  doc:heading("Findings")
  doc:table { id = "findings", hidden = true, columns = columns, rows = rows }
  if rows[1] then doc:list(sentences) else doc:text("Nothing stands out.") end
  if #all > #rows then doc:text(format.count(#all - #rows, "lesser finding"), " left out; see the sections.") end
  write_blind_spots(doc, profile)
end)

return report
