-- The whole profile: what kprof writes when it is given no script.
local report = require("kprof").report { name = "profile", about = "The whole profile: most of the other reports" }

for _, name in ipairs { "time", "rules", "requests" } do report:include(name) end

return report
