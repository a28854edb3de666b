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

describe("perf's samples", function()
  local function mixed()
    return command.write(command.scratch("mixed.txt"), [[
app 1/2 1.000: 99 cycles:u: 4a big+0x1 (/app)
app 1/3 1.001: 1 cycles:u: 4b small+0x1 (/app)
app 1/2 1.002: 5 page-faults: 4c touch+0x1 (/app)
z3 9/9 1.003: 100 cycles:u: 4d read ([kernel.kallsyms])
]])
  end

  local function folded(...)
    local result = command.run("export", "--to", "folded", mixed(), ...)
    return result.out, result.err
  end

  it("weigh their period, within their own event", function()
    local symbols = tables(mixed(), "--command", "app").symbols
    local function share(name, event) return command.row(symbols, { name = name, event = event }).share end
    assert.same({ 0.99, 0.01, 1 }, { share("big", "cycles:u"), share("small", "cycles:u"),
      share("touch", "page-faults") })
  end)

  it("are exported for one event, under their command and thread", function()
    local out, note = folded()
    assert.equal("app 1/2;big 99\napp 1/3;small 1\nz3 9/9;read 100\n", out)
    assert.matches("leaves out those of page-faults", note, 1, true)
    assert.equal("app 1/2;touch 5\n", (folded("--event", "page-faults")))
  end)

  it("are chosen by thread, process, command, group and time", function()
    assert.equal("app 1/3;small 1\n", (folded("--thread", "3")))
    assert.equal(folded("--command", "app"), (folded("--thread", "1", "--event", "cycles")))
    assert.equal(folded("--command", "app"), (folded("--without", "system")))
    assert.equal("app 1/3;small 1\n", (folded("--from", "1ms", "--until", "2ms")))
    assert.matches("no sample is left.*its commands app, z3", select(2, folded("--command", "absent")))
  end)

  it("get a message of their own in a form that kprof does not read", function()
    for text, cause in pairs { ["# Samples: 1K of event 'cycles'\n# Overhead\n"] = "perf report",
      ["main;f 12\n"] = "folded",
      ["  51,888 bytes allocated in the heap\n"] = "+RTS -s" } do
      local message = command.run(command.write(command.scratch("other.txt"), text)).err
      assert.matches(cause, message, 1, true)
      assert.not_matches("kontrol", message)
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

  it("is found in a folder", function()
    run_with_perf("inside", 'echo "app 1 2.5: cycles: 4a Main_go_info (/app)"')
    local folder = command.scratch("inside")
    assert.matches("Main.go", command.shell("PATH=" .. folder .. " "
      .. command.line("--script", "symbols", folder)).out)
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

  it("puts runs side by side, and adds up intervals and cores", function()
    local folder = "tests/fixtures/haskell/"
    local counters = tables(folder .. "stat-per-core.txt", folder .. "stat-interval.txt").counters
    local faults = command.rows(counters, { name = "page-faults" })
    assert.same({ 15361, 647, folder .. "stat-interval.txt" }, { faults[1].value, faults[2].value, faults[2].file })
    assert.near(1073.86, counters[1].value, 1e-9)
    local twice = command.write(command.scratch("appended.txt"), command.read(folder .. "stat-per-core.txt"):rep(2))
    assert.equal(2, #command.rows(tables(twice).counters, { name = "page-faults", value = 15361 }))
  end)

  it("gives spreads, stalls and the sum over kinds of core", function()
    local counters = tables(command.write(command.scratch("stalls.txt"), [[
 Performance counter stats for 'a' (5 runs):
  4,000  cycles  ( +-  2.50% )
  1,000  stalled-cycles-frontend  # 25.00% frontend cycles idle
  1,500  cpu_core/instructions/
    500  cpu_atom/instructions/
]])).counters
    local function row(name) return command.row(counters, { name = name }) end
    assert.same({ 0.025, 2000, 0.25, 0.5 }, { row("cycles").spread, row("instructions").value,
      row("front end stalls per cycle").value, row("stalled cycles per instruction").value })
  end)

  it("has no row for what the machine cannot count", function()
    local counters = tables("tests/fixtures/haskell/primes.stat.txt").counters
    assert.equal(139, command.row(counters, { name = "page-faults" }).value)
    assert.same({}, command.rows(counters, { name = "cycles" }))
  end)
end)
