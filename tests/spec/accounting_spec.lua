-- Times against logs whose true times are known.
local command = require "support.command"
local corpus = require "support.corpus"
local Server = require "support.server"

local function seconds(tables, fields)
  return command.sum(command.rows(tables.time, fields), "seconds")
end

local function assert_adds_up(tables)
  assert.near(command.sum(tables.requests, "raw_seconds"), seconds(tables, {}), 1e-6)
  assert.near(command.sum(tables.requests, "seconds"), seconds(tables, {}) - seconds(tables, { phase = "logging" }),
    1e-6)
  for _, row in ipairs(tables.time) do assert(row.seconds == command.null or row.seconds >= 0) end
  for _, rule in ipairs(tables.rules) do
    local parts = 0
    for _, part in ipairs { "match_seconds", "condition_seconds", "smt_seconds", "llvm_seconds" } do
      assert(command.sum({ rule }, part) >= 0)
      parts = parts + command.sum({ rule }, part)
    end
    if rule.seconds ~= command.null then
      assert(rule.self_seconds >= 0 and math.max(parts, rule.self_seconds) <= rule.seconds + 1e-9, rule.name)
      assert(rule.seconds <= rule.raw_seconds + 1e-9, rule.name)
    end
  end
end

local function query(server, context, solving)
  server:log(context .. " smt", "Restarting SMT solver")
  server:work("smt_startup", 0.01)
  server:log(context .. " smt", "Checking 1 predicates, given 0 assertions")
  server:work("smt", solving)
  server:log(context .. " smt", "Check of Given ∧ P and Given ∧ !P produced (Sat,Unsat)")
end

local function step(server, number, term_bytes)
  local context = ("booster execute term=%07x"):format(number)
  server:log("booster execute depth", number .. " steps.")
  server:log(context .. " kore-term", Server.term(term_bytes))
  for rule = 1, 6 do
    server:log(context .. " rewrite=miss" .. rule .. " detail", "M.miss" .. rule)
    server:work("match", rule == 1 and 0.004 or 0.00002)
    server:log(context .. " rewrite=miss" .. rule .. " match failure", "Symbols differ")
  end
  context = context .. " rewrite=hit"
  server:log(context .. " detail", "M.hit")
  server:log(context .. " match success", "M.hit")
  server:log(context .. " match success substitution", Server.term(term_bytes))
  local llvm = math.random(50, 400) / 1e6
  server:work("llvm", llvm)
  server:log(context .. " constraint llvm term=b timing", { time = llvm })
  if math.random(4) == 1 then query(server, context, math.random(5, 50) / 1e3) end
  server:log(context .. " success term=c kore-term", Server.term(term_bytes))
end

describe("a generated log with a cached clock and a costly logger", function()
  for seed = 1, 8 do
    it("gives the true times, seed " .. seed, function()
      math.randomseed(seed)
      local server = Server.new {
        tick = math.random(10, 30) / 1e4, plain = math.random(60, 120) / 1e9, structured = math.random(200, 600) / 1e9,
      }
      local term_bytes = math.random(15000, 30000)
      for request = 1, 2 do
        server:begin(request)
        for number = 0, 79 do step(server, number, term_bytes) end
        server:timing("ExecuteM", 1000, 0)
        server.now = server.now + 0.5
      end
      local tables, truth = server:tables(), server.truth
      assert_adds_up(tables)
      assert.near(truth.llvm, seconds(tables, { phase = "llvm" }), 1e-6)
      assert.near(truth.logging, seconds(tables, { phase = "logging" }), 0.05 * truth.logging)
      for _, phase in ipairs { "smt", "smt_startup", "match" } do
        assert.near(truth[phase], seconds(tables, { phase = phase }), 0.12 * truth[phase], phase)
      end
      assert.same({ "M.hit", "M.miss1" }, { tables.rules[1].name, tables.rules[2].name })
      assert.near(160 * 0.004, tables.rules[2].match_seconds, 0.06)
      assert.near(0.5, tables.totals[1].idle_seconds, 0.01)
      assert.equal(0, seconds(server:tables("--raw-times"), { phase = "logging" }))
    end)
  end
end)

