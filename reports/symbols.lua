-- Where perf's samples fell: by group, symbol, module, source line and command.
local callgraph = require "kprof.callgraph"
local format = require "kprof.format"
local stacks = require "kprof.stacks"

local report = require("kprof").report {
  name = "symbols",
  about = "perf's samples by group, symbol, module and source line",
  options = { { "top", default = 20, about = "rows to show; 0 for all" } },
}

local function samples_by(fields, limit)
  return report:tally { of = "sample", where = { source = "perf" }, by = fields, limit = limit or 200000 }
end
local symbols = samples_by { "name", "module", "reason" }
local lines = samples_by { "location", "name" }
local threads = samples_by { "track" }
local paths = samples_by({ "stack", "reason" }, 20000)

-- Above this share of samples without a symbol, the reader is told what to do.
local MANY_UNKNOWN = 0.1

local function is_unknown(name)
  return name:find("^%[.*%]$") ~= nil
end

-- Adds rows up by the key that `key_of` gives each.
local function grouped(rows, key_of, whole)
  local sums, by_key = {}, {}
  for _, row in ipairs(rows) do
    local key = key_of(row)
    if not by_key[key] then
      by_key[key] = { name = key, samples = 0 }
      sums[#sums + 1] = by_key[key]
    end
    by_key[key].samples = by_key[key].samples + row.count
    by_key[key].share = by_key[key].samples / whole
  end
  return sums
end

local function write_group(doc, id, title, rows, top)
  doc:table {
    id = id, rows = rows, sort = "samples", top = report.options.top > 0 and top,
    columns = { { "name", title = title, format = "code" }, "samples", "share" },
  }
end

local function write_symbols(doc, rows, weighted, whole)
  local totals, has_chains = callgraph.totals(weighted), false
  for _, stack in ipairs(weighted) do has_chains = has_chains or #stack > 1 end
  local listed, sampled = table.move(rows, 1, #rows, 1, {}), {}
  for _, row in ipairs(rows) do
    row.samples, row.share, row.group = row.count, row.count / whole, row.reason
    row.total_samples = has_chains and math.max(totals[row.name] or 0, row.count) or nil
    sampled[row.name] = true
  end
  for name, total in pairs(totals) do
    if not sampled[name] then
      listed[#listed + 1] = { name = name, samples = 0, share = 0, total_samples = total, group = format.none }
    end
  end
  doc:table {
    id = "symbols", rows = listed, sort = "samples", top = report.options.top,
    columns = { { "name", format = "code" }, "samples", "share",
      { "total_samples", title = "with callees", hidden = not has_chains }, "group", { "module", hidden = true } },
  }
  return has_chains
end

local function write_lines(doc, whole)
  local rows = {}
  for row in lines:each() do
    if row.location then
      rows[#rows + 1] = { location = row.location, name = row.name, samples = row.count, share = row.count / whole }
    end
  end
  if not rows[1] then return end
  doc:heading("Source lines", 3)
  doc:table {
    id = "source_lines", rows = rows, sort = "samples", top = report.options.top,
    columns = { { "location", format = "code" }, { "name", format = "code" }, "samples", "share" },
  }
end

report:on_finish(function(doc)
  local rows, whole, unknown, haskell = symbols:rows(), symbols:rest() and symbols:rest().count or 0, 0, false
  for _, row in ipairs(rows) do
    whole, unknown = whole + row.count, unknown + (is_unknown(row.name) and row.count or 0)
    haskell = haskell or row.reason == "haskell"
  end
  if whole == 0 then
    if not report.quiet then
      doc:text("No samples. Give kprof perf.data, or the output of ", format.code("perf script"), ".")
    end
    return
  end
  doc:heading("perf samples")
  doc:text(format.strong(format.count(whole, "sample")), ".", unknown > MANY_UNKNOWN * whole and {
    " ", format.percent(unknown, whole), " of them have no symbol, and stand under their file's name in brackets.",
    haskell and { " GHC names local functions under ", format.code("-fexpose-internal-symbols"),
      ", and a stripped runtime hides the collector's." } or "" } or "")
  write_group(doc, "symbol_groups", "group", grouped(rows, function(row) return row.reason end, whole), 10)

  local weighted = stacks.of(paths, "count")
  doc:heading("Hot symbols", 3)
  stacks.warn_of_rest(doc, paths)
  if write_symbols(doc, rows, weighted, whole) then
    if haskell then doc:text("Haskell code keeps no frame pointers, so its callers are unreliable.") end
    doc:html_only(function(html) html:flame { title = "Stacks", stacks = weighted, format = "count" } end)
  end
  write_lines(doc, whole)

  doc:heading("By module and command", 3)
  write_group(doc, "symbol_modules", "module or file",
    grouped(rows, function(row) return row.module or "[unknown]" end, whole), 10)
  write_group(doc, "commands", "command",
    grouped(threads:rows(), function(row) return ((row.track or "[unknown]"):gsub(" [%d/-]+$", "")) end, whole), 5)
end)

return report
