-- A table's values, column by column, and the order of its rows.
local json = require "kprof.output.json"

local rows = {}

local type = type

---@class kprof.TableData
---@field id? string
---@field columns table[] Each with its `name`, and its `values` by row.
---@field count integer
---@field by? table The column to sort by.
---@field prose_by? table One that goes before it in prose.

-- Numbers fall, other values rise, and nil comes last.
local TYPE_ORDER = { number = 1, string = 2, boolean = 3, table = 4, ["nil"] = 5 }

local function plain(value)
  value = json.plain(value)
  if TYPE_ORDER[type(value)] then return value end
  return nil
end

local function compare(a, b, falling)
  local kind = type(a)
  if kind ~= "string" or type(b) ~= "string" then
    a, b = plain(a), plain(b)
    kind = type(a)
    if kind ~= type(b) then return TYPE_ORDER[kind] - TYPE_ORDER[type(b)] end
  end
  if a == b then return 0 end
  if kind == "table" then return compare(json.encode(a), json.encode(b), falling) end
  if kind == "boolean" then return a and -1 or 1 end
  return (a > b) == (falling or kind == "number") and -1 or 1
end

local function sort(numbers, data, by)
  local lists = { by.values, data.by and data.by.values }
  for _, column in ipairs(data.columns) do lists[#lists + 1] = column.values end
  table.sort(numbers, function(first, second)
    for i = 1, #lists do
      local a, b = lists[i][first], lists[i][second]
      if a ~= b then
        if type(a) == "number" and type(b) == "number" then return a > b end
        local order = compare(a, b, i == 1)
        if order ~= 0 then return order < 0 end
      end
    end
    return first < second
  end)
end

-- The rows that may be among the first `wanted`. Plain numbers sort many times faster than rows do.
local function contenders(data, wanted, by)
  local values, figures, numbers = by.values, {}, {}
  for r = 1, data.count do
    if type(values[r]) == "number" then figures[#figures + 1] = values[r] end
  end
  table.sort(figures)
  local least = figures[#figures + 1 - wanted]
  for r = 1, data.count do
    if not least or type(values[r]) == "number" and values[r] >= least then numbers[#numbers + 1] = r end
  end
  return numbers
end

---The numbers of the first `wanted` rows in order, and perhaps of more.
---@param data kprof.TableData
---@param wanted integer
---@param by? table A column that goes before the table's own.
---@return integer[]
function rows.first(data, wanted, by)
  by = by or data.by
  if by then
    local numbers = contenders(data, wanted, by)
    sort(numbers, data, by)
    return numbers
  end
  local numbers = {}
  for r = 1, wanted do numbers[r] = r end
  return numbers
end

return rows
