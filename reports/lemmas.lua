-- Whether and how often each simplification applies, in Booster beside Kore, and what its failures cost.
local kprof = require "kprof"
local columns = require "kprof.columns"
local format = require "kprof.format"
local phrases = require "kprof.phrases"
local rows = require "kprof.rows"

local report = kprof.report {
  name = "lemmas",
  about = "Which lemmas apply, which never do, and the time that they waste",
  top = 10,
  options = { -- A few failures are normal; these are the amounts from which they are findings.
    { "undecided_count", default = 10, about = "times that a lemma's condition is undecided" },
    { "kore_only_count", default = 3, about = "applications of a lemma that fails in Booster" },
    { "idle_count", default = 200, about = "attempts of a lemma that never applies" },
    { "idle_share", default = 0.15, about = "and their share of all attempts" },
    { "lemma_share", default = 0.03, about = "or the share of the busy time that its failures take" },
  },
}
local options = report.options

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

-- Kore reports a false condition as undecided too, and a function's cases have many of those.
local function progress_of(part)
  return not (part.engine == "kore" and part.rule.kind == "function") and PROGRESS[part.outcome] or nil
end

local function add_failures(row, parts)
  local telling = rows.sort(rows.filter(parts, progress_of), "engine")
  local furthest, in_booster = rows.max(telling, progress_of), rows.filter(telling, "engine", "booster")
  row.wasted_seconds = rows.sum(rows.filter(parts, function(part) return PROGRESS[part.outcome] end), "seconds")
  row.failure, row.example = furthest and furthest.outcome, furthest and furthest.example.text
  row.booster_failure = in_booster[1] and rows.max(in_booster, progress_of).outcome
  row.booster_condition_unclear = rows.sum(rows.filter(in_booster, "outcome", "condition_unclear"), "count")
  for _, sum in ipairs(rows.group(telling, { "outcome" }, { "count", "seconds" })) do
    row[sum.outcome], row[sum.outcome .. "_seconds"] = sum.count, sum.seconds
  end
end

-- A row for each equation that was attempted, with both engines' counts.
local function equations(profile)
  local function attempted(part) return part.kind ~= "rewrite" and (part.attempts or 0) > 0 end
  local function matched(part) return rows.sum(AFTER_MATCHING, function(outcome) return part[outcome] end) or 0 end
  local found = rows.group(rows.filter(rule_rows(profile), attempted), { "rule" },
    { "attempts", matched = matched, applied = function(part) return part.applied or 0 end })
  local failures = rows.index(verdicts, "rule")
  for _, row in ipairs(found) do
    for _, part in ipairs(row.parts) do
      row[part.engine .. "_attempts"], row[part.engine .. "_applied"] = part.attempts, part.applied
      row.undecided = row.undecided or not part.applied
    end
    add_failures(row, failures[row.rule] or {})
    row.status = status_of(row)
  end
  return found
end

