-- Where the busy time went, by method, engine and phase.
local kprof = require "kprof"
local format = require "kprof.format"

local report = kprof.report { name = "time", about = "Time by method, engine and phase" }

-- Each span gives only its own time, so the rows add up to the requests.
local times = report:tally { of = "time", by = { "method", "internal", "engine", "phase" } }
local calls = report:tally { of = "call", by = { "method", "internal", "engine" }, where = { counted = true } }
-- An eventlog's pauses and solver calls are cut into pieces, of which one counts.
local joined = report:tally {
  of = { "gc", "smt" }, by = { "method", "internal", "engine", "phase" }, where = { counted = false, source = false },
}

local PHASES = {
  "match", "condition", "apply", "hook", "smt", "smt_startup", "llvm", "gc", "other", "logging",
}
local TITLES = { smt = "SMT", smt_startup = "z3 start", llvm = "LLVM", gc = "GC", booster = "Booster", kore = "Kore" }

local function work_of(row)
  return (row.internal and "internal " or "") .. (row.method or "unknown")
end

-- The phases that the log cannot show, which must not be taken for 0.
local function hidden_phases(group, logged)
  if group.method == "add-module" or group.engine ~= "booster" and group.engine ~= "kore" then return {} end
  return {
    match = not (logged.timestamps and logged.failures),
    condition = not (logged.timestamps and (logged.equations or logged.kore)),
    smt = not (logged.timestamps and logged[group.engine == "kore" and "kore_smt" or "smt"]),
    llvm = group.engine == "booster" and not logged.llvm,
  }
end

-- A group is one engine's work for one method. Its logging is a phase like the others.
local function groups_of_rows(logged)
  local groups, by_key = {}, {}
  local function group_of(row)
    local key = work_of(row) .. " " .. row.engine
    if not by_key[key] then
      by_key[key] = { method = row.method, internal = row.internal, engine = row.engine, phases = {} }
      by_key[key].hidden = hidden_phases(row, logged)
      groups[#groups + 1] = by_key[key]
    end
    return by_key[key]
  end
  local function add(group, name, seconds)
    local phase = group.phases[name] or {}
    group.phases[name], phase.seconds = phase, seconds and (phase.seconds or 0) + seconds or phase.seconds
    return phase
  end
  for row in times:each() do
    local group = group_of(row)
    -- A few lines of a phase that the filter hides do not give its time.
    if group.hidden[row.phase] and row.seconds then
      add(group, "other", row.seconds)
    else
      local phase = add(group, row.phase, row.seconds)
      phase.calls, phase.rough = row.count, row.rough
    end
    if row.seconds then
      group.seconds = (group.seconds or 0) + row.seconds
      add(group, "logging", row.logging_seconds)
    end
  end
  for row in joined:each() do
    local phase = group_of(row).phases[row.phase]
    if phase then phase.calls = phase.calls - row.count end
  end
  for row in calls:each() do group_of(row).calls = row.count end
  return groups
end

local function rows_of(groups)
  local rows = {}
  for _, group in ipairs(groups) do
    for _, name in ipairs(PHASES) do
      local phase = group.phases[name]
      if phase then
        rows[#rows + 1] = {
          method = group.method, internal = group.internal, engine = group.engine, phase = name,
          seconds = phase.seconds, calls = name == "other" and group.calls or name ~= "other" and phase.calls or nil,
        }
      end
    end
  end
  return rows
end

local function phase_column(name)
  return {
    name .. "_seconds",
    title = TITLES[name] or name,
    value = function(group)
      local phase = group.phases[name]
      if phase then return phase.seconds end
      return not group.hidden[name] and format.none or nil
    end,
    show = function(group)
      local phase = group.phases[name]
      return phase and phase.seconds and format.seconds(phase.seconds, phase.rough)
    end,
  }
end

local function write_totals(doc, profile, busy)
  local parts = { "The server worked for ", format.strong(format.seconds(busy)) }
  local function add(before, seconds, after)
    if seconds then parts[#parts + 1] = { before, format.seconds(seconds), after } end
  end
  local summed = busy + profile.logger.seconds
  if profile.wall_seconds and summed > 1.01 * profile.wall_seconds and profile.facts.untimed_lines == 0 then
    add(", summed over requests that overlap: with logging that is ", summed, "")
    add(" in ", profile.wall_seconds, " of wall time, and each request's times include waiting for the others")
  end
  parts[#parts + 1] = "."
  add(" Start-up took ", profile.startup_seconds, ".")
  add(" Between requests ", profile.requests > 1 and profile.idle_seconds, " passed.")
  add(" The log's clock ticks every ", profile.resolution, ".")
  doc:text(parts)
end

local function write_shares(doc, rows)
  local shares, by_label = {}, {}
  for _, row in ipairs(rows) do
    local label = TITLES[row.phase] or row.phase
    if row.phase == "other" then label = (TITLES[row.engine] or row.engine) .. ", other" end
    if row.phase ~= "logging" and (row.seconds or 0) > 0 then
      if not by_label[label] then
        by_label[label] = { label = label, value = 0 }
        shares[#shares + 1] = by_label[label]
      end
      by_label[label].value = by_label[label].value + row.seconds
    end
  end
  doc:stack { title = "Where the time went", rows = shares, format = "seconds", only = "html" }
end

local function write_groups(doc, groups, profile)
  local function calls_of(group) return group.calls or format.none end
  local columns = {
    { "work", value = work_of }, "engine", { "calls", value = calls_of }, { "seconds", title = "time" },
  }
  for _, name in ipairs(PHASES) do
    local shown = false
    for _, group in ipairs(groups) do
      shown = shown or group.hidden[name] or ((group.phases[name] or {}).seconds or 0) > 0
    end
    if shown then columns[#columns + 1] = phase_column(name) end
  end
  doc:table { columns = columns, rows = groups, sort = "seconds", top = 10 }
  local logged, flags = profile.logged, profile.flags
  doc:text("Internal simplifications are those that the proxy asks for inside an execute request. ",
    format.code("other"), " is what no line explains, such as Kore loading a request.",
    logged.kore_smt and "" or { " Kore's solver time is in it too, unless you add an eventlog (",
      format.code(flags.kore_smt), ")." },
    logged.smt and "" or { " For Booster's, add ", format.code(flags.smt), "." })
end

report:on_finish(function(doc, profile)
  if profile.requests == 0 then return end
  local groups = groups_of_rows(profile.logged)
  local rows = rows_of(groups)
  local busy, timed = 0, {}
  for _, group in ipairs(groups) do
    busy = busy + (group.seconds or 0)
    if (group.seconds or 0) > 0 then timed[#timed + 1] = group end
  end

  doc:heading("Time")
  if busy > 0 then
    write_totals(doc, profile, busy)
    write_shares(doc, rows)
    write_groups(doc, timed, profile)
  else
    doc:text("Not logged. Add ", format.code(profile.flags.timestamps .. " " .. profile.flags.timing), ".")
  end
  doc:table {
    id = "time", hidden = true, rows = rows, sort = "seconds",
    columns = { "method", "internal", "engine", "phase", "seconds", "calls" },
  }
  doc:table {
    id = "totals", hidden = true,
    columns = { "seconds", "logging_seconds", "wall_seconds", "startup_seconds", "idle_seconds", "resolution_seconds" },
    rows = { {
      seconds = busy > 0 and busy or nil, logging_seconds = busy > 0 and profile.logger.seconds or nil,
      wall_seconds = profile.wall_seconds, startup_seconds = profile.startup_seconds,
      idle_seconds = profile.idle_seconds, resolution_seconds = profile.resolution,
    } },
  }
end)

return report
