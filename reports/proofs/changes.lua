-- The proofs of two runs side by side. kontrol gives a changed test a new version, so that is no part of its name.
local format = require "kprof.format"
local rows = require "kprof.rows"
local summary = require "reports.proofs.summary"

local changes = {}

local FIGURES = { "status", "seconds", "steps", "kore_calls", "fallbacks" }

local function name_of(row)
  return (row.proof:gsub(":%d+$", ""))
end

-- Of several versions in one run, the latest that has a log.
local function by_name(proofs)
  local function version(row) return tonumber(row.proof:match(":(%d+)$")) end
  local function has_log(row) return row.server and 1 or 0 end
  local chosen = {}
  for _, row in ipairs(rows.sort(proofs, has_log, version)) do chosen[name_of(row)] = row end
  return chosen
end

local function pair(name, before, after)
  local row = { proof = name, only_in = not after and "before" or not before and "after" or nil }
  before, after = before or {}, after or {}
  for _, figure in ipairs(FIGURES) do
    row[figure .. "_before"], row[figure .. "_after"] = before[figure], after[figure]
  end
  row.change_seconds = before.seconds and after.seconds and after.seconds - before.seconds
  row.new_status = before.status and after.status and before.status ~= after.status and 1 or 0
  row.moved = math.abs(row.change_seconds or 0)
  row.calls_moved = before.kore_calls and after.kore_calls and math.abs(after.kore_calls - before.kore_calls)
  return row
end

local function arrow(figure, title, show)
  local function side(value) return value == nil and "–" or show(value) end
  return { figure, title = title, align = figure ~= "status" and "right" or nil, value = function(row)
    local before, after = side(row[figure .. "_before"]), side(row[figure .. "_after"])
    return before == after and before or before .. " → " .. after
  end }
end

local function write(doc, paired)
  local columns = { "proof", "only_in", "change_seconds" }
  for _, figure in ipairs(FIGURES) do columns = rows.concat(columns, { figure .. "_before", figure .. "_after" }) end
  doc:table { id = "proofs", hidden = true, rows = paired, columns = columns }
  local function name(row)
    return format.join(format.code(summary.short(row.proof)), row.only_in and " (only " .. row.only_in .. ")" or "")
  end
  doc:table {
    heading = "Proofs that changed most", rows = paired,
    columns = { { "proof", value = name }, arrow("status", "status", tostring),
      arrow("seconds", "time", format.seconds), arrow("kore_calls", "Kore's calls", format.count),
      arrow("fallbacks", "fallbacks", format.count), arrow("steps", "steps", format.count) },
  }
end

---Declares the tallies on both runs, and gives the function that writes the comparison.
---@param report kprof.Report
---@return fun(doc: kprof.Document, profile: kprof.Profile)
function changes.of(report)
  local rows_after, rows_before = summary.of(report), report.baseline and summary.of(report.baseline)
  return function(doc, profile)
    local before, after, paired = by_name(rows_before(profile.baseline)), by_name(rows_after(profile)), {}
    if not next(before) or not next(after) then return end
    for name, row in pairs(after) do paired[#paired + 1] = pair(name, before[name], row) end
    for name, row in pairs(before) do paired[#paired + 1] = not after[name] and pair(name, row) or nil end
    write(doc, rows.sort(paired, "-new_status", "-moved", "-calls_moved", "proof"))
  end
end

return changes
