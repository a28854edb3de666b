local command = require "support.command"
local corpus = require "support.corpus"

local SCRIPT = "tests/fixtures/haskell/primes.perf.txt"

local function tables(...)
  return command.tables("--script", "haskell", ...)
end

describe("perf script's text", function()
  it("gives decoded symbols, groups and source lines", function()
    local found = tables(SCRIPT)
    assert.equal(14, command.sum(found.symbols, "samples"))
    local hottest = found.symbols[1]
    assert.same({ "GHC.Classes.modInt#", 5, "haskell" }, { hottest.name, hottest.samples, hottest.group })
    assert.equal(3, command.row(found.symbol_groups, { name = "kernel" }).samples)
    assert.equal(2, command.row(found.source_lines, { location = "Primes.hs:21", name = "Main.$wfib" }).samples)
  end)

  corpus.it("accounts for every sample of the corpus", function()
    for _, name in ipairs { "forks", "simple-with-header", "simple-with-pid", "system-wide" } do
      local path = corpus.path("perf/" .. name .. ".txt")
      local _, samples = command.read(path):gsub(" cpu%-clock: ", "")
      local found = tables(path)
      assert.same({ samples, samples, 0 },
        { command.sum(found.symbols, "samples"), command.sum(found.commands, "samples"), found.input[1].skipped_lines })
    end
  end)
end)

describe("perf.data", function()
  -- Runs kprof with nothing on its PATH but a `perf` of this text.
  local function run_with_perf(name, perf)
    local folder = command.scratch(name)
    command.shell("mkdir " .. command.quote(folder))
    if perf then command.shell("chmod +x " .. command.write(folder .. "/perf", "#!/bin/sh\n" .. perf)) end
    local data = command.write(folder .. "/a $(b);.data", "PERFILE2 and the rest")
    return command.shell("PATH=" .. folder .. " " .. command.line("--script", "symbols", data))
  end

  it("is read through `perf script`, with its name as one word", function()
    local result = run_with_perf("works", '[ -f "$4" ] && echo "app 1 2.5: cycles: 4a Main_go_info (/app)"')
    assert.equal(0, result.status, result.err)
    assert.matches("Main.go", result.out, 1, true)
  end)

  it("fails clearly when perf does, or is missing", function()
    local failed, missing = run_with_perf("fails", "exit 3"), run_with_perf("missing")
    assert.same({ 1, 1 }, { failed.status, missing.status })
    assert.matches("`perf script` failed\n$", failed.err)
    assert.matches("cannot run perf.*Install it", missing.err)
  end)
end)

describe("perf stat's output", function()
  it("gives instructions per cycle, over both kinds of core", function()
    local path = command.write(command.scratch("stat.txt"), [[
 Performance counter stats for 'kore-rpc-booster':

         3,000,000      cpu_core/cycles/u
         1,000,000      cpu_atom/cycles/u
         6,000,000      instructions:u
]])
    assert.equal(1.5, command.row(tables(path).counters, { name = "instructions per cycle" }).value)
  end)

  it("has no row for what the machine cannot count", function()
    local counters = tables("tests/fixtures/haskell/primes.stat.txt").counters
    assert.equal(139, command.row(counters, { name = "page-faults" }).value)
    assert.same({}, command.rows(counters, { name = "cycles" }))
  end)
end)
