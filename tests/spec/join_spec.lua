local command = require "support.command"
local corpus = require "support.corpus"
local Eventlog = require "support.eventlog"

local STARTED = 1700000000

local function tables(...)
  return command.tables("--raw-times", "--script", "time", "--script", "rules", "--script", "requests",
    "--script", "haskell", ...)
end

local function seconds_of(found, fields)
  return command.sum(command.rows(found.time, fields), "seconds")
end

-- Each line is { seconds, request, context after the request, message as JSON }.
local function write_log(lines)
  for i, line in ipairs(lines) do
    lines[i] = ('{"timestamp":"%d","context":[{"request":"%s"},%s],"message":%s}\n'):format(
      STARTED * 1000000000 + math.floor(line[1] * 1e9 + 0.5), table.unpack(line, 2))
  end
  return command.write(command.scratch("run.jsonl"), table.concat(lines))
end

local function write_samples(times, started)
  local lines = {}
  for i, time in ipairs(times) do
    lines[i] = ("app 1 %.6f: cycles: 4a Main_f%d_info (/app)\n"):format((started or STARTED) + time, i)
  end
  return command.write(command.scratch("run.perf.txt"), table.concat(lines))
end

-- Kore tries one lemma from second 1 to second 5.
local function lemma_log(...)
  local lines, lemma = {}, '"kore","simplify",{"simplification":"abcdef0123"}'
  for _, request in ipairs { ... } do table.insert(lines, { 1, request, lemma .. ',"detail"', '"lemma"' }) end
  for _, request in ipairs { ... } do
    table.insert(lines, { 5, request, lemma .. ',"failure"', '"equation did not match term"' })
  end
  return write_log(lines)
end

-- Of its pauses, the first is before the request and the second within the query.
local function lemma_eventlog()
  return Eventlog.new(STARTED):pause(0.25, 0.5):frame(":solver:assert", 1.5, 1.75):event("message", 2, "O:solver:check")
    :pause(2.5, 2.625):event("message", 3, "C:solver:check"):pause(4, 4.5, 1):event("run", 6):save("run.eventlog")
end

