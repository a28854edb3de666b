-- What the engines asked the solver, what it answered, and how long that took.
local advice = require "kprof.advice"
local columns = require "kprof.columns"
local format = require "kprof.format"
local phrases = require "kprof.phrases"
local rows = require "kprof.rows"

local report = require("kprof").report {
  name = "smt",
  about = "Solver queries by result and rule; the slowest and the repeated ones",
  top = 10,
  options = {
    { "query_seconds", default = 0.25, about = "a query that takes this long is a finding" },
    { "query_share", default = 0.02, about = "if its rule's queries take this share of the busy time" },
    { "queries_count", default = 100, about = "so are this many queries of one rule" },
    { "queries_share", default = 0.25, about = "that take this share" },
  },
}
local options = report.options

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

local function with_result(result)
  return function(part) return result_of(part) == result and part.count end
end
local timed_out = with_result "time-out or unknown"

local function by_rule()
  local started = rows.map(starts, function(part)
    return { engine = part.engine, rule = part.rule, seconds = part.seconds, starts = part.count }
  end)
  return rows.group(rows.concat(queries, started), { "engine", "rule" }, {
    "seconds", undecided = with_result "undecided", timeouts = timed_out,
    -- An eventlog has Kore's other solver commands too, such as `assert`.
    queries = function(part) return (part.engine ~= "kore" or part.name == "check") and part.count or 0 end,
    retries = function(part) return part.sum_number or 0 end,
    starts = function(part) return part.starts or 0 end,
    solving_seconds = function(part) return part.seconds and (part.starts and 0 or part.seconds) end,
    startup_seconds = function(part) return part.seconds and (part.starts and part.seconds or 0) end,
  })
end

local function write_totals(doc, profile, found)
  local sums = { "queries", "timeouts", "retries", "starts", "solving_seconds", "startup_seconds" }
  local all = rows.group(found, {}, sums)[1]
  if all then
    doc:text(format.count(all.queries, "query", "queries"), phrases.cost(all.solving_seconds, " of solving"),
      all.timeouts > 0 and { ", with ", format.count(all.timeouts, "time-out") } or "",
      all.retries > 0 and { " and ", format.count(all.retries, "retry", "retries") } or "",
      all.starts > 0 and { ". The solver was started or restarted ", phrases.times(all.starts),
        phrases.cost(all.startup_seconds) } or "", ".")
  else
    doc:text(profile.logged.matches and "Booster did not use the solver."
      or phrases.not_logged(profile, "Solver queries are", "smt"))
  end
  if not profile.logged.kore_smt then
    doc:text("Of Kore's queries, the log has only those without an answer. The rest need an eventlog: run the ",
      "server with ", format.code(profile.flags.kore_smt), ", and give kprof both files.")
  end
end

local SOLVING = { "seconds", title = "solving" }
local PREDICATES = {
  "predicates", format = "code", value = function(row) return phrases.readable(row.text or row.example.text) end,
}

local function write_queries(doc, profile, found)
  local keys = { "engine", result = result_of, query = function(part) return part.name or "check" end }
  doc:table { id = "smt_results", rows = rows.group(queries, keys, { "count", "seconds" }), sort = "count",
    columns = { "engine", "query", "result", "count", SOLVING }, empty = false }
  doc:table {
    id = "smt", heading = "Queries by rule", rows = found, sort = profile.logged.timestamps and "seconds" or "queries",
    columns = {
      columns.rule(), { "engine", hidden = not profile.logged.kore_smt }, "queries", "undecided",
      { "timeouts", title = "time-outs" }, "retries", { "starts", hidden = true }, columns.time("seconds"),
      columns.time("solving_seconds", "solving"), columns.time("startup_seconds", "start-up"),
    },
  }
  doc:table {
    id = "smt_slowest", heading = "Slowest queries", rows = rows.filter(slowest:top(100, "seconds"), "seconds"),
    sort = "seconds",
    columns = { columns.rule(), SOLVING, { "result", value = result_of }, PREDICATES, columns.line(profile) },
  }
  doc:table {
    id = "smt_repeated", heading = "Repeated queries", sort = "count",
    about = { "These have the same predicates as logged; the path conditions may differ.",
      repeated:rest() and " The counts are lower bounds: rare queries were dropped to bound memory." or "" },
    rows = rows.filter(repeated, function(row) return row.count > 1 and row.text end),
    columns = { columns.rule(), "count", SOLVING, PREDICATES, columns.line(profile) },
  }
end

-- A time-out, a query far slower than the solver's usual milliseconds, or many that add up.
local function find_costly(row, worst, share_of)
  local function raise(kind, title, cause, remedy)
    report:finding {
      kind = kind, title = title, rule = row.rule, name = "solver", seconds = row.seconds, saves_seconds = row.seconds,
      count = row.queries, symptom = kind == "many_queries", evidence = "smt", part = "smt",
      cost = { row.rule and phrases.cite(row.rule) or "Checks outside any rule", " asked the solver ",
        format.count(row.queries, "query", "queries"), phrases.cost(row.seconds), "." },
      cause = cause, remedy = remedy,
    }
  end
  local slow = worst and worst.seconds >= options.query_seconds
  if row.timeouts > 0 or slow and share_of(row.solving_seconds) >= options.query_share then
    local predicates = phrases.readable((worst or rows.filter(row.parts, timed_out)[1]).example.text, 100)
    raise("slow_smt", "Hard solver query", {
      row.timeouts == 0 and "The" or { "Of these, ", row.timeouts, " timed out or had no answer" },
      row.timeouts > 0 and worst and "; the" or "",
      worst and { " slowest took ", format.seconds(worst.seconds) } or "",
      predicates and { ", on ", format.code(predicates) } or "", ".",
    }, row.timeouts > 0 and advice.time_out
      or "Decide the condition with a lemma, or keep non-linear arithmetic and large terms out of it.")
  elseif row.rule and row.queries >= options.queries_count and share_of(row.seconds) >= options.queries_share then
    raise("many_queries", "Many solver queries", "Simplification leaves its condition open.",
      "Add a lemma that decides its condition, so that the solver is not needed.")
  end
end

report:section("SMT", function(doc, profile)
  local function rule_of(row) return row.rule or false end
  local found, slow = by_rule(), rows.index(slowest, rule_of)
  write_totals(doc, profile, found)
  if doc:is_shown() then write_queries(doc, profile, found) end
  for _, row in ipairs(found) do find_costly(row, rows.max(slow[rule_of(row)] or {}, "seconds"), profile.share_of) end
end)

return report
