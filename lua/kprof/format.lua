-- Numbers in human units, and the inline values that a document's text is made of.
local rows = require "kprof.rows"
local text = require "kprof.output.text"

local format = {}

local NOT_LOGGED = "not logged"
local WIDEST_TITLE = 44

---@class kprof.Run A piece of printable text in one style.
---@field text string
---@field code? boolean
---@field strong? boolean
---@field tone? "better"|"worse"
---@field rule? table The rule that it names.

---@class kprof.Inline Styled text: a list of runs. `..` joins it to any other part.
---@field [integer] kprof.Run
---@field source? string What JSON holds for it, where that is not its text.
local Inline = {}

---@alias kprof.Part string|number|boolean|kprof.Inline|table A table is a rule, or a list of parts.

function Inline.__tostring(inline)
  if #inline == 1 then return inline[1].text end
  local texts = {}
  for i, run in ipairs(inline) do texts[i] = run.text end
  return table.concat(texts)
end

local function inline_of(run, source)
  return setmetatable({ run, source = source }, Inline)
end

---@param value any
---@return boolean
function format.is_inline(value)
  return getmetatable(value) == Inline
end

-- The rules whose names can change no more, each with how it is shown, or false until it is.
---@type table<any, kprof.Inline|false>
local settled = {}

local function has_rule_fields(value)
  return value.key ~= nil and type(value.name) == "string"
end

---@param value any
---@return boolean
function format.is_rule(value)
  if settled[value] ~= nil then return true end
  local kind = type(value)
  if kind ~= "table" and kind ~= "userdata" then return false end
  if not getmetatable(value) then return has_rule_fields(value) end
  -- Other read-only values refuse a field that they lack.
  local indexed, is_rule = pcall(has_rule_fields, value)
  if not indexed and is_rule == "not enough memory" then error(is_rule, 0) end
  return indexed and is_rule
end

---Stands in a table's cell for "does not apply".
format.none = inline_of { text = "–" }

local function is_figure(value)
  return type(value) == "number" and value - value == 0
end

local function grouped(digits)
  if #digits <= 3 then return digits end
  local sign, whole = digits:match("^(-?)(%d+)$")
  return sign .. whole:reverse():gsub("%d%d%d", "%0,"):gsub(",$", ""):reverse()
end

local function fixed(value, decimals)
  if decimals == 0 then return grouped(("%.0f"):format(value)) end
  return (decimals == 1 and "%.1f" or "%.2f"):format(value)
end

local function three_digits(value)
  local size = math.abs(value)
  return fixed(value, size >= 99.95 and 0 or size >= 9.995 and 1 or 2)
end

-- `units` are { name, size, the amount from which the next unit takes over }.
local function in_unit(value, units)
  local size = math.abs(value)
  for i = 1, #units do
    local unit = units[i]
    if not unit[3] or size / unit[2] < unit[3] then return value / unit[2], unit[1] end
  end
end

local TIME = { { "ns", 1e-9, 999.5 }, { "µs", 1e-6, 999.5 }, { "ms", 1e-3, 999.5 }, { "s", 1, 599.5 },
  { "min", 60, 119.5 }, { "h", 3600 } }
local SIZE = { { "B", 1, 999.5 }, { "kB", 1e3, 999.5 }, { "MB", 1e6, 999.5 }, { "GB", 1e9, 999.5 }, { "TB", 1e12 } }

-- A figure's formatter also takes nil and inline values, so that callers need not test for them.
local function figure(write)
  return function(value, ...)
    if is_figure(value) then return write(value, ...) end
    return (value == nil or type(value) == "number") and NOT_LOGGED or tostring(value)
  end
end

---"12.3 ms"; "~12 ms" if `rough`, for a time under twice its error.
---@type fun(seconds: number?, rough: boolean?): string
format.seconds = figure(function(seconds, rough)
  if seconds == 0 then return rough and "~0" or "0" end
  local amount, unit = in_unit(seconds, TIME)
  if rough then return "~" .. fixed(amount, math.abs(amount) < 1 and 1 or 0) .. " " .. unit end
  return three_digits(amount) .. " " .. unit
end)

---"1,234"; with a noun, "1 attempt" or "1,234 attempts".
---@type fun(count: number?, noun: string?, plural: string?): string
format.count = figure(function(count, noun, plural)
  local digits = math.type(count) == "integer" and grouped(tostring(count)) or fixed(count, 0)
  if not noun then return digits end
  return digits .. " " .. (digits == "1" and noun or plural or noun .. "s")
end)

---A whole number as a count, any other to three digits.
---@type fun(number: number?): string
format.number = figure(function(number)
  if math.type(number) == "integer" then return grouped(tostring(number)) end
  if number == math.floor(number) then return format.count(number) end
  if math.abs(number) >= 1 then return three_digits(number) end
  return ("%.3g"):format(number)
end)

---"1.50 MB", in powers of 1,000.
---@type fun(bytes: number?): string
format.bytes = figure(function(bytes)
  local amount, unit = in_unit(bytes, SIZE)
  return (unit == "B" and fixed(amount, 0) or three_digits(amount)) .. " " .. unit
end)

---"12.5%" for 0.125, or for 1 and 8.
---@type fun(part: number?, whole: number?): string
format.percent = figure(function(part, whole)
  if whole == 0 then return tostring(format.none) end
  local percent = 100 * (part / (whole or 1))
  if not is_figure(percent) then return NOT_LOGGED end
  if percent > 0 and percent < 0.05 then return "<0.1%" end
  if percent >= 99.95 and percent < 100 - 1e-9 then return ">99.9%" end
  return fixed(percent, (percent == 0 or math.abs(percent) >= 99.95) and 0 or 1) .. "%"
end)

