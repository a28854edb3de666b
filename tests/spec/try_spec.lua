-- `kprof try`, against the stand-in server, whose opening comment says when it calls Kore.
local cjson = require "cjson"
local command = require "support.command"
local corpus = require "support.corpus"
local standin = require "support.standin"
local quote = command.quote

standin.program("llvm-kompile-matching", "exit 0")
standin.program("llvm-kompile", "exit 127")

-- Each request is "ID METHOD".
local function tarball(requests, recorded_flags)
  local instance = cjson.encode { exe = "kore-rpc-booster", module = "M", extra_args = recorded_flags }
  local members = { standin.definition, standin.member("server_instance.json", instance) }
  for position, text in ipairs(requests) do
    local id, method = text:match("(%S+) (%S+)")
    local parameters = method == "implies" and { ["assume-defined"] = false } or nil
    members[#members + 1] = standin.request(("p/%d_request.json"):format(position), id, method, parameters)
  end
  return standin.tarball(members)
end

local function try(path, words, options)
  local run = standin.run(("try --format json %s %s"):format(quote(path), words or "--repeat 1"), options)
  run.tables = run.out ~= "" and cjson.decode(run.out).tables
  run.calls, run.same = {}, {}
  for _, row in ipairs(run.tables and run.tables.trials or {}) do
    local words_in_order = {}
    for flag in row.change:gmatch("%-%-%S+") do words_in_order[#words_in_order + 1] = flag end
    table.sort(words_in_order)
    local name = #words_in_order > 1 and table.concat(words_in_order, " ") or row.change
    run.calls[name], run.same[name] = row.kore_calls, row.same_answers
  end
  return run
end

local PASSES = "--no-fallback-simplify --no-post-exec-simplify"

describe("kprof try", function()
  it("measures each promising flag, and then together those that kept the answers", function()
    local run = try(tarball { "a simplify", "b execute", "c implies" }, "--repeat 2")
    assert.equal(0, run.status, run.err)
    local all = "--assume-defined " .. PASSES
    assert.same({
      ["as recorded"] = 7, ["--no-post-exec-simplify"] = 6, ["--no-fallback-simplify"] = 5,
      ["--fallback-on Aborted"] = 5, ["--assume-defined"] = 6, ["--booster-only-simplify"] = 1, [all] = 3,
    }, run.calls)
    assert.is_false(run.same["--fallback-on Aborted"])
    assert.is_true(run.same[all])
    assert.same({ { change = "--fallback-on Aborted", request = "p/2_request.json", differs_in = "outcome",
      unstable = false } }, command.rows(run.tables.answers, { change = "--fallback-on Aborted" }))
    assert.same({ 2, false }, { #run.tables.answers, run.same["--booster-only-simplify"] })
    for _, row in ipairs(run.tables.trials) do
      assert.equal(2, row.replays)
      assert(0.008 * row.kore_calls <= row.least_seconds and row.least_seconds <= row.seconds)
      assert(row.seconds <= row.most_seconds)
    end
    assert.equal("", command.shell("ls -A " .. quote(standin.temporary)).out)
  end)

  it("skips flags that cannot matter, or that the recording has", function()
    local run = try(tarball({ "b execute" }, { "--no-fallback-simplify", "--fallback-on", "Branching,Aborted" }))
    assert.same({
      ["as recorded"] = 3, ["--no-post-exec-simplify"] = 2, ["--fallback-on Aborted"] = 2,
      ["--booster-only-simplify"] = 0,
    }, run.calls)
    assert.equal(2, #run.tables.skipped)
    assert.equal("Kore got no implies request", command.row(run.tables.skipped, { change = "--assume-defined" }).reason)
  end)

  it("finds that flags which are harmless alone change an answer together", function()
    local run = try(tarball { "needs-a-pass execute" })
    assert.same({ true, true, false },
      { run.same["--no-fallback-simplify"], run.same["--no-post-exec-simplify"], run.same[PASSES] })
    assert.equal(1, #command.rows(run.tables.answers, { differs_in = "state" }))
    assert.is_nil(run.tables.fastest[1].change:find(" %-%-"))
  end)

  it("blames an unstable answer on no flag", function()
    local run = try(tarball { "unstable execute", "a execute" })
    assert.is_true(run.same[PASSES])
    assert.same({ { change = "as recorded", request = "p/1_request.json", differs_in = "state", unstable = true } },
      command.rows(run.tables.answers, { request = "p/1_request.json" }))
    run = try(tarball { "unstable execute" }, "--repeat 1 --with --no-fallback-simplify")
    assert.same({ command.null, "as recorded" }, { run.same["--no-fallback-simplify"], run.tables.fastest[1].change })
  end)

  it("tries the user's flags and definition instead, and goes on after one that the server refuses", function()
    local edited = command.write(command.scratch("edited.kore"), "// repaired")
    local run = try(tarball({ "a execute" }, { "--smt-timeout", "5" }),
      "--repeat 1 --with '--smt-timeout 9' --with=--refused --definition " .. edited,
      { environment = "KORE_RPC_OPTS='--no-smt --log-timestamps'" })
    assert.equal(0, run.status, run.err)
    assert.same({ 5, 5, 3 },
      { run.calls["as recorded"], run.calls["--smt-timeout 9"], run.calls["--definition " .. edited] })
    assert.is_true(command.row(run.tables.trials, { change = "--refused" }).failed)
    assert.matches("\n--no-smt --module M --smt-timeout 9 ", run.notes, 1, true)
  end)

  it("ends with the fastest that kept the answers, and how to ask for it", function()
    local function page(...)
      return command.output("--script", "try", "examples/tally/before/noterms.jsonl.zst", "--", "--requests=2",
        "--trial=ran as recorded", "--replay=1 10 8 0", "--replay=1 12 8 0", "--trial=ran --fallback-on Aborted",
        "--replay=2 1 1 0", "--difference=2 outcome a", "--trial=ran --no-fallback-simplify --assume-defined", ...)
    end
    local text = page("--replay=3 5 4 0", "--replay=3 6 4 0")
    assert.matches("takes 5.50 s in place of 11.0 s, which is 50.0% less, with 4 calls of Kore", text, 1, true)
    assert.matches("--kore-rpc-command 'kore-rpc-booster --no-fallback-simplify' --assume-defined\n", text, 1, true)
    assert.is_nil(text:find("to be sure"))
    assert.matches("to be sure of the time", page("--replay=3 5 4 0", "--replay=3 11 4 0"))
    assert.matches("no change was both faster", page("--replay=3 5 8 0", "--replay=3 11 8 0", "--users-own"))
    assert.matches("no change was both faster", page("--replay=3 5 8 0", "--replay=3 6 8 0"))
    assert.matches("takes 5.50 s", page("--replay=3 5 8 0", "--replay=3 6 8 0", "--users-own"))
  end)

  it("fails if the plain replay does, and reports what it has after Ctrl-C", function()
    local run = try(tarball { "a crash" })
    assert.same({ 1, "" }, { run.status, run.out })
    assert.matches("hung up on p/1_request.json", run.err)
    run = try(tarball { "a execute" }, "--repeat 100", { signal = "INT", once = "no-fallback-simplify" })
    assert.same({ 130, 5 }, { run.status, run.calls["as recorded"] })
    assert.equal("", command.shell("ls -A " .. quote(standin.temporary)).out)
  end)

  it("refuses wrong usage before it starts a server", function()
    local path = tarball { "a execute" }
    for words, status in pairs {
      ["--repeat 0"] = 2, ["second.tar"] = 2, ["--format pdf"] = 2, ["--definition absent.kore"] = 1,
    } do
      local run = try(path, words)
      assert.same({ status, "" }, { run.status, run.notes }, words)
    end
  end)

  for name, executes in pairs { imp = 3, tally = 7 } do
    corpus.it("replays pyk's own tarball of " .. name, function()
      local run = try(corpus.path("pyk/" .. name .. "-bug-report.tar.zst"))
      assert.equal(0, run.status, run.err)
      assert.equal(1 + 5 * executes, run.calls["as recorded"])
      assert.equal(1 + 2 * executes, run.calls[PASSES])
      assert.equal(executes, command.row(run.tables.trials, { change = "--fallback-on Aborted" }).changed_answers)
    end)
  end
end)
