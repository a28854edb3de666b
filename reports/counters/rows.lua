-- The counters of `perf stat`, for the report of that name and for comparisons.
local counters = {}

---@class kprof.Counter
---@field name string
---@field unit string?
---@field value number

---@param report kprof.Report
---@return kprof.Tally
function counters.tally(report)
  return report:tally {
    of = "counter", where = { source = "perf-stat" }, by = { "name", "reason" }, measure = { "weight" },
  }
end

local RATIOS = {
  { name = "instructions per cycle", part = "instructions", whole = "cycles" },
  { name = "misses per branch", part = "branch-misses", whole = "branches" },
  { name = "misses per cache reference", part = "cache-misses", whole = "cache-references" },
}

-- "cycles" for "cycles:u", "cpu-cycles" and "cpu_core/cycles/", and the modifiers apart.
local function event_of(name)
  local event, modifiers = name:match("^[^/]*/([^/]*)/(.*)$")
  if not event then event, modifiers = name:match("^([^:]*):?(.*)$") end
  return event == "cpu-cycles" and "cycles" or event, modifiers
end

--- A row for each counter, then the ratios that they give.
---@param tally_rows table[] of counters.tally
---@return kprof.Counter[]
function counters.rows(tally_rows)
  local rows, sums, first_modifiers = {}, {}, {}
  for i, row in ipairs(tally_rows) do
    rows[i] = { name = row.name, unit = row.reason, value = row.sum_weight }
    -- One event on two kinds of core adds up; counted again under other modifiers, it does not.
    local event, modifiers = event_of(row.name)
    first_modifiers[event] = first_modifiers[event] or modifiers
    if modifiers == first_modifiers[event] then sums[event] = (sums[event] or 0) + row.sum_weight end
  end
  for _, ratio in ipairs(RATIOS) do
    if sums[ratio.part] and (sums[ratio.whole] or 0) > 0 then
      rows[#rows + 1] = { name = ratio.name, value = sums[ratio.part] / sums[ratio.whole] }
    end
  end
  return rows
end

return counters
