-- What `kprof try` measured. The command replays a bug report, and gives the measurements to this script as options.
local format = require "kprof.format"
local rows = require "kprof.rows"

local report = require("kprof").report {
  name = "try",
  about = "What each flag saved when `kprof try` replayed a bug report",
  preface = false,
  options = {
    { "requests", default = 0, about = "how many were replayed" },
    { "trial", repeated = true, about = "`ran` or `failed`, and the change; the first is the run as recorded" },
    { "replay", repeated = true, about = "a trial's number, its seconds, Kore's calls, and its errors" },
    { "difference", repeated = true, about = "a trial's number, `outcome` or `state`, and the request" },
    { "users_own", default = false, about = "the changes are the user's, not flags that only save calls" },
    { "skipped", repeated = true, about = "a flag, a colon, and why it cannot matter" },
  },
}

local PROVER_FLAGS = { ["--assume-defined"] = true, ["--booster-only-simplify"] = true }

-- A row for each trial, and one for each answer that differed. Those of the first trial are unstable.
local function gather(options)
  local trials, answers = {}, {}
  for number, text in ipairs(options.trial) do
    local ending, change = text:match("^(%a+) (.*)")
    trials[number] = {
      number = number, change = change, failed = ending == "failed", times = {}, calls = {}, errors = 0, changed = 0,
    }
  end
  for _, text in ipairs(options.replay) do
    local number, seconds, calls, errors = text:match("^(%d+) (%S+) (%d+) (%d+)$")
    local trial = trials[tonumber(number)]
    table.insert(trial.times, tonumber(seconds))
    table.insert(trial.calls, tonumber(calls))
    trial.errors = math.max(trial.errors, tonumber(errors))
  end
  for _, text in ipairs(options.difference) do
    local number, part, request = text:match("^(%d+) (%a+) (.*)")
    local trial = trials[tonumber(number)]
    trial.changed = trial.changed + 1
    answers[#answers + 1] = { change = trial.change, request = request, differs_in = part, unstable = number == "1" }
  end
  return trials, answers
end

local function summarise(trial, plain, requests)
  trial.replays = #trial.times
  table.sort(trial.times)
  trial.seconds = rows.median(trial.times)
  trial.least_seconds, trial.most_seconds = trial.times[1], trial.times[#trial.times]
  table.sort(trial.calls)
  trial.kore_calls = trial.calls[(#trial.calls + 1) // 2]
  if trial == plain or trial.failed or not trial.seconds then return end
  trial.saves_seconds = plain.seconds - trial.seconds
  trial.beyond_spread = trial.replays > 1 and trial.most_seconds < plain.least_seconds
  -- One plain replay cannot tell a flag's effect from an unstable answer.
  if plain.changed < requests and (plain.replays > 1 or trial.changed == 0) then
    trial.same_answers = trial.changed == 0
  end
end

local function answers_of(trial, plain)
  if trial.failed then return "the replay failed" end
  if trial.replays == 0 then return "not replayed" end
  if trial == plain then return plain.changed > 0 and format.count(plain.changed) .. " unstable" or format.none end
  if trial.same_answers == nil then return "cannot be told" end
  return trial.same_answers and "the same" or format.strong(format.count(trial.changed), " changed")
end

local function write_trials(doc, trials)
  local plain = trials[1]
  -- A combination's flags would not fit a terminal, so it names the rows above it.
  local function name(row)
    local parts, size = {}, 0
    for number, other in ipairs(trials) do
      if other ~= row and (" " .. row.change .. " "):find(" " .. other.change .. " ", 1, true) then
        parts[#parts + 1], size = number, size + #other.change + 1
      end
    end
    return row == plain and row.change or #parts > 1 and size == #row.change + 1 and table.concat(parts, " + ")
  end
  local function or_none(field) return function(row) return row[field] == nil and format.none end end
  local function spread(row)
    return row.replays > 1 and "±" .. format.seconds((row.most_seconds - row.least_seconds) / 2) or format.none
  end
  doc:table {
    id = "trials", rows = trials, top = false,
    columns = {
      { "number", title = "#" },
      { "change", format = "code", show = name },
      { "kore_calls", title = "calls", show = or_none "kore_calls" },
      { "seconds", title = "time", show = or_none "seconds" },
      { "least_seconds", title = "spread", show = spread },
      { "most_seconds", hidden = true },
      { "saves_seconds", title = "saves", show = or_none "saves_seconds" },
      { "same_answers", title = "answers", align = "left", show = function(row) return answers_of(row, plain) end },
      { "changed_answers", value = "changed", hidden = true },
      { "errors", hidden = true }, { "failed", hidden = true }, { "replays", hidden = true },
    },
  }
  doc:text("Calls are of Kore. The time runs from each request to its answer, without the server's start; it is ",
    "the median of the replays, and the spread is half their range. Each ",
    "request is sent as recorded, whatever was answered before it.")
  if plain.errors > 0 then
    doc:note("Even as recorded, the server answered ", format.count(plain.errors, "request"), " with an error. ",
      format.code("kprof record --bug-report"), " shows which.")
  end
  for _, trial in ipairs(trials) do
    if trial.change == "--booster-only-simplify" and trial.kore_calls == plain.kore_calls then
      doc:note(format.code(trial.change), " saved no call. Servers before 2026 do not know it, and ignore it.")
    end
  end
end

local function id_of(member)
  return member:match("([^/]*)_request%.json$") or member
end

local function write_answers(doc, answers)
  doc:table {
    id = "answers", rows = answers, heading = "Answers that differ",
    about = "An outcome is why and where a request stopped, or its verdict. States are compared as the server writes "
      .. "them, so two that differ may still mean the same. An unstable answer differed between replays as recorded, "
      .. "as after a solver's time-out, and counts against no change.",
    columns = {
      { "change", format = "code", show = function(row) return row.unstable and "none: unstable" end },
      { "request", format = "code", show = function(row) return format.code(id_of(row.request)) end },
      { "differs_in", title = "differs in" }, { "unstable", hidden = true },
    },
  }
end

local function write_skipped(doc, skipped)
  local function parse(text)
    local change, reason = text:match("^(.-): (.*)")
    return { change = change, reason = reason }
  end
  doc:table {
    id = "skipped", rows = rows.map(skipped, parse), heading = "Not tried",
    columns = { { "change", format = "code" }, { "reason", title = "because, as recorded" } },
  }
end

-- A gain counts if saved calls of Kore account for it or, for the user's own changes, if it is beyond the spread.
local function fastest(trials)
  local function gains(trial)
    return trial.same_answers and trial.saves_seconds > 0
      and (report.options.users_own and trial.beyond_spread or trial.kore_calls < trials[1].kore_calls)
  end
  return rows.max(rows.filter(trials, gains), "saves_seconds")
end

local function write_usage(doc, change)
  local server, prover = {}, {}
  for word in change:gsub("%-%-definition .*", ""):gmatch("%S+") do
    table.insert(PROVER_FLAGS[word] and prover or server, word)
  end
  local flags = table.concat(server, " ")
  if server[1] then table.insert(prover, 1, ("--kore-rpc-command 'kore-rpc-booster %s'"):format(flags)) end
  if not prover[1] then return end
  doc:text("For ", format.code("kontrol prove"), " or ", format.code("kevm prove"), ", add:")
  doc:code(table.concat(prover, " "), "sh")
  if server[1] then doc:text("For other provers, set ", format.code(("KORE_RPC_OPTS='%s'"):format(flags)), ".") end
end

local function write_verdict(doc, trials)
  local plain, best = trials[1], fastest(trials)
  doc:heading("The fastest that kept the answers")
  doc:table { id = "fastest", hidden = true, rows = { best or plain }, columns = { "change", "kore_calls", "seconds" } }
  if not best then return doc:text("The run as recorded: no change was both faster and shown to keep the answers.") end
  doc:text(format.code(best.change), " takes ", format.seconds(best.seconds), " in place of ",
    format.seconds(plain.seconds), ", which is ", format.percent(best.saves_seconds, plain.seconds), " less, with ",
    format.count(best.kore_calls, "call"), " of Kore in place of ", format.count(plain.kore_calls), ". ",
    best.beyond_spread and "" or "The replays are too few or vary too much to be sure of the time. ",
    "That the answers stay the same is shown for these requests only.")
  write_usage(doc, best.change)
end

report:on_finish(function(doc)
  local options = report.options
  if not options.trial[1] then
    return doc:text("This report has nothing to tell of a log: run ", format.code("kprof try BUG-REPORT.tar"), ".")
  end
  local trials, answers = gather(options)
  for _, trial in ipairs(trials) do summarise(trial, trials[1], options.requests) end
  doc:title("Replays of " .. format.count(options.requests, "request"))
  write_trials(doc, trials)
  write_answers(doc, answers)
  write_skipped(doc, options.skipped)
  write_verdict(doc, trials)
end)

return report