---Text in a fixed-width face: names, terms, flags.
---@param value any
---@return kprof.Inline
function format.code(value)
  if value == nil then return format.join(nil) end
  local source = format.is_rule(value) and value.name or tostring(value)
  return inline_of({ text = text.line(source), code = true }, source)
end

---"tally.k:12" for "/home/me/tally.k:12:8".
---@param location string?
---@return kprof.Inline
function format.location(location)
  if type(location) ~= "string" then return format.join(location) end
  local base = location:match("^.*[/\\](.+)$") or location
  return inline_of({ text = text.line(base:match("^(.*:%d+):%d+$") or base), code = true }, location)
end

local function plain_name(rule)
  return rule.name == rule.location and format.location(rule.name)[1].text or text.line(rule.name)
end

---@type fun(name: string): boolean
local function is_shared() return false end

---Takes the rules that were tried, once all is read. One that would read the same as another is shown with its id.
---@param rules table[]
function format.tell_apart(rules)
  for _, rule in ipairs(rules) do settled[rule] = false end
  local counts
  function is_shared(name)
    if not counts then
      counts = {}
      for _, known in ipairs(rows.map(rules, plain_name)) do counts[known] = (counts[known] or 0) + 1 end
    end
    return (counts[name] or 0) > 1
  end
end

local function short_id(rule, name)
  return is_shared(name) and rule.id ~= "UNKNOWN" and text.line(rule.key:sub(1, 7)) or nil
end

---What to type for a rule: its label, else its file and line, or its id if those name another rule too.
---@param rule table
---@return string
function format.rule_word(rule)
  local name = plain_name(rule)
  return short_id(rule, name) or name
end

local function rule_as_inline(rule)
  local name = plain_name(rule)
  local title = (rule.name == rule.location or not (rule.label or rule.location)) and rule.title
  local shown, aside = name, short_id(rule, name)
  if title then
    shown, aside = text.shorten(text.line(title), WIDEST_TITLE), aside and name .. ", " .. aside or name
  end
  return inline_of({ text = aside and ("%s (%s)"):format(shown, aside) or shown, code = true, rule = rule }, rule.name)
end

---A rule's label, else its title with its file and line. In HTML it links to the rule's details.
---@param rule table|string|nil
---@return kprof.Inline
function format.rule(rule)
  if settled[rule] then return settled[rule] end
  if not format.is_rule(rule) then return format.is_inline(rule) and rule or format.code(rule) end
  local inline = rule_as_inline(rule)
  if settled[rule] == false then settled[rule] = inline end
  return inline
end

local function append(inline, part)
  if type(part) == "string" then
    inline[#inline + 1] = { text = text.line(part) }
  elseif getmetatable(part) == Inline then
    for i = 1, #part do inline[#inline + 1] = part[i] end
  elseif format.is_rule(part) then
    inline[#inline + 1] = format.rule(part)[1]
  elseif type(part) == "table" and not (getmetatable(part) or {}).__tostring then
    for i = 1, #part do append(inline, part[i]) end
  elseif type(part) == "boolean" then
    inline[#inline + 1] = { text = part and "yes" or "no" }
  else
    inline[#inline + 1] = { text = text.line(format.number(part)) }
  end
  return inline
end

---The parts as one inline value, with nothing put between them.
---@param ... kprof.Part
---@return kprof.Inline
function format.join(...)
  local inline, parts = setmetatable({}, Inline), { ... }
  for i = 1, select("#", ...) do append(inline, parts[i]) end
  return inline
end
Inline.__concat = format.join

local function changed(run, field, value)
  local copy = { text = run.text, code = run.code, rule = run.rule, strong = run.strong, tone = run.tone }
  copy[field] = value
  return copy
end

local function style(field, value)
  return function(...)
    local inline = format.join(...)
    for i, run in ipairs(inline) do inline[i] = changed(run, field, value) end
    return inline
  end
end

---@type fun(...: kprof.Part): kprof.Inline
format.strong = style("strong", true)

---A change for the better or the worse: green or red, where there is colour.
---@type fun(...: kprof.Part): kprof.Inline
format.better = style("tone", "better")
---@type fun(...: kprof.Part): kprof.Inline
format.worse = style("tone", "worse")

---"a, b and c".
---@param parts kprof.Part[]
---@param conjunction? string "and" unless given
---@return kprof.Inline
function format.series(parts, conjunction)
  local inline = format.join()
  for i, part in ipairs(parts) do
    if i > 1 then append(inline, i < #parts and ", " or " " .. (conjunction or "and") .. " ") end
    append(inline, part)
  end
  return inline
end

---The part cut to `most` columns, the last of them an ellipsis.
---@param part kprof.Part
---@param most integer
---@return kprof.Inline
function format.shorten(part, most)
  local whole = format.is_inline(part) and part or format.join(part)
  if #whole == 1 and #whole[1].text <= most then return whole end
  local plain = tostring(whole)
  local short = #plain > most and text.shorten(plain, most) or plain
  if short == plain then return whole end
  local inline, room = format.join(), #short - #"…"
  for i, run in ipairs(whole) do
    if #run.text > room then
      inline[i] = changed(run, "text", short:sub(-room - #"…"))
      break
    end
    inline[i], room = run, room - #run.text
  end
  return inline
end

return format
