-- Where perf's samples fell: by group, symbol, module, source line and command. Each event stands apart.
local callgraph = require "kprof.callgraph"
local events = require "reports.symbols.events"
local format = require "kprof.format"
local rows = require "kprof.rows"
local stacks = require "kprof.stacks"

local report = require("kprof").report {
  name = "symbols",
  about = "perf's samples by group, symbol, module and source line",
  top = 20,
}

local symbols = events.tally(report, { "name", "module", "reason" })
local lines = events.tally(report, { "location", "name" })
local threads = events.tally(report, { "track" })
local paths = events.tally(report, { "stack", "reason" }, 20000)

-- Above this share of samples without a symbol, the reader is told what to do.
local MANY_UNKNOWN = 0.1
local EVENTS_IN_PROSE = 4

local function code(name, title) return { name, title = title, format = "code" } end

local FIGURES = { group = {
  { "samples", value = "count" }, "share", { "weight", hidden = true }, { "event", hidden = true },
} }
local COLUMNS = {
  symbol_groups = { code("name", "group"), FIGURES },
  symbols = { code "name", FIGURES, { "total_share", title = "with callees" }, { "total_samples", hidden = true },
    { "group", value = "reason" }, { "module", hidden = true } },
  source_lines = { code "location", code "name", FIGURES },
  symbol_modules = { code("name", "module or file"), FIGURES },
  commands = { code("name", "command"), FIGURES },
  sampled_threads = { code("name", "thread"), FIGURES },
}

local function rows_of(tally, event)
  local group = rows.filter(events.split(tally), "event", event.event)[1]
  return group and group.parts or {}
end

local function sums(parts, name_of)
  return rows.group(parts, { name = name_of }, { "count", "weight" })
end

-- Symbols that were sampled only as callers get a row too.
local function with_callers(event, chains)
  local listed, by_name = rows.concat(event.parts), rows.index(event.parts, "name")
  local weights, counts = callgraph.totals(stacks.of(chains, "weight")), callgraph.totals(stacks.of(chains, "count"))
  for name in pairs(weights) do
    if not by_name[name] then listed[#listed + 1] = { name = name, count = 0, weight = 0, reason = format.none } end
  end
  for _, row in ipairs(listed) do
    row.total_share = math.max(weights[row.name] or 0, row.weight) / event.weight
    row.total_samples = math.max(counts[row.name] or 0, row.count)
  end
  return listed
end

-- The event's rows for each table.
local function tables_of(event)
  local chains, tracks = rows_of(paths, event), rows_of(threads, event)
  local has_chains = rows.filter(chains, function(row) return row.stack:find "\n.*\n" end)[1]
  local found = {
    symbol_groups = sums(event.parts, "reason"),
    symbols = has_chains and with_callers(event, chains) or event.parts,
    source_lines = rows.filter(rows_of(lines, event), "location"),
    symbol_modules = sums(event.parts, function(row) return row.module or "[unknown]" end),
    commands = sums(tracks, function(row) return ((row.track or "[unknown]"):gsub(" [%d/-]+$", "")) end),
    sampled_threads = sums(tracks, function(row) return row.track or "[unknown]" end),
  }
  for id, list in pairs(found) do
    for _, row in ipairs(list) do row.event, row.share = event.event, row.weight / event.weight end
    found[id] = rows.sort(list, "-weight", "name", "location")
  end
  return found, has_chains and chains
end

local function write_opening(doc, event, has_haskell)
  local unknown = rows.sum(event.parts, function(row) return row.name:find "^%[[^:]*%]$" and row.weight end) or 0
  local amount = { event.count == 1 and " stands for " or " stand for ", events.formatter(event)(event.weight),
    events.is_time(event) and "" or " events" }
  doc:text(format.strong(format.count(event.count, "sample")),
    event.event ~= "samples" and { " of ", format.code(event.event) } or "",
    event.weight ~= event.count and { amount, ". Shares are of that" } or "", ".",
    unknown > MANY_UNKNOWN * event.weight and {
      " ", format.percent(unknown, event.weight), " have no symbol, and stand under their file's name in brackets.",
      has_haskell and { " A build with ", format.code "ghc -g", " gives them lines, if kprof finds the program under ",
        "the same path, and ", format.code "-fexpose-internal-symbols", " gives them names." } or "",
    } or "")
end

local function write_event(doc, event, found, chains)
  local function write(id, heading, top)
    local columns = rows.filter(COLUMNS[id], function(column) return chains or column[1] ~= "total_share" end)
    doc:table { heading = heading, rows = found[id], columns = columns, sort = "share", empty = false,
      top = report.options.top > 0 and (top or report.options.top) }
  end
  local has_haskell = rows.filter(event.parts, "reason", "haskell")[1]
  write_opening(doc, event, has_haskell)
  write("symbol_groups", nil, 10)
  write("symbols", "Hot symbols")
  if chains then
    if has_haskell then doc:text("Haskell code keeps no frame pointers, so its callers are unreliable.") end
    doc:html_only(function(html)
      html:flame { title = "Stacks", stacks = stacks.of(chains, "weight"), format = events.formatter(event) }
    end)
  end
  write("source_lines", "Source lines")
  write("symbol_modules", "By module and command", 10)
  write("commands", nil, 5)
  if #found.sampled_threads > #found.commands then write("sampled_threads", nil, 5) end
end

report:on_finish(function(doc)
  local all, data = events.split(symbols), {}
  if not all[1] then
    return report.quiet or doc:text("No samples. Give kprof perf.data, or the output of ", format.code "perf script",
      ".")
  end
  for i, event in ipairs(all) do
    local found, chains = tables_of(event)
    for id, list in pairs(found) do data[id] = rows.concat(data[id] or {}, list) end
    if i <= EVENTS_IN_PROSE then
      doc:heading { "perf samples", all[2] and { " of ", format.code(event.event) } or "" }
      write_event(doc, event, found, chains)
    end
  end
  local further = rows.map(table.move(all, EVENTS_IN_PROSE + 1, #all, 1, {}),
    function(e) return format.code(e.event) end)
  if further[1] then
    doc:note("Not shown: the samples of ", format.series(further), ". ", format.code "--event", " picks one.")
  end
  if symbols:rest() then
    doc:note("There are too many symbols to keep: ", format.count(symbols:rest().count, "sample"), " are left out.")
  end
  stacks.warn_of_rest(doc, paths)
  for _, id in ipairs { "symbol_groups", "symbols", "source_lines", "symbol_modules", "commands", "sampled_threads" } do
    if data[id][1] then doc:table { id = id, hidden = true, rows = data[id], columns = COLUMNS[id] } end
  end
end)

return report
