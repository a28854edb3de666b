-- A table's columns: what the script said of them, completed from their names and values.
local format = require "kprof.format"
local misuse = require "kprof.document.misuse"
local getter = require("kprof.rows").getter
local suggest = require "kprof.suggest"

local columns = {}

---@class kprof.Column
---@field [1] string The name: the key in each row, and in JSON.
---@field title? kprof.Part
---@field format? string|fun(value: any): kprof.Part
---@field value? kprof.Field
---@field show? fun(row: table): kprof.Part?
---@field hidden? boolean
---@field align? "left"|"right"
---@field missing? kprof.Part How to get the column's values logged.
---@field group? (string|kprof.Column)[] In place of all that: several columns.

local function as_text(value)
  if type(value) == "number" then return math.type(value) == "integer" and tostring(value) or format.number(value) end
  if type(value) ~= "table" or getmetatable(value) or format.is_rule(value) then return value end
  local items = {}
  for i, item in ipairs(value) do items[i] = { i > 1 and ", " or "", item } end
  return items
end

local FIGURES = { seconds = format.seconds, count = format.count, number = format.number, bytes = format.bytes,
  percent = format.percent }
local WORDS = { text = as_text, code = format.code, rule = format.rule, location = format.location,
  words = function(name) return (name:gsub("_", " ")) end }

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

-- A column may be empty because the log lacks it, so only a slip of one letter counts as a mistake.
---@param name string of a column that no row has
---@param rows table[]
---@param listed table<string, table> the table's columns
function columns.check_spelling(name, rows, listed)
  for _, field in ipairs(columns.names_in { type(rows[1]) == "table" and rows[1] or nil }) do
    if not listed[field] and math.abs(#name - #field) <= 1 and suggest.distance(name, field) <= 1 then
      misuse.check(false, "no row has the column '%s'%s", name, suggest.hint(name, { field }))
    end
  end
end

local function guess_title(name)
  if not name:find("_", 1, true) then return name == "seconds" and "time" or name end
  return (name:gsub("_seconds$", " time"):gsub("_", " "))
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
  local values, sample = {}, nil
  local value_of = given.value and getter(given.value)
  local name = given[1]
  for r = 1, #rows do
    local value
    if value_of then value = value_of(rows[r]) else value = rows[r][name] end
    if value == value then values[r] = value end
    if sample == nil and not rawequal(value, format.none) then sample = values[r] end
  end
  return values, sample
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
    "seconds count number bytes percent text code words rule location")
  local right = FIGURES[style] ~= nil or type(sample) == "number" and not WORDS[given.format]
  if given.align then right = given.align == "right" end
  return { name = name, title = given.title or guess_title(name), values = values, write = write,
    absent = not given.value and not given.show and next(values) == nil,
    right = right, names_rule = style == "rule", show = given.show, hidden = given.hidden, missing = given.missing }
end

return columns
