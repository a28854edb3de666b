-- Errors in how a script calls the document builder, reported at the script's own line.
local misuse = {}

local Misuse = {}

---Fails the builder's method under way unless `holds`.
---@generic T
---@param holds T
---@param message string A format for the arguments.
---@return T
function misuse.check(holds, message, ...)
  return holds or error(setmetatable({ message = message:format(...) }, Misuse))
end

local word_sets = setmetatable({}, { __index = function(sets, words)
  local set = {}
  for word in words:gmatch("%S+") do set[word] = true end
  sets[words] = set
  return set
end })

---Fails on a key that is not among the words of `known`: most likely it is mistyped.
---@param options any
---@param known string
function misuse.check_options(options, known)
  misuse.check(type(options) == "table", "expected a table of options (%s), got %s", known, type(options))
  local is_known, unknown = word_sets[known], nil
  for key in pairs(options) do
    if not is_known[key] and type(key) == "string" then unknown = unknown and unknown < key and unknown or key end
  end
  if unknown then misuse.check(false, "unknown option '%s' (known: %s)", unknown, known) end
end

---Wraps a method of `class`, so that its failed checks name the line that called it.
---@param class table
---@param name string
---@param method function
---@return function
function misuse.guard(class, name, method)
  return function(self, ...)
    if getmetatable(self) ~= class then error(("write doc:%s, with a colon"):format(name), 2) end
    local ok, result = pcall(method, self, ...)
    if ok then return result end
    if getmetatable(result) == Misuse then error(("doc:%s: %s"):format(name, result.message), 2) end
    error(result, 0)
  end
end

return misuse
