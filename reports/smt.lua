-- What Booster asked the solver, what it answered, and how long that took.
local kprof = require "kprof"
local evidence = require "kprof.evidence"
local format = require "kprof.format"

local report = kprof.report {
  name = "smt",
  about = "Solver queries by result and rule; the slowest and the repeated ones",
  options = { { "top", default = 10, about = "rows to show; 0 for all" } },
}

local EXAMPLE = { "file", "line", "text" }
local queries = report:tally {
  of = "smt", by = { "engine", "rule", "name", "reason" }, measure = { "number" }, example = EXAMPLE,
}
local starts = report:tally { of = "solver", by = { "engine", "rule" } }
local slowest = report:tally {
  of = "smt", each = true, limit = 200, keep = "seconds", by = { "rule", "reason" }, example = EXAMPLE,
}
local repeated = report:tally { of = "smt", limit = 2000, by = { "rule", "text" }, example = { "file", "line" } }

-- An implication is asked twice: with the predicates, and with their negation.
local RESULTS = {
  ["(Sat,Unsat)"] = "true", ["(Unsat,Sat)"] = "false", ["(Sat,Sat)"] = "undecided",
  ["(Unsat,Unsat)"] = "path condition false", Unsat = "path condition false",
}

local function result_of(query)
  if not query.reason then return "not logged" end
  return query.reason:find("Unknown") and "time-out or unknown" or RESULTS[query.reason] or query.reason
end

local function with_example(row, example)
  row.file, row.line, row.predicates = example.file, example.line, evidence.readable(row.text or example.text)
  return row
end

local function by_rule()
  local rows, row_of = evidence.grouping("engine", "rule")
  for part in queries:each() do
    local row, gave_up = row_of(part), result_of(part) == "time-out or unknown"
    -- An eventlog has Kore's other solver commands too, such as `assert`.
    evidence.add(row, "queries", (part.engine ~= "kore" or part.name == "check") and part.count or 0)
    evidence.add(row, "solving_seconds", part.seconds)
    evidence.add(row, "seconds", part.seconds)
    evidence.add(row, "undecided", result_of(part) == "undecided" and part.count or 0)
    evidence.add(row, "timeouts", gave_up and part.count or 0)
    evidence.add(row, "retries", part.sum_number)
    if gave_up then row.timed_out = part end
  end
  for part in starts:each() do
    local row = row_of(part)
    row.starts, row.startup_seconds = part.count, part.seconds
    evidence.add(row, "seconds", part.seconds)
  end
  for _, row in ipairs(rows) do
    for _, column in ipairs { "queries", "undecided", "timeouts", "retries", "starts" } do
      row[column] = row[column] or 0
    end
    if row.seconds then
      row.solving_seconds, row.startup_seconds = row.solving_seconds or 0, row.startup_seconds or 0
    end
  end
  return rows
end

local function write_totals(doc, rows)
  local all = {}
  for _, row in ipairs(rows) do
    for _, column in ipairs { "queries", "timeouts", "retries", "starts", "solving_seconds", "startup_seconds" } do
      evidence.add(all, column, row[column])
    end
  end
  doc:text(format.count(all.queries, "query", "queries"), evidence.cost(all.solving_seconds, " of solving"),
    all.timeouts > 0 and { ", with ", format.count(all.timeouts, "time-out") } or "",
    all.retries > 0 and { " and ", format.count(all.retries, "retry", "retries") } or "",
    ". The solver was started or restarted ", evidence.times(all.starts), evidence.cost(all.startup_seconds), ".")
end

local function write_results(doc)
  local rows, row_of = evidence.grouping("engine", "query", "result")
  for part in queries:each() do
    local row = row_of { engine = part.engine, query = part.name or "check", result = result_of(part) }
    evidence.add(row, "count", part.count)
    evidence.add(row, "seconds", part.seconds)
  end
  local columns = { "engine", "query", "result", "count", { "seconds", title = "solving" } }
  doc:table { id = "smt_results", columns = columns, rows = rows, sort = "count", empty = false }
end

