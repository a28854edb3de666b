-- Writes a finished document in one of the output formats.
local output = {}

---@alias kprof.Format "md"|"html"|"json"|"text"|"lint"|"sarif"

---@class kprof.Surroundings Where the output is read.
---@field version? string kprof's
---@field columns? integer of the terminal
---@field colour? boolean
---@field folder? string the current one
---@field project? string the folder that paths are relative to, if not the current one
---@field log? string where a finding about no rule is placed
---@field raised? kprof.Finding[] what lint and SARIF list, if the document lists no findings

local WRITERS = { md = "markdown", html = "html", json = "tables", text = "terminal", lint = "lint", sarif = "sarif" }

---@param doc kprof.Document
---@param format kprof.Format
---@param surroundings? kprof.Surroundings
---@return string
function output.render(doc, format, surroundings)
  local writer = WRITERS[format]
  if not writer then error(("unknown format '%s' (known: md html json text lint sarif)"):format(format), 2) end
  return require("kprof.output." .. writer).render(doc, surroundings or {})
end

return output
