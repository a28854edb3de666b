-- A peer for the speed benchmark: counts attempts, as a plain script would.
local cjson = require "cjson"
cjson.decode_max_depth(20000)

local attempts, sum = {}, 0
for line in io.lines(arg[1]) do
  local context = cjson.decode(line).context
  if #context > 2 and context[#context] == "detail" and type(context[#context - 1]) == "table" then
    local _, id = next(context[#context - 1])
    attempts[id] = (attempts[id] or 0) + 1
  end
end
for _, count in pairs(attempts) do sum = sum + count end
print(sum)
