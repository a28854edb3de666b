-- Every call of Kore, and what Kore changed that Booster could not: the lemmas to write.
local advice = require "kprof.advice"
local changes_in = require "reports.handovers.changes"
local columns = require "kprof.columns"
local format = require "kprof.format"
local phrases = require "kprof.phrases"
local rows = require "kprof.rows"

local report = require("kprof").report {
  name = "handovers", about = "Every call of Kore, and what it changed", top = 10, from_tallies = true,
  options = { { "handover_share", default = 0.05, about = "a finding needs this share of the busy time" } },
}

local handovers = report:tally { of = "handover", by = { "name", "cause", "rule", "reason" } }
local setups = report:tally { of = "silence", where = { phase = "setup" }, by = { "name", "cause", "rule" } }
local verdicts = require("kprof.attempts").of_equations(report)
local changes = report:tally {
  name = "changes", by = { "before", "after", "asked", "size", "among" }, example = { "file", "line" }, limit = 2000,
}
local used = report:tally { name = "used", by = { "before", "after", "rule" }, limit = 5000 }

local MOST_LEMMAS = 3

local applied = {} -- by request: the equations that Kore has applied in the current pass, as a list and a set

local APPLICATIONS = {
  "function", "simplification", engine = "kore", outcome = "applied", caller = false, inside = "pass",
}
report:on_span(APPLICATIONS, function(span)
  local serial, rule = span.serial or 0, span.rule
  local rules = applied[serial] or {}
  if not rules[rule] then applied[serial], rules[rule], rules[#rules + 1] = rules, true, rule end
end)

report:on_span("pass", function(span)
  local found = span.reason == "changed" and changes_in(span) or {}
  for _, change in ipairs(rows.group(found, { "before", "after", "asked" })) do
    change.file, change.line, change.among = span.file, span.end_line or span.line, #found
    changes:add(change, span)
    for _, rule in ipairs(applied[span.serial or 0] or {}) do
      used:add { before = change.before, after = change.after, rule = rule }
    end
  end
  applied[span.serial or 0] = nil
end)

local function name_of(row)
  return row.rule and row.rule.name or row.cause or format.none
end

-- Whether Kore changed anything means nothing for a call that gives no state.
local function changed(row)
  if row.kind ~= "step" and row.kind ~= "simplify" and not row.kind:find("^pass_") then return format.none end
  return row.judged == row.count and row.changed or nil
end

local FIGURES = { group = {
  "count", "seconds", { "setup_seconds", title = "set-up" }, { "changed", title = "changed anything", value = changed },
} }

local function calls_by(keys)
  local silences = rows.map(setups, function(row)
    return { name = row.name, cause = row.cause, rule = row.rule, setup_seconds = row.seconds }
  end)
  return rows.filter(rows.group(rows.concat(handovers, silences), keys, {
    "count", "seconds", "setup_seconds", changed = function(row) return row.reason == "changed" and row.count end,
    judged = function(row) return (row.reason == "changed" or row.reason == "unchanged") and row.count end,
  }), "count")
end

local function write_totals(doc, profile, kinds)
  local logged, count = profile.logged, rows.sum(kinds, "count")
  if not count then
    return doc:text(logged.timing and "Kore was not called."
      or phrases.not_logged(profile, "Calls of Kore are", "timing"))
  end
  local setup = rows.sum(kinds, "setup_seconds")
  doc:text("Kore was called ", logged.timing and "" or "at least ", phrases.times(count),
    phrases.cost(rows.sum(kinds, "seconds")), ".",
    (setup or 0) > 0 and { " Each call starts from scratch, and that set-up took ", format.seconds(setup), "." } or "",
    logged.timing and "" or { " ", phrases.not_logged(profile, "Calls without a line of their own are", "timing") })
  doc:table { rows = kinds, columns = { "kind", FIGURES }, sort = kinds[1].seconds and "seconds" or "count" }
  if #rows.map(kinds, changed) < #kinds then
    doc:text(phrases.not_logged(profile, "What Kore changed is", "differences"))
  end
end

local GAVE_UP = {
  implies = { "Booster could not decide these implications.",
    "Add the lemmas that make a final state match its target without Kore." },
  simplify = { "Booster failed to simplify these states, as it does after an equation loop or a limit.",
    "Repair the equation that the section on loops names." },
  ["get-model"] = { "Booster's solver found no answer.", advice.time_out },
}

local function raise_give_ups(profile, all)
  for _, row in ipairs(rows.filter(all, function(row) return row.cause and GAVE_UP[row.kind] end)) do
    if profile.share_of(row.seconds) >= report.options.handover_share then
      report:finding {
        kind = "handover", title = "Requests left to Kore", name = row.kind, count = row.count, seconds = row.seconds,
        saves_seconds = row.seconds, evidence = "handovers", part = "kore",
        cost = { "Booster handed ", format.count(row.count), " ", format.code(row.kind),
          row.count == 1 and " request" or " requests", " over to Kore", phrases.cost(row.seconds), "." },
        cause = GAVE_UP[row.kind][1], remedy = GAVE_UP[row.kind][2],
      }
    end
  end
end

local function write_handovers(doc, profile)
  local all = handovers:missing() and {} or calls_by { "cause", "rule", kind = "name" }
  doc:table {
    id = "handovers", hidden = true, rows = all, sort = "seconds",
    columns = { "kind", { "name", value = name_of }, FIGURES, "cause", { "key", value = "rule.key" } },
  }
  if handovers:missing() then return doc:text("Calls of Kore are not saved in this profile.") end
  write_totals(doc, profile, calls_by { kind = "name" })
  raise_give_ups(profile, all)
end

-- The equations that Kore applied where it made this change, and that Booster never applied. Given the definition,
-- only those whose head symbol the changed term may have.
local function lemmas_of(change, uses, by_rule)
  local parts = rows.filter(uses, function(row)
    return (change.before or ""):find((row.rule.head or ""):match("[^_(),]+") or "", 1, true)
  end)
  return rows.map(rows.sort(parts, "-count"), function(row)
    local in_booster = rows.filter(by_rule[row.rule] or {}, "engine", "booster")
    return { rule = row.rule, failure = rows.max(in_booster, advice.progress), tried = in_booster[1] ~= nil,
      applies = rows.filter(in_booster, "outcome", "applied")[1] ~= nil, count = row.count }
  end)
end

local function obstacle_of(lemma, profile)
  local remedy = "Add a lemma whose left side is the term as Booster has it."
  if lemma.failure and not lemma.applies then return advice.obstacle(lemma.rule, lemma.failure) end
  if lemma.applies then return "Booster applies it only elsewhere", remedy end
  return profile.logged.equations and not lemma.tried and "Booster never tries it"
    or "Booster's outcomes are not logged", remedy
end

local function described(change)
  if not change.before then return { "added ", format.code(change.after) } end
  if not change.after then return { "dropped ", format.code(change.before) } end
  return { "changed ", format.code(change.before), " to ", format.code(change.after) }
end

local function raise_change(change, profile)
  local lemma = change.lemmas[1]
  local seconds = change.seconds
  if change.asked or not change.before then return end
  if seconds and profile.share_of(seconds) < report.options.handover_share then return end
  local finding = {
    kind = "missing_lemma", title = "Lemma to write", name = change.before, count = change.count, seconds = seconds,
    saves_seconds = seconds, evidence = "kore_changes", part = "kore",
    cost = { "Kore ", described(change), " in ", format.count(change.count, "pass", "passes"),
      phrases.cost(seconds), "." },
    cause = "Booster left it as it was.",
    remedy = { "Give Booster a lemma for ", format.code(change.before), ", with the condition under which it holds." },
  }
  if lemma then
    local obstacle, remedy = obstacle_of(lemma, profile)
    finding.cause, finding.remedy = { "Kore used ", phrases.cite(lemma.rule), lemma.applies and ", but "
      or ", which applies only in Kore: ", obstacle, "." }, remedy
  end
  if lemma and not lemma.applies and profile.logged.equations then
    finding.kind, finding.rule, finding.name = "kore_only", lemma.rule, nil
  end
  finding.remedy = { finding.remedy, " Once no pass changes anything, a flag can skip them." }
  report:finding(finding)
end

-- A pass with several changes is needed until all are made, so each has a share of its time.
local function share_of_pass(part)
  return part.kore_seconds and part.kore_seconds * part.size / part.among
end

local function write_changes(doc, profile)
  local all = rows.group(changes:missing() and {} or changes, { "before", "after", "asked" },
    { "count", seconds = share_of_pass })
  local function sides(row) return ("%q%q"):format(row.before, row.after) end
  local by_rule, uses = rows.index(all[1] and verdicts or {}, "rule"), rows.index(all[1] and used or {}, sides)
  for _, change in ipairs(all) do
    change.example = change.parts[1].example
    change.lemmas = rows.sort(lemmas_of(change, uses[sides(change)] or {}, by_rule),
      function(lemma) return lemma.applies and 2 or 1 end)
    raise_change(change, profile)
  end
  local function lemmas(change) return rows.map(rows.first(change.lemmas, MOST_LEMMAS), "rule") end
  local function why(change)
    if change.asked then return "The prover asks Kore for this; no lemma is missing" end
    return change.lemmas[1] and format.join((obstacle_of(change.lemmas[1], profile)))
  end
  local function or_none(field) return function(change) return rows.getter(field)(change) or format.none end end
  doc:table {
    id = "kore_changes", heading = "What Kore changed", rows = all, sort = "count",
    about = "The smallest subterms that differ after a pass: what Booster lacks a lemma for, or cannot apply one to.",
    columns = {
      { "before", format = "code", value = or_none "before" }, { "after", format = "code", value = or_none "after" },
      { "count", title = "passes" }, "seconds",
      { "lemmas", title = "Kore used", value = lemmas },
      { "obstacle", title = "in Booster", value = or_none(why) }, columns.line(profile),
    },
  }
end

report:section("Hand-overs to Kore", write_handovers, write_changes)

return report
