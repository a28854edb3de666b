-- The figures of the corpus are those of `ghc-events show`; tests/bench/eventlog.lua compares them again.
local command = require "support.command"
local corpus = require "support.corpus"
local Eventlog = require "support.eventlog"

local PRIMES = "tests/fixtures/haskell/primes.eventlog"

local function tables(...)
  return command.tables("--script", "haskell", ...)
end

describe("an eventlog", function()
  it("gives frames by name, with self time", function()
    local frames = tables(PRIMES).frames
    local search, count = command.row(frames, { name = ":search" }), command.row(frames, { name = ":search:count" })
    assert.same({ 4, 2, 1 }, { #frames, search.count, count.count })
    assert.near(search.seconds - count.seconds, search.self_seconds, 1e-9)
  end)

  it("takes no plain message for a frame, however many there are", function()
    local log = Eventlog.new(0):event("profile", 0, (">I8"):pack(1000000))
    for i = 1, 20001 do log:event("message", i / 1e6, "Opening file " .. i) end
    local path = log:event("message", 1, "Closing"):event("sample", 1, (">I4I8B"):pack(0, 0, 0)):save("plain.eventlog")
    assert.equal("eventlog;MAIN 1000000\n", command.output("export", "--to", "folded", path))
    local frames = tables(log:frame("a real one", 2, 3):save("mixed.eventlog")).frames
    assert.same({ 1, "a real one" }, { #frames, frames[1].name })
  end)

  it("unmangles Kore's frames, and filters them by either spelling", function()
    local mangled = "Lbl'UndsPlus'Int'Unds'"
    local path = Eventlog.new(0):frame(":simplify:" .. mangled, 1, 2):frame(":other", 3, 4):save("kore.eventlog")
    assert.equal(1, command.row(tables(path).frames, { name = ":simplify:_+Int_" }).count)
    for _, spelling in ipairs { mangled, "_+Int_" } do
      local folded = command.output("export", "--to", "folded", "--matching", spelling, path)
      assert(folded:find(":simplify:_+Int_", 1, true) and not folded:find ":other", folded)
    end
  end)

  it("draws nested frames in the flame graph", function()
    assert.matches('title=":search:count: ', command.output("--script", "frames", "--format", "html", PRIMES), 1, true)
  end)

  it("agrees with the runtime's own statistics", function()
    local statistics, found = command.read("tests/fixtures/haskell/primes-rts.txt"), tables(PRIMES)
    local function figure(pattern) return tonumber((statistics:match(pattern):gsub(",", ""))) end
    for generation = 0, 1 do
      local row = command.row(found.gc, { generation = generation })
      assert.equal(figure("Gen  " .. generation .. " +(%d+) colls"), row.collections)
      assert.near(figure("Gen  " .. generation .. "[^\n]* ([%d.]+)s\n"), row.max_pause_seconds, 1e-4)
    end
    assert.equal(figure("([%d,]+) bytes allocated"), found.runtime[1].allocated_bytes)
    assert.equal(figure("([%d,]+) bytes copied"), command.sum(found.gc, "copied_bytes"))
    assert.equal(2, #found.capabilities)
    for _, row in ipairs(found.capabilities) do
      assert.near(found.runtime[1].seconds, row.running_seconds + row.gc_seconds + row.idle_seconds, 1e-3)
    end
  end)

  it("keeps the samples between markers", function()
    local all = tables(PRIMES).cost_centres
    local marked = tables("--start", "fib begins", "--end", "fib ends", PRIMES).cost_centres
    assert.equal(command.row(all, { name = "Main.fib" }).ticks, command.row(marked, { name = "Main.fib" }).ticks)
    assert.equal(1, #command.rows(all, { name = "Main.isPrime" }))
    assert.equal(0, #command.rows(marked, { name = "Main.isPrime" }))
  end)

  it("draws single thread switches when zoomed in", function()
    assert.matches("0 to 10%.0 ms", command.output("--script", "runtime", PRIMES, "--", "--zoom-from", "0.01",
      "--zoom-to", "0.02"))
  end)

  it("is read from a pipe, and up to a cut", function()
    local whole = command.sum(tables(PRIMES).events, "count")
    local result = command.shell("head -c 30000 " .. PRIMES .. " | " .. command.line("--format", "json", "-"))
    local cut = require("cjson").decode(result.out).tables
    assert.matches("cut", cut.input[1].partial)
    assert.is_true(cut.input[1].records > 0 and cut.input[1].records < whole)
  end)

  it("without events is an error alone, and a loss beside a log", function()
    local path = command.write(command.scratch("killed.eventlog"), command.read(PRIMES):sub(1, 1000))
    local alone = command.run(path)
    assert.equal(1, alone.status)
    assert.matches("killed.eventlog: the eventlog has no events.*SIGINT", alone.err)
    assert.matches("has no events", tables(path, "examples/tally/after/noterms.jsonl.zst").input[1].partial)
  end)

  it("gives each span an id of its own", function()
    local script = command.write(command.scratch("ids.lua"), [[
      local report, seen = require("kprof").report { name = "ids" }, { [0] = true }
      report:on_span("all", function(span) assert(not seen[span.id], span.kind); seen[span.id] = true end)
      return report]])
    assert.equal(0, command.run("--script", script, PRIMES).status)
  end)

  it("adds nothing to the profile of a log alone, and says so when asked", function()
    local log = "examples/tally/after/noterms.jsonl.zst"
    assert.not_matches("\n## ", command.output("--script", "haskell", log))
    for _, script in ipairs { "frames", "runtime", "cost-centres", "symbols", "counters", "sampled" } do
      assert.matches("\nNo %l+", command.output("--script", script, log))
    end
  end)

  corpus.it("has as many events as the reference dumps", function()
    for _, name in ipairs { "nonmoving-gc", "ticky-json", "time-prof", "unicode" } do
      local dump, events = command.read(corpus.path("eventlog/" .. name .. ".reference.txt")), 0
      for line in dump:match("\nEvents:(.*)"):gmatch("\n%d+: ([^\n]*)") do
        events = events + (line:find("event block") and 0 or 1)
      end
      assert.equal(events, command.sum(tables(corpus.path("eventlog/" .. name .. ".eventlog")).events, "count"), name)
    end
  end)

  corpus.it("has the frames and collections that ghc-events shows", function()
    local wasm = tables(corpus.path("eventlog/kore-exec-wasm.eventlog.zst"))
    local checks = command.row(wasm.frames, { name = ":solver:check" })
    assert.same({ 141493, 8688, 949, 131, 8452 }, { wasm.input[1].records, command.sum(wasm.frames, "count"),
      checks.count, command.sum(wasm.gc, "collections"), wasm.runtime[1].migrations })
    assert.near(5.281932299, checks.seconds, 1e-9)
    local server = tables(corpus.path("eventlog/server-two-threads.eventlog.zst"))
    assert.same({ 55506, 171, 1052 },
      { server.input[1].records, command.sum(server.frames, "count"), command.sum(server.gc, "collections") })
  end)

  corpus.it("has 340 samples in time-prof", function()
    local centres = tables(corpus.path("eventlog/time-prof.eventlog")).cost_centres
    assert.equal(340, command.sum(centres, "ticks"))
    assert.near(0.340, command.row(centres, { name = "MAIN" }).seconds, 1e-9)
  end)

  corpus.it("shows the non-moving collector's phases", function()
    assert.matches("marked for 9.28 ms and swept for 5.18 µs beside the program, and paused it for 4.99 ms",
      command.output("--script", "runtime", corpus.path("eventlog/nonmoving-gc.eventlog")), 1, true)
  end)

  corpus.it("says what an old, cut log lacks", function()
    local old = tables(corpus.path("eventlog/testlog-part.eventlog"))
    assert.matches("cut", old.input[1].partial)
    assert.same({ command.null, command.null }, { old.gc[1].generation, old.runtime[1].allocated_bytes })
  end)
end)

describe("advice on GC", function()
  -- One capability that runs for a second, then collects for `pause` seconds.
  local function advice(generation, pause)
    local path = Eventlog.new(0):event("environment", 0, "....TOKEN=secret"):event("run", 0):event("stop", 1)
      :pause(1, 1 + pause, generation):event("live", 1 + pause, (">I4I8"):pack(0, 100 << 20)):save("advice.eventlog")
    assert.not_matches("secret", command.output("--format", "html", path) .. command.output("--format", "json", path))
    return tables(path).runtime[1].advice
  end

  it("names -A for young collections and -H for old ones, only when GC dominates", function()
    assert.matches("GC takes 50%.0%%.*%-A64m", advice(0, 1))
    assert.matches("%-H400m", advice(1, 1))
    assert.equal(command.null, advice(0, 0.1))
  end)

  it("is not given for a few short pauses", function()
    local path = Eventlog.new(0):run(1, 0, 0.0005, 1):pause(0.0005, 0.002):save("short.eventlog")
    assert.equal(command.null, tables(path).runtime[1].advice)
  end)
end)
