-- What Booster had the LLVM library evaluate. The server measures these calls, so their times are exact.
local kprof = require "kprof"
local evidence = require "kprof.evidence"
local format = require "kprof.format"

local report = kprof.report {
  name = "llvm",
  about = "Calls of the LLVM library by rule and by head symbol",
  options = { { "top", default = 10, about = "rows to show; 0 for all" } },
}

local by_rule = report:tally { of = "llvm", by = { "rule" } }
local by_head = report:tally { of = "llvm", by = { "head" } }

local function rows_of(tally)
  local rows = tally:rows()
  for _, row in ipairs(rows) do row.calls, row.mean_seconds = row.count, row.seconds and row.seconds / row.count end
  return rows
end

local function figures()
  return "calls", { "seconds", title = "time" }, { "mean_seconds", title = "mean" }
end

report:on_finish(function(doc, profile)
  if profile.requests == 0 then return end
  local rules, heads, all = rows_of(by_rule), rows_of(by_head), {}
  for _, row in ipairs(rules) do
    evidence.add(all, "calls", row.calls)
    evidence.add(all, "seconds", row.seconds)
  end
  local named = #heads > 1 or heads[1] and heads[1].head ~= nil
  local top = report.options.top

  doc:heading("LLVM")
  if all.calls then
    doc:text(format.count(all.calls, "call"), evidence.cost(all.seconds, ", measured by the server"), ".")
  else
    doc:text(profile.logged.llvm and "The LLVM library was not called."
      or evidence.not_logged(profile, "Calls of the LLVM library are", "llvm"))
  end
  doc:table {
    id = "llvm", columns = evidence.rule_columns("in the condition of", { figures() }), rows = rules,
    sort = "seconds", top = top, empty = false,
  }
  if named then doc:heading("Calls by head symbol", 3) end
  doc:table {
    id = "llvm_heads", columns = { { "head", title = "head symbol", format = "code" }, figures() }, rows = heads,
    sort = "seconds", top = top, empty = false, hidden = not named,
  }
  if all.calls and not named then doc:text(evidence.not_logged(profile, "The terms of these calls are", "terms")) end
end)

-- Findings: concrete evaluation is normally a small part of a proof.
local COSTLY_SECONDS, COSTLY_SHARE = 0.25, 0.2

function report.findings(_, share_of)
  local found = {}
  local heads = by_head:rows()
  for _, row in ipairs(heads[1] and heads[1].head and heads or by_rule:rows()) do
    if (row.head or row.rule) and share_of(row.seconds) >= COSTLY_SHARE and row.seconds >= COSTLY_SECONDS then
      found[#found + 1] = {
        kind = "slow_llvm", rule = row.rule, name = row.head, seconds = row.seconds, count = row.count,
        text = {
          row.rule and { "The condition of ", evidence.cite(row.rule) } or format.code(row.head), " took ",
          format.count(row.count, "call"), " of the LLVM library", evidence.cost(row.seconds),
          ". Compute the value once and keep it in a cell, or make the function cheaper.",
        },
      }
    end
  end
  return found
end

return report
