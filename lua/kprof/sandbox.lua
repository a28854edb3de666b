-- Takes away what would let a script reach outside the engine, or outlast its instruction budget.
-- luacheck: globals io os debug dofile loadfile print warn load xpcall setmetatable package string
local load_any, set_any_metatable = load, setmetatable

-- A script that could change the metatables of the engine's values could give them finalizers.
for _, value in pairs(debug.getregistry()) do
  if type(value) == "table" and rawget(value, "__name") then value.__metatable = { __name = value.__name } end
end

for _, library in ipairs { "io", "os", "debug" } do
  _G[library], package.loaded[library] = nil, nil
end
dofile, loadfile, print, warn, string.dump = nil, nil, nil, nil, nil
package.loadlib, package.searchpath, package.path, package.cpath = nil, nil, "", ""

-- The first two find the modules that are compiled in.
for position = #package.searchers, 3, -1 do package.searchers[position] = nil end

-- Made-up bytecode can corrupt memory.
function load(chunk, name, _, ...)
  return load_any(chunk, name, "t", ...)
end

-- Lua does not count instructions in finalizers, nor in a handler of the error that the count raises.
function setmetatable(object, metatable)
  if type(metatable) == "table" and rawget(metatable, "__gc") ~= nil then
    error("the sandbox allows no finalizers", 2)
  end
  return set_any_metatable(object, metatable)
end

function xpcall(body, handler, ...)
  local results = table.pack(pcall(body, ...))
  if results[1] then return table.unpack(results, 1, results.n) end
  return false, handler(results[2])
end
