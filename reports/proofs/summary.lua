-- A row for each proof, from what the prover left and from the logs' requests, budget and calls of Kore.
local rows = require "kprof.rows"

local summary = {}

-- Far more rows than a suite has: a proof must not be folded away.
summary.LIMIT = 1000000

---@class kprof.proofs.Row
---@field proof string
---@field status "passed"|"failed"|"pending"|nil
---@field server string? the log that has most of its time
---@field paired_by string?
---@field seconds number? its share of the budget; without any log, the recorded time
---@field recorded_seconds number? as the prover measured it
---@field startup_seconds number?
---@field client_seconds number?
---@field kore_seconds number?
---@field booster_seconds number?
---@field smt_seconds number?
---@field logging_seconds number?
---@field requests integer?
---@field steps integer?
---@field kore_steps integer?
---@field kore_calls integer?
---@field fallbacks integer?

local PARTS = {
  startup = "startup_seconds", client = "client_seconds", kore = "kore_seconds", kore_setup = "kore_seconds",
  booster = "booster_seconds", llvm = "booster_seconds", smt = "smt_seconds", logging = "logging_seconds",
}

---@param id string
---@return string # A kontrol proof's id without its folders.
function summary.short(id)
  return id:match("%%([^%%]+)$") or id
end

local function add_record(row, records, steps)
  local last = records[#records] or {}
  row.status, row.paired_by = last.name, last.reason
  row.recorded_seconds = rows.sum(rows.filter(records, "measured"), "seconds")
  row.steps = rows.sum(steps, "count") or rows.sum(records, "sum_steps")
  row.kore_steps = steps[1] and (rows.sum(rows.filter(steps, "engine", "kore"), "count") or 0)
end

local function add_budget(row, parts, logged)
  local shown = { startup_seconds = logged.timestamps, client_seconds = logged.timestamps and logged.timing,
    kore_seconds = logged.timing, booster_seconds = logged.timing, smt_seconds = logged.timestamps and logged.smt }
  for name, is_shown in pairs(shown) do row[name] = is_shown and 0 or nil end
  for _, part in ipairs(parts) do
    local name = PARTS[part.name]
    if name then row[name] = (row[name] or 0) + part.seconds end
  end
  row.seconds = rows.sum(parts, "seconds")
end

local function add_requests(row, requests, handovers, logged)
  local executes = rows.filter(requests, "method", "execute")
  local function has_all_steps(part) return part.sum_steps and part.mean_steps * part.count < part.sum_steps + 0.5 end
  row.requests = rows.sum(requests, "count")
  row.fallbacks = logged.fallbacks and rows.sum(requests, "sum_fallbacks") or nil
  row.kore_calls = rows.sum(handovers, "count") or logged.timing and 0 or nil
  if #rows.filter(executes, has_all_steps) == #executes then row.steps = rows.sum(executes, "sum_steps") or 0 end
end

---Declares the tallies, and gives the function that reads them.
---@param report kprof.Report
---@return fun(profile: kprof.Profile): kprof.proofs.Row[]
function summary.of(report)
  local function tally(of, by, measure)
    return report:tally { of = of, where = { proof = true }, by = by, measure = measure, limit = summary.LIMIT }
  end
  local tallies = {
    records = tally("proof", { "proof", "name", "reason", "measured" }, { "steps" }),
    steps = tally("edge_step", { "proof", "engine" }),
    budget = tally("budget", { "proof", "server", "name" }),
    requests = tally("request", { "proof", "server", "method" }, { "steps", "fallbacks" }),
    handovers = tally("handover", { "proof" }),
  }
  return function(profile)
    local of = {}
    for name, source in pairs(tallies) do of[name] = rows.index(source:missing() and {} or source, "proof") end
    local names = {}
    for _, named in pairs(of) do
      for proof in pairs(named) do names[proof] = true end
    end
    local proofs = {}
    for proof in pairs(names) do
      local row, requests = { proof = proof }, of.requests[proof]
      add_record(row, of.records[proof] or {}, of.steps[proof] or {})
      if requests then
        local servers = rows.group(requests, { "server" }, { "seconds" })
        row.server = (rows.max(servers, "seconds") or servers[1]).server
        add_budget(row, of.budget[proof] or {}, profile.logged_by(row.server))
        add_requests(row, requests, of.handovers[proof] or {}, profile.logged_by(row.server))
      elseif profile.requests == 0 then
        row.seconds = row.recorded_seconds
      end
      proofs[#proofs + 1] = row
    end
    return rows.sort(proofs, "-seconds", "-recorded_seconds", "-steps", "proof")
  end
end

return summary
