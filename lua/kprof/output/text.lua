-- Turns any bytes into text that is safe to print, and measures it.
local text = {}

-- Ranges of code points, as { first, last, first, last, … } in rising order.
-- Controls, direction overrides, line separators and other characters that act without showing.
local UNSEEN = {
  0x00, 0x08, 0x0B, 0x1F, 0x7F, 0x9F, 0xAD, 0xAD, 0x61C, 0x61C, 0x200B, 0x200F, 0x2028, 0x202E, 0x2060, 0x206F,
  0xFEFF, 0xFEFF, 0xFFF9, 0xFFFB, 0xFFFE, 0xFFFF, 0xE0000, 0xE007F,
}
local COMBINING = {
  0x300, 0x36F, 0x483, 0x489, 0x591, 0x5BD, 0x610, 0x61A, 0x64B, 0x65F, 0x1160, 0x11FF, 0x1AB0, 0x1AFF,
  0x1DC0, 0x1DFF, 0x20D0, 0x20FF, 0x3099, 0x309A, 0xFE00, 0xFE0F, 0xFE20, 0xFE2F, 0xE0100, 0xE01EF,
}
local WIDE = {
  0x1100, 0x115F, 0x2E80, 0x303E, 0x3041, 0xA4CF, 0xAC00, 0xD7A3, 0xF900, 0xFAFF, 0xFE30, 0xFE6F, 0xFF01, 0xFF60,
  0xFFE0, 0xFFE6, 0x1F300, 0x1F64F, 0x1F680, 0x1F6FF, 0x1F900, 0x1FAFF, 0x20000, 0x3FFFD,
}

local function within(ranges, code)
  for i = 1, #ranges, 2 do
    if code <= ranges[i + 1] then return code >= ranges[i] end
  end
  return false
end

local function code_width(code)
  return within(COMBINING, code) and 0 or within(WIDE, code) and 2 or 1
end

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
        out[#out + 1] = within(UNSEEN, code) and for_code(code) or character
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

---The same on one line, with each run of white space as one space.
---@param bytes string
---@return string
function text.line(bytes)
  if (is_ascii(bytes) or is_ascii(simplified(bytes))) and not bytes:find("  ", 1, true) then return bytes end
  return (text.lines(bytes):gsub("[\t\n ]+", " "))
end

---The columns that a printable line takes in a terminal.
---@param line string
---@return integer
function text.width(line)
  if is_ascii(line) then return #line end
  line = simplified(line)
  if is_ascii(line) then return #line end
  local width = 0
  for _, code in utf8.codes(line) do width = width + code_width(code) end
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
    width = width + math.max(1, code_width(code))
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

return text
