-- Finds each rule of one run in the other. Lines move and an edit changes a rule's id, so labels come first.

---@class kprof.diff.Pair One rule, or the rules that share a label, in one engine.
---@field identity string the same in both engines
---@field rule kprof.diff.Rule the one to name it by
---@field before kprof.diff.Rule[]
---@field after kprof.diff.Rule[]

-- Text logs have only an id's first digits.
local SHORT_ID = 7

---@param runs kprof.diff.Snapshot[]
---@return fun(rule: kprof.diff.Rule): string
local function id_reader(runs)
  local digits = math.maxinteger
  for _, run in ipairs(runs) do
    for _, rule in ipairs(run.rules) do
      if rule.id ~= "UNKNOWN" and #rule.id == SHORT_ID then digits = SHORT_ID end
    end
  end
  return function(rule) return rule.id == "UNKNOWN" and rule.key or rule.id:sub(1, digits) end
end

---@param run kprof.diff.Snapshot
---@return table<string, boolean>
local function labels_of(run)
  local labels = {}
  for _, rule in ipairs(run.rules) do labels[rule.label or false] = rule.label ~= nil end
  return labels
end

---@param before kprof.diff.Snapshot
---@param after kprof.diff.Snapshot
---@return fun(rule: kprof.diff.Rule): string
local function identifier(before, after)
  local id_of, old_labels, new_labels = id_reader { before, after }, labels_of(before), labels_of(after)
  local function by_label(rule)
    return old_labels[rule.label] and new_labels[rule.label] and "label " .. rule.label
  end
  local by_id = {}
  for _, run in ipairs { before, after } do
    for _, rule in ipairs(run.rules) do by_id[id_of(rule)] = by_id[id_of(rule)] or by_label(rule) end
  end
  return function(rule) return by_label(rule) or by_id[id_of(rule)] or "id " .. id_of(rule) end
end

---@param before kprof.diff.Snapshot
---@param after kprof.diff.Snapshot
---@return kprof.diff.Pair[]
return function(before, after)
  local identify, found, by_key = identifier(before, after), {}, {}
  for _, side in ipairs { "after", "before" } do
    for _, rule in ipairs((side == "after" and after or before).rules) do
      local identity = identify(rule)
      local key = rule.engine .. " " .. identity
      if not by_key[key] then
        by_key[key] = { identity = identity, rule = rule, before = {}, after = {} }
        found[#found + 1] = by_key[key]
      end
      table.insert(by_key[key][side], rule)
      if rule.label and not by_key[key].rule.label then by_key[key].rule = rule end
    end
  end
  return found
end
