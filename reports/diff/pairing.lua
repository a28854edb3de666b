-- Finds each rule of one run in the other. Lines move and an edit changes a rule's id, so labels come first.
local rows = require "kprof.rows"

---@class kprof.diff.Pair One rule, or the rules that share a label, in one engine.
---@field identity string the same in both engines
---@field named kprof.diff.Rule the one to name it by
---@field before kprof.diff.Rule[]
---@field after kprof.diff.Rule[]

-- Text logs have only an id's first digits.
local SHORT_ID = 7

---@param before kprof.diff.Snapshot
---@param after kprof.diff.Snapshot
---@return fun(entry: kprof.diff.Rule): string
local function identifier(before, after)
  local all = rows.map(rows.concat(before.rules, after.rules), "rule")
  local old_labels, new_labels = rows.index(before.rules, "rule.label"), rows.index(after.rules, "rule.label")
  local short = rows.filter(all, function(rule) return rule.id ~= "UNKNOWN" and #rule.id == SHORT_ID end)[1]
  local function id_of(rule)
    return rule.id == "UNKNOWN" and rule.key or rule.kind .. " " .. rule.id:sub(1, short and SHORT_ID)
  end
  local function by_label(rule) return old_labels[rule.label] and new_labels[rule.label] and "label " .. rule.label end
  local by_id = {}
  for _, rule in ipairs(all) do by_id[id_of(rule)] = by_id[id_of(rule)] or by_label(rule) end
  return function(entry) return by_label(entry.rule) or by_id[id_of(entry.rule)] or "id " .. id_of(entry.rule) end
end

---@param before kprof.diff.Snapshot
---@param after kprof.diff.Snapshot
---@return kprof.diff.Pair[]
return function(before, after)
  local found = rows.group(rows.concat(after.rules, before.rules), { "engine", identity = identifier(before, after) })
  for _, pair in ipairs(found) do
    pair.before, pair.after = rows.filter(pair.parts, "run", before), rows.filter(pair.parts, "run", after)
    pair.named = rows.filter(pair.parts, "rule.label")[1] or pair.parts[1]
  end
  return found
end
