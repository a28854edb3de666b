-- What Booster had the LLVM library evaluate. The server measures these calls, so their times are exact.
local columns = require "kprof.columns"
local format = require "kprof.format"
local phrases = require "kprof.phrases"
local rows = require "kprof.rows"

local report = require("kprof").report {
  name = "llvm", about = "Calls of the LLVM library by rule and by head symbol", top = 10,
  options = {
    { "llvm_seconds", default = 0.25, about = "a finding needs this much time in one function's calls" },
    { "llvm_share", default = 0.2, about = "and this share of the busy time" },
  },
}
local options = report.options

local by_rule = report:tally { of = "llvm", by = { "rule" } }
local by_head = report:tally { of = "llvm", by = { "head" } }

local function mean(row) return row.seconds and row.seconds / row.count end
local FIGURES = { group = {
  { "calls", value = "count" }, "seconds", { "mean_seconds", title = "mean", value = mean },
} }

local function find_slow(row, profile)
  if profile.share_of(row.seconds) < options.llvm_share or (row.seconds or 0) < options.llvm_seconds then return end
  report:finding {
    kind = "slow_llvm", title = "Slow concrete evaluation", rule = row.rule, name = row.head, seconds = row.seconds,
    saves_seconds = row.seconds, count = row.count, evidence = row.head and "llvm_heads" or "llvm", part = "llvm",
    cost = { row.rule and { "The condition of ", phrases.cite(row.rule) } or format.code(row.head), " took ",
      format.count(row.count, "call"), " of the LLVM library", phrases.cost(row.seconds), "." },
    cause = { "A call takes ", format.seconds(mean(row)), " on average." },
    remedy = "Compute the value once and keep it in a cell, or make the function cheaper.",
  }
end

report:section("LLVM", function(doc, profile)
  local calls, named = rows.sum(by_rule, "count"), rows.filter(by_head, "head")
  if calls then
    doc:text(format.count(calls, "call"), phrases.cost(rows.sum(by_rule, "seconds"), ", measured by the server"), ".")
  else
    doc:text(profile.logged.llvm and "The LLVM library was not called."
      or phrases.not_logged(profile, "Calls of the LLVM library are", "llvm"))
  end
  doc:table { id = "llvm", columns = { columns.rule "in the condition of", FIGURES }, rows = by_rule:rows(),
    sort = "seconds", empty = false }
  doc:table {
    id = "llvm_heads", heading = "Calls by head symbol", rows = by_head:rows(), sort = "seconds", hidden = not named[1],
    columns = { { "head", title = "head symbol", format = "code" }, FIGURES },
  }
  if calls and not named[1] then doc:text(phrases.not_logged(profile, "The terms of these calls are", "terms")) end
  for _, row in ipairs(named[1] and named or rows.filter(by_rule, "rule")) do find_slow(row, profile) end
end)

return report
