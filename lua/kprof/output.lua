-- Writes a finished document in one of the output formats.
local output = {}

local WRITERS = { md = "kprof.output.markdown", html = "kprof.output.html", json = "kprof.output.tables" }

---@param doc kprof.Document
---@param format "md"|"html"|"json"
---@return string
function output.render(doc, format)
  local writer = WRITERS[format] or error(("unknown format '%s' (known: md html json)"):format(format), 2)
  return require(writer).render(doc)
end

return output
