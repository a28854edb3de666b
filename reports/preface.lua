-- What stands at the top of every report, whichever scripts ran: what was read, and how far to trust it.
local kprof = require "kprof"
local format = require "kprof.format"
local rows = require "kprof.rows"

local report = kprof.report { name = "preface", about = "What was read; it stands above every report" }

-- Below this share of the busy time, cheaper flags would not be worth the trouble.
local NOTABLE_LOGGING = 0.1

local function describe_inputs(doc, profile)
  local names = rows.map(rows.first(profile.inputs, 3), function(input) return format.code(input.name) end)
  local lines, bytes = rows.sum(profile.inputs, "lines") or 0, rows.sum(profile.inputs, "bytes") or 0
  if #profile.inputs > 3 then names[4] = format.count(#profile.inputs - 3) .. " more" end
  local sizes = { format.bytes(bytes), lines > 0 and format.count(lines, "line") or nil }
  if profile.requests > 0 then sizes[#sizes + 1] = format.count(profile.requests, "request") end
  if profile.facts.runs > 1 and profile.logged.timestamps then
    sizes[#sizes + 1] = format.count(profile.facts.runs, "server run")
  end
  doc:text(format.series(names), ": ", table.concat(sizes, ", "), ".")
  doc:table {
    id = "input",
    hidden = true,
    columns = { "name", "format", "files", "lines", "bytes", "records", "skipped_lines", "partial" },
    rows = profile.inputs,
  }
end

local function warn_of_losses(doc, input)
  if input.partial then doc:note(format.strong("Partial: "), input.partial) end
  if input.skipped_lines > 0 then
    local shown = #input.skipped < input.skipped_lines and ", the first of them:" or ":"
    doc:note("Skipped ", format.count(input.skipped_lines, "line"), " of ", format.code(input.name), shown)
    doc:code(table.concat(input.skipped, "\n"))
  end
end

local function calibration(logger, facts)
  if logger.plain_measured and (logger.structured_measured or facts.term_logging_ns < facts.logging_ns / 10) then
    return "estimated from the log itself"
  elseif logger.structured_measured then
    return ("estimated from the log, and for short lines at a default of %.0f ns a byte"):format(logger.plain_rate)
  end
  return ("estimated at the default of %.0f ns a byte of terms and %.0f for the rest, with %s to calibrate on"):format(
    logger.structured_rate, logger.plain_rate, facts.timed_lines > 0 and "too little" or "no timestamps")
end

local function describe_times(doc, profile)
  local logged, logger = profile.logged, profile.logger
  if not logged.timestamps then
    doc:note("The log has no timestamps, so ",
      logged.llvm and "the only times are those that the server measured" or "it gives counts and no times",
      ". ", profile.advice "timestamps")
  elseif profile.facts.untimed_lines > 0 then
    doc:note(format.count(profile.facts.untimed_lines, "line"), " without a timestamp add to counts, not to times.")
  end
  if profile.raw_times then
    doc:note("These are raw times: they include the cost of writing the log, which can be most of them.")
  elseif logger.seconds > 0 then
    local costly = logger.seconds > NOTABLE_LOGGING * (profile.wall_seconds or math.huge)
    local cheaper = logged.terms and { " Whole terms are most of that; ", format.code("kprof record"),
      " leaves them out." }
      or logged.failures and { " For less of it, use ", format.code("kprof record --preset aborts"), "." } or ""
    doc:text("Writing the log cost the server about ", format.seconds(logger.seconds), " (",
      calibration(logger, profile.facts), "), which is kept out of all other times.", costly and cheaper or "")
  end
end

local SUBJECTS = { timestamps = "timestamps", timing = "timing lines", narration = "the proxy's lines",
  rewrites = "attempts", matches = "outcomes", terms = "configurations" }

local function warn_of_filters(doc, profile)
  if profile.partly_logged[1] then
    doc:note("The logs were made with different filters: only some have ",
      format.series(rows.map(profile.partly_logged, function(name) return SUBJECTS[name] end)),
      ". Counts and times that need those cover only a part of the run.")
  end
  local work = (profile.wall_seconds or 0) - profile.logger.seconds
  if profile.logged.terms and profile.logged.timestamps and profile.logger.seconds > 0 then
    doc:note("This log has whole configurations, whose writing drowns the work around it, so it cannot rank rules ",
      "by time, except where they differ by more than their errors.",
      profile.logger.seconds > 2 * work and work > 0 and (" The logger took %.0f times as long as the server's work.")
        :format(profile.logger.seconds / work) or "")
  end
end

local function warn_of_disorder(doc, facts)
  if facts.mixed_requests > 0 then
    doc:note("Several clients used the same request id at once, and their lines cannot be told apart. Attempts are ",
      "right; outcomes, steps, fallbacks' causes, requests and all times are affected.")
  end
  if facts.late_lines > 0 then
    doc:note(format.count(facts.late_lines, "line"), " came too late to be put back in order. Attempts are right; ",
      "outcomes and times near those lines are affected.")
  elseif facts.reordered_lines > 0 and facts.mixed_requests == 0 then
    doc:text(format.count(facts.reordered_lines, "line"), " came out of order, from several runtime threads, and ",
      facts.reordered_lines == 1 and "was" or "were", " put back.")
  end
  if facts.microsecond_timings > 0 then doc:text("This older server's timings were read as microseconds.") end
end

-- Rules sent by add-module have no id, and are in no definition.
local function warn_of_misfit(doc, definition)
  local logged = rows.filter(kprof.rules(), function(rule) return rule.attempted and rule.id ~= "UNKNOWN" end)
  local foreign = #rows.filter(logged, "defined", false)
  if foreign == 0 then return end
  doc:note("The definition ", format.code(definition), " does not fit the log: it lacks ", format.count(foreign),
    " of the ", format.count(#logged, "rule"), " that were attempted. It may be from another build.")
end

report:on_finish(function(doc, profile)
  doc:title("Profile")
  describe_inputs(doc, profile)
  if profile.narrowed then doc:note("Narrowed by ", format.code(profile.narrowed), ".") end
  for _, input in ipairs(rows.first(profile.inputs, 100)) do warn_of_losses(doc, input) end
  if profile.requests > 0 then describe_times(doc, profile) end
  warn_of_filters(doc, profile)
  warn_of_disorder(doc, profile.facts)
  if profile.definition then warn_of_misfit(doc, profile.definition) end
  for _, note in ipairs(profile.notes) do doc:note(note) end
  local notes = rows.map(profile.notes, function(note) return { text = note } end)
  doc:table { id = "notes", hidden = true, columns = { "text" }, rows = notes }
end)

return report
