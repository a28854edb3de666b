-- Writes a document as one self-contained page.
--
-- cmark-gfm turns each block's Markdown into HTML in safe mode, which lets no raw HTML through. Tabs, cards, anchors
-- and pictures are put around its output here, from escaped text only.
local findings = require "kprof.document.findings"
local format = require "kprof.format"
local gfm = require "kprof.output.gfm"
local html_table = require "kprof.output.html_table"
local markdown = require "kprof.output.markdown"
local outline = require "kprof.document.outline"
local render = require "kprof.render"
local rows = require "kprof.rows"
local text = require "kprof.output.text"

local html = {}

local ASSETS = {
  "page.css", "findings.css", "tables.css", "pictures.css", "page.js", "tables.js", "rules.js", "address.js",
}
local MOST_UNFOLDED_DETAILS = 20

local function escaped(inline)
  return text.html(tostring(inline))
end

-- An anchor that reads like `name`, and that nothing else on the page has.
local function new_anchor(page, name)
  local stem = name:lower():gsub("[^a-z0-9_]+", "-"):sub(1, 60):gsub("^-", ""):gsub("-$", "")
  if stem == "" then stem = "section" end
  local anchor, count = stem, 1
  while page.taken[anchor] do
    count = count + 1
    anchor = stem .. "-" .. count
  end
  page.taken[anchor] = true
  return anchor
end

