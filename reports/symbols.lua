-- Where perf's samples fell: by group, symbol, module, source line and command.
local callgraph = require "kprof.callgraph"
local format = require "kprof.format"
local rows = require "kprof.rows"
local stacks = require "kprof.stacks"

local report = require("kprof").report {
  name = "symbols",
  about = "perf's samples by group, symbol, module and source line",
  top = 20,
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

local function figures(whole)
  return { group = { { "samples", value = "count" }, { "share", value = function(row) return row.count / whole end } } }
end

local function write_group(doc, id, title, tally, name_of, whole, top)
  doc:table {
    id = id, rows = rows.group(tally, { name = name_of }, { "count" }), sort = "samples",
    top = report.options.top > 0 and top, columns = { { "name", title = title, format = "code" }, figures(whole) },
  }
end

local function write_symbols(doc, sampled, weighted, whole)
  local totals, by_name = callgraph.totals(weighted), rows.index(sampled, "name")
  local has_chains = rows.filter(weighted, function(stack) return #stack > 1 end)[1] ~= nil
  local function total(row) return has_chains and math.max(totals[row.name] or 0, row.count) or nil end
  local listed = rows.concat(sampled)
  for name in pairs(totals) do
    if not by_name[name] then listed[#listed + 1] = { name = name, count = 0, reason = format.none } end
  end
  doc:table {
    id = "symbols", rows = listed, sort = "samples",
    columns = { { "name", format = "code" }, figures(whole),
      { "total_samples", title = "with callees", hidden = not has_chains, value = total },
      { "group", value = "reason" }, { "module", hidden = true } },
  }
  return has_chains
end

report:on_finish(function(doc)
  local sampled = symbols:rows()
  local whole = (rows.sum(sampled, "count") or 0) + (symbols:rest() and symbols:rest().count or 0)
  local unknown = rows.sum(sampled, function(row) return is_unknown(row.name) and row.count end)
  local haskell = rows.filter(sampled, "reason", "haskell")[1]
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
  write_group(doc, "symbol_groups", "group", sampled, "reason", whole, 10)

  local weighted = stacks.of(paths, "count")
  doc:heading("Hot symbols", 3)
  stacks.warn_of_rest(doc, paths)
  if write_symbols(doc, sampled, weighted, whole) then
    if haskell then doc:text("Haskell code keeps no frame pointers, so its callers are unreliable.") end
    doc:html_only(function(html) html:flame { title = "Stacks", stacks = weighted, format = "count" } end)
  end
  local located = rows.filter(lines, "location")
  doc:table {
    id = located[1] and "source_lines", heading = "Source lines", rows = located, sort = "samples",
    columns = { { "location", format = "code" }, { "name", format = "code" }, figures(whole) },
  }
  local function module(row) return row.module or "[unknown]" end
  local function command(row) return ((row.track or "[unknown]"):gsub(" [%d/-]+$", "")) end
  doc:heading("By module and command", 3)
  write_group(doc, "symbol_modules", "module or file", sampled, module, whole, 10)
  write_group(doc, "commands", "command", threads, command, whole, 5)
end)

return report
