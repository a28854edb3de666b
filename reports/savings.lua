-- What each flag and each repaired rule would save in calls of Kore, and whether this log shows the flag to be safe.
--
-- A change is a share of each row of hand-overs. Changes overlap, so several together save the largest share of each
-- row, not the sum.
local FLAGS = require "reports.savings.flags"
local changes_in = require "reports.handovers.changes"
local format = require "kprof.format"
local phrases = require "kprof.phrases"
local rows = require "kprof.rows"

local report = require("kprof").report {
  name = "savings", about = "Calls of Kore and seconds that each flag or repaired rule would save", top = 10,
  from_tallies = true,
  options = { { "flags_share", default = 0.05, about = "safe flags are a finding from this share of the busy time" } },
}

local handovers = report:tally { of = "handover", by = { "name", "cause", "rule", "reason", "steps" } }
local setups = report:tally { of = "silence", where = { phase = "setup" }, by = { "name", "cause", "rule" } }
local passes = report:tally { of = "pass", by = { "name", "cause" } }
local asked = report:tally { name = "asked" }

report:on_span({ "handover", name = "simplify", reason = "changed", cause = false }, function(span)
  if rows.filter(changes_in(span), "asked")[1] then asked:add {} end
end)

-- No flag skips the prover's own questions about definedness, so what they changed counts against none.
local function set_asked_apart(calls)
  local count = not asked:missing() and rows.sum(asked, "count")
  for _, call in ipairs(count and rows.filter(rows.filter(calls, "name", "simplify"), "reason", "changed") or {}) do
    if call.count == count and not call.cause then call.name = "definedness" end
  end
end

-- A pass is Booster's simplification and then Kore's. Its call has only the second.
local function call_rows()
  local calls = handovers:missing() and {} or handovers:rows()
  for _, group in ipairs(rows.group(calls, { "name", "cause" }, { "count", "seconds" })) do
    local whole = rows.sum(passes, function(pass)
      return pass.name == group.name and pass.cause == group.cause and pass.seconds
    end)
    local each = whole and group.seconds and math.max(0, whole - group.seconds) / group.count or 0
    for _, call in ipairs(group.parts) do call.booster_seconds = each * call.count end
  end
  set_asked_apart(calls)
  -- Only Kore gets past an abort, whether or not its verdict is logged.
  for _, step in ipairs(rows.filter(calls, "name", "step")) do
    if ({ match = 1, definedness = 1, constraint = 1, remainder = 1 })[step.cause] then step.reason = "changed" end
  end
  for _, group in ipairs(rows.group(calls, { "cause", "rule" })) do
    local steps = rows.filter(group.parts, "name", "step")
    for _, call in ipairs(group.parts) do call.own_steps = steps end
  end
  for place, call in ipairs(calls) do call.place = place end
  return calls
end

-- The share of a call's fallbacks (those with its cause and rule) whose step passes the test.
local function share_of_steps(call, test)
  if call.name == "step" or not call.own_steps[1] then return test(call) and 1 or 0 end
  return (rows.sum(rows.filter(call.own_steps, test), "count") or 0) / rows.sum(call.own_steps, "count")
end

