-- Gives a table's HTML what the page needs to sort and filter it.
local format = require "kprof.format"
local render = require "kprof.render"
local text = require "kprof.output.text"

-- Each row's place among a column's figures, since the page only has them rounded. Words sort as they read.
local function ranks(column, count)
  local figures, places, out = {}, {}, {}
  for r = 1, count do
    if type(column.values[r]) == "number" then figures[#figures + 1] = column.values[r] end
  end
  if not figures[1] then return "null" end
  table.sort(figures)
  local place = 0
  for _, figure in ipairs(figures) do
    if not places[figure] then places[figure], place = place + 1, place + 1 end
  end
  for r = 1, count do out[r] = places[column.values[r]] or 0 end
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
local function compact(grid, block)
  grid = render.replace(render.replace(grid, "<td>", '<td align="left">'), '<td align="right">', "<td>")
  grid = render.replace(grid, "</td>\n", "")
  local out, from = {}, 1
  for r = 0, block.count do
    local start, stop = grid:find("<tr>\n", from, true)
    out[r + 1], from = grid:sub(from, start - 1) .. row_tag(block, r), stop + 1
  end
  return table.concat(out) .. grid:sub(from)
end

---@param block table
---@param anchor string?
---@param grid string what cmark-gfm made of it
---@param remarks string
---@return string
return function(block, anchor, grid, remarks)
  local all_ranks, sorted = {}, ""
  for i, column in ipairs(block.columns) do
    all_ranks[i] = ranks(column, block.count)
    if column == block.sorted_by then
      sorted = (' data-sorted="%d" data-bars="%s"'):format(i - 1, percentages(column, block.count))
    end
  end
  return ('<div class="table"%s data-top="%d"%s data-ranks="[%s]"><div class="scroll">%s</div>%s</div>\n'):format(
    anchor and (' id="%s"'):format(anchor) or "", block.top, sorted, table.concat(all_ranks, ","), compact(grid, block),
    remarks)
end
