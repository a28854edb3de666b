-- What a report script gets from `require "kprof"`. docs/lua-api.md is the reference.
local core = require "kprof.core"
local reports = require "kprof.reports"

---@class kprof
---@field version string
---@field fields table<string, boolean> the names of a span's fields; true for those with few values
---@field only_format kprof.Format? the one format that will be written, if that is known and nothing is saved
---@field unread_option fun(): string? the first word of the command that no report so far has taken
---@field rules fun(): kprof.Rule[] every rule that a log or the definition names
---@field rule fun(key: string): kprof.Rule?
---@field term fun(text: string): kprof.Term
---@field watch_cells fun(): kprof.CellWatch
local kprof = {
  version = core.version,
  fields = core.fields,
  report = reports.new,
  use = reports.use,
  unread_option = require("kprof.options").unread,
  rules = core.rules,
  rule = core.rule,
  term = core.term,
  watch_cells = core.watch_cells,
}

---Every outcome of an attempt, in the order of the `rules` table.
---@type string[]
kprof.outcomes = {
  "applied", "no_match", "match_unclear", "concreteness", "definedness", "condition_false", "condition_unclear",
  "unknown",
}

return kprof
