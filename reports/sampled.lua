-- The Haskell functions that were sampled in each phase and rule of a proof.
local events = require "reports.symbols.events"
local format = require "kprof.format"
local rows = require "kprof.rows"

local report = require("kprof").report {
  name = "sampled",
  about = "The functions sampled in each phase and rule, from a log joined with perf or an eventlog",
  top = 20,
}

local SOURCES = { "perf", "eventlog" }
local TITLES = { perf = "perf's samples", eventlog = "cost-centre samples" }
local FUNCTIONS_SHOWN = 3

local phases = report:tally {
  of = "sample", where = { source = SOURCES }, by = { "source", "event", "engine", "phase", "name", "reason" },
  measure = { "period" }, limit = 200000,
}
local rules = report:tally {
  of = "sample", where = { source = SOURCES, rule = true },
  by = { "source", "event", "engine", "rule", "name", "reason" }, measure = { "period" }, limit = 200000,
}

-- The places (an engine's phases or rules) that one event of one source has samples in.
local function places_of(tally, kind, field)
  local parts = rows.filter(tally, function(row) return row.source == kind.source and row.event == kind.event end)
  for _, part in ipairs(parts) do part.weight = events.weight(part) end
  local places = rows.group(parts, { "engine", field }, { "weight", samples = "count" })
  for _, place in ipairs(places) do place.share = place.weight / kind.weight end
  return places
end

local function is_haskell(row)
  return row.source == "eventlog" or row.reason == "haskell" and not row.name:find("^%[")
end

local function haskell_functions(place)
  local hottest = rows.first(rows.sort(rows.filter(place.parts, is_haskell), "-weight", "name"), FUNCTIONS_SHOWN)
  local parts = rows.map(hottest, function(row) return { format.code(row.name), " ×", row.count } end)
  return parts[1] and format.series(parts) or format.none
end

-- As "haskell 60%, kernel 40%".
local function groups(place)
  local sums = rows.sort(rows.group(place.parts, { "reason" }, { "weight" }), "-weight", "reason")
  local function share(sum) return ("%s %.0f%%"):format(sum.reason, 100 * sum.weight / place.weight) end
  return table.concat(rows.map(rows.first(sums, 2), share), ", ")
end

local function phase_of(place)
  return place.phase or "outside requests"
end

local function write_places(doc, places, first_column, source)
  doc:table {
    rows = places, sort = "share", empty = false,
    columns = { first_column, { "engine", value = function(place) return place.engine or format.none end }, "samples",
      "share", { "mostly", value = source == "perf" and groups or nil, hidden = source ~= "perf" },
      { "functions", title = "Haskell functions", value = haskell_functions } },
  }
end

local function write_json(doc, id, tally, place_columns)
  doc:table { id = id, hidden = true, rows = tally:rows(), sort = "samples", columns = {
    "source", "engine", { group = place_columns }, "name", { "group", value = "reason" },
    { "samples", value = "count" }, "event", { "weight", value = events.weight },
  } }
end

report:on_finish(function(doc)
  local written = false
  local kinds = rows.sort(rows.group(phases, { "source", "event" }, { weight = events.weight }), "-source")
  for _, kind in ipairs(kinds) do
    local source, places = kind.source, places_of(phases, kind, "phase")
    local several = #rows.filter(kinds, "source", source) > 1
    local inside, all = rows.sum(rows.filter(places, "phase"), "samples"), rows.sum(places, "samples")
    if inside then
      written = true
      doc:heading { "The proof in ", TITLES[source], several and { " of ", format.code(kind.event) } or "" }
      doc:text(format.count(inside), " of ", format.count(all, "sample"), " fell in requests. The log's clock lags, ",
        "so trust only rows with many samples. A rule has the samples of its own attempts, without nested ",
        "ones and GC. Writing a short log line counts for the phase and rule that it is about.")
      write_places(doc, places, { "phase", value = phase_of }, source)
      write_places(doc, places_of(rules, kind, "rule"), { "rule", format = "rule" }, source)
    end
  end
  if written then
    write_json(doc, "phase_functions", phases, { "phase" })
    write_json(doc, "rule_functions", rules, { "rule", { "key", value = "rule.key" } })
  elseif not report.quiet then
    doc:text("No sample fell in a request. Give kprof a log with timestamps, and the samples that ",
      format.code("perf record -k realtime"), " took of the same run.")
  end
end)

return report
