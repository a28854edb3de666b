-- Rules nested in themselves, the engine's loop warnings, and where a log that ends early was.
local kprof = require "kprof"
local evidence = require "kprof.evidence"
local format = require "kprof.format"

local report = kprof.report {
  name = "loops",
  about = "Rules nested in themselves, equation loops, and where an unfinished request was",
  options = { { "top", default = 10, about = "rows to show; 0 for all" } },
}

local nestings = report:tally {
  of = { "function", "simplification" }, where = { counted = true }, by = { "engine", "rule" },
  measure = { "recursion" },
}
local warnings = report:tally {
  of = "warning",
  where = { reason = { "loop", "recursion limit", "iteration limit" } },
  by = { "reason", "culprit", "rule" },
  example = { "file", "line" },
}
local unfinished = report:tally {
  of = { "request", "call", "fallback", "pass", "step", "attempt", "hook", "smt", "solver" },
  where = { cut = true },
  by = { "serial", "request", "kind", "engine", "method", "rule", "name" },
  measure = { "depth", "number", "line", "end_line" },
  example = { "file" },
}
-- Which requests will be cut is not known until they are.
local applications = report:tally {
  of = { "function", "simplification" }, where = { outcome = "applied" }, by = { "serial", "rule" },
  measure = { "line" }, limit = 5000,
}

