-- How the configuration and its cells change over steps, and where the rule index tries many rules.
local kprof = require "kprof"
local evidence = require "kprof.evidence"
local format = require "kprof.format"

local report = kprof.report {
  name = "terms",
  about = "Sizes of cells over steps; steps, attempts and time by the head of the term",
  from_tallies = true,
  options = {
    { "cell", repeated = true, about = "show only this cell's size" },
    { "index", repeated = true, about = "group steps by the head of this cell, in place of <k>" },
    { "top", default = 10, about = "rows to show; 0 for all" },
  },
}
local options = report.options

local function bracketed(names)
  local cells = {}
  for position, name in ipairs(names) do cells[position] = name:find("^<") and name or "<" .. name .. ">" end
  return cells
end

local WHOLE = "configuration"
local INDEX = bracketed(options.index[1] and options.index or { "k" })

-- Few cells change in a step, so only changes are fed. `grew` and `shrank` leave out nested cells.
local sizes = report:tally { name = "sizes", by = { "cell" }, measure = { "size", "grew", "shrank", "growth" } }
local history = report:tally { name = "history", by = { "cell", "step" }, measure = { "size" } }
local heads = report:tally {
  name = "heads " .. table.concat(INDEX, " "), by = { "head" }, measure = { "rewrites", "attempts" },
}
local rule_rows = require("kprof.attempts").by_rule(report)

local steps_seen = 0
local requests = {} -- what is kept between the steps of each

-- Five significant bits, so that a history has 16 points for each doubling of the steps.
local function coarse(step)
  local shift = 0
  while step >> shift >= 32 do shift = shift + 1 end
  return step >> shift << shift
end

local function request_of(span)
  local serial = span.serial
  requests[serial] = requests[serial] or { watch = kprof.watch_cells() }
  return requests[serial]
end

