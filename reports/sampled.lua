-- The Haskell functions that were sampled in each phase and rule of a proof.
local format = require "kprof.format"

local report = require("kprof").report {
  name = "sampled",
  about = "The functions sampled in each phase and rule, from a log joined with perf or an eventlog",
  options = { { "top", default = 20, about = "rows to show; 0 for all" } },
}

local SOURCES = { "perf", "eventlog" }
local TITLES = { perf = "perf's samples", eventlog = "cost-centre samples" }
local FUNCTIONS_SHOWN = 3

local phases = report:tally {
  of = "sample", where = { source = SOURCES }, by = { "source", "engine", "phase", "name", "reason" }, limit = 200000,
}
local rules = report:tally {
  of = "sample", where = { source = SOURCES, rule = true }, by = { "source", "engine", "rule", "name", "reason" },
  limit = 200000,
}

local function more_often(a, b)
  return a.count > b.count or a.count == b.count and a.name < b.name
end

-- The places (an engine's phases or rules) that a source has samples in, each with its rows in its list part.
local function places_of(tally, source, field)
  local places, by_engine = {}, {}
  for row in tally:each() do
    if row.source == source then
      local engine, key = row.engine or "", row[field] or ""
      by_engine[engine] = by_engine[engine] or {}
      local place = by_engine[engine][key]
      if not place then
        place = { engine = row.engine, [field] = row[field], samples = 0 }
        by_engine[engine][key], places[#places + 1] = place, place
      end
      place[#place + 1], place.samples = row, place.samples + row.count
    end
  end
  for _, place in ipairs(places) do table.sort(place, more_often) end
  return places
end

local function is_haskell(row)
  return row.source == "eventlog" or row.reason == "haskell" and not row.name:find("^%[")
end

local function haskell_functions(place)
  local parts = {}
  for _, row in ipairs(place) do
    if is_haskell(row) and #parts < FUNCTIONS_SHOWN then
      parts[#parts + 1] = { format.code(row.name), " ×", row.count }
    end
  end
  return parts[1] and format.series(parts) or format.none
end

-- As "haskell 60%, kernel 40%".
local function groups(place)
  local sums, by_name, words = {}, {}, {}
  for _, row in ipairs(place) do
    if not by_name[row.reason] then
      by_name[row.reason] = { name = row.reason, count = 0 }
      sums[#sums + 1] = by_name[row.reason]
    end
    by_name[row.reason].count = by_name[row.reason].count + row.count
  end
  table.sort(sums, more_often)
  for i = 1, math.min(#sums, 2) do
    words[i] = ("%s %.0f%%"):format(sums[i].name, 100 * sums[i].count / place.samples)
  end
  return table.concat(words, ", ")
end

local function phase_of(place)
  return place.phase or "outside requests"
end

local function write_places(doc, places, first_column, source)
  doc:table {
    rows = places, sort = "samples", top = report.options.top, empty = false,
    columns = { first_column, { "engine", value = function(place) return place.engine or format.none end }, "samples",
      { "mostly", value = source == "perf" and groups or nil, hidden = source ~= "perf" },
      { "functions", title = "Haskell functions", value = haskell_functions } },
  }
end

local function write_json(doc, id, tally, place_columns)
  local columns = { "source", "engine", table.unpack(place_columns) }
  table.move({ "name", { "group", value = function(row) return row.reason end },
    { "samples", value = function(row) return row.count end } }, 1, 3, #columns + 1, columns)
  doc:table { id = id, hidden = true, rows = tally:rows(), columns = columns, sort = "samples" }
end

report:on_finish(function(doc)
  local written = false
  for _, source in ipairs(SOURCES) do
    local places, inside, all = places_of(phases, source, "phase"), 0, 0
    for _, place in ipairs(places) do
      all, inside = all + place.samples, inside + (place.phase and place.samples or 0)
    end
    if inside > 0 then
      written = true
      doc:heading { "The proof in ", TITLES[source] }
      doc:text(format.count(inside), " of ", format.count(all, "sample"), " fell in requests. The log's clock lags, ",
        "so trust only rows with many samples. A rule has the samples of its own attempts, without nested ",
        "ones and GC. Writing a short log line counts for the phase and rule that it is about.")
      write_places(doc, places, { "phase", value = phase_of }, source)
      write_places(doc, places_of(rules, source, "rule"), { "rule", format = "rule" }, source)
    end
  end
  if written then
    write_json(doc, "phase_functions", phases, { "phase" })
    write_json(doc, "rule_functions", rules, { "rule", { "key", value = function(row) return row.rule.key end } })
  elseif not report.quiet then
    doc:text("No sample fell in a request. Give kprof a log with timestamps, and the samples that ",
      format.code("perf record -k realtime"), " took of the same run.")
  end
end)

return report