describe("a rule's times", function()
  local server = Server.new()
  local outer = "booster simplify term=a function=f"
  local inner = outer .. " constraint term=b function=f"
  local function after(time, context, message)
    server:work("any", time)
    server:log(context, message)
  end
  server:begin(1)
  after(0, outer .. " detail", "M.f")
  after(1, outer .. " match success")
  after(2, inner .. " detail", "M.f")
  after(4, inner .. " match success")
  after(8, inner .. " constraint llvm term=c timing", { time = 0.5 })
  query(server, inner, 15.99)
  after(0, inner .. " success term=d kore-term")
  after(32, outer .. " success term=d kore-term")
  local rule = server:tables("--raw-times").rules[1]

  it("count recursion once, in parts that do not overlap", function()
    local times = {}
    for _, part in ipairs { "", "self_", "match_", "condition_", "smt_", "llvm_" } do
      times[#times + 1] = ("%.3f"):format(rule[part .. "seconds"])
    end
    assert.same({ "63.000", "63.000", "1.000", "13.500", "16.000", "0.500" }, times)
    assert.equal(2, rule.applied)
  end)
end)

describe("a log of timing lines alone", function()
  local function timings(settings)
    local server, unit = Server.new(settings), settings.unit or 1
    local function line(gap, method, time, kore_time, context)
      server:work("any", gap)
      server:timing(method, time * unit, kore_time * unit, context)
    end
    server:begin(1)
    if settings.unit then server.request = nil end
    line(1.4, "SimplifyM", 0.3, 0.2)
    line(0.5, "ExecuteM", 0.5, 0.5, "proxy timing kore")
    line(1.4, "SimplifyM", 0.3, 0.2)
    line(0, "ExecuteM", 2.5, 0.5)
    server:begin(2)
    if settings.unit then server.request = nil end
    line(0.7, "SimplifyM", 0.7, 0.4)
    return server:tables("--raw-times")
  end

  for name, settings in pairs {
    ["with timestamps"] = {}, ["without"] = { untimed = true }, ["in microseconds"] = { untimed = true, unit = 1e6 },
    ["in microseconds, with timestamps"] = { unit = 1e6 },
  } do
    it("counts nothing twice: " .. name, function()
      local tables = timings(settings)
      local execute, simplify = tables.requests[1], tables.requests[2]
      assert_adds_up(tables)
      assert.same({ "execute", 1, true, "simplify" },
        { execute.method, execute.fallbacks, execute.complete, simplify.method })
      assert.near(settings.untimed and 3.1 or 3.3, execute.raw_seconds, 1e-6)
      assert.near(0.9, execute.kore_seconds, 1e-6)
      assert.near(2, seconds(tables, { method = "execute", engine = "booster" }), 1e-6)
      assert.near(0.2, seconds(tables, { internal = true, engine = "booster" }), 1e-6)
      assert.near(0.4, seconds(tables, { method = "simplify", internal = false, engine = "kore" }), 1e-6)
      assert.equal(command.null, execute.steps)
    end)
  end

  it("says that the logger's rate is a default", function()
    local server = Server.new()
    server:begin(1)
    server:log("booster simplify", "Closing SMT solver")
    server:work("any", 1)
    server:timing("SimplifyM", 1, 0)
    assert.matches("default of 330 ns", command.output("-s", "time", server:file()))
  end)
end)

describe("lines out of order", function()
  local function steps()
    math.randomseed(1)
    local server = Server.new { plain = 1e-7, structured = 3e-7 }
    server:begin(1)
    for number = 0, 59 do step(server, number, 3000) end
    server:timing("ExecuteM", 1000, 0)
    return server
  end

  it("are put back", function()
    local server = steps()
    local expected = server:tables()
    for first = 20, #server.lines - 200, 200 do
      local late = table.move(server.lines, first, first + 29, 1, {})
      table.move(server.lines, first + 30, first + 129, first)
      table.move(late, 1, 30, first + 100, server.lines)
    end
    local tables = server:tables()
    assert.same({ expected.rules, expected.time }, { tables.rules, tables.time })
    assert.matches("put back", command.output("-s", "time", server:file()))
  end)

  it("are counted and named when they come too late", function()
    local server = steps()
    server.now = server.now + 3
    server:begin(2)
    for number = 60, 119 do step(server, number, 3000) end
    table.insert(server.lines, table.remove(server.lines, 4))
    assert.equal(120 * 7, command.sum(server:tables().rules, "attempts"))
    assert.matches("1 line came too late", command.output("-s", "time", server:file()))
  end)
end)

describe("requests that overlap", function()
  it("have both a wall time and a summed time", function()
    local server = Server.new()
    server:log("proxy", "Loading definition from none.kore")
    server:work("any", 7)
    server:log("proxy", "Starting RPC server")
    for _, event in ipairs { { 0, "a" }, { 1, "b" }, { 2, "a", 3 }, { 1, "b", 3 }, { 5, "c" }, { 1, "c", 1 } } do
      server:work("any", event[1])
      server.request = event[2]
      if event[3] then server:timing("ImpliesM", event[3], event[3]) else server:begin(event[2]) end
    end
    local totals = server:tables("--raw-times").totals[1]
    assert.same({ 7, 5, 5, 7 }, { totals.seconds, totals.wall_seconds, totals.idle_seconds, totals.startup_seconds })
  end)
end)

describe("real logs", function()
  it("add up: Tally", function()
    assert_adds_up(command.tables("examples/tally/before/full.jsonl.zst"))
  end)

  for _, name in ipairs {
    "kevm/lean", "kevm/quiet", "kevm/aborts", "imp/full", "forms/json-untimed", "forms/level-timeprofile",
    "rough/reordered", "rough/same-ids", "rough/cancelled", "rough/killed",
  } do
    corpus.it("add up: " .. name, function()
      assert_adds_up(command.tables("-s", "time", "-s", "rules", "-s", "requests", corpus.path(name .. ".jsonl.zst")))
    end)
  end

  corpus.it("say what equal ids affect", function()
    assert.matches("same request id", command.output("-s", "time", corpus.path "rough/same-ids.jsonl.zst"))
    assert.no.matches("same request id", command.output("-s", "time", corpus.path "rough/interleaved.jsonl.zst"))
  end)

  -- This reads recorded times, and measures none.
  corpus.it("meet the accuracy benchmark's bounds", function()
    local result = command.shell("tests/bench/accuracy")
    assert.equal(0, result.status, result.out .. result.err)
  end)
end)
