-- The smallest subterms in which two states differ, from the proxy's account of what Kore changed.
--
-- That is either both states as terms, or the output of `diff` on their printed forms. In the second case each run of
-- changed lines is cut into whole terms, and the runs of the two sides are paired in order. Two terms are then walked
-- down together for as long as they have the same symbol.
local kprof = require "kprof"
local phrases = require "kprof.phrases"
local rows = require "kprof.rows"

local MOST_CHANGES, DEEPEST, SHOWN_BYTES = 8, 200, 200

---@class kprof.Change One side is nil where a condition was only added or dropped.
---@field before string?
---@field after string?
---@field asked boolean? the prover asked whether a configuration is defined, which Kore answers under any flag

-- A term's text without its parts: equal for two terms that differ only inside them.
local function skeleton(term, parts)
  local text, pieces, at = term:text(), {}, 1
  for _, part in ipairs(parts) do
    local from, to = text:find(part:text(), at, true)
    if not from then return text end
    pieces[#pieces + 1], at = text:sub(at, from - 1), to + 1
  end
  return ((table.concat(pieces) .. text:sub(at)):gsub("%s", ""))
end

local function shown(term)
  return term and (term:show(SHOWN_BYTES) or phrases.readable(term:text(), SHOWN_BYTES))
end

local function descend(before, after, found, depth)
  if #found >= MOST_CHANGES or before and after and before:text() == after:text() then return end
  local old, new = before and before:parts() or {}, after and after:parts() or {}
  if old[1] and #old == #new and depth < DEEPEST and skeleton(before, old) == skeleton(after, new) then
    for position = 1, #old do descend(old[position], new[position], found, depth + 1) end
  elseif shown(before) ~= shown(after) or #shown(before) >= SHOWN_BYTES - #"…" then
    found[#found + 1] = { before = shown(before), after = shown(after) }
  end
end

local function unclosed(line)
  local bare = line:gsub("\\.", ""):gsub('"[^"]*"', "")
  return select(2, bare:gsub("%(", "")) - select(2, bare:gsub("%)", ""))
end

-- The terms that start in the changed lines from `first` on. One that is still open takes unchanged lines too.
local function terms_from(lines, first)
  local terms, pieces, open, at = {}, {}, 0, first
  while lines[at] and (lines[at].mark == lines[first].mark or open > 0) do
    pieces[#pieces + 1], open, at = lines[at].text, open + unclosed(lines[at].text), at + 1
    if open <= 0 or not lines[at] then
      local text = table.concat(pieces, " "):gsub(",$", "")
      if text:find('[%w"]') and not text:find(":$") then terms[#terms + 1] = kprof.term(text) end
      pieces, open = {}, 0
    end
  end
  return terms, at
end

local function runs_of(lines)
  local runs, at = {}, 1
  while lines[at] do
    if lines[at].mark == " " then
      at = at + 1
    else
      runs[#runs + 1] = { mark = lines[at].mark }
      runs[#runs].terms, at = terms_from(lines, at)
    end
  end
  return runs
end

local function hunks_of(text)
  local hunks, side = {}, nil
  for line in text:gmatch("[^\n]+") do
    local mark, rest = line:match("^([ !+<>-]) %s*(.-)%s*$")
    if line:find("^%*%*%* %d[%d,]* %*%*%*%*") or line:find("^%d[%d,]*[acd]%d") or mark == "<" and not side then
      hunks[#hunks + 1], side = { before = {}, after = {} }, "before"
    elseif side and line:find("^%-%-%-") then
      side = "after"
    end
    if side and mark then
      table.insert(hunks[#hunks][mark == ">" and "after" or side], { mark = mark:gsub("[<>]", "!"), text = rest })
    end
  end
  return hunks
end

local function compare_runs(before, after, found)
  for position = 1, math.max(#before, #after) do descend(before[position], after[position], found, 0) end
end

---@param span kprof.Span a hand-over that changed the state
---@return kprof.Change[]
return function(span)
  local found, message = {}, span.message
  if type(message) == "table" then
    local states = span.term and span.term:parts() or {}
    if #states == 2 then descend(states[1], states[2], found, 0) end
  end
  for _, hunk in ipairs(type(message) == "string" and hunks_of(message) or {}) do
    local old, new = rows.index(runs_of(hunk.before), "mark"), rows.index(runs_of(hunk.after), "mark")
    for position = 1, math.max(#(old["!"] or {}), #(new["!"] or {})) do
      local function terms(runs) return runs and runs[position] and runs[position].terms or {} end
      compare_runs(terms(old["!"]), terms(new["!"]), found)
    end
    for _, run in ipairs(old["-"] or {}) do compare_runs(run.terms, {}, found) end
    for _, run in ipairs(new["+"] or {}) do compare_runs({}, run.terms, found) end
  end
  local function is_asked(change) return (change.before or ""):find("^#Ceil%(<generatedTop>") end
  if rows.filter(found, is_asked)[1] then
    return { { before = "#Ceil(<generatedTop> …)", after = "its conditions", asked = true } }
  end
  return found
end
