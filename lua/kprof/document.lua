-- The document that reports write to. docs/documents.md describes it.
local findings = require "kprof.document.findings"
local format = require "kprof.format"
local misuse = require "kprof.document.misuse"
local outline = require "kprof.document.outline"
local rows = require "kprof.rows"
local tables = require "kprof.document.table"
local text = require "kprof.output.text"

local document = {}

---@class kprof.Document
---@field name? kprof.Inline Its title.
---@field top? integer The rows that a table shows unless it says otherwise.
---@field lossy? boolean Whether the report that is writing has dropped rows to bound its memory.
---@field blocks table[] Its content, in order. One with `prepare(for_html)` needs that called first.
---@field for_html? boolean Whether it is a part that only HTML has.
---@field unseen? boolean Whether it is written only for the findings that are raised meanwhile.
---@field root kprof.Document The whole, of which it may be a part.
---@field short? kprof.Inline How to get the rest, if Markdown leaves out what `more` writes.
---@field most_lines? integer The length to which Markdown is cut.
local Document = {}

local class = { __index = {}, __name = "kprof.Document" }

---@param whole? kprof.Document of which the new one is a part
---@return kprof.Document
function document.new(whole)
  whole = whole or {}
  local doc = setmetatable({ blocks = {}, top = whole.top, lossy = whole.lossy, for_html = whole.for_html }, class)
  doc.root = whole.root or doc
  return doc
end

---A document that no format will show. It does not build its tables, which are most of the work.
---@return kprof.Document
function document.unseen()
  local doc = document.new()
  doc.unseen = true
  return doc
end

local function add(doc, block)
  doc.blocks[#doc.blocks + 1] = block
end

---Names the document. A later title becomes a heading.
---@param title kprof.Part
function Document:title(title)
  if self.root.name then return self:heading(title) end
  self.root.name = format.join(title)
end

---The answer in one sentence, set large.
---@param ... kprof.Part
function Document:headline(...)
  add(self, { kind = "headline", text = format.join(...) })
end

---In HTML, what follows goes into the tab of this name.
---@param name string
function Document:tab(name)
  misuse.check(type(name) == "string", "expected a name, got %s", type(name))
  add(self, { kind = "tab", only = "html", name = text.line(name) })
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

---@param records kprof.Finding[] in the order to show
function Document:findings(records)
  misuse.check(type(records) == "table", "expected a list of findings, got %s", type(records))
  add(self, { kind = "findings", findings = rows.map(records, findings.copy) })
end

---@param options kprof.TableOptions
function Document:table(options)
  if not self:is_shown() then return end
  local data, block = tables.build(options, self.top)
  if block and data.count > 0 and options.heading then self:heading(options.heading, 3) end
  if block and data.count > 0 and options.about then self:text(options.about) end
  if block then block.whole_in_json = options.id and not (self.lossy or self.for_html) end
  if block and self.for_html then outline.settle(block) end
  if options.id then add(self, { kind = "data", data = data, says_nothing = true }) end
  add(self, block)
end

---@param picture kprof.Picture
---@param options table
function Document:picture(picture, options)
  misuse.check(type(picture) == "table" and picture.build and tostring(picture.name):find("^[%w-]+$"),
    "expected a picture's module, with its name")
  misuse.check_options(options, "title only " .. picture.options)
  misuse.check(not options.only or options.only == "html", 'only must be "html"')
  local model = picture.build(options)
  add(self, model and { kind = "picture", picture = picture, model = model, only = options.only,
    prepare = model.prepare, text = options.title and format.join(options.title) })
end

for _, name in ipairs { "bars", "stack", "flame", "timeline", "lines", "histogram" } do
  Document[name] = function(self, options) Document.picture(self, require("kprof.pictures." .. name), options) end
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

---False where a report runs only for its findings, so that it can leave out the work for tables.
---@return boolean
function Document:is_shown()
  return not self.root.unseen
end

---Whether no report has written a section yet.
---@return boolean
function Document:is_blank()
  local blank = true
  outline.walk(self.root.blocks, function(block) blank = blank and block.kind ~= "heading" end)
  return blank
end

-- A part whose `fill` has it written, once.
local function add_unwritten(doc, write, block)
  misuse.check(type(write) == "function", "expected a function, got %s", type(write))
  local part, written = document.new(doc), false
  block.kind, block.blocks, part.for_html = "part", part.blocks, part.for_html or block.only == "html"
  function block.fill()
    if written then return end
    written = true
    write(part)
  end
  add(doc, block)
  return block.fill
end

---Makes the document a short one, from here on.
---@param most_lines integer to which Markdown is cut
---@param advice? kprof.Part its last paragraph: how to get the rest
function Document:shorten(most_lines, advice)
  misuse.check(math.type(most_lines) == "integer", "expected a number of lines")
  self.root.short, self.root.most_lines = format.join(advice or ""), most_lines
end

---Content that a short document's Markdown leaves out. There, `write` is called only when another format is asked for.
---@param write fun(more: kprof.Document)
---@return fun() write_now
function Document:more(write)
  local fill = add_unwritten(self, write, { more = self.root.short })
  if not self.root.short then fill() end
  return fill
end

---Content for HTML alone. `write` is called when HTML is first asked for, after all else is written.
---@param write fun(html: kprof.Document)
function Document:html_only(write)
  add_unwritten(self, write, { only = "html" })
end

---A document of its own for a rule's details. HTML folds it away here, and links the rule's name to it everywhere.
---@param rule table
---@param ... kprof.Part What stands beside the name while it is folded.
---@return kprof.Document
function Document:details(rule, ...)
  misuse.check(format.is_rule(rule), "expected a rule, got %s", type(rule))
  local part = document.new(self)
  part.for_html = true
  add(self, { kind = "details", only = "html", blocks = part.blocks, rule = rule, text = format.join(...) })
  return part
end

-- Calls `visit(part, rank)` for each text of the block; the rank is its row in a table or picture.
local function each_text(block, visit)
  if block.kind == "table" and not block.count then block.prepare(false) end
  visit(block.text, 0)
  for _, item in ipairs(block.items or {}) do visit(item, 0) end
  for _, finding in ipairs(block.findings or {}) do visit(format.join(finding.subject or "", finding.text), 0) end
  for _, column in ipairs(block.columns or {}) do
    local cells = column.cells
    for r = 1, block.count do
      if type(cells[r]) == "table" then visit(cells[r], r) end
    end
  end
  for r, row in ipairs(block.model and block.model.rows or {}) do visit(row.label, r) end
end

---The rules that the document names so far, the most prominent first. In a function given to `html_only`, also those
---in the rows and frames that only HTML has.
---@return table[]
function Document:rules()
  local found, by_key = {}, {}
  local function note(part, rank)
    for i = 1, format.is_inline(part) and #part or 0 do
      local rule = part[i].rule
      if rule then
        local entry = by_key[rule.key] or { rule = rule, rank = rank, order = #found + 1 }
        entry.rank = math.min(entry.rank, rank)
        found[entry.order], by_key[rule.key] = entry, entry
      end
    end
  end
  outline.walk(self.root.blocks, function(block) each_text(block, note) end)
  return rows.map(rows.sort(found, "rank"), "rule")
end

for name, method in pairs(Document) do class.__index[name] = misuse.guard(class, name, method) end

return document
