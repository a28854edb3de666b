-- The steps that Booster left to Kore: why, what they cost, and whether Kore did any better.
local causes = require "reports.fallbacks.causes"
local columns = require "kprof.columns"
local format = require "kprof.format"
local phrases = require "kprof.phrases"
local rows = require "kprof.rows"

local report = require("kprof").report {
  name = "fallbacks",
  about = "Steps that Booster left to Kore, by cause and rule, with their cost and root cause",
  top = 10,
  options = {
    { "confirmed_count", default = 10, about = "fallbacks that Kore confirms are a finding from this number" },
    { "confirmed_share", default = 0.25, about = "and this share of the busy time" },
  },
}

local fallbacks = report:tally {
  of = "fallback",
  by = { "cause", "rule", "culprit", "steps" },
  example = { "file", "line", "text", "term" },
}
local passes_before = report:tally { of = "pass", where = { inside = "fallback" }, by = { "cause", "rule" } }
local kore_steps = report:tally {
  of = "call",
  where = { inside = "fallback", method = "execute" },
  by = { "cause", "rule" },
}
local passes = report:tally { of = "pass", where = { internal = true }, by = { "reason" } }
local give_ups = report:tally {
  of = "attempt",
  where = { cause = { "match", "definedness", "constraint", "break" } },
  by = { "rule", "cause", "outcome" },
  example = { "file", "line", "text" },
}
local halts = report:tally { of = "request", by = { "reason" } }
local obstacles = require("kprof.attempts").obstacles(report)

local IS_CHECK = { stuck = true, branching = true }

-- The engine's culprit is the last equation that Booster gave up on. It counts unless it is for another symbol.
local function culprit_of(part)
  local culprit, example = part.culprit, part.example
  if not culprit or part.cause == "definedness" or part.cause == "branching" or part.cause == "unknown" then
    return nil
  end
  local symbols = example.term and example.term:symbols()
  if not (symbols and culprit.head) or symbols[culprit.head] then return culprit end
end

local function explained(groups)
  local obstacles_of, give_ups_of = rows.index(obstacles, "rule"), rows.index(give_ups, "rule")
  for _, row in ipairs(groups) do
    row.reasons = rows.index(row.rule and obstacles_of[row.rule] or {}, "reason")
    row.culprit = culprit_of(row.commonest)
    row.refusal = row.culprit and rows.max(give_ups_of[row.culprit] or {}, "count")
    row.root, row.explanation, row.remedy = causes.explain(row)
  end
  return groups
end

local function fallback_rows()
  local function with(tally, name)
    return rows.map(tally, function(part) return { cause = part.cause, rule = part.rule, [name] = part.seconds } end)
  end
  local parts = rows.concat(fallbacks, with(passes_before, "simplify_seconds"), with(kore_steps, "step_seconds"))
  return explained(rows.filter(rows.group(parts, { "cause", "rule" }, {
    "count", "seconds", "smt_seconds", "simplify_seconds", "step_seconds",
    further = function(part) return part.steps and part.steps > 0 and part.count end,
    confirmed = function(part) return part.steps and part.steps == 0 and part.count end,
    -- Where Kore branched or stopped too, a repaired rule would still be checked by Kore.
    saves_seconds = function(part) return part.count and part.seconds and (part.steps == 0 and 0 or part.seconds) end,
  }), "count"))
end

-- Without the proxy's lines, a fallback shows only if Kore logs something in it.
local function is_exact(profile)
  return profile.logged.timing or profile.logged.narration
end

-- `-l Aborts` hides one sort of abort, which the broader filter shows.
local function lacking(profile)
  return profile.logged.aborts and "matches" or "aborts"
end

local function write_fallbacks(doc, profile, found)
  local logged = profile.logged
  doc:table {
    id = "fallbacks", rows = found, sort = found[1] and found[1].seconds and "seconds" or "count",
    empty = is_exact(profile) and "Kore took no step in Booster's place."
      or phrases.not_logged(profile, "Fallbacks are", "aborts"),
    columns = {
      "cause", columns.rule(), { "count", title = not is_exact(profile) and "at least" or nil }, "seconds",
      { "simplify_seconds", title = "simplifying" }, { "step_seconds", title = "Kore's step" },
      { "smt_seconds", title = "SMT", hidden = not logged.kore_smt,
        value = function(row) return logged.kore_smt and row.smt_seconds or nil end },
      { "further", title = "Kore got further" }, columns.hidden { "confirmed", "culprit" },
      { "symbols", hidden = true, value = causes.symbols },
      { "root_cause", value = function(row) return row.root and format.join(row.root) or format.none end },
      { "exact", hidden = true, value = function() return is_exact(profile) end },
      columns.line(profile),
    },
  }
  if found[1] and not is_exact(profile) then
    doc:note("These counts are lower bounds. ",
      phrases.not_logged(profile, "Fallbacks in which Kore tried no equation are", "narration"))
  elseif rows.filter(found, "cause", "unknown")[1] then
    doc:text(phrases.not_logged(profile, "Where the cause is unknown, it is", lacking(profile)))
  end
