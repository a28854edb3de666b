-- Why Booster gave up on a step, and the remedy. Each function takes a group of fallbacks with one cause and rule, and
-- gives a clause for the root cause, if the log has one, the sentence of the cause and that of the remedy.
local advice = require "kprof.advice"
local format = require "kprof.format"
local kprof = require "kprof"
local phrases = require "kprof.phrases"
local rows = require "kprof.rows"

local causes = {}

-- A match's remainder is a list of pairs: the rule's side, then the term's.
local function stuck_pairs(example)
  local parts, found = (example.term or kprof.term(example.text or "")):parts() or {}, {}
  for position = 2, #parts, 2 do
    found[#found + 1] = { wanted = parts[position - 1]:head(), head = parts[position]:head(), term = parts[position] }
  end
  return found
end

local function is_function(pair)
  return pair.head and pair.head ~= "#variable" and pair.head ~= "#token"
end

---The symbols at fault: the partial ones, or those that stayed unevaluated.
---@param row table
---@return string[]
function causes.symbols(row)
  if row.cause == "definedness" then return phrases.symbols(row.example.text) end
  local functions = rows.filter(row.cause == "match" and stuck_pairs(row.example) or {}, is_function)
  return rows.map(rows.group(functions, { "head" }), "head")
end

local function condition_of(row)
  local text = phrases.readable(row.example.text, 100)
  return text and format.code(text)
end

local function told(opening, root)
  return { opening, root and { ": ", root } or "", "." }
end

local BY_CAUSE = {}

function BY_CAUSE.definedness(row)
  if not row.rule then return nil, "Booster cannot tell that a rule's right side is defined." end
  local root, remedy = advice.partial(row.rule, row.example.text)
  return root, told("Booster cannot tell that its result is defined", root), remedy
end

function BY_CAUSE.match(row)
  if row.reasons["error in matching"] then
    return "an error in matching", "Booster had an error in matching it.",
      "Match on constructors and variables, and move the rest into the condition."
  end
  local symbols, variable = causes.symbols(row), rows.filter(stuck_pairs(row.example), "head", "#variable")[1]
  local root = condition_of(row) and { condition_of(row), " is undecided" }
  local remedy = "Match on a variable there, and test it in the condition."
  if symbols[1] then
    root = { phrases.series(symbols), symbols[2] and " stay" or " stays", " unevaluated" }
    remedy = { "Add an equation or lemma that evaluates the term first, or match on a variable and test it in the ",
      "condition." }
  elseif variable and variable.wanted then
    local is_cell, is_symbol = variable.wanted:find("^<.*>$"), not variable.wanted:find("^#token$")
    root = { "the state has the variable ", format.code(variable.term:show(40)), " where the rule needs ",
      is_symbol and format.code(variable.wanted) or "a value" }
    remedy = is_cell and { "Spell the cell ", format.code(variable.wanted), " out in the claim." }
      or "Give the variable that shape in the claim, with a claim for each case if there are several."
  end
  return root, told("Booster cannot decide its match", root), remedy
end

function BY_CAUSE.constraint(row)
  local root = { condition_of(row) or "its condition", " is undecided" }
  if row.reasons["solver gave no answer"] then
    root = { "the solver timed out or had no answer on ", condition_of(row) or "its condition" }
    return root, told("Booster gave up", root), advice.time_out
  elseif row.reasons["path condition inconsistent"] then
    root = "the path condition is inconsistent"
    return root, told("Booster gave up", root),
      "Find the contradiction in the claim's requirements or an earlier ensures: what follows from it holds vacuously."
  end
  return root, told("Booster gave up on a condition, as it does after a solver's time-out", root), advice.time_out
end

function BY_CAUSE.remainder(row)
  local root = condition_of(row) and { condition_of(row), " is left over" }
  return root, told({ row.rule and "Its" or "A rule's", " condition is undecided, and Booster cannot show that the ",
    "rules of that priority cover the rest" }, root), { "Decide the condition with a lemma. If both cases can occur, ",
    "give the other a rule of the same priority with the opposite condition; an ", format.code("owise"),
    " rule does not count." }
end

function BY_CAUSE.stuck(row)
  return nil, { "Booster was stuck, and Kore then ", row.rule and "applied it" or "found a step", "." },
    "Look for a function that Booster leaves unevaluated there, or a lemma that only Kore applies."
end

function BY_CAUSE.branching(row)
  return nil, { "Booster branched, and Kore then ", row.rule and "applied it alone" or "found a single step", "." },
    "Look for a condition that only Kore decides there, and give Booster a lemma for it."
end

function BY_CAUSE.unknown()
  return nil, "The cause is unknown."
end

-- An equation that Booster gave up on just before is the deeper cause. Only its definedness has a surer remedy.
local function with_culprit(row, root, cause, remedy)
  local refusal, equation = row.refusal, phrases.cite(row.culprit)
  local stages = { match_unclear = "the match of ", condition_unclear = "the condition of " }
  local clause = { "Booster cannot decide ", refusal and stages[refusal.outcome] or "", equation }
  if refusal and refusal.outcome == "definedness" then
    local partial, repair = advice.partial(row.culprit, refusal.example.text)
    clause, remedy = { "Booster refuses ", equation, ", because ", partial }, repair
  end
  return { root and { root, "; " } or "", clause }, { cause, " Before that, ", clause, "." }, remedy
end

---@param row table
---@return kprof.Part? root
---@return kprof.Part cause
---@return kprof.Part? remedy
function causes.explain(row)
  local explain = BY_CAUSE[row.cause] or BY_CAUSE.unknown
  if row.culprit then return with_culprit(row, explain(row)) end
  return explain(row)
end

return causes
