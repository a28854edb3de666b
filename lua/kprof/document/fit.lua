-- Cuts a short document to its length.
--
-- First the lower findings lose their sentences and the tables their lower rows. If that is not enough, the longest
-- section loses its last block, until all fits. The headline and the findings always stay.
local format = require "kprof.format"
local outline = require "kprof.document.outline"
local rows = require "kprof.rows"

local MOST_ITEMS, LEAST_FINDINGS, LEAST_ROWS = 20, 3, 5
local CLOSING_LINES = 2
local STAYS = { heading = true, headline = true, findings = true }

-- Each block as it is with at most so many rows, or findings in full.
local function limited(blocks, most)
  return rows.map(blocks, function(block)
    local items = block.kind == "table" and block.top or block.kind == "findings" and #block.findings or 0
    local limit = block.kind == "table" and math.max(most, LEAST_ROWS) or most
    return items > limit and setmetatable({ most = limit }, { __index = block }) or block
  end)
end

local function last_of_longest_section(blocks, lines_of)
  local longest, section = { lines = 0 }, { lines = 0 }
  for at, block in ipairs(blocks) do
    if block.kind == "heading" and block.level <= 2 then section = { lines = 0 } end
    if not STAYS[block.kind] then section.lines, section.last = section.lines + lines_of(block), at end
    if section.lines > longest.lines then longest = section end
  end
  return longest.last
end

---@param blocks table[]
---@param most_lines number
---@param measure fun(block: table): integer its lines, with the blank one after it
---@param advice kprof.Inline how to get the rest
---@return table[]
return function(blocks, most_lines, measure, advice)
  local known = {}
  local function lines_of(block)
    known[block] = known[block] or measure(block)
    return known[block]
  end
  local function fits(list) return (rows.sum(list, lines_of) or 0) + CLOSING_LINES <= most_lines end
  local kept, cut = blocks, false
  for most = MOST_ITEMS, LEAST_FINDINGS, -1 do
    if fits(kept) then break end
    kept = limited(blocks, most)
    cut = rows.filter(kept, "most")[1] ~= nil
  end
  while not fits(kept) do
    local last = last_of_longest_section(kept, lines_of)
    if not last then break end
    table.remove(kept, last)
    kept, cut = outline.without_empty_sections(kept), true
  end
  local closing = { kind = "text", text = format.join(cut and "Parts above are shortened. " or "", advice) }
  return rows.concat(kept, { closing })
end
