-- The answer first: the total and where it went, in one sentence and one picture.
local kprof = require "kprof"
local format = require "kprof.format"
local phases = require "kprof.phases"
local rows = require "kprof.rows"

local report = kprof.report { name = "summary", about = "The total time and where it went" }

local budget, proofs = kprof.use("budget"), kprof.use("proofs")
local attempts = report:tally { of = "attempt", where = { counted = true }, by = { "rule" } }
local requests = report:tally { of = "request" }

local NAMED_PARTS, NAMED_SHARE = 3, 0.1
local NAMED_RULES = 3
local DRAWN_PARTS, DRAWN_SHARE = 7, 0.01
local PLACES = { client = "in the client", proxy = "in the proxy", unknown = "that the log cannot place" }

local function where_it_went(parts, total)
  local named = rows.filter(rows.first(parts, NAMED_PARTS), function(row)
    return row == parts[1] or row.seconds >= NAMED_SHARE * total
  end)
  return format.series(rows.map(named, function(row)
    local share = format.strong(("%.0f%%"):format(100 * row.seconds / total))
    return { share, " ", PLACES[row.part] or "in " .. phases.title(row.part) }
  end))
end

local function write_budget(doc, profile, suite, parts, total)
  local time, paired = format.strong(format.seconds(total)), #rows.filter(suite, "server")
  -- Without timestamps the log shows nothing between requests.
  local whole = not profile.logged.timestamps and { format.count(profile.requests, "request"), " took ", time }
    or profile.servers[2] and { format.count(#profile.servers, "server"), " ran ", time, " in all" }
    or { "The server ran ", time }
  doc:headline(whole, paired > 0 and { " for ", format.count(paired, "proof") } or "", ": ",
    where_it_went(parts, total), ".")
  local drawn, rest = {}, 0
  for i, row in ipairs(parts) do
    if i <= DRAWN_PARTS and row.seconds >= DRAWN_SHARE * total or i == #parts and rest == 0 then
      drawn[i] = { label = phases.title(row.part), value = row.seconds }
    else
      rest = rest + row.seconds
    end
  end
  doc:stack { rows = rows.concat(drawn, { { label = "others", value = rest } }), format = "seconds", sort = false }
end

local function write_counts(doc, profile)
  local count, busy = rows.sum(attempts, "count"), rows.sum(requests, "seconds") or 0
  if busy > 0 then -- an old saved profile has the requests' time, but no budget
    return doc:headline(format.count(profile.requests, "request"), " took ", format.strong(format.seconds(busy)), ".")
  end
  doc:headline("The log has ", format.strong(format.count(profile.requests, "request")),
    count and { " and ", format.strong(format.count(count, "attempt")), " of rules" } or "", ", and no total time.")
end

local function write_unlogged(doc, suite)
  local timed = rows.filter(suite, "seconds")
  local steps = format.strong(format.count(rows.sum(suite, "steps") or 0, "step"))
  doc:headline(format.count(#suite, "proof"), " took ", steps,
    #timed == #suite and { " and ", format.strong(format.seconds(rows.sum(timed, "seconds"))) } or "", ".")
end

-- Counts are exact in any log, where a rule's time may be rough.
local function write_busiest(doc)
  local busiest = rows.top(attempts, NAMED_RULES, "-count", "rule.key")
  if not busiest[1] then return end
  local function counted(row) return { row.rule, " with ", format.count(row.count, "attempt") } end
  doc:text("Tried most often: ", format.series(rows.map(busiest, counted)), ". ", format.code("--script rules"),
    " has every rule.")
end

report:on_finish(function(doc, profile)
  local parts, suite = budget.rows(profile), proofs.rows(profile)
  local total = rows.sum(parts, "seconds") or 0
  if total > 0 then
    write_budget(doc, profile, suite, parts, total)
  elseif profile.requests > 0 then
    write_counts(doc, profile)
  elseif suite[1] then
    write_unlogged(doc, suite)
  end
  if not suite[1] then write_busiest(doc) end
end)

return report
