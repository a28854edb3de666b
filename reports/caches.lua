-- What Booster's caches saved, and what was evaluated again. Misses are not logged, so there is no hit rate.
local kprof = require "kprof"
local evidence = require "kprof.evidence"

local report = kprof.report {
  name = "caches",
  about = "Cache hits, invalidations, and terms that were evaluated again",
  options = { { "top", default = 10, about = "rows to show; 0 for all" } },
}

local events = report:tally { of = "cache", by = { "reason", "name", "rule" }, example = { "file", "line" } }
local evaluations = report:tally {
  of = { "condition", "llvm" },
  where = { engine = "booster", recursion = 0 },
  by = { "kind", "rule", "term_hash" },
  example = { "file", "line" },
  limit = 4000,
}

local function write_hits(doc, profile, hits)
  local caches, cache_of = evidence.grouping("cache")
  local in_rules = false
  for _, row in ipairs(hits) do
    evidence.add(cache_of(row), "hits", row.hits)
    in_rules = in_rules or row.rule ~= nil
  end
  doc:table {
    id = "caches", columns = { "cache", "hits" }, rows = caches, sort = "hits",
    empty = profile.logged.caches and "No cache was hit." or evidence.not_logged(profile, "Cache hits are", "caches"),
  }
  if hits[1] then
    doc:text("The server logs neither misses nor hits that leave a term as it is, so there is no hit rate.")
  end
  doc:table {
    id = "cache_rules", columns = evidence.rule_columns("in the condition of", { "cache", "hits" }), rows = hits,
    sort = "hits", top = report.options.top, hidden = not in_rules,
  }
end

local function write_invalidations(doc, profile, rows)
  if rows[1] then
    doc:heading("Invalidations", 3)
    doc:text("A rule that adds to the path condition empties the cache of equations.")
  end
  doc:table {
    id = "cache_invalidations", columns = evidence.rule_columns("rule", { "count", evidence.line_column(profile) }),
    rows = rows, sort = "count", top = report.options.top, empty = false,
  }
end

local function write_repeats(doc, profile)
  local rows, row_of = evidence.grouping("kind", "rule")
  for part in evaluations:each() do
    if part.count > 1 and part.term_hash then
      local row = row_of(part)
      evidence.add(row, "terms", 1)
      evidence.add(row, "repeats", part.count - 1)
      evidence.add(row, "seconds", part.seconds and part.seconds * (part.count - 1) / part.count)
      evidence.keep_commonest(row, "commonest", part)
      row.file, row.line = row.commonest.example.file, row.commonest.example.line
    end
  end
  if rows[1] then
    doc:heading("Evaluated again", 3)
    doc:text("Conditions and LLVM calls that came again with the same term, going by the log's short hashes. ",
      "Booster evaluates the condition of a rewrite twice when it applies. The time is estimated from the mean of ",
      "each term's evaluations.",
      evaluations:rest() and " The counts are lower bounds: rare terms were dropped to bound memory." or "")
  end
  doc:table {
    id = "cache_repeats", rows = rows, sort = "repeats", top = report.options.top, empty = false,
    columns = evidence.rule_columns("rule", {
      { "kind", title = "what" }, "terms", "repeats", evidence.time_column(profile, "seconds", "time"),
      evidence.line_column(profile),
    }),
  }
end

report:on_finish(function(doc, profile)
  if profile.requests == 0 then return end
  local hits, invalidations = {}, {}
  for row in events:each() do
    row.cache, row.hits, row.file, row.line = row.name or "unknown", row.count, row.example.file, row.example.line
    table.insert(row.reason == "hit" and hits or invalidations, row)
  end
  doc:heading("Caches")
  write_hits(doc, profile, hits)
  write_invalidations(doc, profile, invalidations)
  write_repeats(doc, profile)
end)

return report
