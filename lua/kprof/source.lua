-- A rule's lines in its K file.
local text = require "kprof.output.text"

local source = {}

local MOST_LINES = 30
local LONGEST_LINE = 200
local LARGEST_FILE = 1 << 24

-- The file as it is named, then beside the definition, its kompiled folder, or the log.
local function places_of(file, profile)
  local places = { file }
  local base = file:match("[^/]*$")
  for _, beside in ipairs { profile.definition or "", profile.inputs[1] and profile.inputs[1].name } do
    local folder = beside:match("^.*/") or "./"
    table.move({ folder .. file, folder .. "../" .. file, folder .. base }, 1, 3, #places + 1, places)
  end
  return places
end

local function lines_of(file, profile)
  for _, path in ipairs(places_of(file, profile)) do
    local handle <close> = io.open(path, "rb")
    local content = handle and handle:read(LARGEST_FILE)
    if content then
      local lines = {}
      for line in content:gmatch("([^\n]*)\n?") do lines[#lines + 1] = line end
      return lines
    end
  end
  return {}
end

local function without_common_indent(lines)
  local indent = math.huge
  for _, line in ipairs(lines) do indent = math.min(indent, line:find("%S") or indent) end
  for i, line in ipairs(lines) do
    line = line:sub(indent == math.huge and 1 or indent):gsub("\r$", "")
    lines[i] = text.shorten(text.lines(line), LONGEST_LINE)
  end
  return table.concat(lines, "\n")
end

---A function that gives a rule's source, or nil without its file or in the sandbox. It reads each file once.
---@param profile kprof.Profile
---@return fun(rule: kprof.Rule): string?
function source.reader(profile)
  local files = {}
  return function(rule)
    -- A log chooses these paths, so nothing but K sources may get into a report.
    local file = rule.file
    if not (io and rule.line and file and (file:find("^%Z*%.k$") or file:find("^%Z*%.md$"))) then return nil end
    files[file] = files[file] or lines_of(file, profile)
    local lines, last = files[file], rule.end_line or rule.line
    if rule.line < 1 or last < rule.line or last > #lines then return nil end
    local shown = table.move(lines, rule.line, math.min(last, rule.line + MOST_LINES - 1), 1, {})
    return without_common_indent(shown) .. (last - rule.line >= MOST_LINES and "\n…" or "")
  end
end

return source
