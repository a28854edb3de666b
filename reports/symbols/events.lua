-- perf's samples by event, for the reports that weigh them.
local format = require "kprof.format"
local rows = require "kprof.rows"

local events = {}

---@param report kprof.Report|{ tally: function }
---@param by string[] besides the event
---@param limit integer?
---@return kprof.Tally
function events.tally(report, by, limit)
  return report:tally {
    of = "sample", where = { source = "perf" }, by = rows.concat({ "event" }, by), measure = { "period" },
    limit = limit or 200000,
  }
end

---A sample weighs its period, or 1 where perf printed none.
---@param row kprof.Row
---@return number
function events.weight(row)
  return (row.sum_period or 0) > 0 and row.sum_period or row.count
end

---@param row kprof.Row
---@return string
function events.name(row)
  return row.event or "samples"
end

---The rows by event, in the order the events first came. Each row and each event has its `weight`.
---@param tally kprof.Rows
---@return { event: string, count: integer, weight: number, parts: kprof.Row[] }[]
function events.split(tally)
  local all = rows.concat(tally)
  for _, row in ipairs(all) do row.weight = events.weight(row) end
  return rows.group(all, { event = events.name }, { "count", "weight" })
end

---Whether the weights are nanoseconds.
---@param group { event: string, count: integer, weight: number }
---@return boolean
function events.is_time(group)
  return group.weight ~= group.count and (group.event:find "^cpu%-clock" or group.event:find "^task%-clock") ~= nil
end

---A weight in the event's own unit.
---@param group { event: string, count: integer, weight: number }
---@return fun(weight: number?): string
function events.formatter(group)
  return events.is_time(group) and function(weight) return format.seconds(weight and weight / 1e9) end or format.count
end

return events
