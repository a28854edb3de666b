-- An eventlog's single runs, collections and marks, and windows of its time.
local cjson = require "cjson"
local command = require "support.command"
local Eventlog = require "support.eventlog"

local PRIMES = "tests/fixtures/haskell/primes.eventlog"
local STARTED = 1700000000

local function tables(...)
  return command.tables("--script", "haskell", ...)
end

local function two_threads()
  return Eventlog.new(STARTED):run(7, 1, 2, 1):pause(2, 2.25):run(8, 3, 4, 7):event("migrate", 4, (">I4I2"):pack(8, 1))
    :event("marker", 4.5, "<b>half way"):event("label", 5, (">I4"):pack(7) .. "worker"):save("two.eventlog")
end

local function request_log()
  local line = '{"timestamp":"%d000000000","context":[{"request":"9"},"booster","execute"],"message":"x"}\n'
  return command.write(command.scratch("two.jsonl"), line:format(STARTED + 1) .. line:format(STARTED + 4))
end

describe("the timeline", function()
  it("lists single runs with thread, label and stop reason, and collections, migrations and markers", function()
    for _, window in ipairs { { "--from", "1.5s" }, { "--", "--zoom-from", "1.5" } } do
      local listed = {}
      for i, row in ipairs(tables(two_threads(), table.unpack(window)).timeline) do
        local words = {}
        for _, word in ipairs { row.start_seconds, row.seconds, row.name, row.thread, row.label, row.reason } do
          words[#words + 1] = type(word) == "number" and ("%g"):format(word) or word ~= command.null and word or nil
        end
        listed[i] = table.concat(words, " ")
      end
      assert.same({ "1.5 0.5 running 7 worker heap overflow", "2 0.25 gc", "2 0.25 collection generation 0",
        "3 1 running 8 blocked on an MVar", "4 0 migration 8 to capability 1", "4.5 0 marker <b>half way" }, listed)
    end
  end)

  it("has the proof's requests on the same axis, and keeps text from the log as text", function()
    local page = command.output("--script", "runtime", "--format", "html", two_threads(), request_log())
    assert.matches('title="requests" data-spans="1000000000,3000000000,', page, 1, true)
    assert.matches('title="capability 0" data-spans="1000000000,1000000000,', page, 1, true)
    assert.not_matches("<b>half", page, 1, true)
  end)

  it("has its single runs from a saved profile too", function()
    local saved = command.scratch("two.kprof")
    command.output("--save", saved, two_threads())
    assert.matches("thread 7 (worker), then heap overflow",
      command.output("--script", "runtime", "--format", "html", saved),
      1, true)
  end)

  it("draws averages past its budget, and says how to get the detail", function()
    local log = Eventlog.new(STARTED)
    for i = 1, 60001 do log:run(1, i / 1000, i / 1000 + 0.0005, 3) end
    local path = log:save("busy.eventlog")
    local page = command.output("--script", "runtime", "--format", "html", path)
    assert.matches("is an average.*%-%-from", page)
    assert.is_true(#page < 200000)
    assert.equal(10, #tables(path, "--from", "30s", "--to", "30.01s").timeline)
  end)

  it("is all in the trace of activity", function()
    local events = cjson.decode(command.output("export", "--to", "trace", "--of", "activity", two_threads(),
      request_log())).traceEvents
    local run, request = command.row(events, { name = "running", ts = 1e6 }), command.row(events, { cat = "request" })
    assert.same({ thread = "7", label = "worker", stopped = "heap overflow" }, run.args)
    assert.same({ 1e6, 3e6, "9" }, { request.ts, request.dur, request.args.request })
    assert.equal(250000, command.row(events, { cat = "collection" }).dur)
    assert.equal("to capability 1", command.row(events, { name = "migration", ph = "i", ts = 4e6 }).args.text)
    assert.equal(4.5e6, command.row(events, { name = "<b>half way" }).ts)
  end)
end)

describe("windows of an eventlog", function()
  it("add up to the whole, wherever it is cut", function()
    local function figures(...)
      local found = tables(PRIMES, ...)
      local function sum(id, column) return command.sum(found[id] or {}, column) end
      return { sum("runtime", "seconds"), sum("runtime", "allocated_bytes"), sum("runtime", "threads"),
        sum("capabilities", "running_seconds"), sum("gc", "collections"), sum("gc", "seconds"),
        sum("gc", "copied_bytes"), sum("frames", "count"), sum("frames", "self_seconds"), sum("cost_centres", "ticks"),
        sum("events", "count") }
    end
    local whole = figures()
    math.randomseed(18)
    for _ = 1, 5 do
      local cut = ("%.6fs"):format(math.random() * whole[1])
      local before, after = figures("--to", cut), figures("--from", cut)
      for i, figure in ipairs(whole) do assert.near(figure, before[i] + after[i], 1e-8, cut .. ", figure " .. i) end
    end
  end)

  it("may be given by timestamps, and an empty one is named", function()
    assert.equal(2, tables(two_threads(), "--from", "2023-11-14T22:13:23").runtime[1].seconds)
    assert.matches("none of its 5.000 s lies between", command.output(two_threads(), "--from", "1h"), 1, true)
  end)
end)
