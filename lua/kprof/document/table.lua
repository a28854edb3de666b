-- Turns what a script gives doc:table into data for JSON and a block for prose.
local columns = require "kprof.document.columns"
local format = require "kprof.format"
local json = require "kprof.output.json"
local misuse = require "kprof.document.misuse"

local tables = {}

local DEFAULT_TOP = 20
local HTML_ROWS = 200 -- where `top` asks for fewer
local MOST_HTML_ROWS = 1000
local SHORT_CELL, WIDEST_CELL = 40, 400

---@class kprof.TableOptions
---@field id? string The table's name in JSON; without one it is prose only.
---@field columns? (string|kprof.Column)[]
---@field rows table[]
---@field sort? string
---@field top? integer|false
---@field hidden? boolean
---@field empty? kprof.Part|false

-- Numbers fall, other values rise, and nil comes last.
local TYPE_ORDER = { number = 1, string = 2, boolean = 3, table = 4, ["nil"] = 5 }

local function compare(a, b, falling)
  if a == b then return 0 end
  local kind = type(a)
  if kind ~= type(b) then return TYPE_ORDER[kind] - TYPE_ORDER[type(b)] end
  if kind == "table" then return compare(json.encode(a), json.encode(b), falling) end
  if kind == "boolean" then return a and -1 or 1 end
  return (a > b) == (falling or kind == "number") and -1 or 1
end

local function sort_records(records, by, count)
  table.sort(records, function(a, b)
    local order = compare(a[by], b[by], true)
    for i = 1, count do
      if order ~= 0 then break end
      order = compare(a[i], b[i], false)
    end
    return order < 0
  end)
end

-- A record holds a row's plain values by column number, and the row itself.
local function records_of(rows, all)
  local records = {}
  for r, row in ipairs(rows) do
    local record = { row = row }
    for i, column in ipairs(all) do
      local value = json.plain(column.read(row))
      if value == value and TYPE_ORDER[type(value)] then record[i] = value end
    end
    records[r] = record
  end
  return records
end

-- What prose shows in a cell; nil if the log does not give it.
local function cell_of(column, row)
  local shown = column.show and column.show(row) or nil
  if shown == nil then
    local value = column.read(row)
    if value == nil or value ~= value then return nil end
    if column.names_rule and type(value) == "string" and type(row) == "table" then
      local rule = rawget(row, "rule")
      if format.is_rule(rule) and rule.name == value then value = rule end
    end
    shown = format.is_inline(value) and value or column.write(value)
  end
  if type(shown) == "string" and #shown <= SHORT_CELL then return shown end -- a figure, mostly: it takes less memory
  return format.shorten(shown, WIDEST_CELL)
end

local function prose_column(column, number, records, count)
  local shown = { title = column.title, right = column.right, missing = column.missing, cells = {}, values = {} }
  for r = 1, count do
    shown.cells[r], shown.values[r] = cell_of(column, records[r].row), records[r][number]
  end
  return shown
end

local function prose_block(options, all, records, by)
  local top = options.top == nil and DEFAULT_TOP or options.top
  misuse.check(not top or type(top) == "number" and top >= 0, "top must be a number of rows, or false for all")
  top = math.floor(math.min((not top or top == 0) and #records or top, #records))
  local block = { kind = "table", columns = {}, unlogged = {}, total = #records, top = top,
    html_top = math.min(math.max(top, HTML_ROWS), MOST_HTML_ROWS, #records) }
  for i, column in ipairs(all) do
    if not column.hidden then
      local shown = prose_column(column, i, records, math.max(top, block.html_top))
      table.insert(next(shown.cells) and block.columns or block.unlogged, shown)
      if i == by and next(shown.cells) then block.sorted_by = shown end
    end
  end
  return block
end

---@param options kprof.TableOptions
---@return table data For JSON: `names`, and `rows` of values in that order.
---@return table? block For prose.
function tables.build(options)
  misuse.check_options(options, "id columns rows sort top hidden empty")
  local rows = options.rows
  misuse.check(type(rows) == "table" and (rows[1] or next(rows) == nil), "rows must be a list")
  for r, row in ipairs(rows) do
    misuse.check(type(row) == "table" or type(row) == "userdata", "row %d is a %s, not a table", r, type(row))
  end
  local all, names, numbers = {}, {}, {}
  for i, given in ipairs(options.columns or columns.names_in(rows)) do
    all[i] = columns.complete(given, rows)
    misuse.check(not numbers[all[i].name], "two columns are named '%s'", all[i].name)
    names[i], numbers[all[i].name] = all[i].name, i
  end
  local records, by = records_of(rows, all), numbers[options.sort]
  if options.sort and rows[1] then
    misuse.check(by, "cannot sort by '%s' (columns: %s)", options.sort, table.concat(names, " "))
    sort_records(records, by, #all)
  end
  local block
  if not options.hidden and rows[1] then
    block = prose_block(options, all, records, by)
  elseif not options.hidden and options.empty ~= false then
    block = { kind = "text", text = format.join(options.empty or "None.") }
  end
  for _, record in ipairs(records) do record.row = nil end
  return { names = names, rows = records }, block
end

return tables
