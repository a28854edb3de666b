-- Rules nested in themselves, the engine's loop warnings, and where a log that ends early was.
local columns = require "kprof.columns"
local format = require "kprof.format"
local phrases = require "kprof.phrases"
local rows = require "kprof.rows"

local report = require("kprof").report {
  name = "loops",
  about = "Rules nested in themselves, equation loops, and where an unfinished request was",
  top = 10,
  options = {
    { "deep", default = 5, about = "a rule nested this deep in itself is a finding" },
    { "runaway_count", default = 1000, about = "so is an equation that applied this often in an unfinished request" },
  },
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

local function depth_of(nesting) return nesting.max_recursion + 1 end

-- At the recursion limit, the equations at fault are still open and have not applied.
local function traced(row)
  local open = row.reason == "recursion limit" and row.rule and row.rule.kind ~= "rewrite" and row.rule
  row.warning, row.rule, row.under = row.reason, open or row.culprit, row.rule or format.none
  return row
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
    or { phrases.cite(frame.rule), frame.count > 1 and { ", ", format.count(frame.count), " deep" } or "" }
end

-- An unfinished request's last tenth of lines counts as its end.
local LAST_SHARE = 0.1

-- The equation that an unfinished request applied most, among those still applying at its end.
local function busiest_in(request, applied)
  local from = request.max_end_line - LAST_SHARE * (request.max_end_line - request.min_line)
  return rows.max(rows.filter(applied or {}, function(part) return part.max_line >= from end), "count")
end

local function write_unfinished(doc, profile)
  local frames = rows.sort(unfinished, "-serial", "min_depth")
  for _, frame in ipairs(frames) do frame.file, frame.line = frame.example.file, frame.min_line end
  doc:table {
    id = "unfinished", heading = "Where unfinished requests were", rows = frames, top = 3 * report.options.top,
    about = "What was still open when each request's lines ended, outermost first.",
    columns = {
      columns.rule("rule", true), { "request", format = "code" },
      { "activity", title = "was in", value = function(frame) return format.join(activity(frame)) end },
      { "depth", hidden = true, value = "min_depth" }, columns.hidden { "kind", "count" },
      columns.time("seconds", "for"), columns.line(profile),
    },
  }
  local applied = frames[1] and rows.index(applications, "serial")
  for position, request in ipairs(rows.filter(frames, "kind", "request")) do
    local busiest, id = busiest_in(request, applied[request.serial]), format.code(request.request)
    if busiest and position <= 10 then
      doc:text("Of the equations that request ", id, " was still applying, ", phrases.cite(busiest.rule),
        " had applied most: ", phrases.times(busiest.count), ".")
    end
    if busiest and busiest.count >= report.options.runaway_count then
      report:finding {
        kind = "runaway", title = "No end in sight", rule = busiest.rule, seconds = request.seconds,
        count = busiest.count, evidence = "unfinished",
        cost = { "Request ", id, " has no end in the log", phrases.cost(request.seconds), "." },
        cause = { phrases.cite(busiest.rule), " had applied ", phrases.times(busiest.count),
          " and was still applying." },
        remedy = { "Check that its recursion ends on this input. If the input is concrete and the server has no LLVM ",
          "library, give it one." },
      }
    end
  end
end

local WARNINGS = {
  loop = { "made the engine detect a loop", "It rewrites a term in a circle.",
    "Orient it, or add a condition that stops it." },
  ["iteration limit"] = { "ran into the iteration limit", "It kept applying to its own result.",
    { "Make it terminate, or raise the server's ", format.code("--equation-max-iterations"), "." } },
  ["recursion limit"] = { "ran into the recursion limit", "Evaluating its condition leads to further conditions.",
    { "Keep its own symbol out of its condition, or raise the server's ", format.code("--equation-max-recursion"),
      "." } },
}

local function raise_loop(row, nestings_of)
  local words, under = WARNINGS[row.warning], row.under ~= format.none and row.under ~= row.rule
  report:finding {
    kind = "loop", title = "Equation loop", rule = row.rule, name = not row.rule and row.warning or nil,
    seconds = rows.sum(nestings_of[row.rule] or {}, "seconds"), count = row.count,
    cost = { row.rule and phrases.cite(row.rule) or "An equation that is not logged", " ", words[1], " ",
      phrases.times(row.count), under and { ", in the condition of ", row.under } or "", "." },
    cause = words[2], remedy = words[3], evidence = "loops",
  }
end

local function raise_recursion(row)
  report:finding {
    kind = "recursion", title = "Deep recursion", rule = row.rule, seconds = row.seconds, count = row.count,
    symptom = true, evidence = "recursion",
    cost = { phrases.cite(row.rule), " was nested ", depth_of(row), " deep", phrases.cost(row.seconds), "." },
    cause = "Evaluating its condition tries it again.",
    remedy = "Move the recursion to its right side, or guard it so that it stops sooner.",
  }
end

report:section("Loops", function(doc, profile)
  local nested, warned = rows.filter(nestings, function(row) return depth_of(row) > 1 end), rows.map(warnings, traced)
  if not (nested[1] or warned[1]) then
    doc:text((profile.logged.equations or profile.logged.kore)
      and "No rule was tried inside its own condition, and no loop warning is logged."
      or phrases.not_logged(profile, "Equations are", "matches"))
  end
  doc:table {
    id = "loops", about = "The engine's warnings, each traced to the equation at fault.", rows = warned, sort = "count",
    columns = { columns.rule "equation", "warning", "count", { "under", title = "logged under", format = "rule" },
      columns.line(profile) },
  }
  doc:table {
    id = "recursion", rows = nested, sort = "depth",
    about = "Rules that were tried again while their own condition was being evaluated.",
    columns = { columns.rule(), "engine", { "depth", title = "deepest", value = depth_of },
      { "attempts", value = "count" }, columns.time("seconds") },
  }
  local nestings_of = rows.index(warned[1] and nestings or {}, "rule")
  for _, row in ipairs(warned) do raise_loop(row, nestings_of) end
  for _, row in ipairs(nested) do
    if depth_of(row) >= report.options.deep then raise_recursion(row) end
  end
end, write_unfinished)

return report