-- The calls that any of the changes spares, each with its largest `share`, and that of those that spare Booster too.
local function spared_by(changes)
  local spared, by_call = {}, {}
  for _, change in ipairs(changes) do
    for call, share in pairs(change.shares) do
      if not by_call[call] then
        by_call[call] = { call = call, share = 0, whole_share = 0 }
        spared[#spared + 1] = by_call[call]
      end
      local row = by_call[call]
      row.share = math.max(row.share, share)
      if not (change.flag or {}).keeps_booster then row.whole_share = math.max(row.whole_share, share) end
    end
  end
  return rows.sort(spared, "call.place")
end

local function saved_by(changes)
  local count, seconds = 0, nil
  for _, row in ipairs(spared_by(changes)) do
    local call = row.call
    count = count + call.count * row.share
    if call.seconds then
      seconds = (seconds or 0) + call.seconds * row.share + call.booster_seconds * row.whole_share
    end
  end
  return math.floor(count + 0.5), seconds
end

local function verdict_on(flag, skipped, calls, profile)
  local count = rows.sum(skipped, "count")
  local changed = rows.sum(rows.filter(skipped, "reason", "changed"), "count")
  if flag.doubt then return nil, flag.doubt end
  if changed then
    return false, { "Kore changed the result in ", changed, " of the ", format.count(count, "call"), " that it skips." }
  end
  if #rows.filter(skipped, "reason", "unchanged") < #skipped then
    return nil, phrases.not_logged(profile, "What Kore changed is", "differences")
  elseif flag.may_skip and rows.filter(calls, flag.may_skip)[1] then
    return nil, phrases.not_logged(profile, "The causes of some fallbacks are", "aborts")
  end
  return true, { "Kore changed nothing in ", count == 1 and "the one call" or { "any of the ", count, " calls" },
    " that it skips." }
end

local function typed(flag)
  return {
    kontrol = flag.typed.kontrol and "kontrol prove " .. flag.flag,
    kevm = flag.typed.kevm and "kevm prove " .. flag.flag,
    server = flag.typed.server and ("KORE_RPC_OPTS='%s'"):format(flag.flag),
  }
end

local function flag_row(flag, calls, profile)
  local skipped = rows.filter(calls, flag.skips)
  if not skipped[1] then return nil end
  local row = { change = flag.flag, flag = flag, typed = typed(flag), shares = {} }
  local skips_steps = rows.filter(skipped, "name", "step")[1]
  row.safe, row.evidence = verdict_on(flag, skipped, calls, profile)
  -- Where a skipped step mattered, the proof takes another course, and nothing is saved.
  local function is_needless(step) return step.reason ~= "changed" end
  for _, call in ipairs(skipped) do
    row.shares[call] = skips_steps and call.cause and share_of_steps(call, is_needless) or 1
  end
  return row
end

-- Where Kore branched or stopped too, it would be asked to confirm that after the repair.
local function rule_row(group)
  local row = { change = group.rule.name, rule = group.rule, typed = {}, shares = {} }
  for _, call in ipairs(group.parts) do
    row.shares[call] = share_of_steps(call, function(step) return step.steps ~= 0 end)
  end
  local causes = rows.map(rows.group(group.parts, { "cause" }), "cause")
  row.evidence = { "If Booster takes these steps itself. Cause: ", format.series(causes), "." }
  return row
end

local function how_to_type(flags)
  local of_server = table.concat(rows.map(rows.filter(flags, "typed.server"), "change"), " ")
  local ways = rows.map(flags, function(row)
    return not row.typed.server and { "give ", format.code(row.change), " to ", format.code("kontrol prove"), " or ",
      format.code("kevm prove"), row.flag.since and { " (", row.flag.since, ")" } or "" }
  end)
  if of_server ~= "" then
    table.insert(ways, 1, { "set ", format.code(("KORE_RPC_OPTS='%s'"):format(of_server)), " for the prover" })
  end
  return format.series(ways)
end

-- The safe flags, without those that add nothing to the ones before them.
local function worthwhile(flags)
  local chosen = {}
  for _, row in ipairs(rows.filter(flags, "safe")) do
    if saved_by(rows.concat(chosen, { row })) > saved_by(chosen) then chosen[#chosen + 1] = row end
  end
  return chosen
end

local function raise_flags(chosen, calls, profile)
  local count, seconds = saved_by(chosen)
  if not chosen[1] or seconds and profile.share_of(seconds) < report.options.flags_share then return end
  local all, setup = rows.sum(calls, "count"), rows.sum(setups, "seconds") or 0
  local skipped = rows.map(spared_by(chosen), "call")
  local steps = rows.sum(rows.filter(skipped, "name", "step"), "count")
  report:finding {
    kind = "flags", title = "Needless calls of Kore", name = table.concat(rows.map(chosen, "change"), " "),
    count = count, seconds = seconds, saves_seconds = seconds, evidence = "savings", part = "kore",
    cost = { "Of Kore's ", format.count(all, "call"), ", ", format.series(rows.concat(
      { count ~= steps and format.count(count - (steps or 0), "pass", "passes") or nil },
      { steps and format.count(steps, "step") })), " changed nothing", phrases.cost(seconds), "." },
    cause = { "The proxy has Kore go over Booster's results", setup > 0 and { ", and a call opens with about ",
      format.seconds(setup / all), " of set-up" } or "", "." },
    remedy = { "To skip them, ", how_to_type(chosen), ". The log shows that to be safe for this run, ",
      "not for other proofs." },
  }
end

local function write_together(doc, sets)
  local totals = rows.map(sets, function(set)
    local count, seconds = saved_by(set.changes)
    return set.changes[1] and { changes = set.name, kore_calls = count, seconds = seconds }
  end)
  doc:table { id = "savings_together", hidden = true, rows = totals, columns = { "changes", "kore_calls", "seconds" } }
  local parts = rows.map(totals, function(total)
    return { "the ", total.changes, " save ", format.count(total.kore_calls, "call"), phrases.cost(total.seconds) }
  end)
  if parts[1] then doc:text("The rows overlap. With each call counted once, ", format.series(parts), ".") end
end

report:section("Savings", function(doc, profile)
  local calls = call_rows()
  local flags = rows.map(FLAGS, function(flag) return flag_row(flag, calls, profile) end)
  local in_fallbacks = rows.filter(calls, function(call) return call.name == "step" or call.name == "pass_before" end)
  local rules = rows.map(rows.group(rows.filter(in_fallbacks, "rule"), { "rule" }), rule_row)
  for _, row in ipairs(rows.concat(flags, rules)) do row.kore_calls, row.seconds = saved_by { row } end
  rules = rows.filter(rules, function(row) return row.kore_calls > 0 end)
  local function safe(row) return row.safe == nil and (row.rule and format.none or "unknown") end
  local function shown(row) return row.rule and { "repair ", row.rule } or format.code(row.change) end
  local function way(prover)
    return function(row) return row.safe ~= false and (row.typed[prover] or row.typed.server) or format.none end
  end
  local function place(row) return row.safe == false and 2 or 1 end
  doc:table {
    id = "savings", rows = rows.sort(rows.concat(flags, rules), place, "-seconds", "-kore_calls"),
    empty = handovers:missing() and "Calls of Kore are not saved in this profile."
      or not (calls[1] or profile.logged.timing) and phrases.not_logged(profile, "Calls of Kore are", "timing")
      or "No flag or repair would remove a call of Kore.",
    columns = {
      { "change", show = shown }, { "kore_calls", title = "Kore's calls" }, "seconds", { "safe", show = safe },
      { "evidence", value = function(row) return format.join(row.evidence) end },
      { "kontrol", title = "for kontrol", format = "code", value = way "kontrol" },
      { "kevm", hidden = true, value = way "kevm" },
    },
  }
  local chosen = worthwhile(flags)
  write_together(doc, {
    { name = "safe flags", changes = chosen },
    { name = chosen[1] and "safe flags and repairs" or "repairs",
      changes = rules[1] and rows.concat(chosen, rules) or {} },
  })
  raise_flags(chosen, calls, profile)
end)

return report
