-- How the configuration and its cells change over steps, and where the rule index tries many rules.
local kprof = require "kprof"
local columns = require "kprof.columns"
local format = require "kprof.format"
local phrases = require "kprof.phrases"
local rows = require "kprof.rows"

local report = kprof.report {
  name = "terms",
  about = "Sizes of cells over steps; steps, attempts and time by the head of the term",
  from_tallies = true,
  top = 10,
  options = {
    { "cell", repeated = true, about = "show only this cell's size" },
    { "index", repeated = true, about = "group steps by the head of this cell, in place of <k>" },
    { "growing_steps", default = 10, about = "a cell that grows in this many steps, and seldom shrinks, is a finding" },
    { "crowded_rules", default = 50, about = "so is a head under which each step tries this many rules" },
    { "crowded_share", default = 0.15, about = "if such steps take this share of the busy time" },
  },
}
local options = report.options

local function bracketed(names)
  return rows.map(names, function(name) return name:find("^<") and name or "<" .. name .. ">" end)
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
local shift = 0
local function coarse(step)
  if step >> shift >= 32 then shift = shift + 1 end
  return step >> shift << shift
end

-- A suite has millions of steps, so these callbacks make as few tables as they can.
local spare_requests, whole_size, stepped = {}, { cell = WHOLE, growth = 0 }, {}
local NO_HEAD = rows.map(INDEX, function(cell) return "no " .. cell end)

local function request_of(span)
  local serial = span.serial
  local request = requests[serial] or table.remove(spare_requests) or { watch = kprof.watch_cells() }
  requests[serial] = request
  return request
end

local function add_change(change, step)
  change.step, change.grew, change.shrank = step, change.growth > 0, change.growth < 0
  sizes:add(change)
  history:add(change)
end

local function index_of(place, head, ...)
  head = head or NO_HEAD[place]
  return INDEX[place + 1] and head .. "  " .. index_of(place + 1, ...) or head
end

-- Takes what a watch gives, and returns the configuration's index.
local function note_changes(request, changes, size, ...)
  if not changes then return nil end
  steps_seen = steps_seen + 1
  local step = coarse(steps_seen)
  for i = 1, #changes do add_change(changes[i], step) end
  if size ~= request.size then
    whole_size.size, request.size = size, size
    add_change(whole_size, step)
  end
  return index_of(1, ...)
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
  if not head then return end
  stepped.head, stepped.rewrites, stepped.attempts = head, span.rewrites, span.attempts
  heads:add(stepped, span)
end)

