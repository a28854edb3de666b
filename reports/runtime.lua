-- What GHC's runtime did, from an eventlog: capabilities, garbage collection, the heap, threads and sparks.
local format = require "kprof.format"
local rows = require "kprof.rows"

local report = require("kprof").report {
  name = "runtime",
  about = "GHC's runtime: capabilities over time, GC, heap, threads and sparks",
  options = {
    { "zoom_from", type = "number", about = "draw each thread switch from this second of the run" },
    { "zoom_to", type = "number", about = "and up to this one" },
  },
}

-- GC dominates from this share of the time that is not idle. A few short pauses say nothing, whatever their share.
local HEAVY_GC = 0.25
local LEAST_GC_SECONDS = 0.05
local MIB = 1 << 20
local LARGEST_ADVISED_AREA = 256 * MIB

local function counter_tally(module, by, limit)
  return report:tally {
    of = "counter", where = { module = module, source = "eventlog" }, by = by, measure = { "weight" }, limit = limit,
  }
end
local totals = counter_tally("runtime", { "file", "name" })
local events = counter_tally("events", { "number", "name" })
local activities = counter_tally("activity", { "file", "track", "name" })

-- The `number` is the start of a slice of the run, in nanoseconds.
local heap = counter_tally("heap", { "file", "name", "number" })
local heap_peaks = counter_tally("heap", { "name" })

-- A joined log has `gc` spans of its own, without a source.
local collections = report:tally {
  of = "gc", where = { source = "eventlog" }, by = { "number" }, measure = { "raw_seconds", "bytes" },
}

local write_timeline = require "reports.runtime.timeline"(report, counter_tally)

-- The totals by name: added up over all eventlogs, and the largest. Then how many eventlogs there are.
local function read_totals()
  local sums, largest, files = {}, {}, 0
  for row in totals:each() do
    sums[row.name] = (sums[row.name] or 0) + row.sum_weight
    largest[row.name] = math.max(largest[row.name] or 0, row.max_weight)
    if row.name == "elapsed" then files = files + 1 end
  end
  return sums, largest, files
end

local function lane_of(row, files)
  return files > 1 and row.file .. ": " .. row.track or row.track
end

