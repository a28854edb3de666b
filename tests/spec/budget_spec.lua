-- Kore's set-up, the budget, and one time for each thing.
local command = require "support.command"
local exports = require "support.exports"
local Server = require "support.server"

local TALLY, OTHER = "examples/tally/before/full.jsonl.zst", "examples/tally/after/noterms.jsonl.zst"

local function read(...)
  local tables = command.tables("-s", "time", "-s", "budget", "-s", "requests", ...)
  local function sum(rows, fields) return command.sum(command.rows(rows, fields), "seconds") end
  return tables, function(name) return sum(tables.time, { phase = name }) end,
    function(name) return sum(tables.budget, { part = name }) end
end

local function started(settings)
  local server = Server.new(settings)
  server:log("proxy", "Loading definition from none.kore")
  server:work("any", 7)
  server:log("proxy", "Starting RPC server")
  return server
end

-- Each request is silent for its time, then Kore logs a line, if `heard`, and works for a second more.
local function implications(silences, heard)
  local server = started()
  for id, silence in ipairs(silences) do
    server:work("any", 0.5)
    server:begin(id)
    server:work("any", silence)
    if heard then server:log("kore implies term=a function=f detail", "M.f") end
    server:work("any", 1)
    server:timing("ImpliesM", silence + 1, silence + 1)
  end
  return server
end

describe("Kore's set-up", function()
  for _, silences in ipairs { { 20, 2, 3, 2 }, { 2, 3, 20, 2 }, { 2, 2, 3, 20 } } do
    it("leaves the excess of a long silence to `other`: " .. table.concat(silences, " "), function()
      local _, phase, part = read(implications(silences, true):file())
      assert.near(9, phase "setup", 0.01)
      assert.near(22, phase "other", 0.01)
      assert.near(22, part "kore", 0.01)
      assert.near(9, part "kore_setup", 0.01)
    end)
  end

  it("is estimated from the shortest calls where Kore's lines are hidden, and says so", function()
    local log = implications({ 5, 2, 2, 30 }, false):file()
    assert.near(4 * 3, select(2, read(log))("setup"), 0.01)
    assert.matches("estimated from its shortest calls", command.output("-s", "budget", log))
    assert.no.matches("shortest calls", command.output("-s", "budget", implications({ 2, 2 }, true):file()))
  end)

  it("is not claimed for a single call without lines", function()
    assert.equal(0, select(2, read(implications({ 30 }, false):file()))("setup"))
  end)

  it("is measured for each server", function()
    local _, phase = read(implications({ 1, 1, 1 }, true):file(), implications({ 9, 9, 9 }, true):file())
    assert.near(30, phase "setup", 0.01)
  end)

  it("holds for more calls than one batch", function()
    local silences = {}
    for n = 1, 600 do silences[n] = n % 100 == 0 and 10 or 1 end
    assert.near(600, select(2, read(implications(silences, true):file()))("setup"), 0.2)
  end)
end)

