-- The whole run in two pictures: what the time went to, and when.
local report = require("kprof").report { name = "overview", about = "The flame graph and the timeline" }

report:include("flame")
report:include("timeline")

return report
