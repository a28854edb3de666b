-- Whether and how often each simplification applies, in Booster beside Kore, and what its failures cost.
local kprof = require "kprof"
local evidence = require "kprof.evidence"
local format = require "kprof.format"

local report = kprof.report {
  name = "lemmas",
  about = "Which lemmas apply, which never do, and the time that they waste",
  options = { { "top", default = 10, about = "rows to show; 0 for all" } },
}

local rule_rows = require("kprof.attempts").by_rule(report)
local verdicts = report:tally {
  of = { "function", "simplification" },
  where = { counted = true },
  by = { "engine", "rule", "outcome" },
  example = { "text" },
}

local STATUSES = {
  { "kore_only", "Apply in Kore, fail in Booster", "What depends on them costs a hand-over to Kore." },
  { "refused", "Refused by Booster", "Their right sides may be undefined, so Booster does not try to match them." },
  { "never_applied", "Match, and never apply" },
  { "never_matched", "Attempted, and never match" },
  { "applies", "Apply" },
  { "unknown", "Attempted, with outcomes that are not logged" },
}

-- The further an attempt got, the more its failure says.
local PROGRESS = {
  no_match = 1, match_unclear = 2, concreteness = 3, condition_false = 4, definedness = 5, condition_unclear = 6,
}

-- Not `definedness`: Booster refuses such an equation before it tries to match it.
local AFTER_MATCHING = { "applied", "concreteness", "condition_false", "condition_unclear" }

local function status_of(row)
  if (row.booster_applied or 0) > 0 then return "applies" end
  if (row.kore_applied or 0) > 0 then
    local fails_in_booster = row.booster_applied == 0 and PROGRESS[row.booster_failure or "no_match"] > 1
    return fails_in_booster and "kore_only" or "applies"
  end
  if row.undecided then return "unknown" end
  if row.definedness and row.matched == 0 then return "refused" end
  return row.matched > 0 and "never_applied" or "never_matched"
end

local function add_verdict(row, part)
  local progress = PROGRESS[part.outcome]
  if not progress then return end
  evidence.add(row, "wasted_seconds", part.seconds)
  -- Kore reports a false condition as undecided too, and a function's cases have many of those.
  if part.engine == "kore" and part.rule.kind == "function" then return end
  evidence.add(row, part.outcome, part.count)
  evidence.add(row, part.engine .. "_" .. part.outcome, part.count)
  evidence.add(row, part.outcome .. "_seconds", part.seconds)
  local failure = part.engine .. "_failure"
  if progress > (PROGRESS[row[failure]] or 0) then row[failure] = part.outcome end
  local best = PROGRESS[row.failure] or 0
  if progress > best or progress == best and part.engine == "booster" then
    row.failure, row.example = part.outcome, part.example.text
  end
end

