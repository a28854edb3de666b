-- The servers' whole lives, from start-up through the client's own time to the last line.
local format = require "kprof.format"
local phases = require "kprof.phases"
local rows = require "kprof.rows"

local report = require("kprof").report {
  name = "budget", about = "Where the wall-clock time went, from each server's first line to its last",
}

local parts = report:tally { of = "budget", by = { "name" } }
local silences = report:tally { of = "silence", by = { "inferred" }, where = { phase = "setup" } }

local MEANINGS = {
  startup = "loading the definition",
  client = "between requests: the prover's own work, and decoding and encoding",
  kore_setup = "the silence that opens each call of Kore",
  kore = "its work after that",
  booster = "rewriting and simplifying",
  proxy = "passing states between the two engines",
  smt = "z3, as far as it is logged",
  llvm = "concrete evaluation",
  gc = "garbage collection",
  logging = "writing the log",
  unknown = "the log does not show who was at work",
}

-- These add up to the lifetimes, and are all there. Any other part is there only if it took time.
local ALWAYS = { "startup", "client", "kore_setup", "kore", "booster", "smt", "llvm", "logging", "unknown" }

---@return { part: string, seconds: number }[] parts that took time, the longest first
function report.rows()
  if parts:missing() then return {} end
  return rows.sort(rows.group(parts, { part = "name" }, { "seconds" }), "-seconds")
end

-- A part without time is 0 where the log would have shown it, and otherwise not logged.
local function all_parts(taken, logged)
  local shown = { startup = logged.timestamps and logged.startup, client = logged.timestamps and logged.timing,
    smt = logged.timestamps and logged.smt, llvm = logged.llvm, kore_setup = logged.timing, kore = logged.timing,
    booster = logged.timing, logging = true, unknown = true }
  local all, by_part = rows.concat(taken), rows.index(taken, "part")
  for _, part in ipairs(ALWAYS) do
    if not by_part[part] then all[#all + 1] = { part = part, seconds = shown[part] and 0 or nil } end
  end
  return all
end

local function write_caveats(doc, profile, taken)
  local estimated = rows.sum(rows.filter(silences, "inferred"), "seconds") or 0
  if estimated > 0 then
    doc:note("Of Kore's set-up, ", format.seconds(estimated),
      " is estimated from its shortest calls, since the log has ",
      profile.logged.timestamps and "none of Kore's own lines." or "no timestamps.")
  end
  if rows.filter(taken, "part", "unknown")[1] and not profile.logged.timing then
    doc:note("The log does not show when requests end. ", profile.advice "timing")
  end
  if not profile.logged.timestamps then
    doc:note("Without timestamps the budget has only the time inside requests.")
  end
end

report:section("Budget", function(doc, profile)
  local taken = report.rows()
  local total = rows.sum(taken, "seconds")
  doc:table { id = "budget", hidden = true, columns = { "part", "seconds" },
    rows = total and all_parts(taken, profile.logged) or {} }
  if not total then
    return parts:missing() or doc:text("Not logged. ", profile.advice "timestamps")
  end
  local function title(row) return phases.title(row.part) end
  doc:stack { title = "The wall-clock time", format = "seconds", only = "html",
    rows = rows.group(taken, { label = title }, { value = "seconds" }) }
  doc:table { rows = taken, top = false, columns = {
    { "part", value = title }, "seconds", { "share", value = function(row) return row.seconds / total end },
    { "is", value = function(row) return MEANINGS[row.part] end },
  } }
  write_caveats(doc, profile, taken)
end)

return report