-- Takes what a watch gives, and returns the configuration's index.
local function note_changes(request, changes, size, ...)
  if not changes then return nil end
  steps_seen = steps_seen + 1
  if size ~= request.size then changes[#changes + 1], request.size = { cell = WHOLE, size = size, growth = 0 }, size end
  local step, index = coarse(steps_seen), { ... }
  for _, change in ipairs(changes) do
    change.step, change.grew, change.shrank = step, change.growth > 0, change.growth < 0
    sizes:add(change)
    history:add(change)
  end
  for position, cell in ipairs(INDEX) do index[position] = index[position] or "no " .. cell end
  return table.concat(index, "  ")
end

local function note(request, subject)
  return note_changes(request, request.watch:update(subject, table.unpack(INDEX)))
end

-- Some filters keep a rewrite's result and not a step's configuration. One step's result starts the next.
local has_configurations = false

report:on_span({ "rewrite", engine = "booster", outcome = "applied", inferred = false }, function(span)
  if not has_configurations then request_of(span).result = span.term end
end)

report:on_span("step", function(span)
  local request = request_of(span)
  local head = note(request, span)
  if head then
    has_configurations = true
  else
    head, request.next_head = request.next_head, request.result and note(request, request.result)
  end
  request.result = nil
  if head then heads:add({ head = head, rewrites = span.rewrites, attempts = span.attempts }, span) end
end)

report:on_span("request", function(span) requests[span.serial] = nil end)

local function cell_rows()
  local rows, whole = {}, nil
  for part in sizes:each() do
    local row = {
      cell = part.cell, first = part.first_size, last = part.last_size, min = part.min_size, max = part.max_size,
      grew = part.sum_grew, shrank = part.sum_shrank, growth = part.sum_growth,
    }
    if part.cell == WHOLE then whole = row else rows[#rows + 1] = row end
  end
  table.sort(rows, function(a, b)
    if a.growth ~= b.growth then return a.growth > b.growth end
    if a.max ~= b.max then return a.max > b.max end
    return a.cell < b.cell
  end)
  return rows, whole
end

local function chosen_cells(doc, rows)
  if not options.cell[1] then return rows end
  local chosen, by_name = {}, {}
  for _, row in ipairs(rows) do by_name[row.cell] = row end
  for _, cell in ipairs(bracketed(options.cell)) do
    chosen[#chosen + 1] = by_name[cell]
    if rows[1] and not by_name[cell] then doc:note("No configuration has a cell ", format.code(cell), ".") end
  end
  return chosen
end

local function write_history(doc, rows)
  local series = {}
  local function draw(cell) series[#series + 1] = { label = cell, points = {} } end
  if not options.cell[1] then draw(WHOLE) end
  for _, row in ipairs(rows) do
    if options.cell[1] or #series < 5 and row.grew > 0 then draw(row.cell) end
  end
  local points = history:rows()
  table.sort(points, function(a, b) return a.step < b.step or a.step == b.step and a.cell < b.cell end)
  local size_of = {}
  for position, point in ipairs(points) do
    point.size, size_of[point.cell] = point.last_size, point.last_size
    if position == #points or points[position + 1].step ~= point.step then
      for _, line in ipairs(series) do
        if size_of[line.label] then table.insert(line.points, { point.step, size_of[line.label] }) end
      end
    end
  end
  doc:table { id = "cell_history", hidden = true, columns = { "cell", "step", "size" }, rows = points }
  doc:lines { title = "Size over steps, in nodes", series = series, x = "step", format = "count", only = "html" }
end

local function write_cells(doc, profile)
  local all, whole = cell_rows()
  if whole then
    doc:text("The configuration with its constraints had ", format.count(whole.first, "node"), " at the first step, ",
      format.count(whole.last), " at the last and ", format.count(whole.max), " at most. A cell's growth is what its ",
      "steps added within requests, without the cells inside it.")
  end
  local rows = chosen_cells(doc, all)
  doc:table {
    id = "cells", rows = rows, top = options.top,
    empty = not whole and evidence.not_logged(profile, "Configurations are", "terms"),
    columns = {
      { "cell", format = "code" }, "first", "last", "max", "growth", { "grew", title = "steps it grew" },
      { "shrank", title = "steps it shrank" },
    },
  }
  write_history(doc, rows)
end

local function head_rows()
  local rows = heads:rows()
  for _, row in ipairs(rows) do
    row.steps, row.attempts = row.count, row.sum_attempts
    row.rewrites, row.per_step = row.sum_rewrites, row.mean_rewrites
  end
  return rows
end

local function write_heads(doc, profile)
  local rows = head_rows()
  if rows[1] then doc:heading({ "Steps by the head of ", evidence.series(INDEX) }, 3) end
  if heads:missing() and options.index[1] then
    doc:note("A saved profile has only the index that it was saved with.")
  end
  doc:table {
    id = "step_index", rows = rows, sort = "rewrites", top = options.top, empty = false,
    columns = {
      { "head", format = "code" }, "steps", { "rewrites", title = "rewrites tried" },
      { "per_step", title = "each step" }, { "attempts", title = "with equations" },
      evidence.time_column(profile, "seconds", "time", not profile.logged.timestamps),
    },
  }
end

local function write_equation_heads(doc, profile)
  local rows, row_of = evidence.grouping("head", "engine")
  for _, part in ipairs(profile.definition and rule_rows(profile) or {}) do
    if part.kind ~= "rewrite" and part.rule.head and part.attempts then
      local row = row_of { head = part.rule.head, engine = part.engine }
      evidence.add(row, "rules", 1)
      for _, column in ipairs { "attempts", "applied", "self_seconds" } do evidence.add(row, column, part[column]) end
    end
  end
  if rows[1] then doc:heading("Equations by head symbol", 3) end
  doc:table {
    id = "equation_index", rows = rows, sort = "attempts", top = options.top,
    columns = {
      { "head", format = "code" }, "engine", "rules", "attempts", "applied",
      evidence.time_column(profile, "self_seconds", "self time"),
    },
    empty = profile.logged.equations and not profile.definition
      and { "Give ", format.code("--definition"), " to group equations by their head symbols." },
  }
end

report:on_finish(function(doc, profile)
  if profile.requests == 0 then return end
  doc:heading("Terms")
  write_cells(doc, profile)
  write_heads(doc, profile)
  write_equation_heads(doc, profile)
end)

-- Findings: a cell that hardly ever shrinks, and a head under which the index does not narrow the rules down.
local OFTEN, SELDOM_SHARE, MANY_NODES = 10, 0.1, 20
local MANY_REWRITES, MANY_STEPS, COSTLY_SHARE = 50, 20, 0.15

local function growing(row)
  local steady = row.grew >= OFTEN and row.shrank <= SELDOM_SHARE * row.grew
  if not (steady and row.growth >= MANY_NODES and row.max >= 2 * row.min) then return end
  return { kind = "growing_cell", name = row.cell, count = row.grew, text = {
    format.code(row.cell), " grew in ", format.count(row.grew, "step"), " and shrank in ",
    row.shrank == 0 and "none" or format.count(row.shrank), ", from ", format.count(row.min), " to ",
    format.count(row.max, "node"), ", and every later step, simplification and response carries it. ",
    "Stop recording what the proof does not need, or add lemmas that keep it small.",
  } }
end

local function crowded(rows, share_of)
  local all = { steps = 0, rewrites = 0, heads = 0 }
  for _, row in ipairs(rows) do
    -- Time in conditions is not the index's doing.
    if row.per_step >= MANY_REWRITES and row.attempts < 2 * row.rewrites then
      all.steps, all.rewrites, all.heads = all.steps + row.steps, all.rewrites + row.rewrites, all.heads + 1
      evidence.add(all, "seconds", row.seconds and math.max(0, row.seconds - row.smt_seconds - row.llvm_seconds))
      if not all.worst or row.rewrites > all.worst.rewrites then all.worst = row end
    end
  end
  if all.steps < MANY_STEPS or all.seconds and share_of(all.seconds) < COSTLY_SHARE then return end
  return { kind = "crowded_index", name = all.worst.head, seconds = all.seconds, count = all.rewrites, text = {
    "With ", format.code(all.worst.head),
    all.heads > 1 and { " or ", format.count(all.heads - 1, "other symbol") } or "",
    " at the head of ", evidence.series(INDEX), ", Booster tried ", format.count(all.rewrites / all.steps),
    " rules a step, for ", format.count(all.steps, "step"), evidence.cost(all.seconds),
    ". Give the rules distinct heads, keep unevaluated functions from the head, or index more cells with the server's ",
    format.code("--index-cells"), ".",
  } }
end

function report.findings(_, share_of)
  local found = { crowded(head_rows(), share_of) }
  for _, row in ipairs((cell_rows())) do found[#found + 1] = growing(row) end
  return found
end

return report