describe("a log joined with an eventlog and samples", function()
  it("gives the solver's time to the rule, and takes GC out of it", function()
    local found = tables(lemma_log("1"), lemma_eventlog())
    local rule = found.rules[1]
    local smt, gc = command.row(found.time, { phase = "smt" }), command.row(found.time, { phase = "gc" })
    assert.same({ "kore", 1.125, 1 }, { smt.engine, smt.seconds, smt.calls })
    assert.same({ 0.625, 2 }, { gc.seconds, gc.calls })
    assert.same({ 3.375, 1.125 }, { rule.seconds, rule.smt_seconds })
    assert.equal(4, command.sum(found.time, "seconds"))
    assert.same({ 3, 0.875 }, { command.sum(found.gc, "collections"), command.sum(found.gc, "seconds") })
  end)

  it("delivers each sample once, with where it fell, in any order of files", function()
    local found = tables(write_samples { 0.9, 1.25, 2.25, 4.25, 5.5 }, lemma_log("1"), lemma_eventlog())
    local phases, rules = {}, {}
    for _, row in ipairs(found.phase_functions) do phases[row.name] = row.phase ~= command.null and row.phase end
    for _, row in ipairs(found.rule_functions) do rules[row.name] = row.rule end
    assert.same({ ["Main.f1"] = false, ["Main.f2"] = "match", ["Main.f3"] = "smt", ["Main.f4"] = "gc",
      ["Main.f5"] = false }, phases)
    assert.same({ ["Main.f2"] = "lemma", ["Main.f3"] = "lemma" }, rules)
    assert.equal(5, command.sum(found.symbols, "samples"))
  end)

  it("gives a pause to all requests in progress, and a solver call or sample to one", function()
    local inputs = { lemma_log("1", "2"), lemma_eventlog(), write_samples { 1.25, 4.9 } }
    local found = tables(table.unpack(inputs))
    assert.same({ 1.125, 1.25, 8 }, { seconds_of(found, { phase = "smt" }), seconds_of(found, { phase = "gc" }),
      command.sum(found.time, "seconds") })
    assert.equal(2, command.sum(found.phase_functions, "samples"))
    assert.matches("Requests overlap in time", command.output(table.unpack(inputs)))
  end)

  it("leaves Booster its time where only timing lines are logged", function()
    local log = write_log { { 1, "1", '"proxy"', '"Processing request 1"' },
      { 5, "1", '"proxy","timing"', '{"method":"ExecuteM","time":4,"kore-time":0}' } }
    local found = tables(log, Eventlog.new(STARTED):pause(2, 2.5):pause(3, 3.5):event("run", 6):save("gc.eventlog"))
    assert.same({ 3, 1 }, { seconds_of(found, { engine = "booster" }), seconds_of(found, { phase = "gc" }) })
  end)

  it("comes back the same from a saved profile", function()
    local saved = command.scratch("joined.kprof")
    local live = command.tables("--save", saved, lemma_log("1"), lemma_eventlog(), write_samples { 1.25, 4.25 },
      "tests/fixtures/haskell/primes-exact.prof", "tests/fixtures/haskell/primes.stat.txt")
    local loaded = command.tables(saved)
    for _, id in ipairs { "time", "frames", "gc", "runtime", "capabilities", "symbols", "phase_functions",
      "rule_functions", "cost_centres", "cost_roots", "counters" } do
      assert.truthy(live[id][1], id)
      assert.same(live[id], loaded[id], id)
    end
  end)

  it("says why files are not joined", function()
    local log = lemma_log("1")
    assert.matches("do not overlap in time. It runs from 2023-11-14 23:13:21 to",
      tables(log, write_samples({ 1 }, STARTED + 3600)).notes[1].text, 1, true)
    assert.matches("-k realtime", command.output(log, write_samples({ 2 }, 0)), 1, true)
    assert.matches("covers only a part", command.output(log, write_samples { 2, 3 }))
    assert.matches("needs a log with timestamps",
      command.output("examples/tally/before/haskell-log.tar.zst", lemma_eventlog()))
    assert.not_matches("joined", command.output(log, lemma_eventlog(), "--", "--all"))
  end)

  it("still counts the samples that are too many to join, and says so", function()
    local lines = {}
    for thread = 1, 100010 do lines[thread] = ("app %d %d.5: cycles: 4a main (/app)\n"):format(thread, STARTED + 2) end
    local found = command.tables("--script", "sampled", lemma_log("1"),
      command.write(command.scratch("many.txt"), table.concat(lines)))
    assert.equal(100000, command.row(found.phase_functions, { phase = "match" }).samples)
    assert.equal(10, command.row(found.phase_functions, { phase = command.null }).samples)
    assert.matches("Only the first part", found.notes[1].text)
  end)

  it("keeps every request's time and every count, wherever pauses and calls fall", function()
    local log = "examples/tally/before/noterms.jsonl.zst"
    local plain = tables(log)
    local started = math.floor(command.tables("--script", command.write(command.scratch("start.lua"), [[
      local report = require("kprof").report { name = "start" }
      local requests = report:tally { of = "request", measure = { "start" } }
      report:on_finish(function(doc) doc:table { id = "start", rows = requests:rows() } end)
      return report]]), log).start[1].min_start)
    for seed = 1, 3 do
      math.randomseed(seed)
      local eventlog, times, time = Eventlog.new(started), {}, 0
      while time < 30 do
        local from, to = time + math.random() / 100, time + 0.01 + math.random() / 100
        if math.random(2) == 1 then eventlog:pause(from, to) else eventlog:frame(":solver:check", from, to) end
        times[#times + 1], time = from, to
      end
      local joined = tables(log, eventlog:save("random.eventlog"), write_samples(times, started))
      assert.is_true(seconds_of(joined, { phase = "gc" }) > 0)
      assert.is_true(seconds_of(joined, { engine = "kore", phase = "smt" }) > 0)
      assert.near(command.sum(plain.requests, "raw_seconds"), command.sum(joined.time, "seconds"), 1e-6)
      assert.equal(command.sum(plain.rules, "attempts"), command.sum(joined.rules, "attempts"))
      assert.equal(#times, command.sum(joined.phase_functions, "samples"))
    end
  end)

  corpus.it("agrees with the runtime's statistics on a real run", function()
    local found = command.tables(corpus.path("joined/run.jsonl.zst"), corpus.path("joined/run.eventlog"),
      corpus.path("joined/run.perf.txt.zst"))
    assert.same({ 1037, 17 }, { found.gc[1].collections, found.gc[2].collections })
    assert.near(0.435, command.sum(found.gc, "seconds"), 0.001)
    local checks = command.row(found.frames, { name = ":solver:check" })
    assert.equal(67, checks.count)
    assert.near(0.114, checks.seconds, 0.001)
    -- The first check is at start-up, in no request; the phase also has the assertions.
    local smt = command.rows(found.time, { engine = "kore", phase = "smt" })
    assert.equal(66, command.sum(smt, "calls"))
    assert.is_true(command.sum(found.fallbacks, "smt_seconds") > 0.04)
    assert.near(0.118, command.sum(smt, "seconds"), 0.001)
    assert.equal(1847, command.sum(found.symbols, "samples"))
    assert.equal(1847, command.sum(found.phase_functions, "samples"))
    assert.near(command.sum(found.requests, "raw_seconds"), command.sum(found.time, "seconds"), 1e-6)
    -- The clocks line up: what perf saw during pauses is not Haskell code.
    assert.same({}, command.rows(found.phase_functions, { phase = "gc", group = "haskell" }))
  end)
end)

describe("servers that run at once", function()
  -- Each of these servers has one request from second 1 to second 5, and the nth a pause of n/4 seconds.
  local function gc_seconds(name, logs, eventlogs)
    local folder = command.scratch(name)
    command.shell(("mkdir -p %s/a %s/b"):format(folder, folder))
    for n, log in ipairs(logs) do command.write(folder .. "/" .. log, command.read(lemma_log(tostring(n)))) end
    for n, eventlog in ipairs(eventlogs) do
      Eventlog.new(STARTED):pause(1 + n, 1 + n + n / 4):event("run", 6):save(name .. "/" .. eventlog)
    end
    return seconds_of(tables(folder), { phase = "gc" }), command.output(folder, "--", "--all")
  end

  it("are charged only their own eventlog's pauses", function()
    assert.equal(0.75, (gc_seconds("names", { "s-1.jsonl", "s-2.jsonl" }, { "s-1.eventlog", "s-2.eventlog" })))
    assert.equal(0.75, (gc_seconds("folders", { "a/s.jsonl", "b/s.jsonl" }, { "a/x.eventlog", "b/x.eventlog" })))
    assert.equal(0.25, (gc_seconds("one", { "s-1.jsonl", "s-2.jsonl" }, { "s-2.eventlog" })))
  end)

  it("are charged none where nothing tells whose each is", function()
    local seconds, report = gc_seconds("unclear", { "s.jsonl" }, { "x.eventlog", "y.eventlog" })
    assert.equal(0, seconds)
    assert.matches("y.eventlog is not joined with a log: another file of its kind", report, 1, true)
  end)

  corpus.it("have 92 ms of GC in pyk's four workers", function()
    assert.near(0.092, seconds_of(tables(corpus.path("pyk/workers-eventlog")), { phase = "gc" }), 0.0005)
  end)
end)
