-- A table's columns: what the script said of them, completed from their names and values.
local format = require "kprof.format"
local misuse = require "kprof.document.misuse"

local columns = {}

---@class kprof.Column
---@field [1] string The name: the key in each row, and in JSON.
---@field title? kprof.Part
---@field format? string|fun(value: any): kprof.Part
---@field value? fun(row: table): any
---@field show? fun(row: table): kprof.Part?
---@field hidden? boolean
---@field align? "left"|"right"
---@field missing? kprof.Part How to get the column's values logged.

local function as_text(value)
  if type(value) == "number" then return math.type(value) == "integer" and tostring(value) or format.number(value) end
  if type(value) ~= "table" or getmetatable(value) or format.is_rule(value) then return value end
  local items = {}
  for i, item in ipairs(value) do items[i] = { i > 1 and ", " or "", item } end
  return items
end

local FIGURES = { seconds = format.seconds, count = format.count, number = format.number, bytes = format.bytes,
  percent = format.percent }
local WORDS = { text = as_text, code = format.code, rule = format.rule, location = format.location }

---The function that writes figures in the format of this name.
---@param name string|function
---@return fun(value: number): string
function columns.figure_format(name)
  if type(name) == "function" then return name end
  return misuse.check(FIGURES[name], "unknown format '%s' (known: seconds count number bytes percent)", name)
end

local function guess_format(name, sample)
  if type(sample) ~= "number" then return name == "location" and "location" or "text" end
  if name == "id" then return "text" end
  return name:match("seconds$") or name:match("bytes$") or name:find("share$") and "percent" or "number"
end

local function guess_title(name)
  return (name:gsub("^seconds$", "time"):gsub("_seconds$", " time"):gsub("_", " "))
end

---The names in the rows, for a table that lists no columns.
---@param rows table[]
---@return string[]
function columns.names_in(rows)
  local names, seen = {}, {}
  for _, row in ipairs(rows) do
    for name in pairs(row) do
      if type(name) == "string" and not seen[name] then names[#names + 1], seen[name] = name, true end
    end
  end
  table.sort(names)
  return names
end

-- Also gives the first value that says what the column holds.
local function values_of(given, rows)
  local values, name, value_of = {}, given[1], given.value
  if value_of then
    for r = 1, #rows do values[r] = value_of(rows[r]) end
  else
    for r = 1, #rows do values[r] = rows[r][name] end
  end
  for r = 1, next(values) and #rows or 0 do
    if values[r] ~= nil and not rawequal(values[r], format.none) then return values, values[r] end
  end
  return values, nil
end

---@param given string|kprof.Column
---@param rows table[]
---@return table column With `name`, `title`, `values`, `write(value)` and `right` settled.
function columns.complete(given, rows)
  if type(given) == "string" then
    given = { given }
  else
    misuse.check(type(given) == "table" and type(given[1]) == "string", 'a column is a name, or { "name", … }')
    misuse.check_options(given, "title format value show hidden align missing")
  end
  local name = given[1]
  local values, sample = values_of(given, rows)
  local style = given.format or guess_format(name, sample)
  local write = type(style) == "function" and style or FIGURES[style] or WORDS[style]
  misuse.check(write, "column '%s' has the unknown format '%s' (known: %s)", name, style,
    "seconds count number bytes percent text code rule location")
  local right = FIGURES[style] ~= nil or type(sample) == "number" and not WORDS[given.format]
  if given.align then right = given.align == "right" end
  return { name = name, title = given.title or guess_title(name), values = values, write = write,
    right = right, names_rule = style == "rule", show = given.show, hidden = given.hidden, missing = given.missing }
end

return columns
