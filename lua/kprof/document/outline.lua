-- Which of a document's blocks each format shows.
--
-- A document is a tree: a part has blocks of its own, which may not be written until its `fill` is called. So asking
-- for a format is what has its parts written, and no other format pays for them.
local outline = {}

---Visits each block, and then those inside it.
---@param blocks table[]
---@param visit fun(block: table): boolean? false to pass over those inside
function outline.walk(blocks, visit)
  for _, block in ipairs(blocks) do
    if visit(block) ~= false and block.blocks then outline.walk(block.blocks, visit) end
  end
end

---@param doc kprof.Document
---@return kprof.TableData[] tables that JSON has
function outline.tables(doc)
  local tables = {}
  outline.walk(doc.blocks, function(block)
    tables[#tables + 1] = block.data
    if block.only then return false end
    if block.fill then block.fill() end
  end)
  return tables
end

---Leaves out each heading that has nothing under it but "None.", unless that leaves no heading at all.
---@param blocks table[]
---@return table[]
function outline.without_empty_sections(blocks)
  local kept, any_heading, at = {}, false, 1
  while blocks[at] do
    local block, after, empty = blocks[at], at + 1, blocks[at].kind == "heading"
    while empty and blocks[after] and blocks[after].kind ~= "tab" and (blocks[after].level or 7) > block.level do
      empty, after = blocks[after].says_nothing or blocks[after].kind == "heading", after + 1
    end
    if not empty then kept[#kept + 1], any_heading = block, any_heading or block.kind == "heading" end
    at = empty and after or at + 1
  end
  return any_heading and kept or blocks
end

---Prepares a block for HTML for good, which frees the rows that it was given.
---@param block table
function outline.settle(block)
  if block.prepare then block.prepare(true) end
  block.prepare = nil
end

-- What is for HTML alone comes last, because it may ask what the rest names.
local function prepare_page(blocks)
  local last = {}
  outline.walk(blocks, function(block)
    if block.fill and block.only then
      last[#last + 1] = block
      return false
    end
    if block.fill then block.fill() end
    if require("kprof").only_format then outline.settle(block) elseif block.prepare then block.prepare(true) end
  end)
  for _, block in ipairs(last) do
    block.fill()
    prepare_page(block.blocks)
  end
end

---The blocks to show, in one list. A rule's details keep theirs inside.
---@param doc { blocks: table[] }
---@param for_html boolean
---@return table[]
function outline.prose(doc, for_html)
  local shown = {}
  if for_html then prepare_page(doc.blocks) end
  outline.walk(doc.blocks, function(block)
    if not for_html and (block.data or block.only or block.more) then return false end
    if block.kind == "part" then return true end
    if block.kind ~= "findings" or block.findings[1] then shown[#shown + 1] = block end
    return false
  end)
  return outline.without_empty_sections(shown)
end

return outline
