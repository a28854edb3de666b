-- Why Booster gives up on a rule, and what its author can do, for the reports that say so. People apply these
-- sentences as written, so each says only what the log or the definition shows.
local format = require "kprof.format"
local phrases = require "kprof.phrases"
local rows = require "kprof.rows"

local advice = {}

local DEFINEDNESS = format.code("preserves-definedness")

-- The further an attempt got, the more its failure says.
local PROGRESS = {
  no_match = 1, match_unclear = 2, concreteness = 3, condition_false = 4, definedness = 5, condition_unclear = 6,
}

---@param row { outcome: string }
---@return integer? progress nil unless it is a failure
function advice.progress(row)
  return PROGRESS[row.outcome]
end

---@param rule kprof.Rule
---@param names string[]
---@return table[] symbols what the definition says of each; none unless it knows them all
local function declared(rule, names)
  local known = rows.index(rule.partial or {}, "name")
  local symbols = rows.map(names, function(name) return known[name] and known[name][1] end)
  return #symbols == #names and symbols or {}
end

---Booster looks at the right side of a rewrite, and at both sides of an equation.
---@param rule kprof.Rule
---@param text string? the message of a `definedness` failure
---@return string place as " on its left side", or "" if that is not known
function advice.side(rule, text)
  if rule.kind == "rewrite" then return " on its right side" end
  local symbols = declared(rule, phrases.symbols(text))
  local left, right = rows.filter(symbols, "left")[1], rows.filter(symbols, "right")[1]
  return left and not right and " on its left side" or right and not left and " on its right side" or ""
end

---@param rule kprof.Rule
---@param text string? the message of a `definedness` failure
---@return kprof.Part clause as "`f` is partial and is on its left side"
---@return kprof.Part remedy
function advice.partial(rule, text)
  local names = phrases.symbols(text)
  local symbols = declared(rule, names)
  local are_own = symbols[1] and not rows.filter(symbols, "hooked")[1] and not rows.filter(symbols, "generated")[1]
  local verb, side = names[2] and " are" or " is", advice.side(rule, text)
  local clause = { names[1] and phrases.series(names) or "a function", verb, " partial",
    side ~= "" and { " and", verb, side } or "" }
  return clause, {
    "If ", rule, " is defined wherever it applies, give it ", DEFINEDNESS,
    are_own and { "; if ", names[2] and "each of " or "", phrases.series(names), " is defined for all arguments, ",
      "declare it ", format.code("total"), ". Either" } or ". That",
    " is a claim that you must check: a false one makes the proof unsound.",
  }
end

local OBSTACLES = {
  no_match = { "its left side does not match there", "Add a lemma whose left side is the term as Booster has it." },
  match_unclear = { "Booster cannot decide its match",
    "Match on constructors and variables, and move the rest into the condition." },
  concreteness = { "its concrete or symbolic attribute forbids it there",
    "Loosen that attribute, or add a lemma for this case." },
  condition_false = { "Booster finds its condition false", "Add a lemma for the term as Booster has it." },
  condition_unclear = { "Booster cannot decide its condition", "Add the lemma that the condition needs." },
}

---Why Booster does not apply an equation.
---@param rule kprof.Rule
---@param failure kprof.Row with an `outcome`, and `example.text`
---@return kprof.Part clause
---@return kprof.Part remedy
function advice.obstacle(rule, failure)
  if failure.outcome == "definedness" then
    local clause, remedy = advice.partial(rule, failure.example.text)
    return { "Booster refuses it, because ", clause }, remedy
  end
  local example = phrases.readable(failure.example.text, 100)
  return { OBSTACLES[failure.outcome][1], example and { ", as in ", format.code(example) } or "" },
    OBSTACLES[failure.outcome][2]
end

---What to do about a query to which the solver had no answer.
advice.time_out = {
  "Decide the condition with a lemma, keep non-linear arithmetic out of it, or give the solver longer with ",
  format.code("--smt-timeout"), " and ", format.code("--smt-retry-limit"), ".",
}

return advice
