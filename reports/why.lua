-- Why a rule does not apply:  kprof --script why LOG -- --rule LABEL
-- Without a rule: the commonest reasons for which rules fail after they have matched.
local kprof = require "kprof"
local evidence = require "kprof.evidence"
local format = require "kprof.format"
local source = require "kprof.source"

local report = kprof.report {
  name = "why",
  about = "Where a rule's attempts fail, with examples, and what applied instead",
  from_tallies = true,
  options = {
    { "rule", about = "a label, with or without its module; FILE:LINE; or the start of an id" },
    { "top", default = 10, about = "rows to show; 0 for all" },
  },
}
local wanted, top = report.options.rule, report.options.top

local rule_rows = require("kprof.attempts").by_rule(report)
local successes = report:tally { of = "attempt", where = { outcome = "applied" }, by = { "rule" } }
local obstacles = report:tally {
  of = "attempt",
  where = { outcome = { "match_unclear", "concreteness", "definedness", "condition_false", "condition_unclear" },
    counted = true },
  by = { "engine", "rule", "outcome", "reason" },
  example = { "file", "line", "text" },
}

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

local function distance(a, b)
  local row = {}
  for j = 0, #b do row[j] = j end
  for i = 1, #a do
    local diagonal = row[0]
    row[0] = i
    for j = 1, #b do
      local replaced = diagonal + (a:byte(i) == b:byte(j) and 0 or 1)
      diagonal, row[j] = row[j], math.min(replaced, row[j] + 1, row[j - 1] + 1)
    end
  end
  return row[#b]
end

local function refuse(profile)
  local typed, near = wanted:lower(), {}
  for _, rule in ipairs(kprof.rules()) do
    local name = rule.name:lower()
    local short = rule.label and name:match("^[^.]*%.(.+)$") or tostring(format.location(name)):sub(1, 200)
    local off = name:find(typed, 1, true) and 1 or distance(typed, rule.label and typed:find("%.") and name or short)
    if off <= math.max(2, #typed // 3) then near[#near + 1] = { name = rule.label or short, off = off } end
  end
  table.sort(near, function(a, b) return a.off < b.off or a.off == b.off and a.name < b.name end)
  local suggestions = {}
  for position = 1, math.min(#near, 5) do suggestions[position] = near[position].name end
  error { usage = ("no rule is called '%s'%s%s"):format(wanted,
    suggestions[1] and "; did you mean " .. tostring(format.series(suggestions, "or")) .. "?" or ".",
    profile.definition and "" or " Rules that the log does not mention need --definition.") }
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

local function add_funnel(rows, counts)
  local left = counts.attempts
  for _, stage in ipairs(stages_of(counts)) do
    local lost = {}
    for position = 2, #stage do
      local count = counts[stage[position]]
      left = left and count and left - count
      if count and count > 0 then lost[#lost + 1] = format.count(count) .. " " .. stage[position]:gsub("_", " ") end
    end
    if stage[1] == "applied" then left = counts.applied end
    rows[#rows + 1] = {
      rule = counts.rule, engine = counts.engine, stage = stage[1], count = left,
      lost = lost[1] and table.concat(lost, ", ") or format.none,
    }
  end
end

-- One row for each reason, with the example that came most often.
local function reasons_in(tally, keeps)
  local rows, row_of = evidence.grouping("rule", "engine", "outcome", "reason")
  for part in tally:each() do
    if keeps(part) then
      evidence.add(row_of(part), "count", part.count)
      evidence.keep_commonest(row_of(part), "commonest", part)
    end
  end
  for _, row in ipairs(rows) do
    row.file, row.line = row.commonest.example.file, row.commonest.example.line
    local text = row.commonest.text or row.commonest.example.text
    row.example = evidence.failure(row.outcome, text, wanted and 300 or nil) or format.none
    row.reason = row.reason or row.outcome:gsub("_", " ")
  end
  return rows
end

local function write_table(doc, id, rows, columns, shows_rule, sort)
  columns = evidence.rule_columns("rule", columns)
  columns[1].hidden = not shows_rule
  doc:table { id = id, columns = columns, rows = rows, sort = sort, top = sort and top or false, empty = false }
end

local function write_reasons(doc, profile, rows, shows_rule)
  local columns = {
    "engine", { "outcome", hidden = true }, "reason", "count", { "example", format = "code" },
    evidence.line_column(profile),
  }
  write_table(doc, "why_reasons", rows, columns, shows_rule, "count")
end

local function write_overview(doc, profile)
  local applies = {}
  for row in successes:each() do applies[row.rule] = true end
  local rows = reasons_in(obstacles, function(part)
    return not applies[part.rule] and (part.outcome ~= "condition_false" or part.rule.kind == "simplification")
  end)
  doc:heading("Why rules do not apply")
  if rows[1] then
    doc:text("What stopped the rules that never applied, leaving out plain mismatches and cases that a semantics ",
      "tells apart by a condition. For one rule's whole story: ",
      format.code("kprof --script why LOG -- --rule LABEL"), ".")
  else
    doc:text(profile.logged.matches and "Nothing but mismatches and false conditions kept a rule from applying."
      or evidence.not_logged(profile, "Reasons for failures are", "matches"))
  end
  write_reasons(doc, profile, rows, true)
end

local function describe(doc, profile, rule)
  doc:text(evidence.cite(rule), " is a ", rule.kind, " rule", rule.head and { " for ", format.code(rule.head) } or "",
    rule.attributes and { ", with ", format.code("[" .. rule.attributes .. "]") } or "", ".")
  local lines = source.reader(profile)(rule)
  if lines then doc:code(lines, "k") end
  if rule.attempted then return end
  local logged = profile.logged[rule.kind == "rewrite" and "rewrites" or "equations"]
  if not logged then return doc:text(evidence.not_logged(profile, "Its attempts are", "matches")) end
  local rivals = {}
  for _, other in ipairs(kprof.rules()) do
    if rule.head and other.head == rule.head and other.attempted and #rivals < 5 then rivals[#rivals + 1] = other end
  end
  local cause = "No step had its head symbol on top, or a rule of higher priority always applied."
  if rivals[1] then
    cause = { "Other rules for its symbol were, such as ", format.series(rivals),
      ", so one of them came first, or its module is not imported." }
  elseif rule.head then
    cause = { "Nor was any other rule for ", format.code(rule.head), ", so no such term was evaluated by rules." }
  end
  doc:text("It was never attempted. ", cause)
end

local function write_winners(doc, profile, several)
  local rows, guessed = winners:rows(), false
  for _, row in ipairs(rows) do
    row.file, row.line = row.example.file, row.example.line
    guessed = guessed or row.rule.kind ~= "rewrite" and not row.rule.head
  end
  if rows[1] then doc:heading("What applied instead", 3) end
  local columns = { { "winner", format = "rule" }, "count", evidence.line_column(profile) }
  write_table(doc, "why_winners", rows, columns, several, "count")
  if guessed then
    doc:text("Without ", format.code("--definition"), ", these may have applied to another part of the same term.")
  end
end

local function write_story(doc, profile)
  local rules, funnel = {}, {}
  for _, rule in ipairs(kprof.rules()) do
    if is_wanted(rule) then rules[#rules + 1] = rule end
  end
  if not rules[1] then refuse(profile) end
  doc:heading { "Attempts of ", #rules == 1 and rules[1] or format.code(wanted) }
  for _, rule in ipairs(rules) do describe(doc, profile, rule) end
  for _, counts in ipairs(rule_rows(profile)) do
    if is_wanted(counts.rule) then add_funnel(funnel, counts) end
  end
  local missing = "Add " .. profile.flags.matches .. "."
  write_table(doc, "why_funnel", funnel, { "engine", "stage", { "count", missing = missing },
    { "lost", title = "lost on the way" } }, #rules > 1)

  local rows = reasons_in(failures:missing() and obstacles or failures, function(part) return is_wanted(part.rule) end)
  if rows[1] then doc:heading("Reasons", 3) end
  write_reasons(doc, profile, rows, #rules > 1)
  if failures:missing() then doc:note("Plain mismatches and the rules that applied instead need the log itself.") end
  if failures:rest() then doc:text(format.count(failures:rest().count), " more failures had rare messages.") end
  write_winners(doc, profile, #rules > 1)
end

report:on_finish(function(doc, profile)
  if wanted then
    write_story(doc, profile)
  elseif profile.requests > 0 then
    write_overview(doc, profile)
  end
end)

return report
