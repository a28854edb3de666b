-- Writes values as JSON. lua-cjson would round floats and has no stable key order.
local format = require "kprof.format"
local text = require "kprof.output.text"

local json = {}

local ESCAPES = { ['"'] = '\\"', ["\\"] = "\\\\", ["\n"] = "\\n", ["\t"] = "\\t" }
local DEEPEST = 32

local function replacement()
  return "\u{FFFD}"
end

local function escape_code(code)
  if code <= 0xFFFF then return ("\\u%04x"):format(code) end
  return ("\\u%04x\\u%04x"):format(0xD800 + (code - 0x10000 >> 10), 0xDC00 + (code & 0x3FF))
end

local function quote(bytes)
  return '"' .. text.replace_unsafe(bytes:gsub('["\\\n\t]', ESCAPES), replacement, escape_code) .. '"'
end

local function number(value)
  if math.type(value) == "integer" then return tostring(value) end
  if value ~= value or math.abs(value) == math.huge then return "null" end
  local digits = ("%.15g"):format(value)
  return tonumber(digits) == value and digits or ("%.17g"):format(value)
end

---What stands for a value in JSON and in sorting: a rule's name, an inline value's text, nil for `format.none`.
---@param value any
---@return any
function json.plain(value)
  if type(value) ~= "table" and type(value) ~= "userdata" then return value end
  if rawequal(value, format.none) then return nil end
  if format.is_inline(value) then return value.source or tostring(value) end
  if format.is_rule(value) then return value.name end
  return type(value) == "userdata" and tostring(value) or value
end

local function encode(value, depth)
  value = json.plain(value)
  if type(value) == "string" then return quote(value) end
  if type(value) == "number" then return number(value) end
  if type(value) == "boolean" then return tostring(value) end
  if type(value) ~= "table" then return "null" end
  if depth > DEEPEST then error("a cell holds a table that is nested too deeply, or holds itself", 0) end
  local items = {}
  if #value > 0 or pairs(value)(value) == nil then
    for i = 1, #value do items[i] = encode(value[i], depth + 1) end
    return "[" .. table.concat(items, ", ") .. "]"
  end
  for key, item in pairs(value) do
    items[#items + 1] = quote(tostring(json.plain(key))) .. ": " .. encode(item, depth + 1)
  end
  table.sort(items)
  return "{" .. table.concat(items, ", ") .. "}"
end

---@param value any
---@return string
function json.encode(value)
  return encode(value, 1)
end

return json
