-- Pieces of sentences: terms and rules as a reader can check them against the log.
local format = require "kprof.format"
local kprof = require "kprof"
local rows = require "kprof.rows"

local phrases = {}

local EXAMPLE_BYTES = 160

---A logged message in K's notation, if it holds terms; else the message on one line.
---@param text string?
---@param most integer? bytes
---@return string?
function phrases.readable(text, most)
  if not text then return nil end
  most = most or EXAMPLE_BYTES
  local printed = text:find(":Sort", 1, true) or text:find('("', 1, true) or text:find("()", 1, true)
  if printed then -- Kore's messages have prose after the term too
    text = kprof.term(text):show(2 * most) or kprof.term(text:match("\\%a+%b{}%b()") or ""):show(2 * most) or text
  end
  text = text:gsub("%s+", " "):gsub("^ ", "")
  text = text:match("^{true #Equals ([^{}]*)}$") or text:match("^{([^{}]*) #Equals true}$") or text
  return tostring(format.shorten(text, most))
end

---The symbols that a message names by their Kore labels, as K writes them.
---@param text string?
---@return string[]
function phrases.symbols(text)
  local names, seen = {}, {}
  for label in (text or ""):gmatch("%f[%w]Lbl%S+") do
    local name = kprof.term(label:gsub(",$", "") .. "()"):head()
    if name and not seen[name] then names[#names + 1], seen[name] = name, true end
  end
  return names
end

---What shows why an attempt failed: the partial symbols for `definedness`, else its message.
---@param outcome string
---@param text string?
---@param most integer? bytes
---@return string?
function phrases.failure(outcome, text, most)
  local partial = outcome == "definedness" and table.concat(phrases.symbols(text), ", ") or ""
  return partial ~= "" and partial or phrases.readable(text, most)
end

---@param count integer
---@return string "once", or as "36 times"
function phrases.times(count)
  return count == 1 and "once" or format.count(count, "time")
end

---@param names string[]
---@return kprof.Inline series of the names, as code
function phrases.series(names)
  return format.series(rows.map(names, format.code))
end

---A rule's name, and its location where that is not its name.
---@param rule kprof.Rule
---@return kprof.Inline
function phrases.cite(rule)
  if not rule.location or rule.location == rule.name then return format.rule(rule) end
  return format.join(rule, " (", format.location(rule.location), ")")
end

local function quoted(word)
  return word:find("^[%w_./:][%w_./:-]*$") and word or "'" .. word:gsub("'", [['\'']]) .. "'"
end

---The command that tells a rule's story.
---@param profile kprof.Profile
---@param rule kprof.Rule
---@return string
function phrases.why(profile, rule)
  local log = #profile.inputs == 1 and quoted((profile.inputs[1].name:gsub("^%-.", "./%0"))) or "LOG"
  return ("kprof --script why %s -- --rule %s"):format(log, quoted(format.rule_word(rule)))
end

---Says that something is not logged, and how to get one of `profile.flags` logged.
---@param profile kprof.Profile
---@param subject string as "Cache hits are"
---@param flag string
---@return kprof.Inline
function phrases.not_logged(profile, subject, flag)
  return format.join(subject, " not logged.", profile.logged[flag] and "" or " ", profile.advice(flag))
end

---" (1.20 s)" with `words` after the time; nothing without a time.
---@param seconds number?
---@param words string?
---@return string
function phrases.cost(seconds, words)
  return seconds and seconds > 0 and (" (%s%s)"):format(format.seconds(seconds), words or "") or ""
end

return phrases
