-- A finding for each large part of the wall clock that the other findings do not explain. Every proof has these
-- costs, and some have no remedy; the reader should still know where the time went.
local format = require "kprof.format"
local phases = require "kprof.phases"
local rows = require "kprof.rows"

local function see(name)
  return format.code("--script " .. name)
end

-- For each part: its cause, its remedy, and the table that shows more.
local PARTS = {
  startup = { "Each server loads the whole definition before its first request.",
    "No flag removes start-up. It is paid once for each server, and shrinks with the definition." },
  client = { "The server waited between requests, while the prover worked and terms were encoded and decoded.",
    "No server flag removes that wait. It shrinks with fewer requests and smaller configurations.", "requests" },
  kore_setup = { "Each call of Kore starts z3 and simplifies all the definition's equations again before it begins.",
    { "Nothing makes a call start faster but a smaller definition, so make fewer calls: ", see "savings",
      " says which can go." }, "handovers" },
  kore = { "Kore simplified states, checked implications and took steps for Booster.",
    { see "handovers", " says what it was called for, and ", see "savings", " which calls can go." }, "handovers" },
  booster = { "Booster rewrote and simplified, which is the proof's own work.",
    { "No flag removes Booster's work. ", see "rules", " has the costliest rules." }, "rules" },
  smt = { "Conditions that simplification left open went to z3, which Booster restarts for each query.",
    { "A lemma that decides a condition saves its queries: ", see "smt", " has the rules that ask most." }, "smt" },
  llvm = { "The LLVM library evaluated concrete terms, which is faster than applying their equations.",
    { "No flag makes the library faster. ", see "llvm", " has the costliest functions." }, "llvm" },
  gc = { "The server's runtime paused to collect garbage.", { see "runtime", " advises on the runtime's flags." } },
  logging = { "The server wrote this log.",
    "Logging is kept out of all other times, and a run without the log does not pay it." },
  unknown = { "The log does not show who was at work.",
    { "Run the prover under ", format.code("kprof record"), ", whose log shows that." } },
}
local OTHER = { "Every request has this cost.", "No flag removes it." }

-- A run that is over in an instant has nothing to explain.
local LEAST_SECONDS = 0.1

local function title(part)
  return ({ unknown = "work that is not logged", client = "the client" })[part.name] or phases.title(part.name)
end

local function finding_of(large, total)
  local function each(write) return rows.map(large, write) end
  local function sentences(which)
    return each(function(part) return { part ~= large[1] and " " or "", (PARTS[part.name] or OTHER)[which] } end)
  end
  local seconds = rows.sum(large, "seconds")
  return {
    kind = "budget", name = table.concat(each "name", " "), seconds = seconds,
    title = { "Time in ", format.series(each(title)) },
    cost = { "Of the whole time, ", format.series(each(function(part)
      return { title(part), " took ", format.seconds(part.seconds), " (",
        format.percent(part.seconds, total), ")" }
    end)), "." },
    cause = sentences(1), remedy = sentences(2),
    evidence = not large[2] and (PARTS[large[1].name] or OTHER)[3] or "budget",
  }
end

---@param parts kprof.Tally of the budget, by name
---@param findings kprof.Finding[] the others
---@param options { budget_share: number, most_findings: integer }
---@return kprof.Finding[] findings one for all large parts, if there is no room for one each
return function(parts, findings, options)
  local all = parts:missing() and {} or rows.sort(parts, "-seconds")
  local total = rows.sum(all, "seconds") or 0
  local large = rows.filter(all, function(part)
    local explained = rows.sum(rows.filter(findings, "part", part.name), "seconds") or 0
    return (part.seconds or 0) > math.max(options.budget_share * total, LEAST_SECONDS, 2 * explained)
  end)
  local crowded = options.most_findings > 0 and #findings + #large > options.most_findings
  if crowded and large[1] then return { finding_of(large, total) } end
  return rows.map(large, function(part) return finding_of({ part }, total) end)
end
