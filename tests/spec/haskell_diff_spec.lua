local command = require "support.command"
local Eventlog = require "support.eventlog"

local function diff(before, after)
  return require("cjson").decode(command.output("diff", "--format", "json", before, after)).tables
end

local function samples(name, event, periods)
  local lines = {}
  for symbol, period in pairs(periods) do
    lines[#lines + 1] = ("app 1 1.0: %d %s: 4a %s (/app)\n"):format(period, event, symbol)
  end
  return command.write(command.scratch(name), table.concat(lines))
end

describe("kprof diff of Haskell profiles", function()
  it("ranks symbols by how their weight changed", function()
    local changes = diff(samples("a.txt", "cycles:P", { same = 50, gone = 10, grew = 5 }),
      samples("b.txt", "cycles:ppp", { same = 50, grew = 45, new = 1 })).symbol_changes
    local found = {}
    for i, change in ipairs(changes) do found[i] = { change.name, change.weight_before, change.weight_after } end
    assert.same({ { "grew", 5, 45 }, { "gone", 10, 0 }, { "new", 0, 1 }, { "same", 50, 50 } }, found)
  end)

  it("writes a share that is only a bound as plain text", function()
    local text = command.output("diff", samples("a.txt", "cycles", { f = 10000 }),
      samples("b.txt", "cycles", { f = 9999 }))
    assert.matches("| −1 (<0.1%) |", text:gsub(" +", " "), 1, true)
  end)

  it("never compares two events, and says so", function()
    local before, after = samples("a.txt", "cycles", { f = 5 }), samples("b.txt", "page-faults", { f = 2 })
    assert.is_nil(diff(before, after).symbol_changes)
    assert.matches("Not compared.*cycles.*only before.*page%-faults.*only after", command.output("diff", before, after))
  end)

  it("compares cost centres, from a saved profile too", function()
    local before, saved = "tests/fixtures/haskell/same-name.prof", command.scratch("before.kprof")
    local after = command.write(command.scratch("after.prof"), (command.read(before):gsub("  516 412", " 1516 412")))
    command.output("--save", saved, before)
    for _, side in ipairs { before, saved } do
      local first = diff(side, after).cost_centre_changes[1]
      assert.same({ "Main.fib", 0.896, 1.896 }, { first.name, first.seconds_before, first.seconds_after })
    end
  end)

  it("compares frames and collections", function()
    local found = diff(Eventlog.new(0):frame(":a", 1, 2):pause(2, 3):save("a.eventlog"),
      Eventlog.new(0):frame(":a", 1, 4):pause(4, 4.25):pause(5, 5.25):save("b.eventlog"))
    assert.same({ ":a", 2 }, { found.frame_changes[1].name, found.frame_changes[1].change })
    local young = found.gc_changes[1]
    assert.same({ -0.5, 1, 2 }, { young.change, young.collections_before, young.collections_after })
  end)
end)
