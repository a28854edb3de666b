-- Turns any bytes into text that is safe to print, and measures it.
local describe = require "kprof.unicode"

local text = {}

-- Controls, direction overrides, line separators and other characters that act without showing.
local UNSEEN = { Cc = true, Cf = true, Cn = true, Zl = true, Zp = true }

-- Reports are full of µ, dashes, arrows and blocks: all printable, and one column wide. This puts a letter for each.
local function simplified(bytes)
  return (bytes:gsub("\xC2[\xB0-\xBF]", "x"):gsub("\xE2\x80[\x90-\xA7]", "x"):gsub("\xE2[\x86-\xB9][\x80-\xBF]", "x"))
end

local function is_ascii(bytes)
  return bytes:find("^[ -~]*$")
end

---Replaces each byte that is not UTF-8, and each character that acts without showing, by what a function gives for it.
---@param bytes string
---@param for_byte fun(byte: integer): string
---@param for_code fun(code: integer): string
---@return string
function text.replace_unsafe(bytes, for_byte, for_code)
  return (bytes:gsub("[^\t\n -~]+", function(run)
    local out, at = {}, 1
    while at <= #run do
      if utf8.len(run, at, at) then
        local code = utf8.codepoint(run, at)
        local character = utf8.char(code)
        out[#out + 1] = UNSEEN[select(2, describe(code))] and for_code(code) or character
        at = at + #character
      else
        out[#out + 1] = for_byte(run:byte(at))
        at = at + 1
      end
    end
    return table.concat(out)
  end))
end

local function spell_byte(byte)
  return ("\\x%02x"):format(byte)
end

local function spell_code(code)
  return code < 0x80 and spell_byte(code) or ("\\u{%x}"):format(code)
end

---Printable lines: whatever is unsafe is spelled out, as `\x1b`.
---@param bytes string
---@return string
function text.lines(bytes)
  return text.replace_unsafe((bytes:gsub("\r\n", "\n")), spell_byte, spell_code)
end

-- Most texts are a script's own words or a rule's name, and come again and again.
local LONGEST_REMEMBERED, MOST_REMEMBERED = 120, 20000
local remembered, remembered_count = {}, 0

---The same on one line, with each run of white space as one space.
---@param bytes string
---@return string
function text.line(bytes)
  local line = remembered[bytes]
  if line then return line end
  local is_plain = (is_ascii(bytes) or is_ascii(simplified(bytes))) and not bytes:find("  ", 1, true)
  line = is_plain and bytes or text.lines(bytes):gsub("[\t\n ]+", " ")
  if #bytes > LONGEST_REMEMBERED then return line end
  if remembered_count == MOST_REMEMBERED then remembered, remembered_count = {}, 0 end
  remembered[bytes], remembered_count = line, remembered_count + 1
  return line
end

---The columns that a printable line takes in a terminal.
---@param line string
---@return integer
function text.width(line)
  if is_ascii(line) then return #line end
  local width = 0
  for _, code in utf8.codes(line) do width = width + describe(code) end
  return width
end

---A printable line cut to `most` columns, the last of them an ellipsis.
---@param line string
---@param most integer
---@return string
function text.shorten(line, most)
  if is_ascii(line) then return #line > most and line:sub(1, math.max(most - 1, 0)) .. "…" or line end
  local width, cut = 0, nil
  for at, code in utf8.codes(line) do
    -- Combining marks count too, or a run of them would have no bound.
    width = width + math.max(1, (describe(code)))
    if width >= most then cut = cut or at end
    if width > most then return line:sub(1, cut - 1) .. "…" end
  end
  return line
end

local ENTITIES = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;", ["'"] = "&#39;" }

---Printable text as HTML, for an element's content or a quoted attribute.
---@param printable string
---@return string
function text.html(printable)
  return (printable:gsub("[&<>\"']", ENTITIES))
end

---@param bytes string
---@return string # As a path or a query in an address.
function text.url(bytes)
  return (bytes:gsub("[^%w/._~-]", function(byte) return ("%%%02X"):format(byte:byte()) end))
end

return text
