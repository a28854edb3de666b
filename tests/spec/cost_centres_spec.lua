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

  it("takes a cost centre's total from the flat table where the tree's rows are rounded away", function()
    local found = tables(FOLDER .. "wide.prof.zst")
    local hot = found.cost_centres[1]
    assert.equal("Main.hot", hot.name)
    assert.near(0.894, hot.share, 0.0006)
    assert.near(0.889, hot.self_bytes / 5617063008, 0.0006)
    assert.near(6.503, found.cost_tree[1].seconds, 0.004)
    assert.near(0.06, command.row(found.cost_tree, { name = "Main.a0" }).share, 0.002)
  end)

  it("keeps two cost centres of one name apart", function()
    local centres = tables(FOLDER .. "same-name.prof").cost_centres
    assert.equal(0.516, command.row(centres, { name = "Main.two.go", location = "P.hs:7:14-47" }).seconds)
    assert.equal(0.009, command.row(centres, { name = "Main.two.go", location = "P.hs:7:69-142" }).seconds)
  end)

  it("is marked partial wherever its tree is cut", function()
    local text, path = command.read(FOLDER .. "same-name.prof"), command.scratch("cut.prof")
    for ending in text:gmatch("%d()\n") do
      if ending > text:find("\nMAIN") and ending < #text then
        assert.matches("cut: its header says 1102 ticks",
          tables(command.write(path, text:sub(1, ending))).input[1].partial)
      end
    end
  end)

  it("has the runtime's own cost centres under -pa, and leaves them out on request", function()
    local text = command.read(FOLDER .. "same-name.prof")
    for name, ticks in pairs { GC = 874, SYSTEM = 10, IDLE = 3 } do
      text = text .. (" %s %s <built-in> 1 0 0.0 0.0 0.0 0.0 %d 0\n"):format(name, name, ticks)
    end
    local path = command.write(command.scratch("all.prof"), text)
    local function ticks_of(name) return command.row(tables(path).cost_centres, { name = name }).ticks end
    assert.same({ 874, 10, 0 }, { ticks_of "GC", ticks_of "SYSTEM", ticks_of "MAIN" })
    assert.equal(1112, command.sum(tables(path, "--without", "gc,idle").cost_centres, "ticks"))
    assert.not_matches("SYSTEM", command.output("export", "--to", "folded", "--without", "system", path))
    assert.equal(2, command.run("--without", "cats", path).status)
  end)

  it("is exported by allocation", function()
    local folded = command.output("export", "--to", "folded", "--cost", "allocation", FOLDER .. "same-name.prof")
    local total = 0
    for bytes in folded:gmatch(" (%d+)\n") do total = total + tonumber(bytes) end
    assert.equal(932807904, total)
    assert.matches("Main.two.go (P.hs:7:14-47) 20048\n", folded, 1, true)
    assert.matches("only a .prof file has allocation",
      command.run("export", "--to", "folded", "--cost", "allocation", FOLDER .. "primes.eventlog").err)
  end)

  corpus.it("reads speedscope's sample", function()
    assert.equal(798, command.sum(tables(corpus.path("prof/simple-json.prof")).cost_centres, "ticks"))
  end)
end)
