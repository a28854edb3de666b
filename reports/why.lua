-- Why a rule does not apply:  kprof --script why LOG -- --rule LABEL
-- Without a rule: the commonest reasons for which rules fail after they have matched.
local kprof = require "kprof"
local advice = require "kprof.advice"
local attempts = require "kprof.attempts"
local columns = require "kprof.columns"
local format = require "kprof.format"
local phrases = require "kprof.phrases"
local rows = require "kprof.rows"
local source = require "kprof.source"
local suggest = require "kprof.suggest"

local report = kprof.report {
  name = "why",
  about = "Where a rule's attempts fail, with examples, and what applied instead",
  from_tallies = true,
  top = 10,
  options = { { "rule", about = "a label, with or without its module; FILE:LINE; or the start of an id" } },
}
local wanted = report.options.rule

local rule_rows = attempts.by_rule(report)
local successes = report:tally { of = "attempt", where = { outcome = "applied" }, by = { "rule" } }
local obstacles = attempts.obstacles(report)

local function ends_with(text, ending)
  return text ~= nil and text:sub(-#ending) == ending
end

local function is_wanted(rule)
  if rule.name == wanted or rule.key == wanted or ends_with(rule.label, "." .. wanted) then return true end
  local file, line = wanted:match("^(.-):(%d+)[:%d]*$")
  if file then
    line = tonumber(line)
    return rule.file ~= nil and rule.line ~= nil and ends_with("/" .. rule.file, "/" .. file)
      and rule.line <= line and line <= (rule.end_line or rule.line)
  end
  return #wanted >= 6 and wanted:find("^%x+$") ~= nil and rule.id ~= nil
    and (rule.id:sub(1, #wanted) == wanted or wanted:sub(1, #rule.id) == rule.id)
end

local failures, winners
if wanted then
  failures = report:tally {
    name = "failures " .. wanted, by = { "engine", "rule", "outcome", "reason", "text" }, example = { "file", "line" },
    limit = 2000,
  }
  winners = report:tally { name = "winners " .. wanted, by = { "rule", "winner" }, example = { "file", "line" } }

  local names, verdicts = {}, {} -- a rule's name can improve, so each new name is judged anew
  local contests = {} -- by request and depth: the rules tried on one term

  local function contest_of(span, rule)
    local by_depth, place = contests[span.serial] or {}, span.parent.id
    local contest, term = by_depth[span.depth], rule.kind ~= "rewrite" and (span.term_hash or "") .. (rule.head or "")
    if not contest or contest.place ~= place or contest.term ~= term then
      contest = { place = place, term = term }
      contests[span.serial], by_depth[span.depth] = by_depth, contest
    end
    return contest
  end

  report:on_span({ "attempt", counted = true }, function(span)
    local rule = span.rule
    if names[rule] ~= rule.name then names[rule], verdicts[rule] = rule.name, is_wanted(rule) end
    local contest = contest_of(span, rule)
    if span.outcome == "applied" then
      contest.winner = rule
    elseif verdicts[rule] and span.outcome ~= "unknown" then
      local failure = {
        engine = span.engine, rule = rule, outcome = span.outcome, reason = span.reason, text = span.text,
        file = span.file, line = span.end_line or span.line,
      }
      failures:add(failure)
      contest.loser = failure
    end
    if contest.loser and contest.winner then
      contest.loser.winner = contest.winner
      winners:add(contest.loser)
      contest.loser = nil
    end
    -- All rewrites of a priority are tried on a term; an equation that applies changes it.
    if rule.kind ~= "rewrite" then contest.winner = nil end
  end)
  report:on_span("request", function(span) contests[span.serial] = nil end)
end

-- A lemma from --lemmas is sent by add-module, and is in no definition. Only an attempt would show it.
local function write_unknown(doc, profile)
  local names = rows.map(kprof.rules(), format.rule_word)
  local hint = suggest.hint(wanted, names, function(name) return name:match("^[^.]*%.([^:]+)$") or name end)
  if hint ~= "" or not wanted:find("^%u[%u%d-]*%.%a[^:]+$") or not profile.logged.equations then
    error { usage = ("no rule is called '%s'%s%s"):format(wanted, hint ~= "" and hint or ".",
      profile.definition and "" or " Rules that the log does not mention need --definition.") }
  end
  local added = rows.filter(kprof.rules(), function(rule) return rule.id == "UNKNOWN" and rule.attempted end)
  doc:heading { "Attempts of ", format.code(wanted) }
  doc:text(format.code(wanted), " was never attempted", profile.definition and ", and is not in the definition" or "",
    ". ", added[1] and { "Other rules sent by ", format.code("add-module"), " were, such as ",
      format.series(rows.first(added, 5)), "." }
      or { "No rule sent by ", format.code("add-module"), " was attempted." },
    " If you gave it with ", format.code("--lemmas"), ", check its name, that its module is the one named there, ",
    "and that its head symbol occurs in the proof.")
end

-- Each stage, and the outcomes that end an attempt before it. Booster refuses an equation that may be undefined
-- before it tries to match it.
local function stages_of(counts)
  if counts.engine == "kore" and counts.kind == "rewrite" then return { { "applied" } } end -- all that Kore logs
  local refused = counts.kind ~= "rewrite" and (counts.definedness or 0) > 0
  local stages = {
    { "attempted" },
    { "matched", "no_match", "match_unclear" },
    { "passed its attributes", "concreteness", not refused and "definedness" or nil },
    { "applied", "condition_false", "condition_unclear" },
  }
  if refused then table.insert(stages, 2, { "known to be defined", "definedness" }) end
  return stages
end

local function add_funnel(funnel, counts)
  local left = counts.attempts
  for _, stage in ipairs(stages_of(counts)) do
    local lost = {}
    for position = 2, #stage do
      local count = counts[stage[position]]
      left = left and count and left - count
      if count and count > 0 then lost[#lost + 1] = format.count(count) .. " " .. stage[position]:gsub("_", " ") end
    end
    if stage[1] == "applied" then left = counts.applied end
    funnel[#funnel + 1] = {
      rule = counts.rule, engine = counts.engine, stage = stage[1], count = left,
      lost = lost[1] and table.concat(lost, ", ") or format.none,
    }
  end
end

-- One row for each reason, with the example that came most often.
local function write_reasons(doc, profile, parts, shows_rule)
  local function reason(part)
    if part.outcome ~= "definedness" then return part.reason or (part.outcome:gsub("_", " ")) end
    return "partial function" .. advice.side(part.rule, part.text or part.example.text)
  end
  local function example(row)
    return phrases.failure(row.outcome, row.commonest.text or row.example.text, wanted and 300) or format.none
  end
  doc:table {
    id = "why_reasons", heading = wanted and "Reasons", sort = "count", empty = false,
    rows = rows.group(parts, { "rule", "engine", "outcome", reason = reason }, { "count" }),
    columns = { columns.rule("rule", not shows_rule), "engine", { "outcome", hidden = true }, "reason", "count",
      { "example", format = "code", value = example }, columns.line(profile) },
  }
end

local function write_overview(doc, profile)
  local applies = rows.index(successes, "rule")
  local stopped = rows.filter(obstacles, function(part)
    return not applies[part.rule] and (part.outcome ~= "condition_false" or part.rule.kind == "simplification")
  end)
  if stopped[1] then
    doc:text("What stopped the rules that never applied, leaving out plain mismatches and cases that a semantics ",
      "tells apart by a condition. For one rule's whole story: ",
      format.code("kprof --script why LOG -- --rule LABEL"), ".")
  else
    doc:text(profile.logged.matches and "Nothing but mismatches and false conditions kept a rule from applying."
      or phrases.not_logged(profile, "Reasons for failures are", "matches"))
  end
  write_reasons(doc, profile, stopped, true)
end

local function describe(doc, profile, rule)
  doc:text(phrases.cite(rule), " is a ", rule.kind, " rule", rule.head and { " for ", format.code(rule.head) } or "",
    rule.attributes and { ", with ", format.code("[" .. rule.attributes .. "]") } or "", ".")
  local lines = source.reader(profile)(rule)
  if lines then doc:code(lines, "k") end
  if rule.attempted then return end
  local logged = profile.logged[rule.kind == "rewrite" and "rewrites" or "equations"]
  if not logged then return doc:text(phrases.not_logged(profile, "Its attempts are", "matches")) end
  local rivals = rule.head and rows.filter(rows.filter(kprof.rules(), "attempted"), "head", rule.head) or {}
  local cause = "No step had its head symbol on top, or a rule of higher priority always applied."
  if rivals[1] then
    cause = { "Other rules for its symbol were, such as ", format.series(rows.first(rivals, 5)),
      ", so one of them came first, or its module is not imported." }
  elseif rule.head then
    cause = { "Nor was any other rule for ", format.code(rule.head), ", so no such term was evaluated by rules." }
  end
  doc:text("It was never attempted. ", cause)
end

local function write_winners(doc, profile, several)
  doc:table {
    id = "why_winners", heading = "What applied instead", rows = winners:rows(), sort = "count",
    columns = { columns.rule("rule", not several), { "winner", format = "rule" }, "count", columns.line(profile) },
  }
  if rows.filter(winners, function(row) return row.rule.kind ~= "rewrite" and not row.rule.head end)[1] then
    doc:text("Without ", format.code("--definition"), ", these may have applied to another part of the same term.")
  end
end

local function write_story(doc, profile)
  local rules, funnel = rows.filter(kprof.rules(), is_wanted), {}
  if not rules[1] then return write_unknown(doc, profile) end
  doc:heading { "Attempts of ", #rules == 1 and rules[1] or format.code(wanted) }
  for _, rule in ipairs(rules) do describe(doc, profile, rule) end
  for _, counts in ipairs(rule_rows(profile)) do
    if is_wanted(counts.rule) then add_funnel(funnel, counts) end
  end
  doc:table { id = "why_funnel", rows = funnel, top = false, empty = false, columns = {
    columns.rule("rule", #rules == 1), "engine", "stage", { "count", missing = profile.advice "matches" },
    { "lost", title = "lost on the way" },
  } }
  local parts = rows.filter(failures:missing() and obstacles or failures, function(row) return is_wanted(row.rule) end)
  write_reasons(doc, profile, parts, #rules > 1)
  if failures:missing() then
    return doc:note("Plain mismatches and the rules that applied instead are not saved: they need the log itself.")
  end
  if failures:rest() then doc:text(format.count(failures:rest().count), " more failures had rare messages.") end
  write_winners(doc, profile, #rules > 1)
end

if wanted then report:on_finish(write_story) else report:section("Why rules do not apply", write_overview) end

return report
