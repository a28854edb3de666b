-- Where in each proof's KCFG the time went. Node numbers are those of `kontrol show`.
local columns = require "kprof.columns"
local format = require "kprof.format"
local kcfg = require "reports.proofs.kcfg"
local rows = require "kprof.rows"
local summary = require "reports.proofs.summary"

local report = require("kprof").report {
  name = "edges", about = "Time, Kore's calls and fallbacks for each KCFG edge", top = 10,
}

local MOST_TREES = 20

local function tally(of, where, by, measure)
  where.proof = true
  return report:tally { of = of, where = where, by = by, measure = measure, limit = summary.LIMIT }
end

local links = tally("edge", {}, { "proof", "node", "number", "name", "reason", "steps", "server", "request" })
local requests = tally("request", {}, { "proof", "node", "server", "request", "method" }, { "fallbacks" })
local handovers = tally("handover", {}, { "proof", "node", "server", "request" })
local steps = tally("edge_step", {}, { "rule", "engine" })
local kore_steps = tally("edge_step", { engine = "kore" }, { "proof", "node", "number", "rule" })
local proof_rows = summary.of(report)

local PROOF = { "proof", show = function(row) return format.code(summary.short(row.proof)) end }

local function key(...)
  local fields = { ... }
  return function(row)
    return table.concat(rows.map(fields, function(field) return tostring(row[field]) end), "\0")
  end
end
local node_key, request_key = key("proof", "node"), key("proof", "node", "server", "request")

local function add_work(row, work, calls, logged)
  row.seconds, row.requests = rows.sum(work, "seconds"), #work
  row.kore_seconds = (logged.timing or logged.timestamps and logged.kore) and rows.sum(work, "kore_seconds") or nil
  row.fallbacks = logged.fallbacks and rows.sum(work, "sum_fallbacks") or nil
  row.kore_calls = rows.sum(work, function(request) return rows.sum(calls[request_key(request)] or {}, "count") end)
    or logged.timing and 0 or nil
end

-- A row for each link, leaf and discarded request. An edge has the executes of its source, and a node's first link
-- has all the requests about that node as its `whole`.
local function all_links(profile)
  local at_node, named = rows.index(requests, node_key), rows.index(requests, request_key)
  local calls, by_kore, seen = rows.index(handovers, request_key), rows.index(kore_steps, node_key), {}
  local has_steps = rows.sum(steps, "count")
  return rows.map(links, function(link)
    local row = { proof = link.proof, source = link.node, target = link.number > 0 and link.number or nil,
      kind = link.name, depth = link.steps, request = link.request, server = link.server, made = link.reason }
    local work = (link.node and at_node[node_key(link)] or not link.node and named[request_key(link)]) or {}
    local executes = rows.filter(work, function(it) return it.method == "execute" and it.server == link.server end)
    if executes[1] then
      add_work(row, executes, calls, profile.logged_by(link.server))
    elseif link.reason == "cached" then
      row.seconds, row.kore_seconds, row.kore_calls, row.fallbacks = 0, 0, 0, 0
    end
    if work[1] and not seen[node_key(link)] then
      row.whole, seen[node_key(link)] = {}, true
      add_work(row.whole, work, calls, profile.logged_by(work[1].server))
    end
    row.kore_steps = has_steps and link.reason ~= "copied" and (rows.sum(by_kore[node_key(link)] or {}, "count") or 0)
      or nil
    return row
  end)
end

local function write_edges(doc, edges, timed)
  local own = rows.sort(edges, "-seconds", "-kore_steps", "-depth", "proof", "source")
  local all = { PROOF, "source", "target", "depth", { "request", format = "code", hidden = true },
    { "seconds", hidden = not timed }, { "kore_seconds", title = "in Kore", hidden = not timed },
    { "kore_calls", title = "Kore's calls", hidden = not timed }, { "fallbacks", hidden = not timed },
    { "kore_steps", title = "steps by Kore", hidden = timed }, columns.hidden { "server", "made" } }
  doc:table { id = "edges", hidden = true, rows = own, columns = all }
  doc:table { rows = rows.filter(own, function(row) return row.made ~= "copied" end), columns = all, empty = false }
end

local function write_discarded(doc, discarded)
  doc:table {
    id = "discarded", heading = "Work that was thrown away", rows = discarded, sort = "seconds",
    about = "The KCFG has nothing of these requests: they were queued when the proof failed, or were cut short, or "
      .. "came after the folder was written.",
    columns = { PROOF, { "request", format = "code" }, "depth", "seconds", { "kore_seconds", title = "in Kore" },
      "fallbacks", columns.hidden { "server", "kore_calls" } },
  }
end

local function write_steps(doc, profile)
  local function count_of(engine) return function(part) return part.engine == engine and part.count or 0 end end
  local by_rule = rows.group(steps, { "rule" }, { steps = "count", kore_steps = count_of "kore" })
  local places = rows.group(kore_steps, { "rule", "proof", source = "node", target = "number" }, { steps = "count" })
  local function edge(row) return row.source and ("%d → %d"):format(row.source, row.target) or format.none end
  local places_of = rows.index(rows.sort(places, "-steps", "proof", "source"), "rule")
  local function most(row)
    local place = places_of[row.rule][1]
    return format.join(format.code(summary.short(place.proof)), " ", edge(place))
  end
  doc:table {
    id = "kore_steps", heading = "Steps that Kore had to make", rows = rows.filter(by_rule, function(row)
      return places_of[row.rule]
    end), sort = "kore_steps", about = "Booster gave up on each of these, and every hand-over is slow.",
    columns = { columns.rule(), { "kore_steps", title = "by Kore" }, { "steps", title = "by either engine" },
      { "edges", value = function(row) return #places_of[row.rule] end }, { "most_on", value = most } },
  }
  doc:table { id = "kore_steps_by_edge", hidden = true, rows = places, sort = "steps",
    columns = { columns.rule(), "proof", "source", "target", "steps" } }
  doc:table { id = "steps_by_rule", heading = "Steps by rule", hidden = profile.requests > 0, rows = by_rule,
    sort = "steps", columns = { columns.rule(), "steps", { "kore_steps", title = "by Kore" } } }
end

local function draw_trees(html, profile, all)
  local by_proof = rows.index(rows.filter(all, "source"), "proof")
  local proofs = rows.filter(proof_rows(profile), function(proof) return by_proof[proof.proof] end)
  for _, proof in ipairs(rows.first(proofs, MOST_TREES)) do
    html:picture(kcfg, { title = format.code(proof.proof), links = by_proof[proof.proof] })
  end
  if #proofs > MOST_TREES then
    html:text("These are the ", MOST_TREES, " slowest of ", #proofs, ". ", format.code("--proof"), " draws any other.")
  end
end

report:on_finish(function(doc, profile)
  local all = links:missing() and {} or all_links(profile)
  if not all[1] then
    doc:table { id = "edges", hidden = true, columns = { "proof" }, rows = {} }
    if not report.quiet then
      doc:text("No KCFG was given. It is in the proofs folder, as ", format.code("out/proofs"), ".")
    end
    return
  end
  doc:heading("KCFG edges")
  write_edges(doc, rows.filter(all, "kind", "edge"), rows.filter(all, "requests")[1] ~= nil)
  doc:html_only(function(html) draw_trees(html, profile, all) end)
  write_discarded(doc, rows.filter(all, "kind", "discarded"))
  write_steps(doc, profile)
end)

return report
