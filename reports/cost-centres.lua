-- GHC's cost centres, from a .prof file or an eventlog's samples: flat, by module, as a tree, and by caller.
local callgraph = require "kprof.callgraph"
local format = require "kprof.format"
local rows = require "kprof.rows"
local stacks = require "kprof.stacks"

local report = require("kprof").report {
  name = "cost-centres",
  about = "GHC's cost centres: flat, by module, as a tree, and callers and callees",
  options = {
    { "cost", default = "time", choices = { "time", "allocation" }, about = "what to rank cost centres by" },
    { "centre", about = "show the callers and callees of the cost centres whose name has this text" },
  },
  top = 20,
}
local options = report.options

-- Prose leaves out the branches of a tree below this share.
local SMALLEST_BRANCH = 0.01
local DEEPEST_INDENT = 24
local CENTRES_WITH_CALLERS = 5

-- A .prof file and an eventlog of one run hold the same ticks, so they are never added up.
local function declare(source, title, most_stacks)
  local function tally(by, limit, example)
    return report:tally { of = "sample", where = { source = source }, by = { by }, example = example,
      measure = { "weight", "bytes", "number" }, keep = "seconds", limit = limit }
  end
  return {
    title = title, counts_all = source == "prof", paths = tally("stack", most_stacks),
    centres = tally("name", 1000000, { "module", "location" }), modules = tally("module", 1000000),
  }
end
local sources = { declare("prof", "Cost centres", 100000), declare("eventlog", "Cost-centre samples", 10000) }

-- The cost that is shown: its field in tally rows, the end of its columns' names, and its whole.
local function cost_of(source, centres)
  local by_bytes = options.cost == "allocation" and source.counts_all
  local cost = by_bytes and { field = "sum_bytes", unit = "bytes" } or { field = "raw_seconds", unit = "seconds" }
  cost.whole = rows.sum(centres, cost.field) or 0
  return cost
end

local function own_costs(source, row, cost)
  return {
    self_seconds = row.raw_seconds, ticks = row.sum_weight, self_bytes = source.counts_all and row.sum_bytes or nil,
    entries = source.counts_all and row.sum_number or nil, share = cost.whole > 0 and row[cost.field] / cost.whole or 0,
  }
end

local function totals_of(source, field)
  return callgraph.totals(stacks.of(source.paths, field))
end

-- Prose stops before the rows that cost nothing.
local function top_of(list, most)
  return options.top > 0 and math.max(1, math.min(most, rows.sum(list, function(row) return row.share > 0 end) or 0))
end