end

local function raise(row, profile)
  local count = { is_exact(profile) and "" or "at least ", format.count(row.count, "fallback"), " to Kore" }
  local finding = {
    kind = "fallback", title = "Fallbacks to Kore", rule = row.rule, name = row.cause, explains = row.culprit,
    seconds = row.seconds, saves_seconds = row.saves_seconds, count = row.count, evidence = "fallbacks", part = "kore",
    cost = { row.rule and { phrases.cite(row.rule), IS_CHECK[row.cause] and " needed " or " caused " }
      or "Booster needed ", count, phrases.cost(row.seconds), "." },
    cause = row.explanation, remedy = row.remedy,
  }
  if IS_CHECK[row.cause] and (row.further or 0) == 0 then
    finding.cause = { "Kore checks each state in which Booster is ", row.cause,
      row.further and ", and never went further." or "; its verdicts are not logged." }
    finding.remedy = "The savings say whether a flag can skip these checks."
  elseif row.cause == "unknown" then
    finding.remedy = phrases.not_logged(profile, "What Booster gave up on is", lacking(profile))
    finding.saves_seconds = nil
  elseif row.further == 0 then
    finding.cause = { finding.cause, " Kore then branched or stopped, which it would check after a repair too." }
  end
  report:finding(finding)
end

-- Every abort is a finding. That Kore confirms a branching or a stuck state is normal, until it dominates.
local function is_notable(row, profile)
  if not IS_CHECK[row.cause] and row.cause ~= "unknown" then return true end
  return row.cause ~= "unknown" and (row.further or 0) > 0
    or row.count >= report.options.confirmed_count and profile.share_of(row.seconds) >= report.options.confirmed_share
end

-- With fallbacks turned off, an abort ends its request.
local function raise_unanswered(aborts)
  local by_rule = rows.index(fallbacks, "rule")
  if halts:missing() or not rows.filter(halts, "reason", "Aborted")[1] then return end
  local unanswered = rows.map(aborts, function(abort)
    return not by_rule[abort.rule] and rows.group({ abort }, { "cause", "rule" }, { "count" })[1]
  end)
  for _, row in ipairs(explained(unanswered)) do
    report:finding {
      kind = "abort", title = "Aborted without a fallback", rule = row.rule, count = row.count, evidence = "aborts",
      cost = { "Booster aborted on ", phrases.cite(row.rule), " ", phrases.times(row.count),
        ", and the request ended there: Kore was not asked, as under ", format.code("--booster-only-simplify"), "." },
      cause = row.explanation, remedy = row.remedy,
    }
  end
end

local function write_give_ups(doc, profile)
  local function detail(row) return phrases.failure(row.outcome, row.example.text) or format.none end
  local shared = { group = { "count", { "detail", title = "example", format = "code", value = detail },
    columns.line(profile) } }
  local aborts = rows.filter(give_ups, function(row) return row.cause ~= "break" end)
  -- A remainder aborts the step, and no one attempt.
  local remainders = rows.group(rows.filter(fallbacks, "cause", "remainder"), { "cause" }, { "count" })
  doc:table {
    id = "aborts", heading = "Aborts", about = "Where Booster gave up on a step.", sort = "count",
    rows = rows.concat(remainders, aborts), columns = { columns.rule(), "cause", shared },
  }
  doc:table {
    id = "breaks", heading = "Breaks", rows = rows.filter(give_ups, "cause", "break"), sort = "count",
    about = "Equations at which Booster gave up, which leaves the function call unevaluated.",
    columns = { columns.rule(), { "outcome", format = "words" }, shared },
  }
  raise_unanswered(aborts)
end

-- The hand-overs say the same in prose.
local function write_passes(doc, profile)
  local function in_kore(row) return (profile.logged.timing or profile.logged.kore) and row.kore_seconds or nil end
  doc:table { id = "passes", hidden = true, rows = passes:rows(), columns = {
    { "result", value = function(row) return row.reason or "unknown" end }, "count", "seconds",
    { "kore_seconds", value = in_kore },
  } }
end

report:section("Fallbacks", function(doc, profile)
  local found = fallback_rows()
  write_fallbacks(doc, profile, found)
  for _, row in ipairs(found) do
    if is_notable(row, profile) then raise(row, profile) end
  end
end, write_give_ups, write_passes)
report:include("handovers")
report:include("savings")

return report
