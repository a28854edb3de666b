-- "Did you mean …?" for a mistyped name.
local suggest = {}

---@param a string
---@param b string
---@return integer edits insertions, deletions, replacements and swaps of neighbours
function suggest.distance(a, b)
  local older, above = {}, {}
  for j = 0, #b do above[j] = j end
  for i = 1, #a do
    local row = { [0] = i }
    for j = 1, #b do
      local swapped = i > 1 and j > 1 and a:byte(i) == b:byte(j - 1) and a:byte(i - 1) == b:byte(j)
      local replaced = above[j - 1] + (a:byte(i) == b:byte(j) and 0 or 1)
      row[j] = math.min(replaced, above[j] + 1, row[j - 1] + 1, swapped and older[j - 2] + 1 or replaced)
    end
    older, above = above, row
  end
  return above[#b]
end

---@param typed string
---@param names string[]
---@param short (fun(name: string): string)? another way to type a name
---@return string hint as "; did you mean a or b?", or "" if no name is near
function suggest.hint(typed, names, short)
  local nearest, least = {}, math.max(2, #typed // 3)
  typed = typed:lower()
  for _, name in ipairs(names) do
    local off = name:lower():find(typed, 1, true) and 1 or suggest.distance(typed, name:lower():sub(1, 200))
    off = short and math.min(off, suggest.distance(typed, short(name):lower():sub(1, 200))) or off
    if off < least then nearest, least = {}, off end
    if off == least then nearest[#nearest + 1] = name end
  end
  table.sort(nearest)
  return nearest[1] and ("; did you mean %s?"):format(table.concat(nearest, " or ", 1, math.min(#nearest, 5))) or ""
end

return suggest