local function write_flat(doc, source, cost)
  local seconds, bytes, flat = totals_of(source, "raw_seconds"), totals_of(source, "sum_bytes"), {}
  for centre in source.centres:each() do
    local row = own_costs(source, centre, cost)
    row.name, row.module, row.location = centre.name, centre.example.module, centre.example.location
    row.seconds = math.max(seconds[row.name] or 0, row.self_seconds)
    row.bytes = row.self_bytes and math.max(bytes[row.name] or 0, row.self_bytes)
    flat[#flat + 1], seconds[row.name] = row, nil
  end
  -- These were sampled only as callers.
  for name, total in pairs(source.counts_all and {} or seconds) do
    flat[#flat + 1] = { name = name, seconds = total, self_seconds = 0, ticks = 0, share = 0 }
  end
  -- Two cost centres of one name have their locations added to it.
  for _, row in ipairs(flat) do
    row.label, row.location = row.name:match "^(%S+) %((.*)%)$" or row.name, row.location or row.name:match " %((.*)%)$"
  end
  local sampled = not source.counts_all
  doc:table {
    id = "cost_centres", rows = flat, sort = "self_" .. cost.unit, top = top_of(flat, options.top),
    columns = { { "name", format = "code", value = "label" }, { "module", hidden = true }, "self_seconds", "share",
      { "seconds", title = "with callees" }, { "ticks", hidden = true },
      { "self_bytes", title = "self allocation", hidden = sampled },
      { "bytes", title = "with callees", hidden = sampled }, { "entries", hidden = sampled },
      { "location", show = function(row) return not row.location and "" or nil end } },
  }
  return flat
end

local function write_modules(doc, source, cost)
  local modules = rows.map(source.modules, function(module)
    local row = own_costs(source, module, cost)
    row.module = module.module or "[none]"
    return row
  end)
  doc:table {
    id = "cost_modules", heading = "By module", rows = modules, sort = "self_" .. cost.unit, top = top_of(modules, 10),
    columns = { { "module", format = "code" }, "self_seconds", "share", { "ticks", hidden = true },
      { "self_bytes", title = "self allocation", hidden = not source.counts_all } },
  }
end

local function indented(node)
  local indent = ("· "):rep(math.min(node.depth, DEEPEST_INDENT))
  return { indent, format.code(node.name), node.lifted and " ↑" or "" }
end

local function write_tree(doc, id, nodes, cost, with_inherited)
  local function column(name, title, field)
    return { name .. cost.unit, title = title, value = field }
  end
  local columns = { { "name", show = indented }, { "depth", hidden = true }, column("", "total", "total"),
    { "share", value = function(node) return node.total / cost.whole end } }
  if with_inherited then
    columns[#columns + 1] = column("inherited_", "without ↑", "inherited")
    columns[#columns + 1] = { "lifted", hidden = true, value = function(node) return node.lifted == true end }
  end
  columns[#columns + 1] = column("self_", "self", "own")
  local large = rows.filter(nodes, function(node) return node.total >= SMALLEST_BRANCH * cost.whole end)
  doc:table { rows = options.top == 0 and nodes or large, columns = columns, top = 3 * options.top }
  doc:table { id = id, hidden = true, rows = nodes, columns = columns }
end

local function chosen_centres(centres, cost)
  local field = "self_" .. cost.unit
  local chosen = rows.filter(centres, function(row)
    return options.centre and row.name:find(options.centre, 1, true) or not options.centre and row[field] > 0
  end)
  return rows.first(rows.sort(chosen, "-" .. field, "name"), options.centre and 50 or CENTRES_WITH_CALLERS)
end

-- The heaviest calls that have `name` at one end, by their other end.
local function neighbours(calls, name, own_end, other_end, cost)
  local parts = {}
  for _, call in ipairs(calls) do
    if call[own_end] == name and call[other_end] ~= name and #parts < (options.centre and 10 or 3) then
      parts[#parts + 1] = { format.code(call[other_end]), " (", format[cost.unit](call.value), ")" }
    end
  end
  return parts[1] and format.series(parts) or format.none
end

local function write_calls(doc, calls, centres, cost)
  calls = rows.sort(calls, "-value", "caller", "callee")
  doc:heading("Callers and callees", 3)
  doc:table {
    rows = chosen_centres(centres, cost), top = false, empty = "No cost centre has that name.",
    columns = { { "name", format = "code" },
      { "callers", value = function(row) return neighbours(calls, row.name, "callee", "caller", cost) end },
      { "callees", value = function(row) return neighbours(calls, row.name, "caller", "callee", cost) end } },
  }
  doc:table {
    id = "cost_calls", hidden = true, rows = calls,
    columns = { "caller", "callee", { cost.unit, value = "value" } },
  }
end

local function write_source(doc, source)
  local all = source.centres:rows()
  local ticks, seconds, bytes = rows.sum(all, "sum_weight"), rows.sum(all, "raw_seconds"), rows.sum(all, "sum_bytes")
  local cost = cost_of(source, all)
  doc:heading(source.title)
  doc:text(format.count(math.floor(ticks + 0.5), source.counts_all and "tick" or "sample"), " stand for ",
    format.strong(format.seconds(seconds)), ". ", source.counts_all and { format.bytes(bytes),
      " were allocated. Ranked by ", options.cost, "." } or { "Samples show time only",
      options.cost == "allocation" and ", so they are ranked by that: allocation needs a .prof file." or "." })
  stacks.warn_of_rest(doc, source.paths)
  local centres = write_flat(doc, source, cost)
  write_modules(doc, source, cost)
  if cost.whole == 0 then return end

  local weighted = stacks.of(source.paths, cost.field)
  doc:heading("Tree", 3)
  doc:html_only(function(html) html:flame { title = source.title, stacks = weighted, format = cost.unit } end)
  write_tree(doc, "cost_tree", callgraph.tree(weighted), cost)

  local calls = callgraph.calls(weighted)
  local shared = callgraph.shared(calls)
  write_calls(doc, calls, centres, cost)
  if next(shared) then
    doc:heading("Shared subtrees", 3)
    doc:text("A cost centre with several callers is lifted to the top, with all its subtrees merged. ",
      "↑ marks where it was.")
    write_tree(doc, "cost_roots", callgraph.tree(weighted, shared), cost, true)
  end
end

report:on_finish(function(doc)
  local written = false
  for _, source in ipairs(sources) do
    if source.modules:rows()[1] then
      written = true
      write_source(doc, source)
    end
  end
  if not written and not report.quiet then
    doc:text("No cost centres. A program built for profiling writes them under ", format.code("+RTS -p"), ".")
  end
end)

return report
