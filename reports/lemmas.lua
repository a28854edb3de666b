-- Whether and how often each simplification applies, in Booster beside Kore, and what its failures cost.
local kprof = require "kprof"
local advice = require "kprof.advice"
local attempts = require "kprof.attempts"
local audit = require "reports.proofs.audit"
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
    table.unpack(audit.options),
  },
}
local options, audited = report.options, audit.of(report)

local rule_rows = attempts.by_rule(report)
local verdicts = attempts.of_equations(report)

local STATUSES = {
  { "kore_only", "Apply only in Kore", "Whatever needs them needs a hand-over to Kore." },
  { "refused", "Refused by Booster", "Each has a partial function, so Booster does not try to match it." },
  { "never_applied", "Stopped by an attribute or their condition" },
  { "never_matched", "Attempted, and never match" },
  { "applies", "Apply" },
  { "unknown", "Attempted, with outcomes that are not logged" },
}

-- Not `definedness`: Booster refuses such an equation before it tries to match it.
local AFTER_MATCHING = { "applied", "concreteness", "condition_false", "condition_unclear" }

-- K's own lemmas are not the user's to change.
local function is_built_in(rule)
  local file = "/" .. (rule.file or "")
  return file:find("/kframework/builtin/", 1, true) or file:find("/domains%.md$") or file:find("/kast%.md$")
end

local function status_of(row)
  if (row.booster_applied or 0) > 0 then return "applies" end
  if (row.kore_applied or 0) > 0 then return row.booster_applied == 0 and "kore_only" or "applies" end
  if row.undecided then return "unknown" end
  if row.definedness and row.matched == 0 then return "refused" end
  return (row.matched > 0 or row.concreteness) and "never_applied" or "never_matched"
end

-- Kore reports a false condition as undecided too, and a function's cases have many of those.
local function progress_of(part)
  return not (part.engine == "kore" and part.rule.kind == "function") and advice.progress(part) or nil
end

local function add_failure(row, part)
  local function add(name, amount) row[name] = amount and (row[name] or 0) + amount or row[name] end
  add("wasted_seconds", advice.progress(part) and part.seconds)
  local progress = progress_of(part)
  if not progress then return end
  local in_booster, furthest = part.engine == "booster", row.furthest and progress_of(row.furthest) or 0
  if progress > furthest or progress == furthest and in_booster then
    row.furthest, row.failure, row.example = part, part.outcome, part.example.text
  end
  if in_booster and progress > (row.booster_failure and progress_of(row.booster_failure) or 0) then
    row.booster_failure = part
  end
  add("booster_condition_unclear", in_booster and part.outcome == "condition_unclear" and part.count)
  add(part.outcome, part.count)
  add(part.outcome .. "_seconds", part.seconds)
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
    for _, part in ipairs(failures[row.rule] or {}) do add_failure(row, part) end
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
    columns.rule "lemma", columns.hidden { "status", "attempts" }, audit.columns,
    { "booster_attempts", title = "Booster tried" },
    { "booster_applied", title = "applied", hidden = not applies },
    { "kore_attempts", title = "Kore tried" },
    { "kore_applied", title = "applied", hidden = not applies },
    { "failure", title = "furthest failure", show = failure, hidden = status == "unknown" },
    columns.time("wasted_seconds", "time in failures", status == "unknown"),
  }
end

