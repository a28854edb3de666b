-- `kprof record`, against the stand-ins in tests/standin.
local cjson = require "cjson"
local command = require "support.command"
local standin = require "support.standin"
local quote = command.quote

local LEAN = "--log-context *>!(kore-term|substitution). --log-context proxy"

-- Every proof has a log of its own, with its three requests and no others.
local function assert_lossless(run, proofs)
  assert.equal(0, run.status, run.err)
  assert.is_nil(run.err:find("warning"), run.err)
  local found = {}
  for _, text in ipairs(standin.logs(run.folder)) do
    local ids = {}
    for id in text:gmatch("Processing request ([%d-]+)") do ids[#ids + 1] = id end
    found[#found + 1] = table.concat(ids, " ")
    assert.equal(1, select(2, text:gsub("Loading definition", "")))
  end
  table.sort(found)
  local expected = {}
  for proof = 1, proofs do expected[proof] = ("%d-1 %d-2 %d-3"):format(proof, proof, proof) end
  assert.same(expected, found)
end

describe("kprof record", function()
  it("keeps the logs of eight servers at once through the wrapper, 50 times over", function()
    for _ = 1, 50 do
      assert_lossless(standin.record("--no-report -- kontrol prove --proofs 8 --workers 8"), 8)
    end
  end)

  it("keeps the logs of eight servers in a row without the wrapper, 50 times over", function()
    for _ = 1, 50 do
      local run = standin.record("--no-report -- nix-kmir prove --proofs 8")
      assert_lossless(run, 8)
      assert.truthy(run.notes:find("/new.jsonl", 1, true))
    end
  end)

  it("reaches the wrapper through PATH", function()
    local run = standin.record("--no-report -- kmir prove --proofs 8 --workers 8")
    assert_lossless(run, 8)
    assert.is_nil(run.notes:find("/new.jsonl", 1, true))
    assert.equal(8, select(2, run.notes:gsub("%-%-log%-context proxy", "")))
  end)

  it("reaches the wrapper when kevm puts its own PATH first", function()
    local run = standin.record("--no-report -- env kevm prove --proofs 8 --workers 8")
    assert_lossless(run, 8)
    assert.is_nil(run.notes:find("/new.jsonl", 1, true))
  end)

  it("ends with a report on all the logs", function()
    local run = standin.record("--format json -- kontrol prove --proofs 4 --workers 2")
    local tables = cjson.decode(run.out).tables
    assert.equal(12, #tables.requests)
    assert.equal(12, command.row(tables.rules, { name = "STANDIN.lemma" }).attempts)
    assert.equal(12, #command.tables(run.folder).requests)
    assert.equal("4\n", command.shell("ls -A " .. quote(run.folder) .. " | wc -l | tr -d ' '").out)
  end)

  it("leaves the logs of an earlier recording alone, and out of the report", function()
    local first = standin.record("--no-report -- kontrol prove --proofs 2")
    local second = standin.record("--format json -- kontrol prove", { folder = first.folder })
    assert.equal(3, #cjson.decode(second.out).tables.requests)
    assert.equal(3, #standin.logs(first.folder))
    assert.matches("already holds logs", second.err)
  end)

  for _, prover in ipairs { "kontrol", "nix-kmir" } do
    it("keeps the user's options and adds an eventlog under " .. prover, function()
      local run = standin.record("--no-report --eventlog -- " .. prover .. " prove --proofs 2", {
        environment = "GHCRTS=-A64m KORE_RPC_OPTS='--smt-timeout 7 --log-file mine.log --log-timestamps'",
      })
      assert_lossless(run, 2)
      assert.matches("^%-%-smt%-timeout 7 ", run.notes)
      assert.matches("\nGHCRTS=%-N1 %-A64m %-l %-ol/%S+%.eventlog\n", run.notes)
      assert.matches("in place of %-%-log%-file mine.log", run.err)
      assert.equal(2, #standin.logs(run.folder, "eventlog"))
    end)
  end

  it("has kontrol stop its servers in order for an eventlog, and still reports if that has no events", function()
    local run = standin.record("--format json --eventlog -- kontrol prove")
    assert.equal(0, run.status, run.err)
    assert.equal(3, #cjson.decode(run.out).tables.requests)
    assert.matches("Server shutting down", standin.logs(run.folder)[1])
    assert.is_nil(run.notes:find("transcript"))
  end)

  it("keeps the flags of the user's --kore-rpc-command", function()
    local server = standin.server .. " --log-format oneline --no-post-exec-simplify"
    for _, joint in ipairs { " ", "=" } do
      local run = standin.record("--no-report -- kontrol prove --kore-rpc-command" .. joint .. quote(server))
      assert_lossless(run, 1)
      assert.matches("^%-%-no%-post%-exec%-simplify standin.kore", run.notes)
    end
  end)

  it("does not override the server command in kontrol.toml", function()
    local file = command.write(command.scratch("kontrol.toml"), "[prove.default]\nkore-rpc-command = 'x'\n")
    local run = standin.record("--no-report -- kontrol prove --config-file " .. quote(file))
    assert_lossless(run, 1)
    assert.matches("kontrol.toml chooses the server", run.err)
    assert.truthy(run.notes:find("/new.jsonl", 1, true))
  end)

  it("gives each preset's filters to the server, and prints them for use by hand", function()
    local presets = { lean = LEAN, full = "--log-context * ", aborts = "-l Aborts", timing = "-l Timing" }
    for name, filters in pairs(presets) do
      local run = standin.record("--no-report --preset " .. name .. " -- kontrol prove")
      assert.truthy(run.notes:find(filters, 1, true), run.notes)
      local recipe = command.output("record", "--print-flags", "--preset", name)
      assert.truthy(command.shell(recipe .. 'echo "$KORE_RPC_OPTS"').out:find(filters, 1, true))
    end
    assert.matches("GHCRTS='%-l ", command.output("record", "--print-flags", "--eventlog"))
  end)

  it("lets the server answer --version without a log", function()
    local run = standin.record("-- kore-rpc-booster --version")
    assert.equal("stand-in\n", run.out)
    assert.matches("no log appeared", run.err)
  end)

  it("passes on the exit status, and still reports", function()
    local run = standin.record("-- kontrol prove --status 7")
    assert.equal(7, run.status)
    assert.matches("STANDIN.lemma", run.out)
  end)

  for signal, status in pairs { INT = 130, TERM = 143 } do
    it("passes on SIG" .. signal .. ", stops the servers left behind and still reports", function()
      local run = standin.record("--format json -- kontrol prove --method hang", { signal = signal, once = "request" })
      assert.equal(status, run.status, run.err)
      assert.equal(1, #cjson.decode(run.out).tables.requests)
      assert.matches("Server shutting down", standin.logs(run.folder)[1])
    end)
  end

  it("records the server itself", function()
    local run = standin.record("--no-report -- kore-rpc-booster x.kore +RTS -N2", { signal = "INT", once = "GHCRTS" })
    assert.equal(0, run.status, run.err)
    assert.matches("%.jsonl %+RTS %-N2", run.notes)
    assert.matches("Server shutting down", standin.logs(run.folder)[1])
  end)

  -- kprof is stopped for the moment in which servers that start together would beat it.
  local function race(steps)
    local script = 'log=${KORE_RPC_OPTS##* }; kill -STOP $PPID; sleep 0.1; ' .. steps .. "; kill -CONT $PPID"
    local line = quote('{"context":["proxy"],"message":"Loading definition from a.kore"}')
    return standin.record("--no-report -- sh -c " .. quote(script) .. " " .. line).err
  end

  it("warns when unwrapped servers share a log", function()
    assert.matches("logs lost: 0, logs that mix servers: 1", race('echo "$0" >>$log; echo "$0" >>$log'))
  end)

  local on_linux = command.shell("uname").out == "Linux\n" and it or pending
  on_linux("warns when an unwrapped server deletes another's log", function()
    assert.matches("logs lost: 1, logs that mix servers: 0", race('echo "$0" >$log; rm $log; echo "$0" >$log'))
  end)

  it("explains itself when no log appears, and leaves nothing behind", function()
    local run = standin.record("-- true")
    assert.equal(1, run.status)
    assert.matches("no log appeared: true started no kore%-rpc%-booster.*%-%-reinit", run.err)
    assert.is_false(command.exists(run.folder))
    assert.equal("", command.shell("ls -A " .. quote(standin.temporary)).out)
    assert.equal(3, standin.record("-- sh -c 'exit 3'").status)
    assert.equal(127, standin.record("-- no-such-prover").status)
  end)

  it("refuses wrong usage before it runs anything", function()
    for arguments, message in pairs {
      [""] = "needs a command",
      ["--preset"] = "needs a value",
      ["--preset fast -- kontrol prove"] = "no preset 'fast'",
      ["--fast -- kontrol prove"] = "unknown option",
      ["--format pdf -- kontrol prove"] = "pdf",
      ["-- kontrol prove --no-use-booster"] = "writes no context log",
    } do
      local run = standin.record(arguments)
      assert.equal(2, run.status, arguments)
      assert.matches(message, run.err)
      assert.equal("", run.notes)
    end
  end)
end)
