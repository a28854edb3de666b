-- `kprof record`, against the stand-ins in tests/standin.
local cjson = require "cjson"
local command = require "support.command"
local corpus = require "support.corpus"
local standin = require "support.standin"
local quote = command.quote

local LEAN = "--log-context *>!(kore-term|substitution|failure|detail). --log-context *>!match,failure."
local CLOCK = "-V0.0002 -C0.0002"
local on_linux = command.shell("uname").out == "Linux\n" and it or pending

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
    assert.matches("Server shutting down", text)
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
      local run = standin.record("--no-report -- nix-kmir prove --proofs 8 --stop INT")
      assert_lossless(run, 8)
      assert.truthy(run.notes:find("/new.jsonl", 1, true))
    end
  end)

  on_linux("gets whole logs after SIGTERM from servers that missed the wrapper", function()
    if command.shell("grep -qs '^[23]' /proc/sys/kernel/yama/ptrace_scope").status == 0 then
      return pending("skipped: ptrace is forbidden")
    end
    local run = standin.record("--no-report -- nix-kmir prove --proofs 2", { environment = "STANDIN_LINGER=500" })
    assert_lossless(run, 2)
  end)

  it("has a stand-in that loses the end of its log on SIGTERM", function()
    local log = command.scratch("by-hand.jsonl")
    local server = ("%s --log-format json --log-timestamps --log-file %s"):format(standin.server, log)
    command.shell(("%s/standin/prover prove --kore-rpc-command %s"):format(command.build, quote(server)))
    assert.matches("^[^\n]*Loading definition[^\n]*\n$", command.read(log))
  end)

  it("says so when the logs of servers that missed the wrapper are cut", function()
    local run = standin.record("--no-report -- nix-kmir prove --proofs 2 --stop KILL")
    assert.matches("last lines unwritten %(logs cut: 2%)", run.err)
    assert.is_nil(standin.logs(run.folder)[1]:find("Processing request"))
  end)

  on_linux("reaches the wrapper through PATH", function()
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

  it("keeps the proofs that the run wrote, found from the definition or from the command", function()
    local out = command.scratch("out")
    standin.program("kimp", ([[cd %s && mkdir -p proofs/new proofs/old elsewhere/new &&
      for folder in proofs/new proofs/old elsewhere/new; do
        echo '{"id": "'$folder'", "type": "APRProof", "init": 1, "target": 2, "logs": {}}' >$folder/proof.json
      done && touch -t 202001010000 proofs/old/proof.json && exec prover prove]]):format(out))
    command.shell("mkdir " .. out)
    for words, id in pairs { [""] = "proofs/new", ["--proof-dir " .. out .. "/elsewhere"] = "elsewhere/new" } do
      local run = standin.record("--format json -- kimp " .. words,
        { environment = "STANDIN_DEFINITION=" .. out .. "/kompiled/definition.kore" })
      assert.equal(0, run.status, run.err)
      assert.equal("new\n", command.shell("ls " .. quote(run.folder .. "/proofs")).out)
      assert.equal(id, cjson.decode(command.shell("zstd -dc " .. quote(run.folder) .. "/proofs/new/*.zst").out).id)
      assert.equal(1, #command.rows(cjson.decode(run.out).tables.input, { name = run.folder .. "/proofs" }))
    end
  end)

  it("leaves the logs of an earlier recording alone, and out of the report", function()
    local first = standin.record("--no-report -- kontrol prove --proofs 2")
    local second = standin.record("--format json -- kontrol prove", { folder = first.folder })
    assert.equal(3, #cjson.decode(second.out).tables.requests)
    assert.equal(3, #standin.logs(first.folder))
    assert.matches("already holds logs", second.err)
  end)

  for prover, stop in pairs { kontrol = "", ["nix-kmir"] = " --stop INT" } do
    it("keeps the user's options and adds an eventlog under " .. prover, function()
      local run = standin.record("--no-report --eventlog -- " .. prover .. " prove --proofs 2" .. stop, {
        environment = "GHCRTS=-A64m KORE_RPC_OPTS='--smt-timeout 7 --log-file mine.log --log-timestamps'",
      })
      assert_lossless(run, 2)
      assert.matches("^%-%-smt%-timeout 7 ", run.notes)
      assert.matches("\nGHCRTS=%-N1 %-A64m %-V0.0002 %-C0.0002 %-l %-ol/%S+%.eventlog\n", run.notes)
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

  local function configured(toml, words, file)
    local folder = command.scratch("project")
    command.shell(("rm -rf %s; mkdir %s"):format(folder, folder))
    command.write(folder .. "/" .. (file or "kontrol.toml"), toml)
    return standin.record("--no-report -- " .. words, { from = folder })
  end

  it("keeps the server command of the prover's own file and profile", function()
    local toml = [[
      [prove.default]
      # kore-rpc-command = 'kore-rpc'
      kore-rpc-command = "kore-rpc-booster --usual" # or 'kore-rpc'
      [ prove.quick ]
      kore_rpc_command = 'kore-rpc-booster --quick'
      [prove.other]
      workers = 2
      [show.default]
      use-booster = false
    ]]
    for words, flag in pairs {
      ["kontrol prove"] = "--usual", ["kontrol prove --config-profile quick"] = "--quick",
      ["kontrol prove --config-profile other"] = "--usual", ["kontrol prove --config-profile absent"] = "standin.kore",
      ["kontrol prove --kore-rpc-command 'kore-rpc-booster --mine'"] = "--mine", ["kevm prove"] = "standin.kore",
      ["kevm prove --config-file kontrol.toml"] = "--usual",
    } do
      local run = configured(toml, words)
      assert_lossless(run, 1)
      assert.equal(flag, run.notes:match("%S+"), words)
    end
    assert.matches("^%-%-usual ", configured(toml, "kevm prove", "kevm-pyk.toml").notes)
  end)

  it("leaves alone a server command that it cannot read", function()
    local run = configured("prove.default.kore-rpc-command = 'x'\n", "kontrol prove --stop INT")
    assert_lossless(run, 1)
    assert.matches("kontrol.toml chooses the server", run.err)
    assert.truthy(run.notes:find("/new.jsonl", 1, true))
  end)

  it("refuses a file that chooses the old server, unless the command line overrules it", function()
    for _, line in ipairs { "use-booster = false", "no-use-booster = true", "kore-rpc-command = 'kore-rpc'" } do
      local run = configured("[prove.default]\n" .. line, "kontrol prove")
      assert.same({ 2, "" }, { run.status, run.notes })
      assert.matches("writes no context log.*kontrol.toml", run.err)
    end
    assert_lossless(configured("[prove.default]\nuse-booster = false", "kontrol prove --use-booster"), 1)
  end)

  it("adds --kore-rpc-command only where the prover has it", function()
    standin.program("kevm-pyk", 'echo "$@"')
    assert.equal("section-edge 1,2\n", standin.record("-- kevm-pyk section-edge 1,2").out)
    assert.matches("^prove %-%-kore%-rpc%-command ", standin.record("-- kevm-pyk prove").out)
  end)

  it("leaves nothing of its own in a bug report", function()
    local far = standin.server:gsub("/", ("/."):rep(20) .. "/")
    for _, server in ipairs { "kore-rpc-booster", far } do
      local tarball = command.scratch("made.tar")
      local words = "--no-report --eventlog -- kontrol prove --bug-report %s --kore-rpc-command '%s --no-smt'"
      assert_lossless(standin.record(words:format(quote(tarball), server)), 1)
      assert.same({ exe = server, extra_args = { "--no-smt", "--llvm-backend-library", "x.so" } },
        cjson.decode(command.read(tarball)))
    end
  end)

  it("speeds the clock up for rule times, but keeps the user's, and spares other Haskell programs", function()
    local function runtime(words, environment)
      return standin.record("--no-report " .. words, { environment = environment }).notes:match("GHCRTS=([^\n]*)")
    end
    assert.equal("-N1 " .. CLOCK, runtime("-- kontrol prove"))
    assert.equal("-N1 " .. CLOCK, runtime("-- kmir prove"))
    assert.equal("-N1 -V0.001", runtime("-- kontrol prove", "GHCRTS=-V0.001"))
    assert.equal("-N1", runtime("--preset timing -- kontrol prove"))
    assert.equal("\n", standin.record("-- sh -c 'echo $GHCRTS'").out)
    assert.matches("export GHCRTS='" .. CLOCK .. "'", command.output("record", "--print-flags"), 1, true)
  end)

  -- The lines that the default preset would keep of a log. The server takes each of its patterns.
  local function by_default(log)
    local words = { "filter" }
    for pattern in command.output("record", "--print-flags"):gmatch("%-%-log%-context (%S+)") do
      words[#words + 1] = pattern
    end
    words[#words + 1] = log
    local result = command.run(table.unpack(words))
    assert.same({ 0, "" }, { result.status, result.err })
    return result.out
  end

  it("logs no configurations of the proxy's by default, and still its verdicts", function()
    local lines = {}
    for context in ([["timing" "abort","detail" "detail"]]):gmatch("%S+") do
      lines[#lines + 1] = ('{"context":[{"request":"1"},"proxy",%s],"message":"x"}\n'):format(context)
    end
    assert.equal(lines[1] .. lines[2], by_default(command.write(command.scratch("proxy.jsonl"), table.concat(lines))))
  end)

  corpus.it("logs by default enough for every count that the longer recipe gives", function()
    local function counts(path)
      local found = {}
      for _, row in ipairs(command.tables("--script", "rules", path).rules) do
        for column in ("attempts applied no_match match_unclear concreteness definedness condition_false "
          .. "condition_unclear unknown"):gmatch("%S+") do
          found[("%s %s %s"):format(row.engine, row.key, column)] = row[column]
        end
      end
      return found
    end
    for _, name in ipairs { "imp/lean.jsonl.zst", "kevm/lean.jsonl.zst" } do
      local log = corpus.path(name)
      assert.same(counts(log), counts(command.write(command.scratch("leaner.jsonl"), by_default(log))))
    end
  end)

  it("gives each preset's filters to the server, and prints them for use by hand", function()
    local presets = { lean = LEAN, full = "--log-context * ", aborts = "-l Aborts", timing = "-l Timing" }
    for name, filters in pairs(presets) do
      local run = standin.record("--no-report --preset " .. name .. " -- kontrol prove")
      assert.truthy(run.notes:find(filters, 1, true), run.notes)
      local recipe = command.output("record", "--print-flags", "--preset", name)
      assert.truthy(command.shell(recipe .. 'echo "$KORE_RPC_OPTS"').out:find(filters, 1, true))
    end
    assert.matches("GHCRTS='[^']*%-l ", command.output("record", "--print-flags", "--eventlog"))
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

  for _, words in ipairs { "kontrol prove --method hang", "kore-rpc-booster x.kore" } do
    for _, signal in ipairs { "INT", "TERM" } do
      on_linux(("has `%s` get one SIGINT when the whole group gets SIG%s"):format(words, signal), function()
        local run = standin.record("--no-report -- " .. words, {
          signal = signal, group = true, once = words:find("hang") and "request" or "GHCRTS",
          environment = "STANDIN_LINGER=300",
        })
        assert.matches("Server shutting down", standin.logs(run.folder)[1])
      end)
    end
  end

  it("samples each server with perf, or says why it cannot", function()
    local run = standin.record("--perf --format json -- kontrol prove --proofs 2 --workers 2",
      { environment = "STANDIN_SPIN=1" })
    if command.shell("perf record -k realtime -o " .. command.scratch("trial.data") .. " true").status ~= 0 then
      assert.same({ 1, "" }, { run.status, run.notes })
      return assert.matches("^kprof: %-%-perf", run.err:match("kprof:.*"))
    end
    assert_lossless(run, 2)
    assert.equal(2, select(2, command.shell("ls " .. quote(run.folder)).out:gsub("%d%.perf%.data\n", "")))
    assert(#command.rows(cjson.decode(run.out).tables.phase_functions, { engine = "booster" }) > 0)
  end)

  it("runs nothing if perf refuses", function()
    standin.program("perf", "exit 1")
    local run = standin.record("--perf -- kontrol prove")
    os.remove(standin.bin .. "/perf")
    assert.same({ 1, "" }, { run.status, run.notes })
    assert.matches("kprof: %-%-perf", run.err)
    assert.is_false(command.exists(run.folder))
  end)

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
