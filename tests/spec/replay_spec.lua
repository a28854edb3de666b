-- `kprof record --bug-report`, against the stand-in server.
local cjson = require "cjson"
local command = require "support.command"
local standin = require "support.standin"
local quote = command.quote

local member, request, DEFINITION = standin.member, standin.request, standin.definition

local function replay(members, arguments, options)
  local tarball = standin.tarball(members)
  local run = standin.record(("--bug-report %s %s"):format(quote(tarball), arguments or "--no-report"), options)
  run.requests = {}
  for id in run.notes:gmatch("\nrequest (%S+)") do run.requests[#run.requests + 1] = id end
  return run
end

describe("kprof record --bug-report", function()
  before_each(function()
    standin.program("llvm-kompile-matching", "exit 0")
    standin.program("llvm-kompile", "exit 127")
  end)

  it("replays in the order of sequence/ and profiles that", function()
    local run = replay({
      DEFINITION,
      member("server_instance.json", '{"exe": "x", "module": "MAIN", "extra_args": ["--smt-timeout", "300"]}'),
      member("sequence/1000", "a/1/1_request.json"),
      request("z/1/1_request.json", "first"), member("sequence/000", "z/1/1_request.json"),
      member("z/1/1_response.json", "{}"), member("sequence/001", "z/1/1_response.json"),
      request("z/1/1_request.json", "second"), member("sequence/999", "z/1/1_request.json"),
      request("a/1/1_request.json", "third"),
    }, "--format json")
    assert.equal(0, run.status, run.err)
    assert.same({ "first", "second", "third" }, run.requests)
    assert.matches("%.kore %-%-module MAIN %-%-smt%-timeout 300 %-%-server%-port %d+ %-%-log%-context", run.notes)
    assert.equal(3, command.row(cjson.decode(run.out).tables.rules, { name = "STANDIN.lemma" }).attempts)
    assert.matches("Server shutting down", standin.logs(run.folder)[1])
    assert.equal(3, #command.tables(run.folder).requests)
  end)

  it("goes by the names and the last module in an older report", function()
    local run = replay {
      request("rpc_1/1000_request.json", "b"), request("rpc_2/001_request.json", "c"),
      request("rpc_1/999_request.json", "a"), DEFINITION,
    }
    assert.same({ "a", "b", "c" }, run.requests)
    assert.matches("%-%-module LAST ", run.notes)
  end)

  it("runs the tarball's kind of server with the options that it knows, or warns", function()
    local function made_by(program, ...)
      local instance = member("server_instance.json", cjson.encode { exe = program, extra_args = { ... } })
      return replay { DEFINITION, instance, request("a/1_request.json", "a") }
    end
    local run = made_by("/nix/bin/kore-rpc-booster", "--equation-max-local-steps", "20")
    assert.matches("--equation-max-local-steps 20 ", run.notes, 1, true)
    assert.is_nil(run.err:find("was made with"))
    standin.program("booster-dev", ('exec %s --as-booster-dev "$@"'):format(quote(standin.server)))
    assert.matches("^%-%-as%-booster%-dev ", made_by("booster-dev").notes)
    run = made_by("kore-rpc", "--smt-reset-interval", "100")
    assert.same({ "a" }, run.requests)
    assert.is_nil(run.notes:find("reset"))
    assert.matches("was made with kore%-rpc%. .*leaves out the tarball's server option %-%-smt%-reset", run.err)
  end)

  it("builds the LLVM library when it can, and says so when it cannot", function()
    local members = { DEFINITION, member("llvm_definition/definition.kore", "LLVM"), request("a/1_request.json", "a") }
    local run = replay(members)
    assert.matches("llvm%-kompile is not on PATH, so the server runs without", run.err)
    assert.same({ "a" }, run.requests)
    standin.program("llvm-kompile", 'grep -q LLVM "$1" && for last; do :; done && : >"$last.so"')
    assert.matches("%-%-llvm%-backend%-library %S+/interpreter%.so ", replay(members).notes)
    run = replay(members, "--no-report -- kore-rpc-booster --llvm-backend-library mine.so")
    assert.matches("^%-%-llvm%-backend%-library mine.so ", run.notes)
    assert.is_nil(run.err:find("building"))
  end)

  it("writes no member outside its folders, and takes no option that names a file", function()
    local outside = command.scratch("outside")
    command.shell("mkdir " .. quote(outside))
    local run = replay {
      member("link", "", outside), request("link/1_request.json", "a"),
      request("../outside/2_request.json", "b"), request("../../outside/3_request.json", "c"),
      member(outside .. "/definition.kore", "module WRONG\n"), member("definition.kore", "", outside .. "/d"),
      DEFINITION,
      member("server_instance.json", cjson.encode { exe = "false", extra_args = {
        "--solver-transcript", outside .. "/t", "--llvm-backend-library", "x.so", "--smt-timeout", "--log-file",
      } }),
    }
    assert.equal(0, run.status, run.err)
    assert.equal(3, #run.requests)
    assert.equal("", command.shell("ls -A " .. quote(outside)).out)
    assert.matches("%.kore %-%-module LAST %-%-server%-port", run.notes)
    assert.matches("leaves out the tarball's server option %-%-solver%-transcript", run.err)
  end)

  it("goes on after an error or a cut request, and reports what it has after a crash", function()
    local run = replay({
      DEFINITION, request("a/1_request.json", "a", "other"), member("a/2_request.json", '{"id": "cut'),
      request("a/3_request.json", "c", "crash"), request("a/4_request.json", "d"),
    }, "--format json")
    assert.equal(1, run.status)
    assert.matches('answered a/1_request.json with the error "Method not found"', run.err)
    assert.matches("a/2_request.json is not a whole", run.err)
    assert.matches("hung up on a/3_request.json", run.err)
    assert.equal(2, #cjson.decode(run.out).tables.requests)
  end)

  it("still reports after Ctrl-C", function()
    local members = { DEFINITION, request("a/1_request.json", "a", "hang") }
    local run = replay(members, "--format json", { signal = "INT", once = "^request" })
    assert.equal(130, run.status)
    assert.equal(1, #cjson.decode(run.out).tables.requests)
  end)

  it("says what a tarball or the machine lacks", function()
    local whole = { DEFINITION, request("a/1_request.json", "a") }
    for message, run in pairs {
      ["has no definition.kore"] = replay { whole[2] },
      ["has no %*_request.json"] = replay { DEFINITION },
      ["bug.tar: "] = replay { "this is no tarball" },
      ["cannot run no%-such%-server"] = replay(whole, "-- no-such-server"),
    } do
      assert.equal(1, run.status)
      assert.matches(message, run.err)
    end
  end)
end)
