-- Scripts' typed options, from the words after `--`. Scripts that declare the same name share its value.
local options = {}

---@class kprof.Option
---@field [1] string its name; `max_depth` is written --max-depth
---@field type "string"|"integer"|"number"|"boolean"|"pattern"|nil by its default unless given
---@field about string?
---@field default any
---@field choices string[]?
---@field repeated boolean? its value is the list of all that were given
---@field required boolean?

---@type string[]
local words = {}
---@type table<integer, boolean>
local understood = {}
---@type string[]
local unmet = {}

---@param problem string
local function refuse(problem, ...)
  error({ usage = problem:format(...) })
end

-- Lua finds a fault in a pattern only when a match gets that far, so escapes, sets and groups are checked here.
---@param text string
---@return boolean
local function is_pattern(text)
  local bare = text:gsub("%%b..", "x"):gsub("%%[^%d]", "x"):gsub("%[%^?.[^%]]*%]", "x")
  return not bare:find("[%%[]") and not bare:gsub("%b()", ""):find("[()]")
end

---@type table<string, { noun: string, read: fun(text: string): any }>
local TYPES = {
  string = { noun = "TEXT", read = function(text) return text end },
  pattern = { noun = "PATTERN", read = function(text) return is_pattern(text) and text or nil end },
  integer = { noun = "N", read = function(text) return math.tointeger(tonumber(text) or 0.5) end },
  number = { noun = "NUMBER", read = tonumber },
  boolean = { noun = "true|false", read = function(text) return ({ ["true"] = true, ["false"] = false })[text] end },
}

---@param option kprof.Option
---@return string
local function type_of(option)
  if option.type then return option.type end
  if math.type(option.default) == "integer" then return "integer" end
  return TYPES[type(option.default)] and type(option.default) or "string"
end

---@param option kprof.Option
---@return string
local function flag_of(option)
  return "--" .. option[1]:gsub("_", "-")
end

---@param option kprof.Option
---@return string
local function noun_of(option)
  return option.choices and table.concat(option.choices, "|") or TYPES[type_of(option)].noun
end

---@param option kprof.Option
---@param text string?
local function read(option, text)
  if text == nil then refuse("%s needs a value: %s", flag_of(option), noun_of(option)) end
  local value = TYPES[type_of(option)].read(text)
  local allowed = value ~= nil and not option.choices
  for _, choice in ipairs(option.choices or {}) do allowed = allowed or choice == value end
  if not allowed then
    local wanted = type_of(option) == "pattern" and "a Lua pattern" or noun_of(option)
    refuse("%s takes %s, not '%s'", flag_of(option), wanted, text)
  end
  return value
end

---@param option kprof.Option
---@return any[] values
local function given(option)
  local flag, values = flag_of(option), {}
  for at, word in ipairs(words) do
    local name, text = word:match("^(%-%-[^=]+)=(.*)$")
    if word == flag and type_of(option) == "boolean" then
      text = "true"
    elseif word == flag then
      text, understood[at + 1] = words[at + 1], true
    end
    if word == flag or name == flag then
      understood[at] = true
      values[#values + 1] = read(option, text)
    end
  end
  return values
end

---@param arguments string[]
function options.set_words(arguments)
  words = arguments
end

---@param declared kprof.Option[]
---@return table<string, any> values
function options.parse(declared)
  local values = {}
  for _, option in ipairs(declared) do
    if type(option[1]) ~= "string" or not TYPES[type_of(option)] then
      error("an option starts with its name, and its type is string, pattern, integer, number or boolean", 3)
    end
    local found = given(option)
    if #found == 0 then
      values[option[1]] = option.default
      if option.repeated and option.default == nil then values[option[1]] = {} end
      if option.required then unmet[#unmet + 1] = flag_of(option) .. " " .. noun_of(option) end
    elseif option.repeated then
      values[option[1]] = found
    else
      values[option[1]] = found[#found]
    end
  end
  return values
end

---@return string? word the first that no script has taken
function options.unread()
  for at, word in ipairs(words) do
    if not understood[at] then return word end
  end
end

---Once all scripts are loaded: refuses words that none took, and required options that are not there.
function options.check()
  local word = options.unread()
  if word then refuse("no script has the option '%s'; '-- --help' lists their options", word) end
  if unmet[1] then refuse("the script needs an option, after the logs: -- %s", unmet[1]) end
end

---@param declared kprof.Option[]
---@return string[] lines
function options.describe(declared)
  local lines = {}
  for _, option in ipairs(declared) do
    local usage = flag_of(option) .. (type_of(option) == "boolean" and "" or " " .. noun_of(option))
    local remark = option.required and " (required)" or option.repeated and " (repeatable)"
      or option.default and (" (%s)"):format(option.default) or ""
    local gap = #usage <= 22 and (" "):rep(24 - #usage) or "\n" .. (" "):rep(26)
    lines[#lines + 1] = "  " .. usage .. gap .. (option.about or "") .. remark
  end
  return lines
end

return options
