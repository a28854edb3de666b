-- What changed between two Haskell profiles: by symbol, cost centre, frame, collection and heap band.
local events = require "reports.symbols.events"
local format = require "kprof.format"
local rows = require "kprof.rows"
local signed = require "reports.diff.signed"

local report = require("kprof").report {
  name = "haskell-diff",
  about = "What changed between two eventlogs, .prof files, heap profiles or perf recordings; part of `kprof diff`",
  top = 10,
}

-- Each subject declares its tallies on one side, and gives a function for its sections. A section is a list of
-- { name, FIGURE = … } with a `title`, which pairs it with the other side's. `figures` are the compared fields, with
-- their formats and titles; rows are ranked by the change of the first.
local SELF_TIME, TIME = { "seconds", format.seconds, "self time" }, { "seconds", format.seconds, "time" }
local ALLOCATION = { "bytes", format.bytes, "allocation" }

local function section(title, list, figures, event)
  return list[1] and { title = title, rows = list, figures = figures, event = event }
end

-- Some letters after the colon say how precisely perf could sample, which differs between machines.
local function without_precision(event)
  local name, letters = event:match "^(.*):([ukhIGHpPSD]+)$"
  return name and (name .. ":" .. letters:gsub("[pPH]", "")):gsub(":$", "") or event
end

local function symbols(side)
  local tally = events.tally(side, { "name" })
  return tally, function()
    return rows.map(events.split(tally), function(event)
      local figure = events.is_time(event) and SELF_TIME or { "weight", format.count, "weight" }
      for _, row in ipairs(event.parts) do row.seconds, row.samples = row.weight / 1e9, row.count end
      local name = without_precision(event.event)
      return section("Symbols, by " .. name, event.parts, { figure, { "samples", format.count } }, name)
    end)
  end
end

local function cost_centres(source, title)
  return function(side)
    local tally = side:tally { of = "sample", where = { source = source }, by = { "name" },
      example = { "module", "location" }, measure = { "weight", "bytes", "number" }, keep = "seconds", limit = 1000000 }
    return tally, function()
      local list = rows.group(tally, { name = function(row) return (row.name:gsub(" %(.*%)$", "")) end },
        { seconds = "raw_seconds", bytes = "sum_bytes", entries = "sum_number" })
      local counted = { SELF_TIME, ALLOCATION, { "entries", format.count } }
      return { section(title, list, source == "prof" and counted or { SELF_TIME }) }
    end
  end
end

local function frames(side)
  local tally = side:tally { of = "frame", by = { "name" }, measure = { "raw_seconds" }, keep = "seconds" }
  return tally, function()
    local list = rows.group(tally, { "name" }, { "count", seconds = "self_seconds", total_seconds = "seconds" })
    return { section("Frames", list, { SELF_TIME, { "total_seconds", format.seconds, "time" },
      { "count", format.count } }) }
  end
end

local function collections(side)
  local tally = side:tally { of = "gc", where = { source = "eventlog" }, by = { "number" },
    measure = { "raw_seconds", "bytes" } }
  return tally, function()
    local function name(row) return row.number >= 0 and "generation " .. row.number or "all generations" end
    local list = rows.group(tally, { name = name }, { seconds = "sum_raw_seconds", collections = "count",
      copied_bytes = "sum_bytes", max_pause_seconds = "max_raw_seconds" })
    return { section("Garbage collection", list, { TIME, { "collections", format.count },
      { "copied_bytes", format.bytes, "copied" }, { "max_pause_seconds", format.seconds, "longest pause" } }) }
  end
end

local function runs(side)
  local tally = side:tally {
    of = "counter", where = { module = "runtime", source = "eventlog" }, by = { "file", "name" },
    measure = { "weight" },
  }
  return tally, function()
    local function total(name) return rows.sum(rows.filter(tally, "name", name), "sum_weight") end
    local run = total "elapsed" and { name = "the program", seconds = total "elapsed", bytes = total "allocated" }
    return { section("Haskell runtime", { run }, { TIME, ALLOCATION }) }
  end
end

local function bands(side)
  local tally = side:tally { of = "band", by = { "name" }, measure = { "bytes" } }
  return tally, function()
    local list = rows.group(tally, { "name" }, { peak_bytes = "max_bytes" })
    return { section("Heap bands", list, { { "peak_bytes", format.bytes, "peak" } }) }
  end
