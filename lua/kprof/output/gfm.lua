-- Writes inline values as GitHub-flavoured Markdown that means just its text.
--
-- A word that Markdown would act on goes into a code span. That reads better raw than backslashes do, and it is the
-- only thing that stops GitHub from making mentions, issue links, emoji and formulas.
local format = require "kprof.format"

local gfm = {}

local SPACE = (" "):byte()
local ACTIVE = { "[\\`%[%]$@]", "&#?%w+;", "#%d", "^#+$", "://", "www%.", ":[%w_+-]+:" }

-- A quick test that most text fails: whether any word of it could be active.
local function is_suspect(text)
  return not text:find("^[^\\`%[%]$@&#:*<~_]*$") or text:find("www.", 1, true)
end

-- `closed` says that white space or the end follows, so that no later run can complete a tag.
local function is_active(word, closed)
  if not is_suspect(word) then return false end
  for _, pattern in ipairs(ACTIVE) do
    if word:find(pattern) then return true end
  end
  if word:find("^%(?~%d[%d.,]*$") or closed and word:find("^%(?<[%d=][%d.,%%)]*$") then return false end
  return word:find("[*<~]") ~= nil or word:gsub("%f[_]_+%f[%w]", "\0"):gsub("%w%z", ""):find("[%z_]") ~= nil
end

-- Appends a run, as part of the last one if their styles are the same.
local function add(runs, text, code, strong, link)
  local last = runs[#runs]
  if text == "" then return end
  if last and last.code == code and last.strong == strong and last.link == link then
    last.text = last.text .. text
  else
    runs[#runs + 1] = { text = text, code = code, strong = strong, link = link }
  end
end

-- A tone becomes a link too, which the page then makes a colour.
local function link_for(run, link_of)
  return link_of and (run.rule and link_of(run.rule) or run.tone and "#:" .. run.tone) or nil
end

-- Markdown has no white space at the edges of a line or of emphasis, so it is moved out of every style.
local function spaced_runs(inline, link_of)
  local runs, space, strong_before = {}, false, false
  for _, run in ipairs(inline) do
    local core, strong = run.text:gsub("^ ", ""):gsub(" $", ""), run.strong or false
    space = space or run.text:find("^ ") ~= nil
    if core ~= "" then
      if space and #runs > 0 then add(runs, " ", false, strong and strong_before) end
      add(runs, core, run.code or false, strong, link_for(run, link_of))
      space, strong_before = run.text:find(" $") ~= nil, strong
    end
  end
  return runs
end

-- `**` only counts at the edge of a word; emphasis inside one is dropped.
local function without_inner_emphasis(runs)
  local kept, first = {}, 1
  while first <= #runs do
    local last = first
    while runs[last + 1] and runs[last + 1].strong == runs[first].strong do last = last + 1 end
    local before, after = runs[first - 1], runs[last + 1]
    -- Bytes C2, E1, E2 and E3 start the other spaces of Unicode.
    local strong = runs[first].strong and (not before or before.text:find("[ (]$") ~= nil)
      and (not after or after.text:find("^[ .,:;!?)]") ~= nil) and not runs[first].text:find("^[\xC2\xE1-\xE3]")
      and not runs[last].text:find("[\xC2\xE1-\xE3][\x80-\xBF]+$")
    for i = first, last do add(kept, runs[i].text, runs[i].code, strong, runs[i].link) end
    first = last + 1
  end
  return kept
end

local function with_active_words_as_code(runs)
  local safe = {}
  for i, run in ipairs(runs) do
    if run.code or not is_suspect(run.text) then
      add(safe, run.text, run.code, run.strong, run.link)
    else
      local plain_from = 1
      for from, word, after in run.text:gmatch("()([^ ]+)()") do
        if is_active(word, after <= #run.text or i == #runs) then
          add(safe, run.text:sub(plain_from, from - 1), false, run.strong, run.link)
          word = word:match("^(.+)[.,:]$") or word
          add(safe, word, true, run.strong, run.link)
          plain_from = from + #word
        end
      end
      add(safe, run.text:sub(plain_from), false, run.strong, run.link)
    end
  end
  return safe
end

---A run of backticks longer than any in the text.
---@param text string
---@param least integer
---@return string
function gfm.fence(text, least)
  for ticks in text:gmatch("`+") do least = math.max(least, #ticks + 1) end
  return ("`"):rep(least)
end

local function linked(written, link)
  return "[" .. written .. "](" .. link .. ")"
end

local function code_span(text)
  if not text:find("`", 1, true) then return "`" .. text .. "`" end
  local fence = gfm.fence(text, 1)
  local gap = (text:find("^`") or text:find("`$")) and " " or ""
  return fence .. gap .. text .. gap .. fence
end

---@param inline kprof.Inline
---@param link_of? fun(rule: table): string? Where a rule's name links to.
---@return string
function gfm.inline(inline, link_of)
  local only = #inline == 1 and not inline[1].strong and inline[1]
  if only and only.text:find("^[^ ]") and only.text:byte(-1) ~= SPACE then -- a cell, mostly
    local link = link_for(only, link_of)
    local written = only.code and code_span(only.text) or not is_suspect(only.text) and only.text
    if written then return link and linked(written, link) or written end
  end
  local out, strong = {}, false
  for _, run in ipairs(with_active_words_as_code(without_inner_emphasis(spaced_runs(inline, link_of)))) do
    if run.strong ~= strong then out[#out + 1], strong = "**", run.strong end
    local written = run.code and code_span(run.text) or run.text
    if run.link then
      if out[1] then out[#out] = out[#out]:gsub("!$", "\\!") end -- not an image
      written = linked(written, run.link)
    end
    out[#out + 1] = written
  end
  return table.concat(out) .. (strong and "**" or "")
end

---The same for the start of a line, where more characters have a meaning.
---@param inline kprof.Inline
---@param link_of? fun(rule: table): string?
---@return string
function gfm.line(inline, link_of)
  local line = gfm.inline(inline, link_of)
  if line:find("^>") or line:find("^[-+]+%f[ %z]") then return "\\" .. line end
  return (line:gsub("^(%d+)([.)])%f[ %z]", "%1\\%2"))
end

---The same for a table's cell, which a bar would end even inside a code span.
---@param part kprof.Part
---@param link_of? fun(rule: table): string?
---@return string
function gfm.cell(part, link_of)
  -- Most cells are a figure or a word.
  if type(part) == "string" then
    local unit = part:match("^~?%d[%d,.]* (.+)")
    if unit == "µs" or (unit or part):find("^[%w,]+$") then return part end
  end
  local written = gfm.inline(format.is_inline(part) and part or format.join(part), link_of)
  return written:find("|", 1, true) and written:gsub("|", "\\|") or written
end

return gfm
