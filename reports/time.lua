-- Where the busy time went, by method, engine and phase.
local format = require "kprof.format"
local phases = require "kprof.phases"
local rows = require "kprof.rows"

local report = require("kprof").report { name = "time", about = "Time by method, engine and phase" }

-- Each span gives only its own time, so the rows add up to the requests. A group is one engine's work for one method.
local GROUP, PHASE = { "method", "internal", "engine" }, { "method", "internal", "engine", "phase" }
local times = report:tally { of = "time", by = PHASE }
local calls = report:tally { of = "call", by = GROUP, where = { counted = true } }
-- An eventlog's pauses and solver calls are cut into pieces, of which one counts.
local pieces = report:tally { of = { "gc", "smt" }, by = PHASE, where = { counted = false, source = false } }

-- Whether the log cannot show a phase, which must then not be taken for 0.
local function is_hidden(row, phase, logged)
  if row.method == "add-module" or row.engine ~= "booster" and row.engine ~= "kore" then return false end
  return phase == "match" and not (logged.timestamps and logged.failures)
    or phase == "condition" and not (logged.timestamps and (logged.equations or logged.kore))
    or phase == "smt" and not (logged.timestamps and logged[row.engine == "kore" and "kore_smt" or "smt"])
    or phase == "llvm" and row.engine == "booster" and not logged.llvm
end

local function phase_rows(logged)
  local parts = {}
  local function add(row, phase, part)
    part.method, part.internal, part.engine, part.phase = row.method, row.internal, row.engine, phase
    parts[#parts + 1] = part
  end
  for row in times:each() do
    -- A few lines of a phase that the filter hides do not give its time.
    local phase = row.seconds and is_hidden(row, row.phase, logged) and "other" or row.phase
    row.calls = phase ~= "other" and row.count or nil
    add(row, phase, row)
    if row.seconds then add(row, "logging", { seconds = row.logging_seconds }) end
  end
  for row in pieces:each() do add(row, row.phase, { calls = -row.count }) end
  for row in calls:each() do add(row, "other", { calls = row.count }) end
  return rows.group(parts, PHASE, { "seconds", "calls" })
end

local function write_totals(doc, profile, busy)
  local unplaced = profile.facts.unplaced_ns / 1e9
  local parts = { "The server worked for ", unplaced > 0 and "at least " or "", format.strong(format.seconds(busy)) }
  local function add(before, seconds, after)
    if seconds then parts[#parts + 1] = { before, format.seconds(seconds), after } end
  end
  local summed = busy + profile.logger.seconds
  if profile.wall_seconds and summed > 1.01 * profile.wall_seconds and profile.facts.untimed_lines == 0 then
    add(", summed over requests that overlap: with logging that is ", summed, "")
    add(" in ", profile.wall_seconds, " of wall time, and each request's times include waiting for the others")
  end
  add(", and perhaps for ", unplaced > 0 and unplaced, " more, after the last lines of requests")
  parts[#parts + 1] = "."
  add(" The log's clock ticks every ", profile.resolution, ".")
  doc:text(parts)
end

local function write_groups(doc, all, profile)
  local function work_of(row) return (row.internal and "internal " or "") .. (row.method or "unknown") end
  local groups = rows.filter(rows.group(all, GROUP, {
    seconds = function(row) return row.phase ~= "logging" and row.seconds end,
    calls = function(row) return row.phase == "other" and row.calls or nil end,
  }), function(group) return (group.seconds or 0) > 0 end)
  local columns = { { "work", value = work_of }, "engine",
    { "calls", value = function(group) return group.calls or format.none end }, { "seconds", title = "time" } }
  for _, phase in ipairs(phases.order) do
    local function part(group) return rows.filter(group.parts, "phase", phase)[1] or {} end
    local function value(group)
      return part(group).seconds or not is_hidden(group, phase, profile.logged) and format.none or nil
    end
    local function show(group) return part(group).rough and format.seconds(part(group).seconds, true) end
    if #rows.filter(groups, function(group) return value(group) ~= format.none and value(group) ~= 0 end) > 0 then
      columns[#columns + 1] = { phase .. "_seconds", title = phases.title(phase), value = value, show = show }
    end
  end
  doc:table { columns = columns, rows = groups, sort = "seconds", top = 10 }
  local logged, flags = profile.logged, profile.flags
  doc:text("Internal simplifications are those that the proxy asks for inside an execute request. ",
    format.code("other"), " is what no line explains.",
    logged.kore_smt and "" or { " Kore's solver time is in it too, unless you add an eventlog (",
      format.code(flags.kore_smt), ")." },
    logged.smt and "" or { " So is Booster's. ", profile.advice "smt" })
end

report:section("Time", function(doc, profile)
  local all = phase_rows(profile.logged)
  local work = rows.filter(all, function(row) return row.phase ~= "logging" and (row.seconds or 0) > 0 end)
  local busy = rows.sum(work, "seconds")
  if busy then
    write_totals(doc, profile, busy)
    local function label(row)
      return row.phase == "other" and phases.title(row.engine) .. ", other" or phases.title(row.phase)
    end
    doc:stack { title = "Where the time went", format = "seconds", only = "html",
      rows = rows.group(work, { label = label }, { value = "seconds" }) }
    write_groups(doc, all, profile)
  else
    doc:text("Not logged. ", profile.advice "timestamps")
  end
  doc:table { id = "time", hidden = true, rows = all, sort = "seconds",
    columns = rows.concat(PHASE, { "seconds", "calls", "error_seconds" }) }
  doc:table { id = "totals", hidden = true, rows = { profile }, columns = {
    { "seconds", value = function() return busy end },
    { "logging_seconds", value = function() return busy and profile.logger.seconds end },
    "wall_seconds", "startup_seconds", "idle_seconds", { "resolution_seconds", value = "resolution" },
  } }
end)

return report
