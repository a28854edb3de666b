-- The whole profile: what kprof writes when it is given no script.
local report = require("kprof").report {
  name = "profile",
  about = "The whole profile: most of the other reports",
  options = { { "all", type = "boolean", about = "every section in Markdown too" } },
}

local TABS = {
  { "Time", "time", "flame" },
  { "Rules", "rules", "lemmas", "why", "details" },
  { "Kore and SMT", "fallbacks", "smt" },
  { "Evaluation", "llvm", "caches", "terms", "loops" },
  { "Requests", "timeline", "requests" },
  { "Haskell", "haskell" },
}

local function open_tab(name)
  report:on_finish(function(doc) doc:tab(name) end)
end

open_tab("Summary")
report:include("findings")
for _, tab in ipairs(TABS) do
  open_tab(tab[1])
  for i = 2, #tab do report:include_more(tab[i]) end
end
open_tab("Summary")

return report
