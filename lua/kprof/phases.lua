-- The one name that people see for each phase, engine and part of the budget.
local phases = {}

---@type string[]
phases.order = {
  "setup", "intake", "stepping", "match", "condition", "apply", "hook", "smt", "smt_startup", "llvm", "gc", "other",
  "logging",
}

local TITLES = {
  setup = "Kore's set-up", kore_setup = "Kore's set-up", smt = "SMT", smt_startup = "z3 start", llvm = "LLVM", gc =
    "GC",
  booster = "Booster", kore = "Kore", startup = "start-up",
}

---@param name string
---@return string
function phases.title(name)
  return TITLES[name] or name
end

return phases
