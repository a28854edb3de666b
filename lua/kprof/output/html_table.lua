-- Gives a table's HTML what the page needs to sort and filter it.
local format = require "kprof.format"
local render = require "kprof.render"
local text = require "kprof.output.text"

local SLICE_ROWS = 100

-- Each row's place among a column's figures, since the page only has them rounded. Words sort as they read.
local function ranks(column, count)
  local values, figures, places, out = column.values, {}, {}, {}
  for r = 1, count do
    local value = values[r]
    if type(value) == "number" and not places[value] then figures[#figures + 1], places[value] = value, true end
  end
  if not figures[1] then return "null" end
  table.sort(figures)
  for place = 1, #figures do places[figures[place]] = place end
  for r = 1, count do out[r] = places[values[r]] or 0 end
  return "[" .. table.concat(out, ",") .. "]"
end

local function percentages(column, count)
  local most, out = column.values[1], {}
  if count < 3 or type(most) ~= "number" or most <= 0 or most == math.huge then return "[]" end
  for r = 1, count do
    local value = column.values[r]
    out[r] = type(value) == "number" and value > 0 and math.floor(100 * (value / most) + 0.5) or 0
  end
  return "[" .. table.concat(out, ",") .. "]"
end

-- A rule that is shown by its label is found by its location too.
local function row_tag(block, r)
  for _, column in ipairs(block.columns) do
    local cell = column.cells[r]
    local rule = format.is_inline(cell) and cell[1] and cell[1].rule
    if rule and rule.location and rule.location ~= rule.name then
      return ('<tr data-at="%s">'):format(text.html(tostring(format.location(rule.location))))
    end
  end
  return "<tr>"
end

-- Most cells are figures, and a page has tens of thousands: so they lose the attribute and the end tag.
local function compact(grid)
  grid = render.replace(render.replace(grid, "<td>", '<td align="left">'), '<td align="right">', "<td>")
  return render.replace(grid, "</td>\n", "")
end

-- cmark-gfm takes about 500 bytes for a cell, so it gets a long table in slices.
local function grid_of(block, convert)
  local out, ending = {}, nil
  for first = 1, block.count, SLICE_ROWS do
    local last = math.min(first + SLICE_ROWS - 1, block.count)
    local slice = compact(convert(first, last))
    local from = select(2, slice:find("<tbody>\n", 1, true)) + 1
    out[1] = out[1] or slice:sub(1, from - 1):gsub("<tr>\n", "<tr>")
    for r = first, last do
      local stop = select(2, slice:find("</tr>\n", from, true))
      out[r + 1], from = row_tag(block, r) .. slice:sub(from + #"<tr>\n", stop), stop + 1
    end
    ending = slice:sub(from)
  end
  return table.concat(out) .. ending
end

---@param block table
---@param anchor string?
---@param convert fun(first: integer, last: integer): string what cmark-gfm makes of a table of those rows
---@param remarks string
---@return string
return function(block, anchor, convert, remarks)
  local all_ranks, sorted = {}, ""
  for i, column in ipairs(block.columns) do
    all_ranks[i] = ranks(column, block.count)
    if column == block.sorted_by then
      sorted = (' data-sorted="%d" data-bars="%s"'):format(i - 1, percentages(column, block.count))
    end
  end
  return ('<div class="table"%s data-top="%d"%s data-ranks="[%s]"><div class="scroll">%s</div>%s</div>\n'):format(
    anchor and (' id="%s"'):format(anchor) or "", block.top, sorted, table.concat(all_ranks, ","),
    grid_of(block, convert), remarks)
end
