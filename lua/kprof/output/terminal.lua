-- Writes what Markdown has for a terminal: wrapped to its width, with colour in place of marks.
local findings = require "kprof.document.findings"
local format = require "kprof.format"
local markdown = require "kprof.output.markdown"
local rows = require "kprof.rows"
local text = require "kprof.output.text"

local terminal = {}

local USUAL_WIDTH, LEAST_WIDTH, WIDEST_PROSE = 80, 30, 120
local NARROWEST_WORDS = 16 -- a column of words is not cut below this
local GAP = "  "
local BOLD, FAINT, CYAN, YELLOW = "1", "2", "36", "33"
local TONES = { better = "32", worse = "31" }

---@class kprof.Screen
---@field width integer
---@field colour boolean?

local function painted(screen, plain, ...)
  local codes = table.concat(rows.filter({ ... }, function(code) return code end), ";")
  return screen.colour and codes ~= "" and plain ~= "" and "\27[" .. codes .. "m" .. plain .. "\27[0m" or plain
end

local function painted_run(screen, plain, run)
  return painted(screen, plain, run.strong and BOLD or false, TONES[run.tone] or run.code and CYAN or false)
end

-- Each word is a list of pieces in their runs' styles. Code is one word if it fits a line, so that it can be copied.
local function words_of(inline, room)
  local words, open = {}, nil
  local function add(piece, run)
    if not open then
      open = { width = 0 }
      words[#words + 1] = open
    end
    open[#open + 1], open.width = { piece, run }, open.width + text.width(piece)
  end
  for _, run in ipairs(inline) do
    local whole = run.code and text.width(run.text) < room
    for space, piece in run.text:gmatch(whole and "( *)(.+)" or "( *)([^ ]*)") do
      if space ~= "" then open = nil end
      if piece ~= "" then add(piece, run) end
    end
  end
  return words
end

-- `first` stands before the first line, and as many spaces before the others.
local function wrapped(screen, inline, first, indent)
  first, indent = first or "", indent or #(first or "")
  local room = math.min(screen.width, WIDEST_PROSE) - indent
  local out, used = { first }, 0
  local function new_line() out[#out + 1], used = "\n" .. (" "):rep(indent), 0 end
  for _, word in ipairs(words_of(inline, room)) do
    if used > 0 and used + 1 + word.width > room then new_line() end
    if used > 0 then out[#out + 1], used = " ", used + 1 end
    for _, piece in ipairs(word) do
      local line = {}
      for character in piece[1]:gmatch(utf8.charpattern) do
        local width = text.width(character)
        if used + width > room then
          out[#out + 1], line = painted_run(screen, table.concat(line), piece[2]), {}
          new_line()
        end
        line[#line + 1], used = character, used + width
      end
      out[#out + 1] = painted_run(screen, table.concat(line), piece[2])
    end
  end
  return table.concat(out)
end

local function shell_words(command)
  local words, quote = {}, nil
  for piece in (command .. " "):gmatch("(.-) ") do
    if quote then words[#words] = words[#words] .. " " .. piece else words[#words + 1] = piece end
    for mark in piece:gsub("\\'", ""):gmatch("['\"]") do
      if not quote then quote = mark elseif quote == mark then quote = nil end
    end
  end
  return words
end

-- A command goes on after a backslash, so that it can be pasted. No word is broken.
local function continued(screen, command, indent)
  local lines = {}
  for _, word in ipairs(shell_words(command)) do
    local longer = lines[1] and lines[#lines] .. " " .. word
    if longer and indent + text.width(longer .. " \\") <= screen.width then
      lines[#lines] = longer
    else
      if longer then lines[#lines] = lines[#lines] .. " \\" end
      lines[#lines + 1] = word
    end
  end
  return table.concat(rows.map(lines, function(line) return painted(screen, line, CYAN) end), "\n" .. (" "):rep(indent))
end

local function paragraphs(list)
  return table.concat(rows.filter(list, function(paragraph) return paragraph ~= "" end), "\n\n")
end

local function measured(column, count)
  local cells, width = {}, 0
  for r = 0, count do
    cells[r] = format.join(r == 0 and column.title or column.cells[r] or "?")
    width = math.max(width, text.width(tostring(cells[r])))
  end
  local least = column.right and width or math.min(width, NARROWEST_WORDS)
  return { cells = cells, width = width, least = least, right = column.right }
end

-- Drops columns from the right until the others can fit, and then narrows the widest. Gives those dropped.
local function fit_columns(screen, columns)
  local function needed(field) return rows.sum(columns, field) + #GAP * (#columns - 1) end
  local dropped = {}
  while columns[2] and needed("least") > screen.width do table.insert(dropped, 1, table.remove(columns).cells[0]) end
  for _ = 1, needed("width") - screen.width do
    local widest = rows.max(columns, function(column) return column.width - column.least end)
    widest.width = widest.width - 1
  end
  return rows.filter(dropped, function(title) return tostring(title) ~= "" end)
end

local function grid(screen, given, count, remark)
  local columns = rows.map(given, function(column) return measured(column, count) end)
  local lines, dropped = {}, columns[1] and fit_columns(screen, columns) or {}
  for r = 0, columns[1] and count or -1 do
    local cells = {}
    for i, column in ipairs(columns) do
      local cell, out = format.shorten(column.cells[r], column.width), {}
      for n, run in ipairs(cell) do
        out[n] = r == 0 and painted(screen, run.text, FAINT) or painted_run(screen, run.text, run)
      end
      table.insert(out, column.right and 1 or #out + 1, (" "):rep(column.width - text.width(tostring(cell))))
      cells[i] = table.concat(out)
    end
    lines[r + 1] = table.concat(cells, GAP):gsub(" +$", "")
  end
  remark = format.join(remark or "", dropped[1] and { " No room for ", format.series(dropped), "." } or "")
  return paragraphs { table.concat(lines, "\n"), wrapped(screen, remark) }
end

local writers = {}

function writers.heading(screen, block)
  local heading = wrapped(screen, format.strong(block.text))
  if block.level > 2 then return heading end
  local width = math.min(screen.width, text.width(tostring(block.text)))
  return heading .. "\n" .. painted(screen, (block.level == 1 and "═" or "─"):rep(width), FAINT)
end

function writers.text(screen, block)
  return wrapped(screen, block.text)
end

writers.headline = writers.text

function writers.note(screen, block)
  return wrapped(screen, block.text, painted(screen, "! ", YELLOW), 2)
end

function writers.list(screen, block)
  local lines = {}
  for i, item in ipairs(block.items) do lines[i] = wrapped(screen, item, block.numbered and i .. ". " or "- ") end
  return table.concat(lines, "\n")
end

function writers.findings(screen, block)
  local items = {}
  for i, finding in ipairs(block.findings) do
    local number = i .. ". "
    local lines, margin = { wrapped(screen, findings.caption(finding), number) }, (" "):rep(#number)
    for _, point in ipairs(i <= (block.most or i) and finding.points or {}) do
      local label = point.name and ("%-8s"):format(point.name) or ""
      local first, indent = margin .. painted(screen, label, FAINT), #margin + #label
      lines[#lines + 1] = point.name == "More" and first .. continued(screen, tostring(point.text), indent)
        or wrapped(screen, point.text, first, indent)
    end
    items[i] = table.concat(lines, "\n")
  end
  return paragraphs(items)
end

-- Code may be copied, so nothing of it is cut, and only a command is broken.
function writers.code(screen, block)
  return (block.text:gsub("[^\n]+", function(line)
    return "  " .. (block.language == "sh" and continued(screen, line, 2) or line)
  end))
end

function writers.table(screen, block)
  block.prepare(false, block.most)
  return grid(screen, block.columns, block.count, markdown.table_remarks(block))
end

function writers.picture(screen, block)
  local columns, remark = block.picture.fallback(block.model)
  local title = wrapped(screen, format.strong(block.text or ""))
  return paragraphs { title, grid(screen, columns, #columns[1].cells, remark) }
end

---@param doc kprof.Document
---@param surroundings kprof.Surroundings
---@return string
function terminal.render(doc, surroundings)
  local screen = { width = math.max(surroundings.columns or USUAL_WIDTH, LEAST_WIDTH), colour = surroundings.colour }
  local blocks = rows.concat({ doc.name and { kind = "heading", level = 1, text = doc.name } }, markdown.blocks(doc))
  local written = paragraphs(rows.map(blocks, function(block) return writers[block.kind](screen, block) end))
  return written ~= "" and written .. "\n" or ""
end

return terminal
