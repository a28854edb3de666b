-- The findings that lint and SARIF list, each with its place in the project.
local findings = require "kprof.document.findings"
local format = require "kprof.format"
local outline = require "kprof.document.outline"
local rows = require "kprof.rows"

local places = {}

---@class kprof.PlacedFinding
---@field finding kprof.ShownFinding
---@field message string
---@field path string Relative to the project, or absolute if it lies outside.
---@field line integer
---@field column integer

local function exists(path)
  local file <close> = io and io.open(path, "rb")
  return file ~= nil
end

-- Without `.`, `..` and doubled slashes.
local function normal(path)
  local names = {}
  for name in path:gmatch("[^/]+") do
    if name == ".." and names[1] and names[#names] ~= ".." then
      names[#names] = nil
    elseif name ~= "." then
      names[#names + 1] = name
    end
  end
  return (path:find("^/") and "/" or "") .. table.concat(names, "/")
end

local function within(path, project)
  local prefix = project:gsub("/?$", "/", 1)
  return path:sub(1, #prefix) == prefix and path:sub(#prefix + 1) or nil
end

-- A definition has the paths of the machine that compiled it. The project's file is the longest ending that is there.
local function source_path(path, project)
  path = normal(path)
  local inside = within(path, project)
  if inside then return inside end
  if path:find("^/") and exists(path) then return path end
  for from in ("/" .. path):gmatch("()/%f[^/]") do
    if exists(project .. "/" .. path:sub(from)) then return path:sub(from) end
  end
  return path
end

local function log_path(surroundings, project)
  local path = surroundings.log or "-"
  path = normal(path:find("^/") and path or (surroundings.folder or ".") .. "/" .. path)
  local up = ""
  while project:find("^/.") and not within(path, project) do project, up = normal(project .. "/.."), up .. "../" end
  return up .. (within(path, project) or path)
end

local function listed(doc, surroundings)
  local all
  outline.walk(doc.blocks, function(block) all = block.findings and rows.concat(all or {}, block.findings) or all end)
  return all or rows.map(surroundings.raised or {}, findings.copy)
end

---A finding about no place in a K file stands at the first line of the log.
---@param doc kprof.Document
---@param surroundings kprof.Surroundings
---@return kprof.PlacedFinding[]
function places.of(doc, surroundings)
  local project = surroundings.project or surroundings.folder or "."
  return rows.map(listed(doc, surroundings), function(finding)
    -- A rule that a request added is at `<add-module>`, which is no file.
    local file, line, column = tostring(finding.location):match("^([^<]%Z-):(%d+):?(%d*)$")
    local function place(digits) return math.max(1, math.tointeger(tonumber(digits or "")) or 1) end
    local subject = finding.subject and tostring(finding.subject)
    local unsaid = subject and not tostring(finding.text):find(subject, 1, true)
    local message = format.join(finding.title, unsaid and { ": ", subject } or "", ". ", finding.text)
    return { finding = finding, message = tostring(message), line = place(line), column = place(column),
      path = file and source_path(file, project) or log_path(surroundings, project) }
  end)
end

return places
