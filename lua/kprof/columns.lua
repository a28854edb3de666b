-- Columns that many tables share.
local format = require "kprof.format"
local rows = require "kprof.rows"

local columns = {}

---@param names string[]
---@return kprof.Column group of columns that only JSON has
function columns.hidden(names)
  return { group = rows.map(names, function(name) return { name, hidden = true } end) }
end

---The rule in `row.rule`: its name, and in JSON its key and location too.
---@param title string?
---@param hidden boolean?
---@return kprof.Column group
function columns.rule(title, hidden)
  local function no_rule(row) return not row.rule and "(no rule)" end
  return { group = {
    { "name", title = title or "rule", format = "rule", value = "rule.name", show = no_rule, hidden = hidden },
    { "key", hidden = true, value = "rule.key" },
    { "location", hidden = true, value = "rule.location" },
  } }
end

---A time, marked where the row's times are rough.
---@param name string
---@param title string?
---@param hidden boolean?
---@return kprof.Column
function columns.time(name, title, hidden)
  local function show(row) return row.rough and rawget(row, name) and format.seconds(row[name], true) end
  return { name, title = title, format = "seconds", show = show, hidden = hidden }
end

---The log line of the row or of its example, with the file where the profile has several.
---@param profile kprof.Profile
---@return kprof.Column
function columns.line(profile)
  local several = #profile.inputs > 1 or (profile.inputs[1] or { files = 0 }).files > 1
  local function place_of(row) return not row.line and row.example or row end
  local function show(row)
    local place = place_of(row)
    if not place.line then return format.none end
    return several and place.file and format.location(place.file .. ":" .. place.line) or tostring(place.line)
  end
  return { "line", title = "log line", value = function(row) return place_of(row).line end, show = show,
    align = "right" }
end

return columns
