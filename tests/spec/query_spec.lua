-- The `query` report, and tallies as views of a saved profile's.
local command = require "support.command"
local scratch = command.scratch

local LOG, OLD = "examples/tally/before/full.jsonl.zst", "tests/fixtures/saved/tally-before-v1.kprof"

local function query(input, ...)
  return command.tables("-s", "query", input, "--", ...).query
end

local function saved()
  if not command.exists(scratch("saved")) then command.output("--save", scratch("saved"), LOG) end
  return scratch("saved")
end

local function script(spec)
  return command.write(scratch("tally.lua"), ([[
    local report = require("kprof").report { name = "mine" }
    local tally = report:tally %s
    report:on_finish(function(doc) doc:table { id = "mine", rows = tally:rows(), columns = { "count", "seconds" } } end)
    return report]]):format(spec))
end

describe("query", function()
  it("groups and selects", function()
    local rows = query(LOG, "--of", "attempt", "--by", "kind,outcome", "--where", "engine=booster", "--where",
      "rule=xor-absorb")
    assert.equal(2304, command.sum(rows, "count"))
    assert.same({}, command.rows(rows, { outcome = "applied" }))
    assert.equal(5, command.row(query(LOG, "--of", "fallback", "--by", "rule"), { rule = "TALLY.div" }).count)
  end)

  it("lists the right names for a wrong one", function()
    for message, words in pairs {
      ["no field 'outcom'; did you mean outcome.*attempts, bytes, caller"] = { "--by", "kind,outcom" },
      ["no field 'motor'.*engine"] = { "--where", "motor=kore" },
      ["FIELD=VALUE"] = { "--where", "engine" },
      ["one of: booster, kore"] = { "--where", "engine=boster" },
      ["there are attempt, request"] = { "--of", "rules" },
    } do
      local result = command.run("-s", "query", LOG, "--", table.unpack(words))
      assert.equal(2, result.status, result.err)
      assert.matches(message, result.err)
    end
  end)

  it("gives the same rows from a log and from its saved profile, for any grouping", function()
    local KINDS = { "attempt", "all", "time", "call,pass,fallback", "condition", "function,condition,smt",
      "cache,hook" }
    local KEYS = { "kind", "engine", "method", "phase", "outcome", "cause", "internal", "counted", "matched", "rule",
      "caller", "name", "reason", "stack", "recursive", "inside", "server" }
    local TESTS = { "engine=booster", "engine=kore", "counted=true", "rule=true", "inside=condition", "caller=false" }
    for seed = 1, 25 do
      math.randomseed(seed)
      local keys, by = table.move(KEYS, 1, #KEYS, 1, {}), {}
      for n = 1, math.random(4) do by[n] = table.remove(keys, math.random(#keys)) end
      local words = { "--of", KINDS[math.random(#KINDS)], "--by", table.concat(by, ",") }
      for _ = 1, math.random(0, 1) do table.move({ "--where", TESTS[math.random(#TESTS)] }, 1, 2, #words + 1, words) end
      assert.same(query(LOG, table.unpack(words)), query(saved(), table.unpack(words)), table.concat(words, " "))
    end
  end)

  it("says what a saved profile cannot answer", function()
    assert.matches("Not saved", command.output("-s", "query", saved(), "--", "--by", "depth"))
    assert.matches("Not saved", command.output("-s", "query", OLD, "--", "--by", "caller,outcome"))
  end)

  it("regroups a profile of version 1, as far as its times add up", function()
    local old = query(OLD, "--by", "kind")
    assert.equal(3, #old)
    for _, row in ipairs(query(LOG, "--by", "kind")) do
      local same = command.row(old, { kind = row.kind })
      assert.same({ row.count, command.null, "number" }, { same.count, same.seconds, type(same.self_seconds) })
    end
    assert.matches("Not saved: some times", command.output("-s", "query", OLD))
  end)
end)

describe("a saved tally", function()
  it("is known by its structure, not by its order of keys or its limit", function()
    local function mine(spec) return command.tables("-s", script(spec), OLD).mine end
    local declared = mine '{ of = "attempt", by = { "engine", "kind", "rule" } }'
    assert.is_true(command.sum(declared, "seconds") > 0)
    assert.same(declared,
      mine '{ of = { "simplification", "function", "rewrite" }, by = { "rule", "kind", "engine" } }')
    assert.same(declared, mine '{ of = "attempt", by = { "kind", "rule", "engine" }, limit = 16000, keep = "seconds" }')
    assert.near(command.sum(declared, "seconds"), command.sum(mine '{ of = "attempt", by = { "rule" } }', "seconds"),
      1e-9)
  end)
end)

describe("a view of a tally that was folded", function()
  it("has a rest, but not the spans that it would not have selected", function()
    command.output("--save", scratch("folded"), "-s", script '{ of = "hook", by = { "engine", "id" }, limit = 20 }',
      LOG)
    local path = command.write(scratch("rest.lua"), [[
      local report = require("kprof").report { name = "rest" }
      local tally = report:tally { of = "hook", where = { engine = "kore" }, by = { "id" } }
      report:on_finish(function(doc) doc:table { id = "rest", rows = { tally:rest() }, columns = { "count" } } end)
      return report]])
    assert.same({ { count = 0 } }, command.tables("-s", path, scratch("folded")).rest)
  end)
end)

describe("a selector", function()
  it("takes a rule's label, with or without its module", function()
    for _, label in ipairs { "TALLY-LEMMAS.xor-absorb", "xor-absorb" } do
      local spec = ('{ of = "attempt", where = { rule = %q, engine = "booster" } }'):format(label)
      assert.equal(2304, command.tables("-s", script(spec), LOG).mine[1].count)
    end
  end)
end)

describe("a span's fields", function()
  it("are all in the manual and in the editor's types", function()
    local fields, manual = command.read("engine/model/span.h"), command.read("docs/lua-api.md")
    local types = command.read("lua/kprof/types.lua"):match("@class kprof.Times.*@class kprof.Line")
    local count = 0
    for name in fields:gmatch("X%([%u_]+, ([%l_]+), [%u_]+, %u+%)") do
      count = count + 1
      assert(manual:find("`" .. name .. "`", 1, true) or command.read("docs/haskell.md"):find("`" .. name .. "`"), name)
      assert(types:find("@field " .. name .. " "), name)
    end
    assert.is_true(count > 50)
  end)
end)