local function write_queries(doc, profile, id, title, rows, first_columns)
  local columns = evidence.rule_columns("rule", first_columns)
  columns[#columns + 1] = { "predicates", format = "code" }
  columns[#columns + 1] = evidence.line_column(profile)
  if rows[1] then doc:heading(title, 3) end
  doc:table {
    id = id, columns = columns, rows = rows, sort = first_columns[1][1], top = report.options.top, empty = false,
  }
end

local function write_slowest(doc, profile)
  local rows = {}
  for _, row in ipairs(slowest:top(100, "seconds")) do
    row.result = result_of(row)
    if row.seconds then rows[#rows + 1] = with_example(row, row.example) end
  end
  write_queries(doc, profile, "smt_slowest", "Slowest queries", rows, { { "seconds", title = "solving" }, "result" })
end

local function write_repeated(doc, profile)
  local rows = {}
  for row in repeated:each() do
    if row.count > 1 and row.text then rows[#rows + 1] = with_example(row, row.example) end
  end
  local columns = { { "count" }, { "seconds", title = "solving" } }
  write_queries(doc, profile, "smt_repeated", "Repeated queries", rows, columns)
  if rows[1] then
    doc:text("These have the same predicates as logged; the path conditions may differ.",
      repeated:rest() and " The counts are lower bounds: rare queries were dropped to bound memory." or "")
  end
end

report:on_finish(function(doc, profile)
  if profile.requests == 0 then return end
  local rows = by_rule()
  doc:heading("SMT")
  if rows[1] then
    write_totals(doc, rows)
  else
    doc:text(profile.logged.matches and "Booster did not use the solver."
      or evidence.not_logged(profile, "Solver queries are", "smt"))
  end
  if not profile.logged.kore_smt then
    doc:text("Kore's solver time is not in the log. It needs an eventlog: run the server with ",
      format.code(profile.flags.kore_smt), ", and give kprof both files.")
  end
  write_results(doc)
  if rows[1] then doc:heading("Queries by rule", 3) end
  doc:table {
    id = "smt", rows = rows, sort = profile.logged.timestamps and "seconds" or "queries", top = report.options.top,
    empty = false,
    columns = evidence.rule_columns("rule", {
      { "engine", hidden = not profile.logged.kore_smt }, "queries", "undecided", { "timeouts", title = "time-outs" },
      "retries", { "starts", hidden = true }, evidence.time_column(profile, "seconds", "time"),
      evidence.time_column(profile, "solving_seconds", "solving"),
      evidence.time_column(profile, "startup_seconds", "start-up"),
    }),
  }
  write_slowest(doc, profile)
  write_repeated(doc, profile)
end)

-- Findings: a time-out, a query far slower than the solver's usual milliseconds, or many that add up.
local SLOW_SECONDS, SLOW_SHARE = 0.25, 0.02
local MANY_QUERIES, COSTLY_SHARE = 100, 0.25

local function hard_query(row, worst, share_of)
  local slow = worst and worst.seconds >= SLOW_SECONDS and share_of(row.solving_seconds) >= SLOW_SHARE
  if row.timeouts == 0 and not slow then return end
  local predicates = evidence.readable((worst or row.timed_out).example.text, 100)
  return { kind = "slow_smt", text = {
    " asked the solver ", format.count(row.queries, "query", "queries"), evidence.cost(row.seconds),
    row.timeouts > 0 and { ", and ", format.count(row.timeouts), " timed out or had no answer" } or "",
    worst and { "; the slowest took ", format.seconds(worst.seconds) } or "",
    predicates and { ", on ", format.code(predicates) } or "",
    ". Decide the condition with a lemma, or keep non-linear arithmetic and large terms out of it.",
  } }
end

local function many_queries(row, share_of)
  if not row.rule or row.queries < MANY_QUERIES or share_of(row.seconds) < COSTLY_SHARE then return end
  return { kind = "many_queries", text = {
    " asked the solver ", format.count(row.queries, "query", "queries"), evidence.cost(row.seconds),
    ". Add a lemma that decides its condition, so that the solver is not needed.",
  } }
end

function report.findings(_, share_of)
  local found, worst = {}, {}
  for _, query in ipairs(slowest:top(200, "seconds")) do
    local key = query.rule or worst
    if query.seconds then worst[key] = worst[key] or query end
  end
  for _, row in ipairs(by_rule()) do
    local finding = hard_query(row, worst[row.rule or worst], share_of) or many_queries(row, share_of)
    if finding then
      table.insert(finding.text, 1, row.rule and evidence.cite(row.rule) or "Checks outside any rule")
      finding.rule, finding.name, finding.seconds, finding.count = row.rule, "solver", row.seconds, row.queries
      finding.symptom = finding.kind == "many_queries"
      found[#found + 1] = finding
    end
  end
  return found
end

return report
