-- Every report on Haskell-level inputs. Each is silent here when its input is missing.
local report = require("kprof").report {
  name = "haskell",
  about = "All that eventlogs, .prof files and perf show",
}

for _, name in ipairs { "sampled", "runtime", "frames", "heap", "cost-centres", "symbols", "annotation", "counters" } do
  report:include(name).quiet = true
end

return report
