-- `kprof filter`, and the options that narrow a report.
local cjson = require "cjson"
local command = require "support.command"
local corpus = require "support.corpus"
local quote, scratch = command.quote, command.scratch

local LOG = "examples/tally/before/full.jsonl.zst"
local FOLDER = "examples/tally/before/haskell-log.tar.zst"
local XOR = "simplification 572a6be"
local text = command.shell("zstd -dc " .. LOG).out
local whole = command.tables(LOG)

local function lines_where(wanted)
  local found = {}
  for line in text:gmatch("[^\n]*\n") do
    if wanted(line:match('"context":%[(.-)%]'), line) then found[#found + 1] = line end
  end
  assert.is_true(#found > 0)
  return table.concat(found)
end

local function counts(rules)
  local found = {}
  for _, row in ipairs(rules) do found[row.engine .. row.key] = { row.attempts, row.applied } end
  return found
end

describe("kprof filter", function()
  it("prints the matching lines unchanged", function()
    assert.equal(text, command.output("filter", "*", LOG))
    assert.equal(lines_where(function(context) return context == '"proxy"' or context:find('"booster".*"abort"') end),
      command.output("filter", "request*,booster>abort", "proxy.", LOG))
    assert.equal(lines_where(function(context) return context:find('"572a6be%x+"},"detail"$') end),
      command.output("filter", "*>" .. XOR .. ",detail.", LOG))
  end)

  it("selects by request and time, and from several logs", function()
    local id = whole.requests[3].id
    local expected = lines_where(function(context, line)
      return context:find('{"request":"' .. id .. '"}', 1, true)
        or line:find("Processing request " .. id .. '"', 1, true)
    end)
    assert.equal(expected .. expected, command.output("filter", "--request", id, "--", LOG, LOG))
    local from, to = expected:match('"timestamp":"(.-)".*"timestamp":"(.-)"')
    assert.truthy(command.output("filter", "--from", from, "--to", to, LOG):find(expected, 1, true))
    assert.is_true(#command.output("filter", "--from", from, "--to", to, LOG) < #text / 2)
  end)

  corpus.it("keeps the entries of a text log whole", function()
    local log = corpus.path("forms/text-standard.log.zst")
    assert.is_true(command.shell("zstd -dc " .. quote(log)).out == command.output("filter", "*", log))
  end)

  it("stops quietly when its reader does", function()
    local result = command.shell(command.line("filter", "*", LOG) .. " | head -n 1")
    assert.same({ status = 0, out = text:match("[^\n]*\n"), err = "" }, result)
  end)

  it("explains a pattern that is wrong or matches nothing", function()
    local result = command.run("filter", "booster>(smt", LOG)
    assert.equal(2, result.status)
    assert.matches("expected '%)' at column 13", result.err)
    assert.matches("no line matches.*put %*> before", command.run("filter", "smt", LOG).err)
    assert.equal(2, command.run("filter", LOG).status)
  end)
end)

describe("narrowing", function()
  it("by request gives that request as the whole profile has it", function()
    local request = command.rows(whole.requests, { method = "execute" })[2]
    for _, log in ipairs { LOG, FOLDER } do
      local narrowed = command.tables("--request", request.id, log).requests
      assert.equal(1, #narrowed)
      command.row(narrowed, { id = request.id, steps = request.steps, fallbacks = request.fallbacks, complete = true })
    end
    local by_context = command.tables("--context", "request " .. request.id, LOG).requests
    assert.equal(request.raw_seconds, command.row(by_context, {}).raw_seconds)
    assert.matches("Narrowed by `%-%-request ", command.output("--request", request.id, LOG))
  end)

  it("by time splits the attempts between the stretches", function()
    local early, late = command.tables("--to", "6s", LOG), command.tables("--from", "6.000000001", LOG)
    local function attempts(tables) return command.sum(tables.rules, "attempts") end
    assert.is_true(attempts(early) > 0 and attempts(late) > 0)
    assert.equal(attempts(whole), attempts(early) + attempts(late))
  end)

  it("by time adds up to the whole, wherever the stretches are cut", function()
    local function totals(...)
      local tables, sums = command.tables("-s", "rules", "-s", "requests", "-s", "time", LOG, ...), {}
      for _, name in ipairs { "steps", "fallbacks", "raw_seconds", "seconds" } do
        sums[name] = command.sum(tables.requests, name)
      end
      for _, row in ipairs(tables.time) do sums[row.phase] = (sums[row.phase] or 0) + row.seconds end
      for _, name in ipairs { "attempts", "applied", "no_match", "condition_false", "self_seconds" } do
        sums[name] = command.sum(tables.rules, name)
      end
      return sums
    end
    local expected = totals()
    for seed = 1, 6 do
      math.randomseed(seed)
      local first, second = math.random(1000, 4000) / 1000, math.random(4001, 8000) / 1000
      local stretches = { totals("--to", first), totals("--from", ("%.3f000001"):format(first), "--to", second),
        totals("--from", ("%.3f000001"):format(second)) }
      for name, sum in pairs(expected) do
        for _, stretch in ipairs(stretches) do sum = sum - (stretch[name] or 0) end
        assert.near(0, sum, 1e-6, ("%s, seed %d"):format(name, seed))
      end
    end
  end)

  it("does not change what is inferred", function()
    local lean = "examples/tally/before/noterms.jsonl.zst"
    local function rewrites(...) return counts(command.rows(command.tables(lean, ...).rules, { kind = "rewrite" })) end
    assert.same(rewrites(), rewrites("--context", "*>rewrite*"))
  end)

  it("by context gives a rule its own time, and not that of the lines left out", function()
    local wanted = { engine = "booster", name = "TALLY-LEMMAS.xor-absorb" }
    local narrowed = command.tables("--context", "*>" .. XOR, LOG)
    local rule = command.row(narrowed.rules, wanted)
    assert.equal(2304, rule.attempts)
    assert.near(command.row(whole.rules, wanted).raw_seconds, rule.raw_seconds, 1e-6)
    assert.near(command.sum(whole.requests, "raw_seconds"), command.sum(narrowed.requests, "raw_seconds"), 1e-6)
    assert.same({}, command.rows(narrowed.rules, { name = "TALLY-LEMMAS.wrap-id" }))
  end)

  it("by context counts the attempts of a log of just those lines, with their true outcomes", function()
    for _, pattern in ipairs { "request*,booster", "*>!(kore-term|substitution).", "*>detail|success|failure" } do
      os.remove(scratch("filtered"))
      command.output("filter", pattern, "proxy", "*,proxy", "-o", scratch("filtered"), LOG)
      local expected, truth = counts(command.tables(scratch("filtered")).rules), counts(whole.rules)
      for key, count in pairs(expected) do count[2] = truth[key][2] end
      assert.same(expected, counts(command.tables("--context", pattern, LOG).rules), pattern)
    end
  end)

  it("by context finds the lines of a log folder, with or without their request", function()
    for _, pattern in ipairs { "request*,booster>" .. XOR, "booster>" .. XOR } do
      local rules = command.tables("--context", pattern, FOLDER).rules
      assert.equal(2304, command.row(rules, { engine = "booster", name = "TALLY-LEMMAS.xor-absorb" }).attempts)
    end
  end)

  it("applies to both runs of a diff", function()
    local output = command.output("diff", "--format", "json", "--request", whole.requests[1].id, LOG, LOG)
    command.row(cjson.decode(output).tables.totals, { name = "requests", before = 1, after = 1 })
  end)

  it("says why it cannot", function()
    for message, words in pairs {
      ["no request is left after %-%-request nobody"] = { 1, "--request", "nobody", LOG },
      ["need timestamps"] = { 1, "--from", "1s", FOLDER },
      ["'noon' is not a time"] = { 2, "--to", "noon", LOG },
      ["%-%-from lies after %-%-to"] = { 2, "--from", "2", "--to", "1", LOG },
    } do
      local result = command.run(table.unpack(words, 2))
      assert.equal(words[1], result.status)
      assert.matches(message, result.err)
    end
  end)
end)
