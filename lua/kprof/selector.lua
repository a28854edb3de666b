-- Turns a script's choice of spans into the form that the engine takes.
local selector = {}

---@alias kprof.Kinds string|string[]
---@alias kprof.Where table<string, string|number|boolean|(string|number)[]>

---@param kinds kprof.Kinds?
---@return string?
local function kind_list(kinds)
  if type(kinds) == "table" then return table.concat(kinds, ",") end
  return kinds
end

---@param kinds kprof.Kinds?
---@param where kprof.Where
---@return table selector for the engine
function selector.compile(kinds, where)
  local compiled = { of = kind_list(kinds), inside = kind_list(where.inside --[[@as kprof.Kinds?]]) }
  local fields = {}
  for field in pairs(where) do
    if type(field) == "string" and field ~= "inside" then fields[#fields + 1] = field end
  end
  table.sort(fields)
  for _, field in ipairs(fields) do
    local values = type(where[field]) == "table" and where[field] or { where[field] }
    for _, value in ipairs(values) do compiled[#compiled + 1] = { field, value } end
  end
  return compiled
end

return selector
