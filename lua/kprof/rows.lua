-- Lists of rows: filter, map, group, sum and sort. Each function also takes a tally, and gives a new list.
local suggest = require "kprof.suggest"

local rows = {}

---@alias kprof.Rows table[]|kprof.Tally
---@alias kprof.Field string|fun(row: table): any a name, a path such as "rule.key", or a function of the row
---@alias kprof.Fields table<integer|string, kprof.Field> names to keep, and NAME = FIELD for new ones

local NAN, NO_KEY = 0 / 0, {}

---@param source kprof.Rows
---@return table[]
local function list_of(source)
  return source.rows and source:rows() or source
end

---@param field kprof.Field
---@return fun(row: table): any
function rows.getter(field)
  if type(field) == "function" then return field end
  local outer, inner = field:match("^([%w_]+)%.([%w_]+)$")
  return function(row)
    if not outer then return row[field] end
    return row[outer] and row[outer][inner]
  end
end

---@param fields kprof.Fields
---@return { name: string, get: function }[]
local function getters(fields)
  local list = {}
  for name, field in pairs(fields) do
    list[#list + 1] = { name = type(name) == "string" and name or field, get = rows.getter(field) }
  end
  return list
end

local function is_known(value)
  return value ~= nil and value == value
end

---What `make` gives for each row, unless that is nil or false.
---@param source kprof.Rows
---@param make kprof.Field
---@return table[]
function rows.map(source, make)
  local list, get = {}, rows.getter(make)
  for _, row in ipairs(list_of(source)) do list[#list + 1] = get(row) or nil end
  return list
end

---@param source kprof.Rows
---@param field kprof.Field
---@param value any? what the field must be; anything true unless given
---@return table[]
function rows.filter(source, field, value)
  local get = rows.getter(field)
  if value ~= nil then return rows.map(source, function(row) return get(row) == value and row end) end
  return rows.map(source, function(row) return get(row) and row end)
end

---@param ... kprof.Rows
---@return table[]
function rows.concat(...)
  local all = {}
  for _, source in ipairs { ... } do
    local list = list_of(source)
    table.move(list, 1, #list, #all + 1, all)
  end
  return all
end

---@param source kprof.Rows
---@param count integer 0 for all
---@return table[]
function rows.first(source, count)
  local list = list_of(source)
  return table.move(list, 1, count > 0 and math.min(count, #list) or #list, 1, {})
end

---@param source kprof.Rows
---@param field kprof.Field true counts as 1
---@return number? sum nil if no row has the field
function rows.sum(source, field)
  local get, sum = rows.getter(field), nil
  for _, row in ipairs(list_of(source)) do
    local value = get(row)
    if is_known(value) then sum = (sum or 0) + (value == true and 1 or value or 0) end
  end
  return sum
end

---@param source kprof.Rows
---@param field kprof.Field
---@return table? row the first with the largest value
function rows.max(source, field)
  local get, best = rows.getter(field), nil
  for _, row in ipairs(list_of(source)) do
    if is_known(get(row)) and (not best or get(row) > get(best)) then best = row end
  end
  return best
end

---Sorts by each field in turn: rising, or falling for "-name". Unknown values come last, and ties keep their order.
---@param source kprof.Rows
---@param ... kprof.Field
---@return table[]
function rows.sort(source, ...)
  local list, keys, place = rows.concat(source), {}, {}
  for i, field in ipairs { ... } do
    local falling = type(field) == "string" and field:match("^%-(.+)")
    keys[i] = { get = rows.getter(falling or field), falls = falling and true or false }
  end
  for i, row in ipairs(list) do place[row] = i end
  table.sort(list, function(first, second)
    for _, key in ipairs(keys) do
      local a, b = key.get(first), key.get(second)
      if is_known(a) ~= is_known(b) then return is_known(a) end
      if is_known(a) and a ~= b then return (a > b) == key.falls end
    end
    return place[first] < place[second]
  end)
  return list
end

---@param source kprof.Rows
---@param field kprof.Field
---@return table<any, table[]> lists of the rows, by their value of the field
function rows.index(source, field)
  local lists = {}
  for _, group in ipairs(rows.group(source, { key = field })) do
    if group.key ~= nil then lists[group.key] = group.parts end
  end
  return lists
end

---Makes rows safe to compute with: a missing figure reads as NaN, and a name that no row can have is an error.
---@param list table[]
---@param figures string[]
---@param others string[] fields that read as nil when they are missing
---@return table[] list
function rows.strict(list, figures, others)
  local is_figure, class = {}, { strict = true }
  for _, name in ipairs(others) do is_figure[name] = false end
  for _, name in ipairs(figures) do is_figure[name] = true end
  function class.__index(_, name)
    if is_figure[name] ~= nil or type(name) ~= "string" then return is_figure[name] and NAN or nil end
    error(("a row has no field '%s'%s"):format(name, suggest.hint(name, rows.concat(figures, others))), 2)
  end
  for _, row in ipairs(list) do setmetatable(row, class) end
  return list
end

-- Errors are independent, so they add up as squares. A sum is rough if each of its times is.
local function summarise(group)
  local squares = rows.sum(group.parts, function(part) return (rawget(part, "error_seconds") or NAN) ^ 2 end)
  local firm = rows.sum(group.parts, function(part) return rawget(part, "rough") == false end)
  group.error_seconds, group.rough = squares and math.sqrt(squares), squares and firm == 0
  group.size = #group.parts
  group.commonest = rows.max(group.parts, function(part) return rawget(part, "count") end)
  group.example = group.commonest and rawget(group.commonest, "example")
end

---A row for each value of `by`, in the order they first came. It has those keys, the sums, its `parts`, their number as
---`size`, the `commonest` of them with its `example`, `error_seconds` and `rough`. Groups of strict rows are strict.
---@param source kprof.Rows
---@param by kprof.Fields
---@param sums kprof.Fields?
---@return table[]
function rows.group(source, by, sums)
  local list, keys, totals, groups, tree = list_of(source), getters(by), getters(sums or {}), {}, {}
  for _, row in ipairs(list) do
    local node = tree
    for _, key in ipairs(keys) do
      local value = key.get(row)
      if not is_known(value) then value = NO_KEY end
      node[value] = node[value] or {}
      node = node[value]
    end
    if not node.parts then groups[#groups + 1], node.parts = node, {} end
    table.insert(node.parts, row)
  end
  for _, group in ipairs(groups) do
    summarise(group)
    for _, key in ipairs(keys) do group[key.name] = key.get(group.parts[1]) end
    for _, total in ipairs(totals) do group[total.name] = rows.sum(group.parts, total.get) end
  end
  if not (getmetatable(list[1]) or {}).strict then return groups end
  local others = rows.concat(rows.map(keys, "name"), { "error_seconds", "rough", "commonest", "example" })
  return rows.strict(groups, rows.map(totals, "name"), others)
end

return rows
