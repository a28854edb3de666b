-- Each proof of a suite: its status, where its time went, and what to fix in it first.
local format = require "kprof.format"
local phases = require "kprof.phases"
local places = require "reports.proofs.places"
local rows = require "kprof.rows"
local summary = require "reports.proofs.summary"

local report = require("kprof").report {
  name = "proofs", about = "Each proof's status, time and weightiest finding", top = 10,
}

---@type fun(profile: kprof.Profile): kprof.proofs.Row[] the slowest first
report.rows = summary.of(report)
local places_of = places.of(report)

-- The reports whose findings can be traced to proofs.
local SOURCES = { "fallbacks", "loops", "lemmas", "smt", "llvm" }

local function cite(finding)
  return { finding.title, ": ", finding.rule or format.code(finding.name or finding.kind) }
end

-- Gives each proof its weightiest finding, and returns the findings with their places.
local function trace(proofs, findings, profile)
  local by_name, traced = rows.index(proofs, "proof"), {}
  for _, finding in ipairs(findings) do
    local found = not finding.symptom and places_of(finding) or {}
    if found[1] then traced[#traced + 1] = { finding = finding, places = found, proofs = #found } end
    for _, place in ipairs(found) do
      local proof, weight = by_name[place.proof][1], profile.logged.timestamps and (place.seconds or 0) or place.count
      if not proof.weight or weight > proof.weight then proof.finding, proof.weight = finding, weight end
    end
  end
  return traced
end

local function write_table(doc, proofs, profile)
  local logged = profile.requests > 0
  local function part(name, title) return { name, title = title, hidden = not logged } end
  local function status(row) return row.status == "failed" and format.worse("failed") or row.status or format.none end
  doc:table { id = "proofs", rows = proofs, columns = {
    { "proof", show = function(row) return format.code(summary.short(row.proof)) end },
    { "status", show = status, hidden = not rows.filter(proofs, "status")[1] },
    { "server", hidden = true },
    { "seconds", missing = not logged and "Only kontrol records a proof's time, at the end of a run." or nil },
    part("startup_seconds", phases.title "startup"), part("client_seconds", phases.title "client"),
    part("kore_seconds", "Kore, with set-up"), part("booster_seconds", phases.title "booster"),
    part("smt_seconds", phases.title "smt"),
    { "logging_seconds", hidden = true }, { "recorded_seconds", hidden = true }, { "requests", hidden = true },
    "steps", { "kore_steps", title = "by Kore", hidden = logged },
    part("kore_calls", "Kore's calls"), { "fallbacks", hidden = true }, { "paired_by", hidden = true },
    { "finding", title = "top finding", hidden = not rows.filter(proofs, "finding")[1],
      value = function(row) return row.finding and format.join(cite(row.finding)) or format.none end },
  } }
end

local function write_shared(doc, traced)
  local shared = rows.filter(traced, function(it) return it.proofs > 1 end)
  doc:table {
    id = "shared_causes", heading = "Causes that several proofs share", top = 5,
    rows = rows.sort(shared, "-finding.seconds", "-proofs"),
    columns = {
      { "finding", value = function(it) return format.join(cite(it.finding)) end },
      { "kind", value = "finding.kind", hidden = true }, "proofs", { "seconds", value = "finding.seconds" },
      { "most_in", format = "code", value = function(it) return it.places[1].proof end,
        show = function(it) return format.code(summary.short(it.places[1].proof)) end },
    },
  }
end

local function write_pairing(doc, proofs, profile)
  local ways = rows.group(rows.filter(proofs, "paired_by"), { "paired_by" })
  local said = rows.map(ways, function(way) return { format.count(way.size), " by ", way.paired_by } end)
  local unlogged = #rows.filter(proofs, "server", false)
  local open = profile.requests - (rows.sum(proofs, "requests") or 0)
  if profile.requests == 0 then
    return doc:text("Without a log of their requests, nothing says where the time went. ",
      format.code("kprof record -- COMMAND"), " makes one.")
  end
  doc:text(said[1] and { "Proofs were paired with their logs: ", format.series(said), ". " } or "",
    unlogged > 0 and { format.count(unlogged, "proof has", "proofs have"), " no request here. " } or "",
    open > 0 and { format.count(open, "request is", "requests are"), " of no known proof." } or "")
end

report:on_findings(SOURCES, function(doc, profile, findings)
  local proofs = report.rows(profile)
  if not proofs[1] then
    doc:table { id = "proofs", hidden = true, columns = { "proof" }, rows = {} }
    if not report.quiet then
      doc:text("Nothing here names a proof. Give the proofs folder, as ", format.code("out/proofs"), ", or pyk's ",
        format.code("--verbose"), " output beside the logs.")
    end
    return
  end
  local traced = trace(proofs, findings, profile)
  doc:heading("Proofs")
  write_table(doc, proofs, profile)
  write_pairing(doc, proofs, profile)
  write_shared(doc, traced)
end)

return report
