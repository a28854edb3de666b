-- Writes a document's blocks as GitHub-flavoured Markdown that also reads well raw.
local findings = require "kprof.document.findings"
local fit = require "kprof.document.fit"
local format = require "kprof.format"
local gfm = require "kprof.output.gfm"
local outline = require "kprof.document.outline"
local rows = require "kprof.rows"
local text = require "kprof.output.text"

local markdown = {}

-- A longer cell pushes its own row out, and leaves the others narrow.
local WIDEST_COLUMN = 60
local UNLOGGED_MARK = "?"
local GAPS = {}
for width = 1, WIDEST_COLUMN do GAPS[width] = (" "):rep(width) end

local function write_column(column, count)
  local cells, widths = {}, {}
  for r = 0, count do
    cells[r] = gfm.cell(r == 0 and column.title or column.cells[r] or UNLOGGED_MARK)
    widths[r] = text.width(cells[r])
  end
  return cells, widths
end

---The first `count` rows of these columns, aligned.
---@param columns { title: kprof.Part, right: boolean?, cells: kprof.Part[] }[]
---@param count integer
---@return string
function markdown.grid(columns, count)
  local lines, dashes = {}, {}
  for r = 0, count do lines[r] = {} end
  for i, column in ipairs(columns) do
    local cells, widths = write_column(column, count)
    local width, right = 3, column.right
    for r = 0, count do
      local needed = widths[r]
      if needed > width and (needed <= WIDEST_COLUMN or i < #columns) then width = math.min(needed, WIDEST_COLUMN) end
    end
    for r = 0, count do
      local gap = GAPS[width - widths[r]] or ""
      lines[r][i] = right and gap .. cells[r] or cells[r] .. gap
    end
    dashes[i] = ("-"):rep(width - 1) .. (right and ":" or "-")
  end
  local out = { table.concat(lines[0], " | "), table.concat(dashes, " | ") }
  for r = 1, count do out[r + 2] = table.concat(lines[r], " | ") end
  return "| " .. table.concat(out, " |\n| ") .. " |"
end

---Some rows as a table that is only there to be converted, and so is not aligned.
---@param columns { title: kprof.Part, right: boolean?, cells: kprof.Part[] }[]
---@param first integer
---@param last integer
---@param written table<kprof.Part, string> each cell's Markdown
---@return string
function markdown.bare_grid(columns, first, last, written)
  local cells, dashes, width = {}, {}, #columns
  for i, column in ipairs(columns) do cells[i], dashes[i] = gfm.cell(column.title), column.right and "-:" or "-" end
  local lines = { table.concat(cells, " | "), table.concat(dashes, " | ") }
  for r = first, last do
    for i = 1, width do cells[i] = written[columns[i].cells[r] or UNLOGGED_MARK] end
    lines[r - first + 3] = table.concat(cells, " | ")
  end
  return "| " .. table.concat(lines, " |\n| ") .. " |"
end

local function left_out(block, count)
  if count == block.total then return {} end
  local sorted = block.sorted_by
  local last = sorted and type(sorted.values[count]) == "number" and sorted.cells[count]
  return {
    sorted and "Top " or "First ", count, " of ", block.total, " rows", sorted and { " by ", sorted.title } or "",
    last and { "; the others have at most ", last, " each" } or "",
    block.whole_in_json and ". JSON has them all. " or ". ",
  }
end

local function has_rough_time(block)
  for _, column in ipairs(block.columns) do
    for r = 1, column.right and block.count or 0 do
      if type(column.cells[r]) == "string" and column.cells[r]:find("^~%d") then return true end
    end
  end
end

---What to say under a table: the rows and columns left out, and what its marks mean.
---@param block table
---@return kprof.Inline
function markdown.table_remarks(block)
  local count = block.count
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
  return format.join(left_out(block, count),
    has_rough_time(block) and { format.code("~"), " marks a time under twice its error. " } or "",
    block.zeros[1] and { "Always 0: ", format.series(rows.map(block.zeros, "title")), ". " } or "",
    marked and { format.code(UNLOGGED_MARK), " means not logged. " } or "",
    titles[1] and { "Not logged: ", format.series(titles), ". " } or "", hints)
end

local function paragraphs(...)
  return table.concat(rows.filter({ ... }, function(paragraph) return paragraph ~= "" end), "\n\n")
end

local writers = {}

function writers.heading(block, link_of)
  return ("#"):rep(block.level) .. " " .. gfm.inline(block.text, link_of)
end

function writers.text(block, link_of)
  return gfm.line(block.text, link_of)
end

writers.headline = writers.text

function writers.note(block, link_of)
  return "> " .. gfm.line(block.text, link_of)
end

function writers.list(block, link_of)
  local lines = {}
  for i, item in ipairs(block.items) do lines[i] = (block.numbered and i .. ". " or "- ") .. gfm.line(item, link_of) end
  return table.concat(lines, "\n")
end

function writers.findings(block)
  local lines = {}
  for i, finding in ipairs(block.findings) do
    local number = i .. ". "
    lines[#lines + 1] = number .. gfm.line(findings.caption(finding))
    for _, point in ipairs(i <= (block.most or i) and finding.points or {}) do
      lines[#lines + 1] = (" "):rep(#number) .. "- " .. gfm.line(format.join(point.name and point.name .. ": " or "",
        point.text))
    end
  end
  return table.concat(lines, "\n")
end

function writers.code(block)
  local fence = gfm.fence(block.text, 3)
  return fence .. (block.language or "") .. "\n" .. block.text .. "\n" .. fence
end

function writers.table(block)
  block.prepare(false, block.most)
  return paragraphs(block.columns[1] and markdown.grid(block.columns, block.count) or "",
    gfm.line(markdown.table_remarks(block)))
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

local function lines_of(block)
  if block.kind == "findings" then -- writing their sentences again for each length would be most of a small run
    local in_full = rows.first(block.findings, block.most or 0)
    return #block.findings + rows.sum(in_full, function(finding) return #finding.points end) + 1
  end
  local written = markdown.block(block)
  return written == "" and 0 or select(2, written:gsub("\n", "")) + 2
end

---What Markdown shows of a document.
---@param doc kprof.Document
---@return table[] blocks
function markdown.blocks(doc)
  local blocks = outline.prose(doc, false)
  if not doc.short then return blocks end
  return fit(blocks, (doc.most_lines or math.huge) - (doc.name and 1 or -1), lines_of, doc.short)
end

---@param doc kprof.Document
---@return string
function markdown.render(doc)
  local out = { doc.name and "# " .. gfm.inline(doc.name) }
  for _, block in ipairs(markdown.blocks(doc)) do
    local written = markdown.block(block)
    if written ~= "" then out[#out + 1] = written end
  end
  return out[1] and table.concat(out, "\n\n") .. "\n" or ""
end

return markdown
