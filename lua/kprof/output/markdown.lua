-- Writes a document's blocks as GitHub-flavoured Markdown that also reads well raw.
local format = require "kprof.format"
local gfm = require "kprof.output.gfm"
local text = require "kprof.output.text"

local markdown = {}

-- A longer cell pushes its own row out, and leaves the others narrow.
local WIDEST_COLUMN = 60
local UNLOGGED_MARK = "?"

local function pad(cell, width, right)
  local gap = (" "):rep(width - text.width(cell))
  return right and gap .. cell or cell .. gap
end

---The first `count` rows of these columns, aligned.
---@param columns { title: kprof.Part, right: boolean?, cells: kprof.Part[] }[]
---@param count integer
---@param link_of? fun(rule: table): string?
---@return string
function markdown.grid(columns, count, link_of)
  local lines = {}
  for r = 1, count + 2 do lines[r] = {} end
  for i, column in ipairs(columns) do
    local cells, width = { [0] = gfm.cell(column.title) }, 3
    for r = 1, count do cells[r] = gfm.cell(column.cells[r] or UNLOGGED_MARK, link_of) end
    for r = 0, count do
      local needed = text.width(cells[r])
      if needed <= WIDEST_COLUMN or i < #columns then width = math.max(width, math.min(needed, WIDEST_COLUMN)) end
    end
    lines[1][i] = pad(cells[0], width, column.right)
    lines[2][i] = ("-"):rep(width - 1) .. (column.right and ":" or "-")
    for r = 1, count do lines[r + 2][i] = pad(cells[r], width, column.right) end
  end
  for r, cells in ipairs(lines) do lines[r] = "| " .. table.concat(cells, " | ") .. " |" end
  return table.concat(lines, "\n")
end

local function left_out(block, count)
  if count == block.total then return {} end
  local sorted = block.sorted_by
  local last = sorted and type(sorted.values[count]) == "number" and sorted.cells[count]
  return {
    sorted and "Top " or "First ", count, " of ", block.total, " rows", sorted and { " by ", sorted.title } or "",
    last and { "; the others have at most ", last, " each" } or "", block.id and ". JSON has them all. " or ". ",
  }
end

---What to say under the first `count` rows of a table: the rows left out, and the figures not logged.
---@param block table
---@param count integer
---@return kprof.Inline
function markdown.table_remarks(block, count)
  local titles, hints, hinted, marked = {}, {}, {}, false
  local function hint(column)
    local advice = column.missing and format.join(column.missing)
    if advice and not hinted[tostring(advice)] then
      hints[#hints + 1], hinted[tostring(advice)] = { advice, " " }, true
    end
  end
  for i, column in ipairs(block.unlogged) do
    titles[i] = column.title
    hint(column)
  end
  for _, column in ipairs(block.columns) do
    for r = 1, count do
      if not column.cells[r] then
        marked = true
        hint(column)
        break
      end
    end
  end
  return format.join(left_out(block, count), marked and { format.code(UNLOGGED_MARK), " means not logged. " } or "",
    titles[1] and { "Not logged: ", format.series(titles), ". " } or "", hints)
end

local function paragraphs(...)
  local kept = {}
  for _, paragraph in ipairs { ... } do
    if paragraph ~= "" then kept[#kept + 1] = paragraph end
  end
  return table.concat(kept, "\n\n")
end

local writers = {}

function writers.heading(block, link_of)
  return ("#"):rep(block.level) .. " " .. gfm.inline(block.text, link_of)
end

function writers.text(block, link_of)
  return gfm.line(block.text, link_of)
end

function writers.note(block, link_of)
  return "> " .. gfm.line(block.text, link_of)
end

function writers.list(block, link_of)
  local lines = {}
  for i, item in ipairs(block.items) do lines[i] = (block.numbered and i .. ". " or "- ") .. gfm.line(item, link_of) end
  return table.concat(lines, "\n")
end

function writers.code(block)
  local fence = gfm.fence(block.text, 3)
  return fence .. (block.language or "") .. "\n" .. block.text .. "\n" .. fence
end

function writers.table(block)
  return paragraphs(block.columns[1] and markdown.grid(block.columns, block.top) or "",
    gfm.line(markdown.table_remarks(block, block.top)))
end

function writers.picture(block)
  local columns, remark = block.picture.fallback(block.model)
  return paragraphs(block.text and gfm.line(format.strong(block.text)) or "",
    markdown.grid(columns, #columns[1].cells), gfm.line(format.join(remark or "")))
end

---@param block table
---@param link_of? fun(rule: table): string?
---@return string
function markdown.block(block, link_of)
  return writers[block.kind](block, link_of)
end

---@param doc kprof.Document
---@return string
function markdown.render(doc)
  local out = { doc.name and "# " .. gfm.inline(doc.name) }
  for _, block in ipairs(doc.blocks) do
    local written = block.only and "" or markdown.block(block)
    if written ~= "" then out[#out + 1] = written end
  end
  return out[1] and table.concat(out, "\n\n") .. "\n" or ""
end

return markdown
