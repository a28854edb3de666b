-- One bar, split into the parts of a whole.
local bars = require "kprof.pictures.bars"
local common = require "kprof.pictures.common"
local format = require "kprof.format"

local stack = { name = "stack", options = "rows format sort", fallback = bars.fallback }

local MOST_PARTS = 12

function stack.build(options)
  local rows, total = {}, 0
  for _, row in ipairs(bars.rows(options)) do
    if row.value > 0 then rows[#rows + 1], total = row, total + row.value end
  end
  while #rows > MOST_PARTS do
    local last = table.remove(rows)
    rows[#rows] = { label = "others", value = rows[#rows].value + last.value }
  end
  local model = bars.build { rows = rows, format = options.format, total = total, sort = false }
  if model then model.total = total end
  return model
end

function stack.draw(model, link_of)
  local names, parts, entries = {}, {}, {}
  for i, row in ipairs(model.rows) do names[i] = tostring(row.label) end
  local colours = common.colours(names)
  for i, row in ipairs(model.rows) do
    local colour = colours[names[i]]
    parts[i] = ('<i class="%s" style="--w:%s" title="%s"></i>'):format(colour, common.place(row.value, model.total),
      common.escape(format.join(row.label, ": ", row.figure, ", ", row.share)))
    entries[i] = { colour, ('%s <b>%s</b> <span class="share">%s</span>'):format(common.styled(row.label, link_of),
      common.escape(row.figure), common.escape(row.share)) }
  end
  return '<div class="whole" aria-hidden="true">' .. table.concat(parts) .. "</div>\n" .. common.legend(entries)
end

return stack