describe("the budget", function()
  it("adds up to the server's life", function()
    local server = implications({ 2, 2 }, true)
    server.request = nil
    server:work("any", 3)
    server:log("proxy", "Server shutting down")
    local tables, _, part = read(server:file())
    assert.near(server.now, command.sum(tables.budget, "seconds"), 1e-6)
    assert.same({ 7, 4, 0 }, { part "startup", part "client", part "unknown" })
  end)

  it("counts the time of overlapping requests once", function()
    local server = started()
    for _, event in ipairs { { 0, "a" }, { 1, "b" }, { 2, "a", 3 }, { 1, "b", 3 }, { 5, "c" }, { 1, "c", 1 } } do
      server:work("any", event[1])
      server.request = event[2]
      if event[3] then server:timing("ImpliesM", event[3], event[3]) else server:begin(event[2]) end
    end
    local tables, _, part = read(server:file())
    assert.near(17, command.sum(tables.budget, "seconds"), 1e-6)
    assert.equal(5, part "client")
  end)

  it("leaves unknown what follows a request whose end is not logged, and gives that request bounds", function()
    local server = started()
    for id = 1, 3 do
      server:begin(id)
      server:work("any", 10)
    end
    server.request = nil
    server:log("proxy", "Server shutting down")
    local tables, _, part = read(server:file())
    assert.same({ 30, 0, command.null }, { part "unknown", part "client", tables.totals[1].idle_seconds })
    assert.equal(3, #command.rows(tables.requests, { ending = "unlogged", seconds = 0, most_seconds = 10 }))
  end)

  it("tells a lost tail from a cancelled request", function()
    local server = implications({ 1 }, true)
    for id = 2, 3 do
      server:begin(id)
      server:log("booster execute depth", "0 steps.")
    end
    local endings = {}
    for n, request in ipairs(read(server:file()).requests) do endings[n] = request.ending end
    assert.same({ "logged", "cancelled", "lost" }, endings)
  end)
end)

describe("a rule's time", function()
  local NAME = "TALLY-LEMMAS.xor-absorb"
  local function row(name, ...) return command.row(command.tables(...)[name], { name = NAME, engine = "booster" }) end
  local rule = row("rules", TALLY)

  it("is the same in every table", function()
    assert.is_true(rule.seconds > 0)
    assert.near(rule.seconds, command.row(command.tables(TALLY).lemmas, { name = NAME }).wasted_seconds, 1e-9)
    local stacks = command.tables("-s", "query", TALLY, "--", "--where", "rule=" .. NAME, "--of", "time", "--by=stack")
    assert.near(rule.self_seconds, command.sum(stacks.query, "seconds"), 1e-9)
    local matching = command.sum(command.rows(command.tables(TALLY).time, { engine = "booster", phase = "match" }),
      "seconds")
    local rules = command.rows(command.tables(TALLY).rules, { engine = "booster" })
    -- A rule's matching inside its own condition counts as that condition.
    assert.near(matching, command.sum(rules, "match_seconds"), 1e-3 * matching)
  end)

  it("is the same in a callback", function()
    local script = command.write(command.scratch("sum.lua"), [[
      local report, sum = require("kprof").report { name = "sum" }, 0
      report:on_span({ "attempt", rule = "xor-absorb" }, function(span) sum = sum + span.seconds end)
      report:on_finish(function(doc) doc:table { id = "sum", rows = { { seconds = sum } } } end)
      return report]])
    assert.near(rule.seconds, command.tables("-s", script, TALLY).sum[1].seconds, 1e-9)
  end)

  for _, format in ipairs { "speedscope", "trace", "folded", "pprof" } do
    it("is the same in the export to " .. format .. ", and so is Kore's set-up", function()
      local stacks, own, setup = exports.read(format, TALLY).stacks, 0, 0
      for stack, weight in pairs(stacks) do
        own = own + (stack:find(NAME, 1, true) and not stack:find("logging$") and weight or 0)
        setup = setup + (stack:find("\nsetup$") and weight or 0)
      end
      local within = format == "trace" and 1e-4 or 1e-9
      assert.near(rule.seconds, own / 1e9, within)
      assert.near(select(2, read(TALLY))("setup"), setup / 1e9, within)
    end)
  end

  it("does not depend on the other logs", function()
    local beside = command.tables("-s", "query", OTHER, TALLY, OTHER, "--", "--by", "server,rule", "--where",
      "rule=" .. NAME)
    assert.equal(rule.seconds, command.row(beside.query, { server = TALLY }).seconds)
  end)

  it("is not given a pause that follows a large term", function()
    local server = Server.new { plain = 2e-7, structured = 3e-7, tick = 0.002 }
    server:begin(1)
    for step = 1, 300 do
      local context = ("booster execute term=%07x rewrite=r "):format(step)
      server:log(context .. "detail", "M.r")
      server:work("match", 0.0001)
      server:log(context .. "match success")
      server:log(context .. "constraint term=b success cached=llvm term=c kore-term", Server.term(step == 200 and 90000
        or 9))
      server:work("pause", step == 200 and 0.1 or 0)
      server:log(context .. "success term=c kore-term", Server.term(9))
    end
    assert.is_true(server:tables().rules[1].seconds < 0.07)
  end)
end)

describe("a report", function()
  it("says that a full log cannot rank rules by time", function()
    assert.matches("cannot rank rules by time", command.output("-s", "rules", TALLY))
    assert.no.matches("cannot rank", command.output("-s", "rules", OTHER))
  end)

  it("warns of logs with different filters, and knows what each server logged", function()
    command.output("filter", "proxy", "*,proxy,timing", "-o", command.scratch("timing.jsonl"), OTHER)
    assert.matches("different filters: only some have .*attempts", command.output("-s", "time", OTHER,
      command.scratch("timing.jsonl")))
    assert.no.matches("different filters", command.output("-s", "time", OTHER,
      "examples/tally/before/noterms.jsonl.zst"))
  end)

  it("advises no flag for a folder of --haskell-log-dir, and none with quotes", function()
    local folder = command.output("-s", "time", "-s", "budget", "examples/tally/before/haskell-log.tar.zst")
    assert.no.matches("Add `", folder)
    assert.no.matches("%-%-log%-context '", command.output(implications({ 1, 1 }, false):file(), "--", "--all"))
  end)
end)
