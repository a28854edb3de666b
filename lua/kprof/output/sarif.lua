-- Writes the findings as SARIF 2.1.0, for code scanning.
local json = require "kprof.output.json"
local places = require "kprof.output.places"
local text = require "kprof.output.text"

local sarif = {}

local function artifact(path)
  local uri = text.url(path)
  return path:find("^/") and { uri = "file://" .. uri } or { uri = uri, uriBaseId = "%SRCROOT%" }
end

local function result_of(placed, rule_index)
  return {
    ruleId = placed.finding.kind, ruleIndex = rule_index, level = "warning",
    -- In a message, `[a](b)` would be a link and `{0}` a placeholder.
    message = { text = placed.message:gsub("%[([^%[%]]*)%]%(", "\\[%1\\]("):gsub("[{}]", "%0%0") },
    locations = { { physicalLocation = {
      artifactLocation = artifact(placed.path), region = { startLine = placed.line, startColumn = placed.column },
    } } },
  }
end

---@param doc kprof.Document
---@param surroundings kprof.Surroundings
---@return string
function sarif.render(doc, surroundings)
  local kinds, index_of, results = {}, {}, {}
  for i, placed in ipairs(places.of(doc, surroundings)) do
    local kind = placed.finding.kind
    if not index_of[kind] then
      index_of[kind] = #kinds
      kinds[#kinds + 1] = { id = kind, shortDescription = { text = tostring(placed.finding.title) } }
    end
    results[i] = result_of(placed, index_of[kind])
  end
  local driver = { name = "kprof", version = surroundings.version, rules = kinds }
  return json.encode {
    ["$schema"] = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
    version = "2.1.0", runs = { { tool = { driver = driver }, results = results } },
  } .. "\n"
end

return sarif
