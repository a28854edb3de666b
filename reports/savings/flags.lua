-- The flags that remove calls of Kore. `skips` says which: it takes a row of hand-overs by kind (`name`), `cause`
-- and `reason`. A flag is harmless only if none of those changed anything.
local IS_CHECK = { stuck = true, branching = true }

return {
  {
    flag = "--no-post-exec-simplify",
    typed = { kevm = true, server = true },
    skips = function(call) return call.name == "pass_after" end,
  },
  {
    flag = "--no-fallback-simplify",
    typed = { server = true },
    skips = function(call) return call.name == "pass_before" end,
  },
  {
    flag = "--fallback-on Aborted",
    typed = { kevm = true, server = true },
    skips = function(call) return IS_CHECK[call.cause] and (call.name == "step" or call.name == "pass_before") end,
    may_skip = function(call) return call.name == "step" and call.cause == "unknown" end,
  },
  {
    flag = "--booster-only-simplify", since = "2026 or later", keeps_booster = true,
    typed = { kevm = true, kontrol = true },
    skips = function(call) return call.name == "step" or call.name == "simplify" or call.name:find("^pass_") end,
  },
  {
    -- An implication with a cause came to Kore although Booster was asked first.
    flag = "--assume-defined",
    typed = { kevm = true, kontrol = true },
    skips = function(call) return call.name == "implies" and not call.cause end,
    doubt = "Booster would check these implications, and the log cannot show that it gives Kore's answers.",
  },
}
