-- Whether your own lemmas earn their keep: in how many proofs each is tried and applies, and a check for CI.
local attempts = require "kprof.attempts"
local columns = require "kprof.columns"
local format = require "kprof.format"
local rows = require "kprof.rows"
local summary = require "reports.proofs.summary"

local audit = {}

audit.options = rows.concat(
  rows.filter(attempts.options, function(option) return option[1] == "label" or option[1] == "file" end), {
    { "module", repeated = true, about = "only the lemmas of this K module" },
    { "require_applied", type = "boolean", about = "fail if a selected lemma applies nowhere" },
  })

audit.columns = columns.hidden { "proofs_tried", "proofs_applied" }

local function is_selected(row, options)
  local modules = options.module or {}
  return attempts.fits(row, { label = options.label, file = options.file })
    and (not modules[1] or rows.filter(modules, function(module) return module == row.rule.module end)[1])
end

local function verdict_of(row)
  return row.status == "unknown" and "not logged" or (row.applied or 0) > 0 and "applies" or "unused"
end

local function fail(report, profile, selected)
  local in_booster = not profile.logged.kore and " in Booster, and Kore's attempts are not logged" or ""
  if not selected[1] then
    report:fail("--require-applied: no lemma is selected. The logs name only those that were tried, and "
      .. "--definition gives the rest, except those sent with --lemmas")
  end
  for _, row in ipairs(rows.sort(selected, "rule.name")) do
    if row.status == "unknown" then
      report:fail(("--require-applied: the log does not show whether %s applies"):format(row.rule.name))
    elseif verdict_of(row) == "unused" then
      report:fail(("--require-applied: %s %s"):format(row.rule.name,
        row.attempts == 0 and "is never tried" .. in_booster or "applies nowhere" .. in_booster))
    end
  end
end

local function write(doc, selected, has_proofs)
  local unused = #rows.filter(selected, verdict_of, "unused")
  doc:table {
    id = "lemma_audit", heading = "Audit", top = false, rows = rows.sort(selected, "applied", "-attempts", "rule.name"),
    about = { "Of ", format.count(#selected, "selected lemma"), ", ", format.count(unused),
      unused == 1 and " is" or " are", " used by no proof here." },
    columns = { columns.rule "lemma", { "verdict", value = verdict_of }, "attempts",
      { "applied", value = function(row) return row.status ~= "unknown" and (row.applied or 0) or nil end },
      { "proofs_tried", title = "tried in proofs", hidden = not has_proofs },
      { "proofs_applied", title = "applies in proofs", hidden = not has_proofs } },
  }
  if not selected[1] then doc:text("No lemma that the logs or the definition name is selected.") end
end

---Declares the tallies. The function keeps the selected rows of `lemmas`, and gives them their counts of proofs. If
---there is a selection or a check, it also writes the audit.
---@param report kprof.Report
---@return fun(doc: kprof.Document, profile: kprof.Profile, lemmas: table[]): table[]
function audit.of(report)
  local options = report.options
  local function by_proof(where)
    return report:tally { of = "simplification", where = where, by = { "rule", "proof" }, limit = summary.LIMIT }
  end
  local tried, applied = by_proof { proof = true }, by_proof { proof = true, outcome = "applied" }
  report:on_finish(function(_, profile)
    if options.require_applied and profile.requests == 0 then
      report:fail("--require-applied: only a server's log shows which lemmas apply")
    end
  end)
  return function(doc, profile, lemmas)
    local selected = rows.filter(lemmas, function(row) return is_selected(row, options) end)
    local tried_in = rows.index(tried:missing() and {} or tried, "rule")
    local applied_in = rows.index(applied:missing() and {} or applied, "rule")
    local has_proofs = next(tried_in) ~= nil
    for _, row in ipairs(has_proofs and selected or {}) do
      row.proofs_tried = #(tried_in[row.rule] or {})
      row.proofs_applied = row.status ~= "unknown" and #(applied_in[row.rule] or {}) or nil
    end
    if options.require_applied or options.label or options.file or (options.module or {})[1] then
      write(doc, selected, has_proofs)
    end
    if options.require_applied then fail(report, profile, selected) end
    return selected
  end
end

return audit
