-- Rows of tallies by `stack`, as flame graphs and kprof.callgraph take them.
local rows = require "kprof.rows"

local stacks = {}

--- The frames of a span's `stack` field, from the root.
---@param text string
---@return string[]
function stacks.split(text)
  local frames = {}
  for name in text:gmatch("([^\n]*)\n") do frames[#frames + 1] = name end
  return frames
end

--- A stack for each row whose `field` is above zero. A row's `reason` becomes its `group`.
---@param tally kprof.Tally
---@param field string
---@return kprof.Stack[]
function stacks.of(tally, field)
  return rows.map(tally, function(row)
    local stack = (row[field] or 0) > 0 and stacks.split(row.stack)
    if stack then stack.value, stack.group = row[field], row.reason end
    return stack
  end)
end

--- Says so if the tally had to fold stacks away.
---@param doc kprof.Document
---@param tally kprof.Tally
function stacks.warn_of_rest(doc, tally)
  if tally:rest() then
    doc:note("There are too many distinct stacks to keep. The lightest are missing from whatever rests on stacks: ",
      "totals with callees, callers and pictures.")
  end
end

return stacks
