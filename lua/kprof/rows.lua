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

---Like ipairs. A tally's rows are large, so they are made one at a time.
---@param source kprof.Rows
local function each(source)
  if not source.rows then return ipairs(source) end
  local next_row = source:each()
  return function()
    local row = next_row()
    return row, row
  end
end

---@type table<string, function> reports ask for the same few again and again, for lists of a row or two
local named_getters = {}

---@param field kprof.Field
---@return fun(row: table): any
function rows.getter(field)
  if type(field) == "function" then return field end
  if not named_getters[field] then
    local outer, inner = field:match("^([%w_]+)%.([%w_]+)$")
    named_getters[field] = outer and function(row) return row[outer] and row[outer][inner] end
      or function(row) return row[field] end
  end
  return named_getters[field]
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

---What `make` gives for each row, unless that is nil or false.
---@param source kprof.Rows
---@param make kprof.Field
---@return table[]
function rows.map(source, make)
  local made, count, get = {}, 0, rows.getter(make)
  for _, row in each(source) do
    local value = get(row)
    if value then
      count = count + 1
      made[count] = value
    end
  end
  return made
end

---@param source kprof.Rows
---@param field kprof.Field
---@param value any? what the field must be; anything true unless given
---@return table[]
function rows.filter(source, field, value)
  local kept, count, get = {}, 0, rows.getter(field)
  for _, row in each(source) do
    local found = get(row)
    if row and (value == nil and found or value ~= nil and found == value) then
      count = count + 1
      kept[count] = row
    end
  end
  return kept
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
  for _, row in each(source) do
    local value = get(row)
    if value ~= nil and value == value then sum = (sum or 0) + (value == true and 1 or value or 0) end
  end
  return sum
end

---@param source kprof.Rows
---@param field kprof.Field
---@return table? row the first with the largest value
function rows.max(source, field)
  local get, best, most = rows.getter(field), nil, nil
  for _, row in each(source) do
    local value = get(row)
    if value ~= nil and value == value and (not best or value > most) then best, most = row, value end
  end
  return best
end

---@param numbers number[]
---@return number? median nil if there are none
function rows.median(numbers)
  local sorted = rows.concat(numbers)
  table.sort(sorted)
  return sorted[1] and (sorted[(#sorted + 1) // 2] + sorted[#sorted // 2 + 1]) / 2
end

---Sorts by each field in turn: rising, or falling for "-name". Unknown values come last, and ties keep their order.
---@param source kprof.Rows
---@param ... kprof.Field
---@return table[]
function rows.sort(source, ...)
  local list = rows.concat(source)
  if #list < 2 then return list end
  local columns, falls, order = {}, {}, {}
  for i, field in ipairs { ... } do
    local falling = type(field) == "string" and field:match("^%-(.+)")
    local get, values = rows.getter(falling or field), {}
    for place = 1, #list do
      local value = get(list[place])
      if value == value then values[place] = value end
    end
    columns[i], falls[i] = values, falling and true or false
  end
  for place = 1, #list do order[place] = place end
  table.sort(order, function(first, second)
    for i = 1, #columns do
      local a, b = columns[i][first], columns[i][second]
      if a ~= b then return b == nil or a ~= nil and (a > b) == falls[i] end
    end
    return first < second
  end)
  for place = 1, #list do order[place] = list[order[place]] end
  return order
end

---The first `count` rows in the order of `rows.sort`, without holding or sorting them all.
---@param source kprof.Rows
---@param count integer
---@param field string the first to sort by, which must be a falling number, as "-count"
---@param ... kprof.Field
---@return table[]
function rows.top(source, count, field, ...)
  local get, kept, least = rows.getter(field:sub(2)), {}, nil
  for _, row in each(source) do
    if not least or (get(row) or NAN) >= least then kept[#kept + 1] = row end
    if #kept > 4 * count + 100 then
      kept = table.move(rows.sort(kept, field, ...), 1, count, 1, {})
      least = kept[count] and get(kept[count])
      least = least == least and least or nil
    end
  end
  return table.move(rows.sort(kept, field, ...), 1, count, 1, {})
end

---@param source kprof.Rows
---@param field kprof.Field
---@return table<any, table[]> lists of the rows, by their value of the field
function rows.index(source, field)
  local lists, get = {}, rows.getter(field)
  for _, row in each(source) do
    local key = get(row)
    local list = lists[key]
    if list then
      list[#list + 1] = row
    elseif key ~= nil and key == key then
      lists[key] = { row }
    end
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
local function summarised(parts)
  local squares, firm, commonest, most = nil, nil, nil, nil
  for i = 1, #parts do
    local part = parts[i]
    local error_seconds, count = rawget(part, "error_seconds"), rawget(part, "count")
    if error_seconds and error_seconds == error_seconds then squares = (squares or 0) + error_seconds ^ 2 end
    firm = firm or rawget(part, "rough") == false
    if count and count == count and (not most or count > most) then commonest, most = part, count end
  end
  return { parts = parts, size = #parts, error_seconds = squares and math.sqrt(squares), rough = squares and not firm,
    commonest = commonest, example = commonest and rawget(commonest, "example") }
end

---A row for each value of `by`, in the order they first came. It has those keys, the sums, its `parts`, their number as
---`size`, the `commonest` of them with its `example`, `error_seconds` and `rough`. Groups of strict rows are strict.
---@param source kprof.Rows
---@param by kprof.Fields
---@param sums kprof.Fields?
---@return table[]
function rows.group(source, by, sums)
  local keys, totals, groups, tree = getters(by), getters(sums or {}), {}, {}
  for _, row in each(source) do
    local node = tree
    for i = 1, #keys do
      local value = keys[i].get(row)
      if value == nil or value ~= value then value = NO_KEY end
      if not node[value] then node[value] = {} end
      node = node[value]
    end
    if #node == 0 then groups[#groups + 1] = node end -- the last node is the list of its parts
    node[#node + 1] = row
  end
  for at, parts in ipairs(groups) do
    local group = summarised(parts)
    for _, key in ipairs(keys) do group[key.name] = key.get(parts[1]) end
    for _, total in ipairs(totals) do group[total.name] = rows.sum(parts, total.get) end
    groups[at] = group
  end
  if not (groups[1] and getmetatable(groups[1].parts[1]) or {}).strict then return groups end
  local others = rows.concat(rows.map(keys, "name"), { "error_seconds", "rough", "commonest", "example" })
  return rows.strict(groups, rows.map(totals, "name"), others)
end

return rows