end

local SUBJECTS = {
  { "runtime_changes", runs }, { "gc_changes", collections }, { "frame_changes", frames },
  { "cost_centre_changes", cost_centres("prof", "Cost centres") },
  { "cost_centre_changes", cost_centres("eventlog", "Cost-centre samples") },
  { "symbol_changes", symbols }, { "heap_changes", bands },
}

local function declare(subject, side)
  local tally, sections = subject[2](side)
  return function() return tally:missing() and {} or sections() end
end

for _, subject in ipairs(report.baseline and SUBJECTS or {}) do
  subject.before, subject.after = declare(subject, report.baseline), declare(subject, report)
end

-- A name that one side lacks cost nothing there.
local function changes_of(before, after)
  local sides = { before = rows.index(before.rows, "name"), after = rows.index(after.rows, "name") }
  local changes, first = rows.group(rows.concat(before.rows, after.rows), { "name" }), after.figures[1][1]
  for _, change in ipairs(changes) do
    for _, figure in ipairs(after.figures) do
      for side, by_name in pairs(sides) do
        local found = by_name[change.name]
        change[figure[1] .. "_" .. side] = not found and 0 or rows.sum(found, figure[1])
      end
    end
    change.change, change.event = change[first .. "_after"] - change[first .. "_before"], after.event
  end
  local second = (after.figures[2] or after.figures[1])[1]
  local function by_size(field)
    return function(change) return -math.abs((change[field .. "_after"] or 0) - (change[field .. "_before"] or 0)) end
  end
  return rows.sort(changes, by_size(first), by_size(second), "name")
end

local function write_changes(doc, id, title, figures, changes)
  local first, write = figures[1][1], figures[1][2]
  local prose, data, moved = { { "name", format = "code" } }, { "name", "change" }, {}
  for _, figure in ipairs(figures) do
    local before, after = figure[1] .. "_before", figure[1] .. "_after"
    prose[#prose + 1] = { figure[1], title = figure[3], align = "right",
      value = function(change) return figure[2](change[before]) .. " → " .. figure[2](change[after]) end }
    data = rows.concat(data, { before, after }, figure == figures[1] and changes[1].event and { "event" } or {})
    for _, change in ipairs(changes) do moved[change] = moved[change] or change[before] ~= change[after] end
  end
  table.insert(prose, 3, { "change", align = "right",
    value = function(change) return signed(change[first .. "_before"], change[first .. "_after"], write) end })
  local before, after = rows.sum(changes, first .. "_before"), rows.sum(changes, first .. "_after")
  doc:heading(title)
  if changes[2] and first ~= "peak_bytes" then
    doc:text("In all: ", write(before), " → ", write(after), ", a change of ", signed(before, after, write), ".")
  end
  doc:table { rows = rows.filter(changes, function(change) return moved[change] end), columns = prose,
    empty = "No change." }
  doc:table { id = id, hidden = true, rows = changes, columns = data }
end

-- Sections are compared only if they rank by the same figure too.
local function key_of(found) return found.title .. "/" .. found.figures[1][1] end

report:on_finish(function(doc)
  if not report.baseline then error { usage = "a comparison needs two runs: kprof diff BEFORE AFTER" } end
  local alone, compared = {}, false
  for _, subject in ipairs(SUBJECTS) do
    local before, after = subject.before(), subject.after()
    local earlier, later = rows.index(before, key_of), rows.index(after, key_of)
    for _, found in ipairs(before) do
      if not later[key_of(found)] then alone[#alone + 1] = { format.code(found.title), " (only before)" } end
    end
    for _, found in ipairs(after) do
      local other = earlier[key_of(found)]
      if other then
        write_changes(doc, subject[1], found.title, found.figures, changes_of(other[1], found))
        compared = true
      else
        alone[#alone + 1] = { format.code(found.title), " (only after)" }
      end
    end
  end
  if compared then doc:text("Times and samples are noisy: two runs of the same program differ too.") end
  if alone[1] then doc:note("Not compared, since one run lacks them: ", format.series(alone), ".") end
end)

return report