report:on_span("request", function(span)
  local serial = span.serial
  local request = requests[serial]
  if not request then return end
  request.watch:forget()
  requests[serial], request.size, request.result, request.next_head = nil, nil, nil, nil
  spare_requests[#spare_requests + 1] = request
end)

local function chosen_cells(doc, all)
  if not options.cell[1] then return all end
  return rows.map(bracketed(options.cell), function(cell)
    local row = rows.filter(all, "cell", cell)[1]
    if all[1] and not row then doc:note("No configuration has a cell ", format.code(cell), ".") end
    return row
  end)
end

local function write_history(doc, cells)
  local series = {}
  local function draw(cell) series[#series + 1] = { label = cell, points = {} } end
  if not options.cell[1] then draw(WHOLE) end
  for _, row in ipairs(cells) do
    if options.cell[1] or #series < 5 and row.grew > 0 then draw(row.cell) end
  end
  local points, size_of = rows.sort(history, "step", "cell"), {}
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

local SELDOM_SHARE, MANY_NODES, MANY_STEPS = 0.1, 20, 20

local function find_growth(row)
  local steady = row.grew >= options.growing_steps and row.shrank <= SELDOM_SHARE * row.grew
  if not (steady and row.growth >= MANY_NODES and row.max >= 2 * row.min) then return end
  report:finding {
    kind = "growing_cell", title = "Growing cell", name = row.cell, count = row.grew, evidence = "cells",
    cost = { format.code(row.cell), " grew in ", format.count(row.grew, "step"), " and shrank in ",
      row.shrank == 0 and "none" or format.count(row.shrank), ", from ", format.count(row.min), " to ",
      format.count(row.max, "node"), "." },
    cause = "Every later step, simplification and response carries what is added to it.",
    remedy = "Stop recording what the proof does not need, or add lemmas that keep it small.",
  }
end

local function write_cells(doc, profile)
  local all = rows.sort(rows.group(sizes, { "cell" }, { first = "first_size", last = "last_size", min = "min_size",
    max = "max_size", grew = "sum_grew", shrank = "sum_shrank", growth = "sum_growth" }), "-growth", "-max", "cell")
  local whole = rows.filter(all, "cell", WHOLE)[1]
  local cells = rows.filter(all, function(row) return row ~= whole end)
  if whole then
    doc:text("The configuration with its constraints had ", format.count(whole.first, "node"), " at the first step, ",
      format.count(whole.last), " at the last and ", format.count(whole.max), " at most. A cell's growth is what its ",
      "steps added within requests, without the cells inside it.")
  end
  local chosen = chosen_cells(doc, cells)
  doc:table {
    id = "cells", rows = chosen, empty = not whole and phrases.not_logged(profile, "Configurations are", "terms"),
    columns = {
      { "cell", format = "code" }, "first", "last", "max", "growth", { "grew", title = "steps it grew" },
      { "shrank", title = "steps it shrank" },
    },
  }
  if doc:is_shown() then write_history(doc, chosen) end
  for _, row in ipairs(cells) do find_growth(row) end
end

-- Time in conditions is not the index's doing.
local function find_crowding(profile)
  local crowded = rows.filter(heads, function(row)
    return row.mean_rewrites >= options.crowded_rules and row.sum_attempts < 2 * row.sum_rewrites
  end)
  local function matching(row) return row.seconds and math.max(0, row.seconds - row.smt_seconds - row.llvm_seconds) end
  local steps, seconds = rows.sum(crowded, "count") or 0, rows.sum(crowded, matching)
  if steps < MANY_STEPS or seconds and profile.share_of(seconds) < options.crowded_share then return end
  local worst, rewrites = rows.max(crowded, "sum_rewrites").head, rows.sum(crowded, "sum_rewrites")
  report:finding {
    kind = "crowded_index", title = "Too many rules tried", name = worst, seconds = seconds, count = rewrites,
    cost = { "With ", format.code(worst), crowded[2] and { " or ", format.count(#crowded - 1, "other symbol") } or "",
      " at the head of ", phrases.series(INDEX), ", Booster tried ", format.count(rewrites / steps),
      " rules a step, for ", format.count(steps, "step"), phrases.cost(seconds), "." },
    cause = "The rule index does not tell these rules apart.", saves_seconds = seconds, evidence = "step_index",
    part = "booster",
    remedy = { "Give the rules distinct heads, keep unevaluated functions from the head, or index more cells with the ",
      "server's ", format.code("--index-cells"), "." },
  }
end

local function write_heads(doc, profile)
  doc:table {
    id = "step_index", heading = { "Steps by the head of ", phrases.series(INDEX) }, rows = heads:rows(),
    sort = "rewrites",
    columns = {
      { "head", format = "code" }, { "steps", value = "count" },
      { "rewrites", title = "rewrites tried", value = "sum_rewrites" },
      { "per_step", title = "each step", value = "mean_rewrites" },
      { "attempts", title = "with equations", value = "sum_attempts" },
      columns.time("seconds", "time", not profile.logged.timestamps),
    },
  }
  find_crowding(profile)
end

local function write_equation_heads(doc, profile)
  if not doc:is_shown() then return end
  local function is_equation(part) return part.kind ~= "rewrite" and part.rule.head and part.attempts end
  local equations = rows.filter(profile.definition and rule_rows(profile) or {}, is_equation)
  doc:table {
    id = "equation_index", heading = "Equations by head symbol", sort = "attempts",
    rows = rows.group(equations, { "engine", head = "rule.head" }, { "attempts", "applied", "self_seconds" }),
    columns = { { "head", format = "code" }, "engine", { "rules", value = "size" }, "attempts", "applied",
      columns.time("self_seconds") },
    empty = profile.logged.equations and not profile.definition
      and { "Give ", format.code("--definition"), " to group equations by their head symbols." },
  }
end

report:section("Terms", write_cells, write_heads, write_equation_heads)

return report
