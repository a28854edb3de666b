local command = require "support.command"
local corpus = require "support.corpus"
local Eventlog = require "support.eventlog"

local HEADER = 'JOB "app"\nDATE "today"\nSAMPLE_UNIT "seconds"\nVALUE_UNIT "bytes"\n'

-- `bands_at(i)` gives the lines of census i, which is taken at second i.
local function write_profile(count, bands_at)
  local parts = { HEADER }
  for i = 1, count do parts[i + 1] = ("BEGIN_SAMPLE %d.00\n%sEND_SAMPLE %d.00\n"):format(i, bands_at(i), i) end
  return command.write(command.scratch("app.hp"), table.concat(parts))
end

local function leak_and_spike(i)
  return ("(12)leak/main\t%d\nsteady band\t5000\n%s"):format(1000 * i, i == 8 and "spike\t50000\n" or "")
end

local function tables(...)
  return command.tables("--script", "heap", ...)
end

describe("a heap profile", function()
  it("gives each band's peak, and tells a leak from a spike", function()
    local found = tables(write_profile(9, leak_and_spike))
    assert.same({ 9, 63000, 8 }, { found.heap[1].censuses, found.heap[1].peak_bytes, found.heap[1].peak_seconds })
    local leak, spike = command.row(found.heap_bands, { name = "(12)leak/main" }), found.heap_bands[1]
    assert.same({ 1000, 9000, 6000, true }, { leak.first_bytes, leak.last_bytes, leak.growth_bytes, leak.grows })
    assert.same({ "spike", 50000, false }, { spike.name, spike.peak_bytes, spike.grows })
    assert.equal(0, command.row(found.heap_bands, { name = "steady band" }).growth_bytes)
  end)

  it("has the sums of a real file", function()
    local path, total = "tests/fixtures/haskell/heap.hp", 0
    for bytes in command.read(path):gmatch("\t(%d+)\n") do total = total + tonumber(bytes) end
    local found = tables(path)
    assert.same({ total, "THUNK" }, { command.sum(found.heap_censuses, "bytes"), found.heap_bands[1].name })
  end)

  it("drops a census that is cut, and is narrowed by time", function()
    local path = write_profile(9, leak_and_spike)
    assert.equal(3, tables(path, "--from", "2s", "--to", "5s").heap[1].censuses)
    local cut = tables(command.write(command.scratch("cut.hp"), command.read(path):sub(1, -20)))
    assert.equal(8, cut.heap[1].censuses)
    assert.matches("the last heap census is cut", cut.input[1].partial)
    assert.matches("has no census", command.run(command.write(command.scratch("short.hp"), HEADER)).err)
  end)

  it("is thinned within bounds, and keeps its peak and its totals", function()
    local path = write_profile(1000, function(i)
      local lines = { ("large\t%d\n"):format(i == 502 and 9000000 or 1000) }
      for band = 1, i == 502 and 300 or 0 do lines[band + 1] = ("small %d\t8\n"):format(band) end
      return table.concat(lines)
    end)
    local found = tables(path)
    assert.same({ 252, 9002400, 201 }, { found.heap[1].censuses, found.heap[1].peak_bytes, #found.heap_bands })
    assert.matches("one in 4 is kept", command.output("--script", "heap", path), 1, true)
  end)

  it("is read from an eventlog, by label and by cost centre", function()
    local log = Eventlog.new(0):event("cost_centre", 0, (">I4zzz"):pack(7, "go", "Main", "Main.hs:1"))
      :event("cost_centre", 0, (">I4zzz"):pack(8, "main", "Main", "Main.hs:9"))
    for second = 1, 3 do
      log:event("census", second):event("census_label", second, (">BI8z"):pack(0, 100 * second, "THUNK"))
        :event("census_stack", second, (">BI8BI4I4"):pack(0, 64, 2, 7, 8))
    end
    local bands = tables(log:save("heap.eventlog")).heap_bands
    assert.same({ "THUNK", 300, "Main.go/Main.main", 64 },
      { bands[1].name, bands[1].peak_bytes, bands[2].name, bands[2].peak_bytes })
  end)

  corpus.it("is found in a public eventlog", function()
    assert.equal(3664, tables(corpus.path("../cases/haskell/sleep.hy.eventlog")).heap_bands[1].peak_bytes)
  end)
end)
