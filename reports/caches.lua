-- What Booster's caches saved, and what was evaluated again. Misses are not logged, so there is no hit rate.
local columns = require "kprof.columns"
local phrases = require "kprof.phrases"
local rows = require "kprof.rows"

local report = require("kprof").report {
  name = "caches", about = "Cache hits, invalidations, and terms that were evaluated again", top = 10,
}

local events = report:tally { of = "cache", by = { "reason", "name", "rule" }, example = { "file", "line" } }
local evaluations = report:tally {
  of = { "condition", "llvm" },
  where = { engine = "booster", recursion = 0 },
  by = { "kind", "rule", "term_hash" },
  example = { "file", "line" },
  limit = 4000,
}

local function write_hits(doc, profile)
  local function cache(event) return event.name or "unknown" end
  local hits = rows.group(rows.filter(events, "reason", "hit"), { "rule", cache = cache }, { hits = "count" })
  doc:table {
    id = "caches", columns = { "cache", "hits" }, rows = rows.group(hits, { "cache" }, { "hits" }), sort = "hits",
    empty = profile.logged.caches and "No cache was hit." or phrases.not_logged(profile, "Cache hits are", "caches"),
  }
  if hits[1] then
    doc:text("The server logs neither misses nor hits that leave a term as it is, so there is no hit rate.")
  end
  doc:table {
    id = "cache_rules", columns = { columns.rule "in the condition of", "cache", "hits" }, rows = hits,
    sort = "hits", hidden = not rows.filter(hits, "rule")[1],
  }
  doc:table {
    id = "cache_invalidations", rows = rows.filter(events, "reason", "invalidated"), sort = "count",
    heading = "Invalidations", about = "A rule that adds to the path condition empties the cache of equations.",
    columns = { columns.rule(), "count", columns.line(profile) },
  }
end

local function write_repeats(doc, profile)
  local repeated = rows.filter(evaluations, function(term) return term.count > 1 and term.term_hash end)
  doc:table {
    id = "cache_repeats", heading = "Evaluated again", sort = "repeats",
    about = { "Conditions and LLVM calls that came again with the same term, going by the log's short hashes. ",
      "Booster evaluates the condition of a rewrite twice when it applies. The time is estimated from the mean of ",
      "each term's evaluations.",
      evaluations:rest() and " The counts are lower bounds: rare terms were dropped to bound memory." or "" },
    rows = rows.group(repeated, { "kind", "rule" }, {
      repeats = function(term) return term.count - 1 end,
      seconds = function(term) return term.seconds and term.seconds * (term.count - 1) / term.count end,
    }),
    columns = { columns.rule(), { "kind", title = "what" }, { "terms", value = "size" }, "repeats",
      columns.time("seconds"), columns.line(profile) },
  }
end

report:section("Caches", write_hits, write_repeats)

return report
