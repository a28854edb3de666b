-- Writes the findings as a compiler writes warnings, for editors.
local places = require "kprof.output.places"
local text = require "kprof.output.text"

local lint = {}

---@param doc kprof.Document
---@param surroundings kprof.Surroundings
---@return string
function lint.render(doc, surroundings)
  local lines = {}
  for i, placed in ipairs(places.of(doc, surroundings)) do
    lines[i] = ("%s:%d:%d: %s [%s]\n"):format(text.line(placed.path), placed.line, placed.column, placed.message,
      text.line(placed.finding.kind))
  end
  return table.concat(lines)
end

return lint
