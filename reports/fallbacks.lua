-- Every hand-over from Booster to Kore: why it happened, what it cost, and whether Kore did any better.
local kprof = require "kprof"
local evidence = require "kprof.evidence"
local format = require "kprof.format"

local report = kprof.report {
  name = "fallbacks",
  about = "Hand-overs to Kore by cause and rule, with their cost and root cause",
  options = { { "top", default = 10, about = "rows to show; 0 for all" } },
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

-- The heads of the terms that a match got stuck on. Each pair of a remainder has the term second.
local function unevaluated(example)
  local heads, seen = {}, {}
  local parts = (example.term or kprof.term(example.text or "")):parts() or {}
  for position = 2, #parts, 2 do
    local head = parts[position]:head()
    if head and not seen[head] and head ~= "#variable" and head ~= "#token" then
      heads[#heads + 1], seen[head] = head, true
    end
  end
  return heads
end

-- The engine's culprit is the last equation that Booster gave up on. It counts unless it is for another symbol.
local function culprit_of(part)
  local culprit, example = part.culprit, part.example
  if not culprit or part.cause == "definedness" or part.cause == "branching" or part.cause == "unknown" then
    return nil
  end
  local symbols = example.term and example.term:symbols()
  if not (symbols and culprit.head) or symbols[culprit.head] then return culprit end
end

local function refusal_of(equation)
  local refusal = {}
  for part in give_ups:each() do
    if part.rule == equation then evidence.keep_commonest(refusal, "part", part) end
  end
  return refusal.part
end

local function explain(row)
  local part = row.commonest
  row.file, row.line = part.example.file, part.example.line
  row.symbols = row.cause == "definedness" and evidence.symbols(part.example.text)
    or row.cause == "match" and unevaluated(part.example) or {}
  row.example = row.cause ~= "definedness" and evidence.readable(part.example.text, 100) or nil
  row.culprit = culprit_of(part)
  row.refusal = row.culprit and refusal_of(row.culprit)
end

local function fallback_rows()
  local rows, row_of = evidence.grouping("cause", "rule")
  for part in fallbacks:each() do
    local row = row_of(part)
    evidence.add(row, "count", part.count)
    evidence.add(row, "seconds", part.seconds)
    evidence.add(row, "smt_seconds", part.smt_seconds)
    evidence.add(row, "further", part.steps and (part.steps > 0 and part.count or 0))
    evidence.add(row, "confirmed", part.steps and (part.steps > 0 and 0 or part.count))
    evidence.keep_commonest(row, "commonest", part)
  end
  local counted = table.move(rows, 1, #rows, 1, {})
  for part in passes_before:each() do row_of(part).simplify_seconds = part.seconds end
  for part in kore_steps:each() do row_of(part).step_seconds = part.seconds end
  for _, row in ipairs(counted) do explain(row) end
  return counted
end

local function refusal_text(row)
  local refusal, equation = row.refusal, evidence.cite(row.culprit)
  if refusal and refusal.outcome == "definedness" then
    local partial = evidence.symbols(refusal.example.text)
    return { "Booster refuses ", equation, #partial > 0 and { " for its partial ", evidence.series(partial) } or "" }
  end
  local stages = { match_unclear = "the match of ", condition_unclear = "the condition of " }
  return { "Booster cannot decide ", refusal and stages[refusal.outcome] or "", equation }
end

local function root_cause(row)
  local parts = {}
  if row.symbols[1] and row.cause == "definedness" then
    parts[1] = { evidence.series(row.symbols), row.symbols[2] and " are" or " is", " partial" }
  elseif row.symbols[1] then
    parts[1] = { evidence.series(row.symbols), row.symbols[2] and " stay" or " stays", " unevaluated" }
  elseif row.example then
    parts[1] = { format.code(row.example), row.cause == "remainder" and " is left over" or " is undecided" }
  end
  if row.culprit then parts[#parts + 1] = { parts[1] and "; " or "", refusal_text(row) } end
  return parts[1] and format.join(parts)
end

local function write_fallbacks(doc, profile, rows)
  local columns = evidence.rule_columns("rule", {
    "count",
    { "seconds", title = "time" },
    { "simplify_seconds", title = "simplifying" },
    { "step_seconds", title = "Kore's step" },
    { "smt_seconds", title = "SMT", hidden = not profile.logged.kore_smt,
      value = function(row) return profile.logged.kore_smt and row.smt_seconds or nil end },
    { "further", title = "Kore got further", missing = "Add " .. profile.flags.aborts .. "." },
    { "confirmed", hidden = true },
    { "symbols", hidden = true },
    { "culprit", hidden = true },
    { "root_cause", value = function(row) return root_cause(row) or format.none end },
    evidence.line_column(profile),
  })
  table.insert(columns, 1, "cause")
  local logged = profile.logged
  local shows = logged.timing or logged.narration or logged.kore
  doc:table {
    id = "fallbacks", columns = columns, rows = rows, top = report.options.top,
    sort = rows[1] and rows[1].seconds and "seconds" or "count",
    empty = shows and "Booster never handed over to Kore." or evidence.not_logged(profile, "Hand-overs are", "aborts"),
  }
  for _, row in ipairs(rows) do
    if row.cause == "unknown" then
      return doc:text(evidence.not_logged(profile, "Where the cause is unknown, it is", "aborts"))
    end
  end
end

local function write_give_ups(doc, profile, hand_overs)
  local aborts, breaks = {}, {}
  for _, row in ipairs(hand_overs) do
    if row.cause == "remainder" then -- an abort of the step, and of no one rule
      aborts[1] = { cause = row.cause, count = row.count, detail = row.example, file = row.file, line = row.line }
    end
  end
  for row in give_ups:each() do
    row.file, row.line = row.example.file, row.example.line
    row.detail = evidence.failure(row.outcome, row.example.text) or format.none
    table.insert(row.cause == "break" and breaks or aborts, row)
  end
  local function write(id, title, about, rows, reason)
    if rows[1] then
      doc:heading(title, 3)
      doc:text(about)
    end
    local example = { "detail", title = "example", format = "code" }
    local columns = evidence.rule_columns("rule", { reason, "count", example, evidence.line_column(profile) })
    doc:table { id = id, columns = columns, rows = rows, sort = "count", top = report.options.top, empty = false }
  end
  write("aborts", "Aborts", "Where Booster gave up on a step.", aborts, "cause")
  write("breaks", "Breaks", "Equations at which Booster gave up, which leaves the function call unevaluated.", breaks,
    { "outcome", format = function(outcome) return (outcome:gsub("_", " ")) end })
end

local function write_passes(doc, profile)
  local rows, unchanged, all = passes:rows(), nil, 0
  for _, row in ipairs(rows) do
    all, row.result = all + row.count, row.reason or "unknown"
    if row.reason == "unchanged" then unchanged = row end
  end
  if not profile.logged.timing and not profile.logged.kore then
    for _, row in ipairs(rows) do row.kore_seconds = nil end
  end
  doc:table { id = "passes", hidden = true, columns = { "result", "count", "seconds", "kore_seconds" }, rows = rows }
  if all == 0 then return end
  doc:heading("Simplification passes", 3)
  local passes_run = { "The proxy had the state simplified ", evidence.times(all), ". " }
  if not unchanged then
    return doc:text(passes_run, profile.logged.differences and "Kore changed something each time."
      or evidence.not_logged(profile, "What Kore changed is", "differences"))
  end
  doc:text(passes_run, "Kore changed nothing in ", format.count(unchanged.count), " of these",
    evidence.cost(unchanged.kore_seconds, " in Kore"), ". The server's ", format.code("--no-post-exec-simplify"),
    " and ", format.code("--no-fallback-simplify"), " skip these passes, the useful ones too.")
end

report:on_finish(function(doc, profile)
  if profile.requests == 0 then return end
  doc:heading("Fallbacks")
  local rows = fallback_rows()
  write_fallbacks(doc, profile, rows)
  write_give_ups(doc, profile, rows)
  write_passes(doc, profile)
end)

-- Findings. Every abort is one. That Kore confirms a branching or a stuck state is normal, until it dominates.
local MANY_CONFIRMED, COSTLY_SHARE = 10, 0.25

local DEFINEDNESS = format.code("preserves-definedness")
local CAUSES = {
  definedness = { " because Booster cannot tell that its right side is defined",
    { "If its condition rules out the undefined cases, add ", DEFINEDNESS, "; if there are none, declare the ",
      "function total." } },
  match = { " on an unclear match",
    "Add an equation or lemma that evaluates the term first, or match on a variable and test it in the condition." },
  constraint = { " on an undecided condition",
    "Add a lemma or a path condition that decides it, or an SMT translation for its functions." },
  remainder = { " because the rules that applied may not cover every case",
    "Make their conditions complementary, or add the lemma that shows they are." },
  stuck = { " because Booster was stuck where Kore found a step",
    "Look for a function that Booster leaves unevaluated there, or a lemma that only Kore applies." },
  branching = { " because Booster branched where Kore found a single step",
    "Look for a condition that only Kore decides there, and give Booster a lemma for it." },
  unknown = { " for a cause that is not logged" },
}

local function remedy_of(row, profile)
  if row.cause == "unknown" then return { "Add ", format.code(profile.flags.aborts), " to see it." } end
  if row.refusal and row.refusal.outcome == "definedness" then
    return { "If ", row.culprit, " is defined wherever it applies, give it ", DEFINEDNESS, "." }
  end
  return CAUSES[row.cause][2]
end

local function explanation_of(row, profile)
  if (row.cause == "stuck" or row.cause == "branching") and (row.further or 0) == 0 then
    return { " to check that Booster was ", row.cause, row.further and ", which Kore always confirmed" or "",
      ". The server's ", format.code("--fallback-on Aborted"), " skips that check." }
  end
  local root = root_cause(row)
  local partly = (row.cause == "stuck" or row.cause == "branching") and row.further < row.count
  return { CAUSES[row.cause][1], partly and { " in ", format.count(row.further), " of them" } or "",
    root and { ": ", root } or "", ". ", remedy_of(row, profile) }
end

local function is_notable(row, share_of)
  if row.cause ~= "stuck" and row.cause ~= "branching" and row.cause ~= "unknown" then return true end
  return row.cause ~= "unknown" and (row.further or 0) > 0
    or row.count >= MANY_CONFIRMED and share_of(row.seconds) >= COSTLY_SHARE
end

function report.findings(profile, share_of)
  local found = {}
  for _, row in ipairs(fallback_rows()) do
    if CAUSES[row.cause] and is_notable(row, share_of) then
      found[#found + 1] = {
        kind = "fallback", rule = row.rule, name = row.cause, explains = row.culprit,
        seconds = row.seconds, count = row.count,
        text = {
          row.rule and { evidence.cite(row.rule), " caused " } or "There " .. (row.count == 1 and "was " or "were "),
          format.count(row.count, "fallback"), " to Kore", evidence.cost(row.seconds), explanation_of(row, profile),
        },
      }
    end
  end
  return found
end

return report
