-- What printed copies of older reports rely on. Nothing else in kprof uses it, and new scripts should not.
local compat = {}

package.preload["kprof.counters"] = function() return (require "reports.counters.rows") end

package.preload["kprof.evidence"] = function()
  local columns, rows = require "kprof.columns", require "kprof.rows"
  local evidence = setmetatable({ line_column = columns.line }, { __index = require "kprof.phrases" })
  function evidence.grouping(...)
    local fields, groups, tree = { ... }, {}, {}
    return groups, function(source)
      local node, row = tree, {}
      for _, field in ipairs(fields) do
        local key = source[field] == nil and tree or source[field]
        node[key], row[field] = node[key] or {}, source[field]
        node = node[key]
      end
      if not node.row then groups[#groups + 1], node.row = row, row end
      return node.row
    end
  end
  function evidence.add(row, column, amount)
    if amount then row[column] = (row[column] or 0) + amount end
  end
  function evidence.keep_commonest(row, column, candidate)
    if not row[column] or candidate.count > row[column].count then row[column] = candidate end
  end
  function evidence.rule_columns(title, rest) return rows.concat(columns.rule(title).group, rest) end
  function evidence.time_column(_, ...) return columns.time(...) end
  return evidence
end

---An older `findings` report calls `report.findings(profile)`, and an older copy of another report defines it.
---@param report kprof.Report
---@param findings_of fun(report: kprof.Report, profile: kprof.Profile): kprof.Finding[]
---@return fun(profile: kprof.Profile) raise the findings of the script's own function, if it has defined one
function compat.link_findings(report, findings_of)
  local function given(profile)
    local function has_headline(finding) return finding.kind ~= "abort" end
    return require("kprof.rows").filter(findings_of(report, profile), has_headline)
  end
  report.findings = given
  return function(profile)
    local own = report.findings ~= given and type(report.findings) == "function"
    for _, finding in ipairs(own and report.findings(profile, profile.share_of) or {}) do report:finding(finding) end
  end
end

return compat