-- A row for each equation that was attempted, with both engines' counts.
local gathered
local function equations(profile)
  if gathered then return gathered end
  local rows, row_of = evidence.grouping("rule")
  for _, part in ipairs(rule_rows(profile)) do
    if part.kind ~= "rewrite" and (part.attempts or 0) > 0 then
      local row = row_of(part)
      row[part.engine .. "_attempts"], row[part.engine .. "_applied"] = part.attempts, part.applied
      row.undecided = row.undecided or not part.applied
      evidence.add(row, "attempts", part.attempts)
      evidence.add(row, "applied", part.applied or 0)
      for _, outcome in ipairs(AFTER_MATCHING) do evidence.add(row, "matched", part[outcome] or 0) end
    end
  end
  local attempted = table.move(rows, 1, #rows, 1, {})
  for part in verdicts:each() do add_verdict(row_of(part), part) end
  for _, row in ipairs(attempted) do row.status = status_of(row) end
  gathered = attempted
  return attempted
end

local function lemmas(profile)
  local rows = {}
  for _, row in ipairs(equations(profile)) do
    if row.rule.kind == "simplification" then rows[#rows + 1] = row end
  end
  for _, rule in ipairs(profile.logged.equations and kprof.rules() or {}) do
    if rule.kind == "simplification" and rule.defined and not rule.attempted then
      rows[#rows + 1] = { rule = rule, status = "never_attempted", attempts = 0 }
    end
  end
  for _, row in ipairs(rows) do
    for engine, logged in pairs { booster = profile.logged.equations, kore = profile.logged.kore } do
      if logged and not row[engine .. "_attempts"] then row[engine .. "_attempts"], row[engine .. "_applied"] = 0, 0 end
    end
    if profile.logged.timestamps and row.status ~= "unknown" then row.wasted_seconds = row.wasted_seconds or 0 end
  end
  return rows
end

local function columns(profile, status)
  local function failure(row) return row.failure and row.failure:gsub("_", " ") or format.none end
  local applies = not status or status == "applies" or status == "kore_only"
  return evidence.rule_columns("lemma", {
    { "status", hidden = true },
    { "attempts", hidden = true },
    { "booster_attempts", title = "Booster tried" },
    { "booster_applied", title = "applied", hidden = not applies },
    { "kore_attempts", title = "Kore tried" },
    { "kore_applied", title = "applied", hidden = not applies },
    { "failure", title = "furthest failure", show = failure, hidden = status == "unknown" },
    evidence.time_column(profile, "wasted_seconds", "time in failures", status == "unknown"),
  })
end

local function write_never_attempted(doc, profile, rows)
  if not profile.definition then
    return doc:text("Give ", format.code("--definition"), " to see the lemmas that were never attempted.")
  end
  if #rows == 0 then return end
  doc:heading(("Never attempted (%s)"):format(format.count(#rows)), 3)
  doc:text("No logged evaluation came to them: their head symbol did not occur, or other rules applied first.")
  local function head(row) return row.rule.head end
  doc:table {
    columns = evidence.rule_columns("lemma", { { "head", format = "code", value = head } }),
    rows = rows,
    top = report.options.top,
  }
end

report:on_finish(function(doc, profile)
  if profile.requests == 0 then return end
  local rows = lemmas(profile)
  local sort = profile.logged.timestamps and profile.logged.failures and "wasted_seconds" or "attempts"
  local by_status = setmetatable({}, { __index = function() return {} end })
  for _, row in ipairs(rows) do
    by_status[row.status] = by_status[row.status]
    table.insert(by_status[row.status], row)
  end

  doc:heading("Lemmas")
  doc:table { id = "lemmas", hidden = true, columns = columns(profile), rows = rows, sort = sort }
  if #rows == 0 and not profile.logged.equations then
    return doc:text(evidence.not_logged(profile, "Attempts of lemmas are", "matches"))
  end
  if #rows == #by_status.never_attempted then doc:text("No lemma was attempted.") end
  for _, status in ipairs(STATUSES) do
    local chosen = by_status[status[1]]
    if #chosen > 0 then
      doc:heading(("%s (%s)"):format(status[2], format.count(#chosen)), 3)
      if status[3] then doc:text(status[3]) end
      doc:table { columns = columns(profile, status[1]), rows = chosen, sort = sort, top = report.options.top }
    end
  end
  if #by_status.unknown > 0 then doc:text(evidence.not_logged(profile, "Outcomes are", "matches")) end
  write_never_attempted(doc, profile, by_status.never_attempted)
end)

-- Findings. A few failures are normal; these are the amounts from which they are not.
local OFTEN_UNDECIDED, OFTEN_IN_KORE = 10, 3
local OFTEN_TRIED, SHARE_OF_ATTEMPTS = 200, 0.15
local COSTLY_TRIES, COSTLY_SHARE, SELDOM_SHARE = 20, 0.03, 0.01

local function undecided(row, share_of)
  local count, seconds = row.condition_unclear or 0, row.condition_unclear_seconds
  local mostly = count > row.matched / 2
  if not (mostly and count >= OFTEN_UNDECIDED and (row.applied == 0 or share_of(seconds) >= COSTLY_SHARE)) then
    return
  end
  local condition, in_booster = evidence.readable(row.example, 100), row.booster_condition_unclear
  return { kind = "undecided_condition", seconds = seconds, count = count, text = {
    evidence.cite(row.rule), " matches but ",
    row.applied == 0 and "never applies" or { "applied only ", evidence.times(row.applied) },
    ": its condition was undecided ", evidence.times(in_booster or count), in_booster and " in Booster" or " in Kore",
    in_booster and in_booster < count and { " and ", evidence.times(count - in_booster), " in Kore" } or "",
    evidence.cost(seconds),
    condition and { ", as in ", format.code(condition) } or "",
    ". Put the missing fact in the path condition (an ", format.code("ensures"), " or the claim's ",
    format.code("requires"), ") or in a lemma, or weaken the condition.",
  } }
end

local function too_general(row, share_of, all_attempts)
  local built_in = ("/" .. (row.rule.file or "")):find("/domains%.md$") -- K's own, and not the user's to change
  local often = not built_in and row.attempts >= OFTEN_TRIED and row.attempts >= SHARE_OF_ATTEMPTS * all_attempts
  local costly = row.attempts >= COSTLY_TRIES and share_of(row.wasted_seconds) >= COSTLY_SHARE
  local waits_for_values = (row.concreteness or 0) > row.attempts / 2
  local idle = row.rule.kind == "simplification" and row.applied <= SELDOM_SHARE * row.attempts
  if not idle or waits_for_values or not (often and row.applied == 0 or costly) then return end
  return { kind = "idle_lemma", seconds = row.wasted_seconds, count = row.attempts, text = {
    evidence.cite(row.rule), " was tried ", format.count(row.attempts, "time"), evidence.cost(row.wasted_seconds),
    row.applied == 0 and " and never applied" or { " and applied only ", evidence.times(row.applied) },
    row.condition_false and { "; it matched ", evidence.times(row.condition_false), " with a false condition" } or "",
    ". It is tried on every ", row.rule.head and format.code(row.rule.head) or "term with its head symbol",
    ": put a rarer symbol at the top of its left side", row.applied == 0 and ", or leave it out of this proof." or ".",
  } }
end

local KORE_ONLY_REMEDIES = {
  definedness = { "Booster cannot tell that it is defined. If it is, add ", format.code("preserves-definedness"), "." },
  match_unclear = "Booster cannot decide its match. Match on constructors and move the rest into the condition.",
  condition_unclear = "Booster cannot decide its condition. Add the lemma that the condition needs.",
}

local function kore_only(row)
  local remedy = KORE_ONLY_REMEDIES[row.booster_failure]
  if row.status ~= "kore_only" or row.kore_applied < OFTEN_IN_KORE or not remedy then return end
  return { kind = "kore_only", count = row.kore_applied, text = {
    evidence.cite(row.rule), " applied ", format.count(row.kore_applied, "time"), " in Kore and never in Booster's ",
    format.count(row.booster_attempts, "attempt"), ", so what needs it waits for a hand-over. ", remedy,
  } }
end

function report.findings(profile, share_of)
  local rows, found, all_attempts = equations(profile), {}, 0
  for _, row in ipairs(rows) do all_attempts = all_attempts + row.attempts end
  for _, row in ipairs(rows) do
    local finding = row.status ~= "unknown"
      and (kore_only(row) or undecided(row, share_of) or too_general(row, share_of, all_attempts))
    if finding then found[#found + 1], finding.rule = finding, row.rule end
  end
  return found
end

return report
