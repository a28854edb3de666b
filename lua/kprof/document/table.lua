-- Turns what a script gives doc:table into data for JSON and a block for prose.
--
-- Values are copied at once. Sorting and formatting wait for a format, and cover only the rows that it shows.
local columns = require "kprof.document.columns"
local format = require "kprof.format"
local misuse = require "kprof.document.misuse"
local rows = require "kprof.document.rows"

local tables = {}

local DEFAULT_TOP = 20
local HTML_ROWS = 200 -- where `top` asks for fewer
local MOST_HTML_ROWS = 1000
local MOST_HTML_RULES = 10000 -- a definition bounds them, and people look them up
local SHORT_CELL, WIDEST_CELL = 40, 400

---@class kprof.TableOptions
---@field id? string The table's name in JSON; without one it is prose only.
---@field columns? (string|kprof.Column)[]
---@field rows table[]
---@field sort? string
---@field prose_sort? string A column that prose is sorted by, before `sort`.
---@field top? integer|false
---@field total? integer The rows that there are, if `rows` has only the first of them.
---@field hidden? boolean
---@field empty? kprof.Part|false
---@field heading? kprof.Part Of level 3, above a table that has rows; one that has none is then left out.
---@field about? kprof.Part A paragraph, likewise.

-- What prose shows in a cell; nil if the log does not give it.
local function cell_of(column, value, row)
  local shown = column.show and column.show(row) or nil
  if shown == nil then
    if value == nil then return nil end
    if column.names_rule and type(value) == "string" and type(row) == "table" then
      local rule = rawget(row, "rule")
      if format.is_rule(rule) and rule.name == value then value = rule end
    end
    shown = format.is_inline(value) and value or column.write(value)
  end
  if type(shown) == "string" and #shown <= SHORT_CELL then return shown end -- a figure, mostly: it takes less memory
  return format.shorten(shown, WIDEST_CELL)
end

local function prose_column(column, given_rows, order, count)
  local cells, values, all_values = {}, {}, column.values
  for place = 1, count do
    local r = order[place]
    cells[place], values[place] = cell_of(column, all_values[r], given_rows[r]), all_values[r]
  end
  return { title = format.join(column.title), right = column.right, missing = column.missing, cells = cells,
    values = values }
end

local function is_logged(column, given_rows)
  if next(column.values) then return true end
  for _, row in ipairs(column.show and given_rows or {}) do
    if column.show(row) then return true end
  end
  return false
end

local function is_all_zero(column, count)
  local any = false
  for r = 1, count do
    local value = column.values[r]
    if value ~= 0 and not rawequal(value, format.none) then return false end
    any = any or value == 0
  end
  return any
end

-- Gives the block its first `count` rows. A column that has only gaps or zeros is named under the table instead.
local function lay_out(block, data, given_rows, count)
  local by = data.prose_by or data.by
  local order = rows.first(data, count, by)
  block.count, block.columns, block.unlogged, block.zeros = count, {}, {}, {}
  for _, column in ipairs(data.columns) do
    if not column.hidden then
      local shown = prose_column(column, given_rows, order, count)
      local logged = next(shown.cells) or is_logged(column, given_rows)
      local zero = block.columns[1] and is_all_zero(column, data.count)
      table.insert(zero and block.zeros or logged and block.columns or block.unlogged, shown)
      if logged and not zero and column == by then block.sorted_by = shown end
    end
  end
end

local function prose_block(options, data, usual_top)
  local top, count = options.top == nil and (usual_top or DEFAULT_TOP) or options.top, data.count
  misuse.check(not top or type(top) == "number" and top >= 0, "top must be a number of rows, or false for all")
  top = math.ceil(math.min((not top or top == 0) and count or top, count))
  local html_rows = math.min(math.max(top, HTML_ROWS), MOST_HTML_ROWS)
  for _, column in ipairs(data.columns) do
    if column.names_rule and not column.hidden then html_rows = MOST_HTML_RULES end
  end
  local block = { kind = "table", id = options.id, total = options.total or count, top = top }
  local given_rows = table.move(options.rows, 1, count, 1, {})
  function block.prepare(for_html, most)
    local wanted = for_html and math.min(html_rows, count) or math.min(top, most or top)
    if block.count ~= wanted then lay_out(block, data, given_rows, wanted) end
  end
  return block
end

---@param options kprof.TableOptions
---@param usual_top integer?
---@return kprof.TableData data For JSON.
---@return table? block For prose, once its `prepare` has been called.
function tables.build(options, usual_top)
  misuse.check_options(options, "id columns rows sort prose_sort top total hidden empty heading about")
  misuse.check(not options.id or type(options.id) == "string", "the id must be a string")
  local given_rows = options.rows
  misuse.check(type(given_rows) == "table" and (given_rows[1] or next(given_rows) == nil), "rows must be a list")
  for r = 1, #given_rows do
    local kind = type(given_rows[r])
    if kind ~= "table" and kind ~= "userdata" then misuse.check(false, "row %d is a %s, not a table", r, kind) end
  end
  local data, names, by_name = { id = options.id, columns = {}, count = #given_rows }, {}, {}
  for _, entry in ipairs(options.columns or columns.names_in(given_rows)) do
    for _, given in ipairs(type(entry) == "table" and entry.group or { entry }) do
      local column = columns.complete(given, given_rows)
      misuse.check(not by_name[column.name], "two columns are named '%s'", column.name)
      data.columns[#names + 1], names[#names + 1], by_name[column.name] = column, column.name, column
    end
  end
  for _, column in ipairs(data.columns) do
    if column.absent then columns.check_spelling(column.name, given_rows, by_name) end
  end
  local function sort_column(name)
    return name and data.count > 0
      and misuse.check(by_name[name], "cannot sort by '%s' (columns: %s)", name, table.concat(names, " ")) or nil
  end
  data.by, data.prose_by = sort_column(options.sort), sort_column(options.prose_sort)
  local silent = options.empty == false or options.empty == nil and (options.heading or options.about)
  if options.hidden or data.count == 0 and silent then return data, nil end
  if data.count == 0 then
    return data, { kind = "text", text = format.join(options.empty or "None."), says_nothing = not options.empty }
  end
  return data, prose_block(options, data, usual_top)
end

return tables
