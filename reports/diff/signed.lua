-- How a figure changed, in the words of every comparison.
local format = require "kprof.format"

---"+3 (+12.5%)". A share that is only a bound, as "<0.1%", has no sign of its own.
---@param before number
---@param after number
---@param show fun(amount: number): string
---@return string
return function(before, after, show)
  if after == before then return "0" end
  local sign, size = after > before and "+" or "−", math.abs(after - before)
  if before <= 0 then return sign .. show(size) end
  local share = format.percent(size, before)
  return ("%s%s (%s%s)"):format(sign, show(size), share:find "^%d" and sign or "", share)
end