-- Rules have one id if they have the same body.
local function write_duplicates(doc, found)
  local named = rows.filter(found, function(row) return row.rule.id ~= "UNKNOWN" and row.attempts > 0 end)
  local sets = rows.filter(rows.group(named, { id = "rule.id" }, { "attempts" }), function(set) return set.size > 1 end)
  doc:table {
    id = "duplicate_lemmas", heading = "Duplicates", rows = sets, sort = "attempts",
    about = "These lemmas have the same body, and each is tried. One of each set is enough.",
    columns = { { "id", hidden = true }, { "lemmas", value = function(set) return rows.map(set.parts, "rule") end },
      "attempts" },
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
  write_duplicates(doc, found)
  if not profile.definition then
    return doc:text("Give ", format.code("--definition"), " to see the lemmas that were never attempted.")
  end
  doc:table {
    heading = { "Never attempted (", #never, ")" },
    rows = rows.sort(never, function(row) return is_built_in(row.rule) and 2 or 1 end),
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
  return {
    kind = "undecided_condition", title = "Undecided condition", seconds = seconds, saves_seconds = seconds,
    count = count,
    cost = { phrases.cite(row.rule), " matches but ",
      row.applied == 0 and "never applies" or { "applied only ", phrases.times(row.applied) },
      phrases.cost(seconds, " in these failures"), "." },
    cause = { "Its condition was undecided ", phrases.times(in_booster or count),
      in_booster and " in Booster" or " in Kore",
      in_booster and in_booster < count and { " and ", phrases.times(count - in_booster), " in Kore" } or "",
      condition and { ", as in ", format.code(condition) } or "", "." },
    remedy = { "If the condition holds there, state that in a lemma, or where the value arises (an ",
      format.code("ensures"), " or the claim's ", format.code("requires"), "). If not, narrow the left side." },
  }
end

local function too_general(row, share_of, all_attempts)
  local often = not is_built_in(row.rule) and row.attempts >= options.idle_count
    and row.attempts >= options.idle_share * all_attempts
  local seconds = row.wasted_seconds
  local costly = row.attempts >= COSTLY_TRIES and share_of(seconds) >= options.lemma_share
  local waits_for_values = (row.concreteness or 0) > row.attempts / 2
  local idle = row.rule.kind == "simplification" and row.applied <= SELDOM_SHARE * row.attempts
  if not idle or waits_for_values or not (often and row.applied == 0 or costly) then return end
  return {
    kind = "idle_lemma", title = "Lemma too general", seconds = seconds, saves_seconds = seconds, count = row.attempts,
    cost = { phrases.cite(row.rule), " was tried ", format.count(row.attempts, "time"), phrases.cost(seconds),
      row.applied == 0 and " and never applied" or { " and applied only ", phrases.times(row.applied) }, "." },
    cause = { "It is tried on every ", row.rule.head and format.code(row.rule.head) or "term with its head symbol",
      row.condition_false and { ", and matched ", phrases.times(row.condition_false), " with a false condition" } or "",
      "." },
    remedy = { "Put a rarer symbol at the top of its left side",
      row.applied == 0 and ", or leave it out of this proof." or "." },
  }
end

-- After a plain mismatch, Kore may have applied it to terms that Booster never saw. The hand-overs can tell.
local function kore_only(row)
  local failure = row.booster_failure
  if row.status ~= "kore_only" or row.kore_applied < options.kore_only_count or not failure then return end
  if not ({ definedness = true, match_unclear = true, condition_unclear = true })[failure.outcome] then return end
  local obstacle, remedy = advice.obstacle(row.rule, failure)
  return {
    kind = "kore_only", title = "Only Kore applies it", count = row.kore_applied, remedy = remedy,
    cost = { phrases.cite(row.rule), " applied ", format.count(row.kore_applied, "time"), " in Kore and never in ",
      "Booster's ", format.count(row.booster_attempts, "attempt"), ", so what needs it waits for a hand-over." },
    cause = { "In Booster it fails: ", obstacle, "." },
  }
end

report:section("Lemmas", function(doc, profile)
  local attempted = equations(profile)
  local all_attempts, share_of = rows.sum(attempted, "attempts"), profile.share_of
  local selected = audited(doc, profile, lemmas(profile, attempted))
  if doc:is_shown() then write_lemmas(doc, profile, selected) end
  for _, row in ipairs(attempted) do
    local finding = row.status ~= "unknown"
      and (kore_only(row) or undecided(row, share_of) or too_general(row, share_of, all_attempts))
    if finding then
      finding.rule, finding.evidence = row.rule, "lemmas"
      report:finding(finding)
    end
  end
end)

return report
