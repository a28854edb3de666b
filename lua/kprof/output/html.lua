-- Writes a document as one self-contained page.
--
-- cmark-gfm turns each block's Markdown into HTML in safe mode, which lets no raw HTML through. Sections, anchors and
-- pictures are put around its output here, from escaped text only.
local format = require "kprof.format"
local gfm = require "kprof.output.gfm"
local markdown = require "kprof.output.markdown"
local render = require "kprof.render"
local rows = require "kprof.rows"
local text = require "kprof.output.text"

local html = {}

local STYLES = { "page.css", "tables.css", "pictures.css" }
local SCRIPTS = { "page.js", "tables.js", "pictures.js" }

local function escaped(inline)
  return text.html(tostring(inline))
end

-- An anchor that reads like `name`, and that nothing else on the page has.
local function new_anchor(page, name)
  local stem = name:lower():gsub("[^a-z0-9]+", "-"):sub(1, 60):gsub("^-", ""):gsub("-$", "")
  if stem == "" then stem = "section" end
  local anchor, count = stem, 1
  while page.taken[anchor] do
    count = count + 1
    anchor = stem .. "-" .. count
  end
  page.taken[anchor] = true
  return anchor
end

local function prepare(blocks)
  for _, block in ipairs(blocks) do
    if block.prepare then block.prepare(true) end
    if block.blocks then prepare(block.blocks) end
  end
end

local function place_anchors(page, blocks)
  for _, block in ipairs(blocks) do
    if block.kind == "heading" then
      page.anchors[block] = new_anchor(page, tostring(block.text))
      if block.level <= 2 then page.contents[#page.contents + 1] = block end
    elseif block.rule then
      page.anchors[block] = new_anchor(page, "rule " .. tostring(format.rule(block.rule)))
      page.links[block.rule.key] = page.links[block.rule.key] or "#" .. page.anchors[block]
    elseif block.blocks then
      place_anchors(page, block.blocks)
    end
  end
end

-- Each row's place among a column's figures, since the page only has them rounded. Words sort as they read.
local function ranks(column, count)
  local figures, places, out = {}, {}, {}
  for r = 1, count do
    if type(column.values[r]) == "number" then figures[#figures + 1] = column.values[r] end
  end
  if not figures[1] then return "null" end
  table.sort(figures)
  for place, figure in ipairs(figures) do places[figure] = place end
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

local function remark(inline)
  local written = gfm.line(format.join(inline or ""))
  return written == "" and "" or '<div class="remark">' .. render.html(written) .. "</div>\n"
end

local writers = {}

local function write_blocks(page, blocks)
  local out = {}
  for i, block in ipairs(blocks) do out[i] = (writers[block.kind] or writers.prose)(page, block) end
  return table.concat(out)
end

function writers.prose(page, block)
  return render.html(markdown.block(block, page.link_of))
end

function writers.heading(page, block)
  local heading = writers.prose(page, block)
  local anchor = page.anchors[block]
  return anchor and ('%s id="%s"%s'):format(heading:sub(1, #"<h2"), anchor, heading:sub(#"<h2" + 1)) or heading
end

function writers.table(page, block)
  local remarks = remark(markdown.table_remarks(block))
  if not block.columns[1] then return remarks end
  local all_ranks, sorted = {}, ""
  for i, column in ipairs(block.columns) do
    all_ranks[i] = ranks(column, block.count)
    if column == block.sorted_by then
      sorted = (' data-sorted="%d" data-bars="%s"'):format(i - 1, percentages(column, block.count))
    end
  end
  local grid = render.html(markdown.grid(block.columns, block.count, page.link_of))
  return ('<div class="table" data-top="%d"%s data-ranks="[%s]"><div class="scroll">%s</div>%s</div>\n'):format(
    block.top, sorted, table.concat(all_ranks, ","), grid, remarks)
end

function writers.picture(page, block)
  local drawing, note = block.picture.draw(block.model, page.link_of)
  local caption = block.text and "<figcaption>" .. escaped(block.text) .. "</figcaption>" or ""
  return ('<figure class="%s">%s\n%s%s</figure>\n'):format(block.name, caption, drawing, remark(note))
end

function writers.part(page, block)
  local content = write_blocks(page, block.blocks)
  if not block.rule then return content end
  -- The anchor is inside the fold, so that a browser opens it when a link leads there.
  return ('<details class="rule"><summary><code>%s</code> <span>%s</span></summary><div id="%s">\n%s</div></details>\n')
    :format(escaped(format.rule(block.rule)), escaped(block.text), page.anchors[block] or "", content)
end

local function contents(page)
  local links = {}
  for i, block in ipairs(page.contents) do
    links[i] = ('<li><a href="#%s">%s</a></li>\n'):format(page.anchors[block], escaped(block.text))
  end
  return links[2] and "<ol>\n" .. table.concat(links) .. "</ol>" or ""
end

---@param doc kprof.Document
---@return string
function html.render(doc)
  local page = { taken = { report = true }, anchors = {}, links = {}, contents = {} }
  function page.link_of(rule) return page.links[rule.key] end
  prepare(doc.blocks)
  place_anchors(page, doc.blocks)
  local name = doc.name or page.contents[1] and page.contents[1].text or "kprof"
  return (render.asset("page.html"):gsub("{{(%a+)}}", {
    title = escaped(name),
    style = table.concat(rows.map(STYLES, render.asset)),
    contents = contents(page),
    report = (doc.name and render.html("# " .. gfm.inline(doc.name)) or "") .. write_blocks(page, doc.blocks),
    script = table.concat(rows.map(SCRIPTS, render.asset)),
  }))
end

return html