local function capability_rows(files)
  local lanes = rows.group(activities, { "track", name = function(row) return lane_of(row, files) end })
  for _, lane in ipairs(lanes) do
    lane.concurrent = not lane.track:find("^capability")
    for _, sum in ipairs(rows.group(lane.parts, { "name" }, { "sum_weight" })) do
      lane[sum.name .. "_seconds"] = sum.sum_weight
    end
  end
  return rows.sort(lanes, function(lane) return #lane.name end, "name")
end

local function write_capabilities(doc, profile, lanes, files)
  for _, row in ipairs(lanes) do
    if row.running_seconds or row.idle_seconds then
      row.running_seconds, row.gc_seconds, row.idle_seconds =
        row.running_seconds or 0, row.gc_seconds or 0, row.idle_seconds or 0
    end
  end
  if not lanes[1] then return end
  doc:heading("Activity", 3)
  for _, row in ipairs(rows.filter(lanes, "concurrent")) do
    doc:text("The ", row.name, " marked for ", format.seconds(row.mark_seconds or 0), " and swept for ",
      format.seconds(row.sweep_seconds or 0), " beside the program, and paused it for ",
      format.seconds(row.synchronise_seconds or 0), ".")
  end
  write_timeline(doc, profile, rows.map(lanes, "name"), function(row) return lane_of(row, files) end)
  doc:table {
    id = "capabilities", rows = rows.filter(lanes, "concurrent", false), empty = false,
    columns = { { "name", title = "" }, { "running_seconds", title = "running" }, { "gc_seconds", title = "GC" },
      { "idle_seconds", title = "idle or in foreign calls" } },
  }
end

local function generation_rows()
  return rows.map(rows.sort(collections, "number"), function(row)
    local known = row.number >= 0
    return {
      generation = known and row.number or nil, collections = row.count, seconds = row.sum_raw_seconds,
      mean_pause_seconds = row.mean_raw_seconds, max_pause_seconds = row.max_raw_seconds,
      copied_bytes = known and row.sum_bytes or nil,
    }
  end)
end

local function heap_series(files)
  local series = rows.group(heap, { label = function(row)
    return (files > 1 and row.file .. ": " or "") .. (row.name == "size" and "heap size" or "live data")
  end })
  for _, line in ipairs(series) do
    line.points = rows.map(line.parts, function(row) return { row.number / 1e9, row.max_weight } end)
  end
  return series
end

local function flag(letter, bytes)
  return format.code(("GHCRTS=-%s%dm"):format(letter, math.ceil(bytes / MIB)))
end

local function advise(summary, generations, area, capabilities)
  local gc, work = summary.gc_seconds, summary.running_seconds
  if not gc or gc < LEAST_GC_SECONDS then return nil end
  local share = gc / (work and gc + work or summary.seconds)
  if share < HEAVY_GC then return nil end
  local young = generations[1].generation == 0 and generations[1].seconds or 0
  local advice = { "GC takes ", format.percent(share), " of the time that is not idle. " }
  if (young >= gc / 2 or not summary.max_live_bytes) and (area or 0) < LARGEST_ADVISED_AREA then
    advice[#advice + 1] = { "Try ", flag("A", math.min(math.max(8 * (area or 0), 64 * MIB), LARGEST_ADVISED_AREA)),
      ": a larger allocation area", area and { " than ", area // MIB, " MiB" } or "",
      " makes young collections rarer, at that much memory for each capability." }
  else
    advice[#advice + 1] = { "Try ", flag("H", math.max(4 * (summary.max_live_bytes or 0), 256 * MIB)),
      ": with a heap several times the live data, more of it dies young and the old generation is copied less often." }
  end
  if capabilities > 1 and work and work < summary.seconds then
    advice[#advice + 1] = { " Less than one capability is busy on average, so also try ", format.code("-qg"),
      ", which turns parallel GC off." }
  end
  return format.join(advice)
end

local function write_summary(doc, summary, capabilities, is_part)
  local parts = { is_part and "This part of the run lasted " or "The program ran for ",
    format.strong(format.seconds(summary.seconds)), " on ",
    format.count(capabilities, "capability", "capabilities"), "." }
  local function say(known, ...)
    if known then parts[#parts + 1] = { " ", ... } end
  end
  say(summary.gc_seconds, "GC paused it for ", format.seconds(summary.gc_seconds), ", so productivity is ",
    format.percent(summary.productivity), ".")
  say(summary.allocated_bytes, "It allocated ", format.bytes(summary.allocated_bytes), ".")
  say(summary.max_heap_bytes, "The heap grew to ", format.bytes(summary.max_heap_bytes),
    summary.max_live_bytes and { ", with at most ", format.bytes(summary.max_live_bytes), " live" } or "", ".")
  say(summary.threads, "There were ", format.count(summary.threads, "thread"), " and ",
    format.count(summary.migrations, "migration"), " between capabilities.")
  say(summary.sparks == 0, "No sparks were made.")
  say(not is_part and (not summary.gc_seconds or not summary.threads), "The eventlog has no ",
    summary.gc_seconds and "scheduler" or summary.threads and "GC" or "GC or scheduler", " events; ",
    format.code("GHCRTS=-l"), " writes all.")
  doc:text(parts)
  if summary.advice then doc:note(summary.advice) end
  doc:table {
    id = "runtime", hidden = true, rows = { summary },
    columns = { "seconds", "running_seconds", "gc_seconds", "productivity", "allocated_bytes", "max_heap_bytes",
      "max_live_bytes", "threads", "migrations", "sparks", "advice" },
  }
end

local function write_sparks(doc, sums)
  local row, columns = {}, { "created", "converted", "overflowed", "dud", "collected", "fizzled" }
  for _, fate in ipairs(columns) do row[fate] = sums["sparks " .. fate] end
  if not row.created then return end
  local any = row.created + row.dud + row.overflowed > 0
  if any then doc:heading("Sparks", 3) end
  doc:table { id = "sparks", rows = { row }, columns = columns, hidden = not any }
end

report:on_finish(function(doc, profile)
  local sums, largest, files = read_totals()
  if not sums.elapsed then
    return report.quiet or doc:text("No eventlog. The server writes one under ", format.code("GHCRTS=-l"), ".")
  end
  local generations, capabilities, peaks = generation_rows(), capability_rows(files), {}
  for row in heap_peaks:each() do peaks[row.name] = row.max_weight end
  local gc = rows.sum(generations, "seconds")
  local summary = {
    seconds = sums.elapsed, running_seconds = rows.sum(capabilities, "running_seconds"), gc_seconds = gc,
    productivity = gc and sums.elapsed > 0 and 1 - gc / sums.elapsed or nil, allocated_bytes = sums.allocated,
    max_heap_bytes = peaks.size, max_live_bytes = peaks.live, threads = sums.threads, migrations = sums.migrations,
    sparks = sums["sparks created"],
  }
  summary.advice = advise(summary, generations, largest["allocation area"], largest.capabilities)

  doc:heading("Haskell runtime")
  write_summary(doc, summary, largest.capabilities, sums.window)
  write_capabilities(doc, profile, capabilities, files)
  if gc then doc:heading("Garbage collection", 3) end
  doc:table {
    id = "gc", rows = generations, empty = false,
    columns = { "generation", "collections", { "seconds", title = "time" },
      { "mean_pause_seconds", title = "mean pause" }, { "max_pause_seconds", title = "longest pause" },
      { "copied_bytes", title = "copied" } },
  }
  doc:html_only(function(html)
    html:lines { title = "Heap", series = heap_series(files), x = "time", x_format = "seconds", format = "bytes" }
  end)
  write_sparks(doc, sums)
  doc:table { id = "events", hidden = true, rows = events:rows(), sort = "count",
    columns = { { "type", value = "number" }, "name", { "count", value = "sum_weight" } } }
end)

return report
