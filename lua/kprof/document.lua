-- The document that reports write to. docs/documents.md describes it.
local format = require "kprof.format"
local misuse = require "kprof.document.misuse"
local rows = require "kprof.rows"
local tables = require "kprof.document.table"
local text = require "kprof.output.text"

local document = {}

---@class kprof.Document
---@field name? kprof.Inline Its title.
---@field top? integer The rows that a table shows unless it says otherwise.
---@field blocks table[] What prose shows, in order. One with `prepare(for_html)` needs that called first.
---@field tables table[] What JSON holds, in order.
local Document = {}

local class = { __index = {}, __name = "kprof.Document" }

---@return kprof.Document
function document.new()
  return setmetatable({ blocks = {}, tables = {} }, class)
end

local function add(doc, block)
  doc.blocks[#doc.blocks + 1] = block
end

---Names the document. A later title becomes a heading.
---@param title kprof.Part
function Document:title(title)
  if self.name then return self:heading(title) end
  self.name = format.join(title)
end

---@param heading kprof.Part
---@param level? integer 2 for a section, which is the default; 3 and more for its parts.
function Document:heading(heading, level)
  level = level or 2
  misuse.check(math.type(level) == "integer" and level >= 1 and level <= 6, "the level must be from 1 to 6")
  add(self, { kind = "heading", text = format.join(heading), level = level })
end

---A paragraph.
---@param ... kprof.Part
function Document:text(...)
  add(self, { kind = "text", text = format.join(...) })
end

---A caveat, set apart from the text.
---@param ... kprof.Part
function Document:note(...)
  add(self, { kind = "note", text = format.join(...) })
end

---@param items kprof.Part[] With `numbered = true` for a ranking.
function Document:list(items)
  misuse.check(type(items) == "table", "expected a list of items, got %s", type(items))
  local block = { kind = "list", numbered = items.numbered, items = rows.map(items, format.join) }
  if items[1] ~= nil then add(self, block) end
end

---@param code string
---@param language? string
function Document:code(code, language)
  misuse.check(code ~= nil, "expected text, got nil")
  misuse.check(not language or tostring(language):find("^[%w+-]+$"), "a language is one word, such as 'k'")
  add(self, { kind = "code", text = text.lines(tostring(code)):gsub("\n$", ""), language = language })
end

-- Two reports may choose one id, and neither table should be lost.
local function free_id(doc, wanted)
  local taken, id, count = rows.index(doc.tables, "id"), wanted, 1
  while taken[id] do
    count = count + 1
    id = wanted .. "_" .. count
  end
  return id
end

---@param options kprof.TableOptions
function Document:table(options)
  local data, block = tables.build(options, self.top)
  if block and data.count > 0 and options.heading then self:heading(options.heading, 3) end
  if block and data.count > 0 and options.about then self:text(options.about) end
  if options.id then
    misuse.check(type(options.id) == "string", "the id must be a string")
    data.id = free_id(self, options.id)
    self.tables[#self.tables + 1] = data
    if block then block.id = data.id end
  end
  add(self, block)
end

for _, name in ipairs { "bars", "stack", "flame", "timeline", "lines", "histogram" } do
  Document[name] = function(self, options)
    local picture = require("kprof.pictures." .. name)
    misuse.check_options(options, "title only " .. picture.options)
    misuse.check(not options.only or options.only == "html", 'only must be "html"')
    local model = picture.build(options)
    add(self, model and { kind = "picture", name = name, picture = picture, model = model, only = options.only,
      prepare = model.prepare, text = options.title and format.join(options.title) })
  end
end

---Keeps this place for later.
---@return fun(write: fun()) fill calls `write`, and moves what that writes here. Fill later places first.
function Document:reserve()
  local at = #self.blocks + 1
  return function(write)
    local below = {}
    for i = at, #self.blocks do below[#below + 1], self.blocks[i] = self.blocks[i], nil end
    write()
    table.move(below, 1, #below, #self.blocks + 1, self.blocks)
  end
end

---Whether no report has written a section yet.
---@return boolean
function Document:is_blank()
  for _, block in ipairs(self.blocks) do
    if block.kind == "heading" then return false end
  end
  return true
end

---Content for HTML alone, in this place. `write` is called with a document of its own when HTML is first asked for.
---@param write fun(html: kprof.Document)
function Document:html_only(write)
  misuse.check(type(write) == "function", "expected a function, got %s", type(write))
  local part, block = document.new(), { kind = "part", only = "html" }
  block.blocks = part.blocks
  local written = false
  function block.prepare(for_html)
    if written or not for_html then return end
    written = true
    write(part)
  end
  add(self, block)
end

---A document of its own for a rule's details. HTML folds it away here, and links the rule's name to it everywhere.
---@param rule table
---@param ... kprof.Part What stands beside the name while it is folded.
---@return kprof.Document
function Document:details(rule, ...)
  misuse.check(format.is_rule(rule), "expected a rule, got %s", type(rule))
  local part = document.new()
  add(self, { kind = "part", only = "html", blocks = part.blocks, rule = rule, text = format.join(...) })
  return part
end

-- Calls `visit(part, rank)` for each text of the blocks; the rank is its row in a table or picture.
local function each_text(blocks, visit)
  for _, block in ipairs(blocks) do
    if block.kind == "table" and not block.count then block.prepare(false) end
    visit(block.text, 0)
    for _, item in ipairs(block.items or {}) do visit(item, 0) end
    for _, column in ipairs(block.columns or {}) do
      local cells = column.cells
      for r = 1, block.count do
        if type(cells[r]) == "table" then visit(cells[r], r) end
      end
    end
    for r, row in ipairs(block.model and block.model.rows or {}) do visit(row.label, r) end
    each_text(block.blocks or {}, visit)
  end
end

---The rules that the document names so far, the most prominent first. In a function given to `html_only`, also those
---in the rows and frames above it that only HTML has.
---@return table[]
function Document:rules()
  local found, by_key = {}, {}
  each_text(self.blocks, function(part, rank)
    for i = 1, format.is_inline(part) and #part or 0 do
      local rule = part[i].rule
      if rule then
        local entry = by_key[rule.key] or { rule = rule, rank = rank, order = #found + 1 }
        entry.rank = math.min(entry.rank, rank)
        found[entry.order], by_key[rule.key] = entry, entry
      end
    end
  end)
  return rows.map(rows.sort(found, "rank"), "rule")
end

for name, method in pairs(Document) do class.__index[name] = misuse.guard(class, name, method) end

return document
