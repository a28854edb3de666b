-- The counters of `perf stat`, for the report of that name and for comparisons.
local rows = require "kprof.rows"

local counters = {}

---@class kprof.Counter
---@field name string
---@field unit string?
---@field value number
---@field spread number? of the mean of repeated runs, as a share of it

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
  { name = "front end stalls per cycle", part = "stalled-cycles-frontend", whole = "cycles" },
  { name = "back end stalls per cycle", part = "stalled-cycles-backend", whole = "cycles" },
  { name = "stalled cycles per instruction", part = "stalled-cycles", whole = "instructions" },
}

local ALIASES = { ["cpu-cycles"] = "cycles", ["branch-instructions"] = "branches",
  ["idle-cycles-frontend"] = "stalled-cycles-frontend", ["idle-cycles-backend"] = "stalled-cycles-backend" }

-- "cycles" for "cycles:u", "cpu-cycles" and "cpu_core/cycles/", and the modifiers apart.
local function event_of(name)
  local event, modifiers = name:match("^[^/]*/([^/]*)/(.*)$")
  if not event then event, modifiers = name:match("^([^:]*):?(.*)$") end
  return ALIASES[event] or event, modifiers
end

-- One event on several kinds of core, as cpu_core/cycles/ and cpu_atom/cycles/, also gets a row for its sum.
local function sums_over_cores(counted)
  local function name_of(counter)
    local event, modifiers = event_of(counter.name)
    return event .. (modifiers ~= "" and ":" .. modifiers or "")
  end
  local of_cores = rows.filter(counted, function(counter) return counter.name:find "^cpu_%w+/" end)
  return rows.map(rows.group(of_cores, { "unit", name = name_of }, { "value" }), function(sum)
    return sum.size > 1 and { name = sum.name, unit = sum.unit, value = sum.value }
  end)
end

--- A row for each counter, then the ratios that they give.
---@param tally_rows table[] of counters.tally
---@return kprof.Counter[]
function counters.rows(tally_rows)
  local counted, sums, first_modifiers = {}, {}, {}
  for i, row in ipairs(tally_rows) do
    local spread = row.count == 1 and (row.max_spread or 0) > 0 and row.max_spread or nil
    counted[i] = { name = row.name, unit = row.reason, value = row.sum_weight, spread = spread }
    -- Counted again under other modifiers, an event does not add up.
    local event, modifiers = event_of(row.name)
    first_modifiers[event] = first_modifiers[event] or modifiers
    if modifiers == first_modifiers[event] then sums[event] = (sums[event] or 0) + row.sum_weight end
  end
  -- As in perf, the larger of the two stands for all stalls.
  local front, back = sums["stalled-cycles-frontend"], sums["stalled-cycles-backend"]
  sums["stalled-cycles"] = (front or back) and math.max(front or 0, back or 0)
  return rows.concat(sums_over_cores(counted), counted, rows.map(RATIOS, function(ratio)
    return sums[ratio.part] and (sums[ratio.whole] or 0) > 0
      and { name = ratio.name, value = sums[ratio.part] / sums[ratio.whole] }
  end))
end

return counters
