-- Every hand-over from Booster to Kore: why it happened, what it cost, and whether Kore did any better.
local kprof = require "kprof"
local columns = require "kprof.columns"
local format = require "kprof.format"
local phrases = require "kprof.phrases"
local rows = require "kprof.rows"

local report = kprof.report {
  name = "fallbacks",
  about = "Hand-overs to Kore by cause and rule, with their cost and root cause",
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

local function fallback_rows()
  local function with(tally, name)
    return rows.map(tally, function(part) return { cause = part.cause, rule = part.rule, [name] = part.seconds } end)
  end
  local parts = rows.concat(fallbacks, with(passes_before, "simplify_seconds"), with(kore_steps, "step_seconds"))
  local found = rows.filter(rows.group(parts, { "cause", "rule" }, {
    "count", "seconds", "smt_seconds", "simplify_seconds", "step_seconds",
    further = function(part) return part.steps and part.steps > 0 and part.count end,
    confirmed = function(part) return part.steps and part.steps == 0 and part.count end,
  }), "count")
  for _, row in ipairs(found) do
    row.symbols = row.cause == "definedness" and phrases.symbols(row.example.text)
      or row.cause == "match" and unevaluated(row.example) or {}
    row.detail = row.cause ~= "definedness" and phrases.readable(row.example.text, 100) or nil
    row.culprit = culprit_of(row.commonest)
    row.refusal = row.culprit and rows.max(rows.filter(give_ups, "rule", row.culprit), "count")
  end
  return found
end

local function refusal_text(row)
  local refusal, equation = row.refusal, phrases.cite(row.culprit)
  if refusal and refusal.outcome == "definedness" then
    local partial = phrases.symbols(refusal.example.text)
    return { "Booster refuses ", equation, #partial > 0 and { " for its partial ", phrases.series(partial) } or "" }
  end
  local stages = { match_unclear = "the match of ", condition_unclear = "the condition of " }
  return { "Booster cannot decide ", refusal and stages[refusal.outcome] or "", equation }
end

local function root_cause(row)
  local parts = {}
  if row.symbols[1] and row.cause == "definedness" then
    parts[1] = { phrases.series(row.symbols), row.symbols[2] and " are" or " is", " partial" }
  elseif row.symbols[1] then
    parts[1] = { phrases.series(row.symbols), row.symbols[2] and " stay" or " stays", " unevaluated" }
  elseif row.detail then
    parts[1] = { format.code(row.detail), row.cause == "remainder" and " is left over" or " is undecided" }
  end
  if row.culprit then parts[#parts + 1] = { parts[1] and "; " or "", refusal_text(row) } end
  return parts[1] and format.join(parts)
end

local function write_fallbacks(doc, profile, found)
  local logged = profile.logged
  doc:table {
    id = "fallbacks", rows = found, sort = found[1] and found[1].seconds and "seconds" or "count",
    empty = logged.fallbacks and "Booster never handed over to Kore."
      or phrases.not_logged(profile, "Hand-overs are", "aborts"),
    columns = {
      "cause", columns.rule(), "count", "seconds", { "simplify_seconds", title = "simplifying" },
      { "step_seconds", title = "Kore's step" },
      { "smt_seconds", title = "SMT", hidden = not logged.kore_smt,
        value = function(row) return logged.kore_smt and row.smt_seconds or nil end },
      { "further", title = "Kore got further", missing = "Add " .. profile.flags.aborts .. "." },
      columns.hidden { "confirmed", "symbols", "culprit" },
      { "root_cause", value = function(row) return root_cause(row) or format.none end },
      columns.line(profile),
    },
  }
  if rows.filter(found, "cause", "unknown")[1] then
    doc:text(phrases.not_logged(profile, "Where the cause is unknown, it is", "aborts"))
  end
end

local function write_give_ups(doc, profile)
  local function detail(row) return phrases.failure(row.outcome, row.example.text) or format.none end
  local shared = { group = { "count", { "detail", title = "example", format = "code", value = detail },
    columns.line(profile) } }
  -- A remainder aborts the step, and no one rule.
  local remainders = rows.group(rows.filter(fallbacks, "cause", "remainder"), { "cause" }, { "count" })
  doc:table {
    id = "aborts", heading = "Aborts", about = "Where Booster gave up on a step.", sort = "count",
    rows = rows.concat(remainders, rows.filter(give_ups, function(row) return row.cause ~= "break" end)),
    columns = { columns.rule(), "cause", shared },
  }
  doc:table {
    id = "breaks", heading = "Breaks", rows = rows.filter(give_ups, "cause", "break"), sort = "count",
    about = "Equations at which Booster gave up, which leaves the function call unevaluated.",
    columns = { columns.rule(), { "outcome", format = "words" }, shared },
  }
end

local function write_passes(doc, profile)
  local all, unchanged = rows.sum(passes, "count"), rows.filter(passes, "reason", "unchanged")[1]
  local function in_kore(row) return (profile.logged.timing or profile.logged.kore) and row.kore_seconds or nil end
  doc:table { id = "passes", hidden = true, rows = passes:rows(), columns = {
    { "result", value = function(row) return row.reason or "unknown" end }, "count", "seconds",
    { "kore_seconds", value = in_kore },
  } }
  if not all then return end
  doc:heading("Simplification passes", 3)
  local passes_run = { "The proxy had the state simplified ", phrases.times(all), ". " }
  if not unchanged then
    return doc:text(passes_run, profile.logged.differences and "Kore changed something each time."
      or phrases.not_logged(profile, "What Kore changed is", "differences"))
  end
  doc:text(passes_run, "Kore changed nothing in ", format.count(unchanged.count), " of these",
    phrases.cost(in_kore(unchanged), " in Kore"), ". The server's ", format.code("--no-post-exec-simplify"),
    " and ", format.code("--no-fallback-simplify"), " skip these passes, the useful ones too.")
end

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

-- Every abort is a finding. That Kore confirms a branching or a stuck state is normal, until it dominates.
local function is_notable(row, profile)
  if row.cause ~= "stuck" and row.cause ~= "branching" and row.cause ~= "unknown" then return CAUSES[row.cause] end
  return row.cause ~= "unknown" and (row.further or 0) > 0
    or row.count >= report.options.confirmed_count and profile.share_of(row.seconds) >= report.options.confirmed_share
end

report:section("Fallbacks", function(doc, profile)
  local found = fallback_rows()
  write_fallbacks(doc, profile, found)
  for _, row in ipairs(rows.filter(found, function(row) return is_notable(row, profile) end)) do
    report:finding {
      kind = "fallback", title = "Hand-overs to Kore", rule = row.rule, name = row.cause, explains = row.culprit,
      seconds = row.seconds, count = row.count,
      text = {
        row.rule and { phrases.cite(row.rule), " caused " } or "There " .. (row.count == 1 and "was " or "were "),
        format.count(row.count, "fallback"), " to Kore", phrases.cost(row.seconds), explanation_of(row, profile),
      },
    }
  end
end, write_give_ups, write_passes)

return report
