local command = require "support.command"
local corpus = require "support.corpus"

local FOLDER = "tests/fixtures/haskell/"

local function tables(path, ...)
  return command.tables("--script", "cost-centres", path, ...)
end

describe("a .prof file", function()
  for _, name in ipairs { "primes.prof", "primes-exact.prof", "primes-json.prof" } do
    it(name .. " has the program's entries and its own total", function()
      local text, found = command.read(FOLDER .. name), tables(FOLDER .. name)
      local ticks = tonumber(text:match("(%d+) ticks") or text:match('"total_ticks": (%d+)'))
      assert.equal(62259, command.row(found.cost_centres, { name = "Main.isPrime" }).entries)
      assert.equal(392835, command.row(found.cost_centres, { name = "Main.fib" }).entries)
      assert.near(ticks / 1000, found.cost_tree[1].seconds, name == "primes.prof" and 0.002 or 1e-9)
      assert.near(found.cost_tree[1].seconds, command.sum(found.cost_modules, "self_seconds"), 1e-9)
    end)
  end

  it("is ranked by allocation on request", function()
    local found = tables(FOLDER .. "primes-exact.prof", "--", "--cost", "allocation")
    assert.same({ "MAIN", 322248720 }, { found.cost_tree[1].name, found.cost_tree[1].bytes })
    assert.same({ "Main.isPrime", 289190464 }, { found.cost_centres[1].name, found.cost_centres[1].self_bytes })
  end)

  it("lifts a cost centre with two callers to the top", function()
    local found = tables(FOLDER .. "primes-exact.prof", "--", "--cost", "allocation")
    local callers = command.rows(found.cost_calls, { callee = "Main.isPrime" })
    assert.same({ "Main.countPrimes", "Main.twinPrimes" }, { callers[1].caller, callers[2].caller })
    local lifted = command.row(found.cost_roots, { name = "Main.isPrime", depth = 0 })
    assert.equal(command.sum(callers, "bytes"), lifted.bytes)
    assert.equal(322248720, command.sum(command.rows(found.cost_roots, { depth = 0 }), "inherited_bytes"))
  end)

  it("shows the callers of the cost centre asked for", function()
    local text = command.output("--script", "cost-centres", FOLDER .. "primes.prof", "--", "--centre", "twin")
    assert.matches("| `Main.twinPrimes` +| `Main.main` %b() +| `Main.isPrime` %b()", text)
  end)

  corpus.it("reads speedscope's sample", function()
    assert.equal(798, command.sum(tables(corpus.path("prof/simple-json.prof")).cost_centres, "ticks"))
  end)
end)