-- What stands before the first tab belongs to it. A tab with nothing in it is left out.
local function tabs_of(blocks)
  local tabs, by_name = { {} }, {}
  local current = tabs[1]
  for _, block in ipairs(blocks) do
    if block.kind ~= "tab" then
      current[#current + 1] = block
    elseif by_name[block.name] then
      current = by_name[block.name]
    else
      if current.name then tabs[#tabs + 1] = {} end
      current = tabs[#tabs]
      current.name, by_name[block.name] = block.name, current
    end
  end
  return rows.filter(tabs, function(tab) return #rows.filter(tab, "data") < #tab end)
end

-- A table that only JSON has is found at the one beside it that only prose has, or else at its heading.
local function shown_for(blocks, at, heading)
  local id = blocks[at].data.id
  for _, near in ipairs { blocks[at + 1] or {}, blocks[at - 1] or {} } do
    if near.kind == "table" and (near.id or id) == id then return near end
  end
  return heading
end

local function place_anchors(page, blocks)
  local heading
  for at, block in ipairs(blocks) do
    if block.kind == "heading" then
      heading, page.anchors[block] = block, new_anchor(page, tostring(block.text))
    elseif block.data then
      local id, shown = block.data.id, shown_for(blocks, at, heading)
      if shown then
        page.anchors[shown] = page.anchors[shown] or new_anchor(page, "table " .. id)
        page.tables[id] = page.tables[id] or "#" .. page.anchors[shown]
      end
    elseif block.kind == "details" then
      local rule = block.rule
      local name = rule.name == rule.location and format.location(rule.name) or rule.name
      page.anchors[block] = new_anchor(page, "rule " .. tostring(name))
      page.links[rule.key] = page.links[rule.key] or "#" .. page.anchors[block]
    end
  end
end

-- Markdown as HTML, where the links that stand for tones become colours, and a titled rule's location is set back.
local function converted(written)
  local made = render.html(written)
  if written:find("](#:", 1, true) then made = made:gsub('<a href="#:(%l+)">(.-)</a>', '<span class="%1">%2</span>') end
  if not made:find(")</code></a>", 1, true) then return made end
  return (made:gsub(" (%([^()<]+:%d[%w, ]*%))</code></a>", " <i>%1</i></code></a>"))
end

local function inline_html(page, part)
  return converted(gfm.line(format.join(part), page.link_of)):match("^<p>(.*)</p>") or ""
end

local function remark(page, part)
  local written = inline_html(page, part or "")
  return written == "" and "" or '<p class="remark">' .. written .. "</p>\n"
end

local writers = {}

local function write_blocks(page, blocks)
  local out, first_details = {}, nil
  for i, block in ipairs(blocks) do
    out[i] = (writers[block.kind] or writers.prose)(page, block)
    first_details = block.kind == "details" and (first_details or i) or nil
    local count = first_details and (blocks[i + 1] or {}).kind ~= "details" and i + 1 - first_details or 0
    if count > MOST_UNFOLDED_DETAILS then
      out[first_details] = ('<details class="rules"><summary>%s</summary>\n%s'):format(format.count(count, "rule"),
        out[first_details])
      out[i] = out[i] .. "</details>\n"
    end
  end
  return table.concat(out)
end

function writers.prose(page, block)
  return converted(markdown.block(block, page.link_of))
end

function writers.data()
  return ""
end

function writers.headline(page, block)
  return '<p class="headline">' .. inline_html(page, block.text) .. "</p>\n"
end

function writers.heading(page, block)
  local heading = writers.prose(page, block)
  local anchor = page.anchors[block]
  return anchor and ('%s id="%s"%s'):format(heading:sub(1, #"<h2"), anchor, heading:sub(#"<h2" + 1)) or heading
end

local function finding_card(page, finding)
  local points, subject = {}, findings.subject(finding)
  for i, point in ipairs(finding.points) do
    points[i] = ('<div class="%s"><dt>%s</dt><dd>%s</dd></div>'):format((point.name or "text"):lower(),
      point.name or "", inline_html(page, point.text))
  end
  local evidence = page.tables[finding.evidence]
  return ('<li><header><h3>%s</h3> <span class="subject">%s</span> <b>%s</b></header>\n<dl>%s</dl>%s</li>\n'):format(
    inline_html(page, finding.title), inline_html(page, subject or ""), finding.stake or "", table.concat(points, "\n"),
    evidence and ('<a class="evidence" href="%s">See the evidence</a>'):format(evidence) or "")
end

function writers.findings(page, block)
  local cards = rows.map(block.findings, function(finding) return finding_card(page, finding) end)
  return '<ol class="findings">\n' .. table.concat(cards) .. "</ol>\n"
end

function writers.table(page, block)
  local remarks = remark(page, markdown.table_remarks(block))
  if not block.columns[1] then return remarks end
  local function convert(first, last) return converted(markdown.bare_grid(block.columns, first, last, page.cells)) end
  return html_table(block, page.anchors[block], convert, remarks)
end

function writers.picture(page, block)
  local drawing, note = block.picture.draw(block.model, page.link_of)
  for _, asset in ipairs(block.picture.assets or {}) do
    if not page.assets[asset] then page.assets[#page.assets + 1], page.assets[asset] = asset, true end
  end
  local caption = block.text and "<figcaption>" .. escaped(block.text) .. "</figcaption>" or ""
  return ('<figure class="%s">%s\n%s%s</figure>\n'):format(block.picture.name, caption, drawing, remark(page, note))
end

function writers.details(page, block)
  -- The anchor is inside the fold, so that a browser opens it when a link leads there.
  return ('<details class="rule"><summary><code>%s</code> <span>%s</span></summary><div id="%s">\n%s</div></details>\n')
    :format(escaped(format.rule(block.rule)), escaped(block.text), page.anchors[block] or "",
      write_blocks(page, outline.prose(block, true)))
end

local function section_links(page, tab)
  local links = rows.map(tab, function(block)
    return block.kind == "heading" and block.level <= 2
      and ('<li><a href="#%s">%s</a></li>\n'):format(page.anchors[block], escaped(block.text))
  end)
  return links[2] and '<ol class="sections">\n' .. table.concat(links) .. "</ol>" or ""
end

local function contents(page, tabs)
  if not tabs[2] then return section_links(page, tabs[1] or {}) end
  local links = rows.map(tabs, function(tab)
    return ('<li><a href="#%s">%s</a>%s</li>\n'):format(tab.anchor, escaped(tab.name), section_links(page, tab))
  end)
  return '<ol class="tabs">\n' .. table.concat(links) .. "</ol>"
end

local function joined_assets(page, ending)
  return table.concat(rows.map(page.assets, function(name) return name:find(ending) and render.asset(name) end))
end

---@param doc kprof.Document
---@return string
function html.render(doc)
  local page = { taken = { report = true }, anchors = {}, links = {}, tables = {}, assets = rows.concat(ASSETS) }
  function page.link_of(target, words)
    if type(target) ~= "string" then return page.links[target.key] end
    return page.tables[target] and page.tables[target] .. (words and "?" .. text.url(tostring(words)) or "")
  end
  -- Cells repeat, so each distinct one is written once.
  page.cells = setmetatable({}, { __index = function(cells, part)
    cells[part] = gfm.cell(part, page.link_of)
    return cells[part]
  end })
  local blocks = outline.prose(doc, true)
  local tabs = tabs_of(blocks)
  for _, tab in ipairs(tabs) do tab.anchor = new_anchor(page, "tab " .. (tab.name or "")) end
  place_anchors(page, blocks)
  local title = doc.name and render.html("# " .. gfm.inline(doc.name)) or ""
  local body = table.concat(rows.map(tabs, function(tab)
    return ('<section id="%s">\n%s%s</section>\n'):format(tab.anchor, tab == tabs[1] and title or "",
      write_blocks(page, tab))
  end))
  local heading = rows.filter(blocks, "kind", "heading")[1]
  return (render.asset("page.html"):gsub("{{(%a+)}}", {
    title = escaped(doc.name or heading and heading.text or "kprof"),
    style = joined_assets(page, "%.css$"),
    contents = contents(page, tabs),
    report = tabs[1] and body or "<section>" .. title .. "</section>\n",
    script = joined_assets(page, "%.js$"),
  }))
end

return html
