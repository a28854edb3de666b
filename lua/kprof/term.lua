---@meta
-- luacheck: no unused
-- Annotations for terms, which the engine implements. docs/terms.md has the details.

---@class kprof.Term A term from the log. Each method gives nil where the text is not a term.
local Term = {}

---@return integer? nodes
function Term:size() end

---@return integer? nodes on the longest path from the root
function Term:depth() end

---@param cell? string Gives the head of that cell's content instead.
---@return string? name as `_+Int_`, `#token` or `#variable`
function Term:head(cell) end

---@param name string as "k" or "<k>"
---@return kprof.Term? content
function Term:cell(name) end

---@return table<string, integer>? sizes of each cell's content
---@return table<string, integer>? own the same without nested cells
function Term:cells() end

---@param most? integer bytes; 200 unless given
---@return string? text in K's notation
function Term:show(most) end

---@return table<string, integer>? occurrences
function Term:symbols() end

---@return table<string, integer>? occurrences
function Term:variables() end

---@return kprof.Term[]? parts A symbol's arguments, or the terms in a message.
function Term:parts() end

---@return string text as it stands in the log
function Term:text() end

---@class kprof.CellWatch Follows the cells of a configuration from step to step.
local CellWatch = {}

---@param subject kprof.Span|kprof.Term
---@param ... string cells, as "<k>"
---@return { cell: string, size: integer, growth: integer }[]? changes
---@return integer? size of the whole term
---@return string? ... the head of each cell asked for
function CellWatch:update(subject, ...) end

---Makes the next update a first one again.
function CellWatch:forget() end