local function lemmas(profile, attempted)
  local found = rows.filter(attempted, "rule.kind", "simplification")
  for _, rule in ipairs(profile.logged.equations and kprof.rules() or {}) do
    if rule.kind == "simplification" and rule.defined and not rule.attempted then
      found[#found + 1] = { rule = rule, status = "never_attempted", attempts = 0 }
    end
  end
  for _, row in ipairs(found) do
    for engine, logged in pairs { booster = profile.logged.equations, kore = profile.logged.kore } do
      if logged and not row[engine .. "_attempts"] then row[engine .. "_attempts"], row[engine .. "_applied"] = 0, 0 end
    end
    if profile.logged.timestamps and row.status ~= "unknown" then row.wasted_seconds = row.wasted_seconds or 0 end
  end
  return found
end

local function columns_for(status)
  local function failure(row) return row.failure and row.failure:gsub("_", " ") or format.none end
  local applies = not status or status == "applies" or status == "kore_only"
  return {
    columns.rule "lemma", columns.hidden { "status", "attempts" },
    { "booster_attempts", title = "Booster tried" },
    { "booster_applied", title = "applied", hidden = not applies },
    { "kore_attempts", title = "Kore tried" },
    { "kore_applied", title = "applied", hidden = not applies },
    { "failure", title = "furthest failure", show = failure, hidden = status == "unknown" },
    columns.time("wasted_seconds", "time in failures", status == "unknown"),
  }
end

local function write_lemmas(doc, profile, found)
  local sort = profile.logged.timestamps and profile.logged.failures and "wasted_seconds" or "attempts"
  local never = rows.filter(found, "status", "never_attempted")
  doc:table { id = "lemmas", hidden = true, columns = columns_for(), rows = found, sort = sort }
  if #found == 0 and not profile.logged.equations then
    return doc:text(phrases.not_logged(profile, "Attempts of lemmas are", "matches"))
  end
  if #found == #never then doc:text("No lemma was attempted.") end
  for _, status in ipairs(STATUSES) do
    local chosen = rows.filter(found, "status", status[1])
    doc:table { heading = { status[2], " (", #chosen, ")" }, about = status[3], columns = columns_for(status[1]),
      rows = chosen, sort = sort }
  end
  if rows.index(found, "status").unknown then doc:text(phrases.not_logged(profile, "Outcomes are", "matches")) end
  if not profile.definition then
    return doc:text("Give ", format.code("--definition"), " to see the lemmas that were never attempted.")
  end
  doc:table {
    heading = { "Never attempted (", #never, ")" }, rows = never,
    about = "No logged evaluation came to them: their head symbol did not occur, or other rules applied first.",
    columns = { columns.rule "lemma", { "head", format = "code", value = "rule.head" } },
  }
end

local COSTLY_TRIES, SELDOM_SHARE = 20, 0.01

local function undecided(row, share_of)
  local count, seconds = row.condition_unclear or 0, row.condition_unclear_seconds
  local often = count > row.matched / 2 and count >= options.undecided_count
  if not often or row.applied > 0 and share_of(seconds) < options.lemma_share then return end
  local condition, in_booster = phrases.readable(row.example, 100), row.booster_condition_unclear
  return { kind = "undecided_condition", title = "Undecided condition", seconds = seconds, count = count, text = {
    phrases.cite(row.rule), " matches but ",
    row.applied == 0 and "never applies" or { "applied only ", phrases.times(row.applied) },
    ": its condition was undecided ", phrases.times(in_booster or count), in_booster and " in Booster" or " in Kore",
    in_booster and in_booster < count and { " and ", phrases.times(count - in_booster), " in Kore" } or "",
    phrases.cost(seconds),
    condition and { ", as in ", format.code(condition) } or "",
    ". Put the missing fact in the path condition (an ", format.code("ensures"), " or the claim's ",
    format.code("requires"), ") or in a lemma, or weaken the condition.",
  } }
end

local function too_general(row, share_of, all_attempts)
  local built_in = ("/" .. (row.rule.file or "")):find("/domains%.md$") -- K's own, and not the user's to change
  local often = not built_in and row.attempts >= options.idle_count
    and row.attempts >= options.idle_share * all_attempts
  local seconds = row.wasted_seconds
  local costly = row.attempts >= COSTLY_TRIES and share_of(seconds) >= options.lemma_share
  local waits_for_values = (row.concreteness or 0) > row.attempts / 2
  local idle = row.rule.kind == "simplification" and row.applied <= SELDOM_SHARE * row.attempts
  if not idle or waits_for_values or not (often and row.applied == 0 or costly) then return end
  return { kind = "idle_lemma", title = "Lemma too general", seconds = seconds, count = row.attempts, text = {
    phrases.cite(row.rule), " was tried ", format.count(row.attempts, "time"), phrases.cost(row.wasted_seconds),
    row.applied == 0 and " and never applied" or { " and applied only ", phrases.times(row.applied) },
    row.condition_false and { "; it matched ", phrases.times(row.condition_false), " with a false condition" } or "",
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
  if row.status ~= "kore_only" or row.kore_applied < options.kore_only_count or not remedy then return end
  return { kind = "kore_only", title = "Only Kore applies it", count = row.kore_applied, text = {
    phrases.cite(row.rule), " applied ", format.count(row.kore_applied, "time"), " in Kore and never in Booster's ",
    format.count(row.booster_attempts, "attempt"), ", so what needs it waits for a hand-over. ", remedy,
  } }
end

report:section("Lemmas", function(doc, profile)
  local attempted = equations(profile)
  local all_attempts, share_of = rows.sum(attempted, "attempts"), profile.share_of
  write_lemmas(doc, profile, lemmas(profile, attempted))
  for _, row in ipairs(attempted) do
    local finding = row.status ~= "unknown"
      and (kore_only(row) or undecided(row, share_of) or too_general(row, share_of, all_attempts))
    if finding then
      finding.rule = row.rule
      report:finding(finding)
    end
  end
end)

return report
