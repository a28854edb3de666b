-- In which proofs, and at which of their nodes, a finding arose.
local format = require "kprof.format"
local rows = require "kprof.rows"
local summary = require "reports.proofs.summary"

local places = {}

---@class kprof.proofs.Place
---@field proof string
---@field count integer
---@field seconds number? its share of the finding's time
---@field nodes integer[] where known, the costliest first

local MOST_ROWS, SHOWN_PROOFS, SHOWN_NODES = 100000, 2, 3

-- Where to look for each kind of finding: in which tally, and by which of its own fields. Any other finding about a
-- rule arose where the rule matched.
local EVIDENCE = {
  fallback = { "fallbacks", "rule", "cause" }, handover = { "handovers", "name" }, idle_lemma = { "lemmas", "rule" },
  loop = { "warnings", "rule" },
}

local function place_of(proof, share)
  local nodes = rows.group(rows.filter(proof.parts, "node"), { "node" }, { "count", "seconds" })
  return { proof = proof.proof, count = proof.count, seconds = share,
    nodes = rows.map(rows.sort(nodes, "-seconds", "-count", "node"), "node") }
end

---Declares the tallies, and gives the function from a finding to its places, the weightiest first.
---@param report kprof.Report
---@return fun(finding: kprof.Finding): kprof.proofs.Place[]
function places.of(report)
  local function tally(of, where, ...)
    where.proof = true
    return report:tally { of = of, where = where, by = { "proof", ... }, limit = MOST_ROWS, keep = "seconds" }
  end
  local tallies = {
    fallbacks = tally("fallback", {}, "node", "rule", "cause"),
    handovers = tally("handover", {}, "node", "name"),
    warnings = tally("warning", {}, "node", "culprit"),
    queries = tally("smt", {}, "node", "rule"),
    matches = tally("attempt", { matched = true }, "node", "rule"),
    lemmas = tally("simplification", { counted = true }, "rule"),
  }
  local indexes = {}
  local function evidence_for(finding)
    local name, key, cause = table.unpack(EVIDENCE[finding.kind] or {})
    name, key = name or finding.name == "solver" and "queries" or "matches", key or "rule"
    indexes[name] = indexes[name] or rows.index(tallies[name]:missing() and {} or tallies[name], function(row)
      return row[name == "warnings" and "culprit" or key] or cause and row[cause]
    end)
    local found = indexes[name][finding[key] or cause and finding.name or false] or {}
    return cause and finding.name and rows.filter(found, cause, finding.name) or found
  end
  return function(finding)
    local proofs = rows.sort(rows.group(evidence_for(finding), { "proof" }, { "count", "seconds" }),
      "-seconds", "-count", "proof")
    local total = rows.sum(proofs, "seconds") or 0
    return rows.map(proofs, function(proof)
      return place_of(proof, finding.seconds and total > 0 and finding.seconds * (proof.seconds or 0) / total or nil)
    end)
  end
end

---@param found kprof.proofs.Place[]
---@return kprof.Part? # "It arose in …", or nil if no proof is known.
function places.sentence(found)
  local shown = rows.map(rows.first(found, SHOWN_PROOFS), function(place)
    local nodes = rows.sort(rows.first(place.nodes, SHOWN_NODES), function(node) return node end)
    nodes = rows.map(nodes, tostring)
    if #place.nodes > #nodes then nodes[#nodes + 1] = #place.nodes - #nodes .. " more" end
    local at = nodes[1] and { #nodes == 1 and " at node " or " at nodes ", format.series(nodes) }
    return format.join(format.code(summary.short(place.proof)), at or "")
  end)
  for i = #shown, 2, -1 do table.insert(shown, i, "; in ") end
  return shown[1] and { "It arose in ", shown,
    #found > SHOWN_PROOFS and { "; and in ", format.count(#found - SHOWN_PROOFS, "more proof") } or "", "." }
end

---Adds to each finding its `proofs`, its `nodes` as "PROOF:NODE", and a sentence on them to its cause.
---@param report kprof.Report
---@return fun(findings: kprof.Finding[])
function places.marker(report)
  local places_of = places.of(report)
  return function(findings)
    for _, finding in ipairs(findings) do
      local found = not finding.proofs and places_of(finding) or {}
      if found[1] then
        local sentence = places.sentence(found)
        finding.proofs, finding.nodes = rows.map(found, "proof"), {}
        for _, place in ipairs(found) do
          for _, node in ipairs(place.nodes) do table.insert(finding.nodes, place.proof .. ":" .. node) end
        end
        finding.cause = finding.cause and { finding.cause, " ", sentence }
        finding.text = finding.cause and format.join(finding.cost or "", " ", finding.cause, " ", finding.remedy or "")
          or format.join(finding.text, " ", sentence)
      end
    end
  end
end

return places
