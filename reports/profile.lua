-- The whole profile: what kprof writes when it is given no script.
local report = require("kprof").report { name = "profile", about = "The whole profile: most of the other reports" }

local SECTIONS = {
  "findings", "overview", "time", "rules", "lemmas", "why", "fallbacks", "smt", "llvm", "caches", "terms", "loops",
  "requests", "haskell", "details",
}
for _, name in ipairs(SECTIONS) do report:include(name) end

return report