local function nested_rows()
  local rows = {}
  for row in nestings:each() do
    row.attempts, row.depth = row.count, row.max_recursion + 1
    if row.depth > 1 then rows[#rows + 1] = row end
  end
  return rows
end

local function warning_rows()
  local rows = warnings:rows()
  for _, row in ipairs(rows) do
    -- At the recursion limit, the equations at fault are still open and have not applied.
    local open = row.reason == "recursion limit" and row.rule and row.rule.kind ~= "rewrite" and row.rule
    row.warning, row.rule, row.under = row.reason, open or row.culprit, row.rule or format.none
    row.file, row.line = row.example.file, row.example.line
  end
  return rows
end

local ACTIVITIES = {
  fallback = "a fallback to Kore", pass = "a simplification pass", smt = "a solver query", solver = "a solver start",
}

local function activity(frame)
  if frame.kind == "request" then return { "the ", frame.method and frame.method .. " " or "", "request" } end
  if frame.kind == "call" then return { frame.engine, " ", frame.method or "" } end
  if frame.kind == "step" then return { "step ", format.count(frame.max_number + 1) } end
  if frame.kind == "hook" then return { "the hook ", format.code(frame.name) } end
  return ACTIVITIES[frame.kind]
    or { evidence.cite(frame.rule), frame.count > 1 and { ", ", format.count(frame.count), " deep" } or "" }
end

-- An unfinished request's last tenth of lines counts as its end.
local LAST_SHARE = 0.1

-- For each unfinished request, the equation that it applied most among those still applying at its end.
local function busy_rows()
  local requests, rows = {}, {}
  for frame in unfinished:each() do
    if frame.kind == "request" and frame.serial then requests[frame.serial], rows[#rows + 1] = frame, frame end
  end
  for part in rows[1] and applications:each() or function() end do
    local request = requests[part.serial]
    local from = request and request.max_end_line - LAST_SHARE * (request.max_end_line - request.min_line)
    if request and part.max_line >= from then evidence.keep_commonest(request, "busiest", part) end
  end
  return rows
end

local function write_unfinished(doc, profile)
  local frames = unfinished:rows()
  table.sort(frames, function(a, b)
    if a.serial ~= b.serial then return (a.serial or 0) > (b.serial or 0) end
    return a.min_depth < b.min_depth
  end)
  for _, frame in ipairs(frames) do
    frame.activity, frame.depth = format.join(activity(frame)), frame.min_depth
    frame.file, frame.line = frame.example.file, frame.min_line
  end
  if frames[1] then
    doc:heading("Where unfinished requests were", 3)
    doc:text("What was still open when each request's lines ended, outermost first.")
  end
  local columns = evidence.rule_columns("rule", {
    { "request", format = "code" }, { "activity", title = "was in" }, { "kind", hidden = true },
    { "depth", hidden = true }, { "count", hidden = true }, evidence.time_column(profile, "seconds", "for"),
    evidence.line_column(profile),
  })
  columns[1].hidden = true
  doc:table { id = "unfinished", columns = columns, rows = frames, top = 3 * report.options.top, empty = false }
  for position, request in ipairs(busy_rows()) do
    if request.busiest and position <= 10 then
      doc:text("Of the equations that request ", format.code(request.request), " was still applying, ",
        evidence.cite(request.busiest.rule), " had applied most: ", evidence.times(request.busiest.count), ".")
    end
  end
end

report:on_finish(function(doc, profile)
  if profile.requests == 0 then return end
  local nested, warned, top = nested_rows(), warning_rows(), report.options.top
  doc:heading("Loops")
  if not (nested[1] or warned[1]) then
    doc:text((profile.logged.equations or profile.logged.kore)
      and "No rule was tried inside its own condition, and no loop warning is logged."
      or evidence.not_logged(profile, "Equations are", "matches"))
  end
  if warned[1] then
    doc:text("The engine's warnings, each traced to the equation at fault.")
  end
  doc:table {
    id = "loops", rows = warned, sort = "count", top = top, empty = false,
    columns = evidence.rule_columns("equation", {
      "warning", "count", { "under", title = "logged under", format = "rule" }, evidence.line_column(profile),
    }),
  }
  if nested[1] then doc:text("Rules that were tried again while their own condition was being evaluated.") end
  doc:table {
    id = "recursion", rows = nested, sort = "depth", top = top, empty = false,
    columns = evidence.rule_columns("rule", {
      "engine", { "depth", title = "deepest" }, "attempts", evidence.time_column(profile, "seconds", "time"),
    }),
  }
  write_unfinished(doc, profile)
end)

-- Findings: every warning, and nesting deeper than a condition that merely mentions its own symbol gives.
local DEEP, RUNAWAY = 5, 1000

local WARNINGS = {
  loop = { " rewrites a term in a circle: the engine detected a loop ",
    "Orient it, or add a condition that stops it." },
  ["iteration limit"] = { " kept applying until the iteration limit, ",
    { "Make it terminate, or raise ", format.code("--equation-max-iterations"), "." } },
  ["recursion limit"] = { " nested conditions until the recursion limit, ",
    { "Keep its own symbol out of its condition, or raise ", format.code("--equation-max-recursion"), "." } },
}

function report.findings()
  local found, spent = {}, {}
  for row in nestings:each() do evidence.add(spent, row.rule, row.seconds) end
  for _, row in ipairs(warning_rows()) do
    local words, under = WARNINGS[row.warning], row.under ~= format.none and row.under ~= row.rule
    found[#found + 1] = {
      kind = "loop", rule = row.rule, name = row.warning, seconds = spent[row.rule or spent], count = row.count,
      text = {
        row.rule and evidence.cite(row.rule) or "An equation that is not logged", words[1],
        evidence.times(row.count), under and { ", in the condition of ", row.under } or "", ". ", words[2],
      },
    }
  end
  for _, row in ipairs(nested_rows()) do
    if row.depth >= DEEP then
      found[#found + 1] = { kind = "recursion", rule = row.rule, seconds = row.seconds, count = row.attempts, text = {
        evidence.cite(row.rule), " was nested ", format.count(row.depth), " deep in its own condition",
        evidence.cost(row.seconds), ". Move the recursion to its right side, or guard it so that it stops sooner.",
      }, symptom = true }
    end
  end
  for _, request in ipairs(busy_rows()) do
    local busiest = request.busiest
    if busiest and busiest.count >= RUNAWAY then
      local rule, count = busiest.rule, busiest.count
      found[#found + 1] = { kind = "runaway", rule = rule, seconds = request.seconds, count = count, text = {
        evidence.cite(rule), " had applied ", evidence.times(count), " and was still applying when request ",
        format.code(request.request), " broke off", evidence.cost(request.seconds), ". Check that its recursion ends ",
        "on this input; if the input is concrete, give the server an LLVM library to evaluate it.",
      } }
    end
  end
  return found
end

return report
