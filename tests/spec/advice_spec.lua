-- What kprof advises, on small logs that each stand for one way to get it wrong.
local command = require "support.command"
local corpus = require "support.corpus"

local CASES, TALLY = "tests/fixtures/advice/", "examples/tally/before/full.jsonl.zst"
local row, null = command.row, command.null

local function tables(case, ...) return command.tables(CASES .. case, ...) end
local function markdown(case, ...) return command.output(CASES .. case, "--format", "md", ...) end

local function has(text, wanted) assert.matches(wanted, text, 1, true) end
local function lacks(text, unwanted) assert.no.matches(unwanted, text, 1, true) end

describe("hand-overs", function()
  it("include those of implies and simplify requests", function()
    local handovers = tables("06-implies-simplify-handover.jsonl", "-s", "fallbacks").handovers
    row(handovers, { kind = "implies", count = 1 })
    row(handovers, { kind = "simplify", count = 1 })
    assert.near(1.7, command.sum(handovers, "seconds"), 0.01)
  end)

  it("of implications are a finding, and --assume-defined is not offered where it is on", function()
    local all = tables "implies-fallback"
    assert.near(15, row(all.handovers, { kind = "implies", count = 3 }).seconds, 0.01)
    row(all.findings, { kind = "handover", name = "implies", count = 3 })
    assert.same({}, all.savings)
  end)

  it("are none where Kore's time is 0", function()
    assert.same({}, tables("07-booster-only.jsonl").handovers)
    has(markdown("07-booster-only.jsonl", "-s", "fallbacks"), "Kore was not called")
  end)

  it("of a stuck state are named by the rule that Kore then applied", function()
    local all = tables "stuck-by-kore-rule.jsonl"
    for name, count in pairs { ["DEMO.resume"] = 4, ["DEMO.load"] = 2 } do
      row(all.fallbacks, { cause = "stuck", name = name, count = count })
      row(all.handovers, { kind = "step", name = name, count = count, changed = count })
      row(all.savings, { change = name, kore_calls = 2 * count, safe = null })
    end
    row(all.savings, { change = "--fallback-on Aborted", safe = false, kore_calls = 0 })
  end)

  it("of a remainder are named by the rule whose condition is undecided", function()
    has(row(tables("16-remainder-one-rule.jsonl").findings, { name = "M.guarded" }).cause, "condition is undecided")
  end)

  it("are lower bounds where the log has none of the proxy's lines", function()
    local kore_only = command.scratch "kore.jsonl"
    command.output("filter", "*,kore", "-o", kore_only, TALLY)
    has(command.output("-s", "fallbacks", kore_only), "Kore was called at least")
    has(command.run("diff", "--fail-on", "fallbacks", kore_only, TALLY).err, "cannot be checked")
  end)

  corpus.it("that show only by Kore's lines are not given as exact", function()
    local log = corpus.path "forms/level-timeprofile.jsonl.zst"
    has(command.output("-s", "fallbacks", log), "These counts are lower bounds")
    assert.is_false(command.tables("-s", "fallbacks", log).fallbacks[1].exact)
  end)
end)

describe("passes", function()
  it("that change nothing are one finding, with the flag", function()
    local all = tables "kore-simplify/booster-does-it"
    assert.near(20, row(all.savings, { change = "--booster-only-simplify", kore_calls = 5, safe = true }).seconds, 0.01)
    assert.same({ "flags", 5 }, { all.findings[1].kind, all.findings[1].count })
    has(all.findings[1].remedy, "--booster-only-simplify")
  end)

  for case, obstacle in pairs { ["needs-kore"] = "does not match", ["needs-kore-unclear"] = "cannot decide its" } do
    it("that change something give the lemma, and no flag: " .. case, function()
      local all = tables("kore-simplify/" .. case)
      local change = row(all.kore_changes, { before = "size(pack(X))", after = "32", count = 5 })
      assert.same({ "DEMO-LEMMAS.size-pack" }, change.lemmas)
      has(change.obstacle, obstacle)
      row(all.lemmas, { name = "DEMO-LEMMAS.size-pack", status = "kore_only" })
      assert.near(20, row(all.findings, { kind = "kore_only", name = "DEMO-LEMMAS.size-pack" }).saves_seconds, 0.01)
      row(all.savings, { change = "--booster-only-simplify", safe = false })
      assert.same({}, command.rows(all.findings, { kind = "flags" }))
      lacks(markdown("kore-simplify/" .. case), "never handed over")
    end)
  end

  it("give the smallest subterm from a printed difference, with equal changes grouped", function()
    local changes = command.tables("-s", "handovers", TALLY).kore_changes
    assert.same({ "TALLY-FUNCTIONS.pad" }, row(changes, { before = "pad(A)", after = "0", count = 3 }).lemmas)
  end)

  it("give each change of a difference, and conditions that come and go", function()
    local difference = [[Kore simplification: Diff (< before - > after)\n*** a\n--- b\n***************\n*** 1,9 ****\n]]
      .. [[  <k>(\n!     f(\n!         g(VarX:SortInt{}, \"1)\"),\n          h(\"2\")\n      ),\n  )\n  Conditions:\n]]
      .. [[-     isOld(VarX:SortInt{})\n--- 1,6 ----\n  <k>(\n!     f(\"7\", h(\"2\")),\n  )\n  Conditions:\n]]
    local log = command.write(command.scratch "difference.jsonl", [[
{"context":[{"request":"1"},"proxy","timing"],"message":{"method":"SimplifyM","time":2,"kore-time":1}}
{"context":[{"request":"1"},"proxy","abort","detail"],"message":"]] .. difference .. '"}\n')
    local changes = command.tables("-s", "handovers", log).kore_changes
    assert.equal(2, #changes)
    assert.matches("^g%(X, ", row(changes, { after = "7" }).before)
    row(changes, { before = "isOld(X)", after = null })
  end)

  it("that began to change something fail a build", function()
    local before, after = CASES .. "kore-simplify/booster-does-it", CASES .. "kore-simplify/needs-kore"
    local result = command.run("diff", "--fail-on", "changed_passes", before, after)
    assert.equal(1, result.status)
    has(result.err, "changed_passes rose from 0 to 5")
    assert.equal(0, command.run("diff", "--fail-on", "kore_calls", before, after).status)
    assert.equal(1, command.run("diff", "--fail-on", "kore-calls", CASES .. "implies-fallback", after).status)
  end)
end)

describe("a remedy", function()
  it("for requests that log nothing is a better log", function()
    assert.near(30, row(tables("silent-requests.jsonl").findings, { kind = "budget", name = "unknown" }).seconds, 0.5)
  end)

  corpus.it("is not a lemma for the prover's own question whether a configuration is defined", function()
    local all = command.tables(corpus.path "suite/sequential/logs")
    row(all.kore_changes, { before = "#Ceil(<generatedTop> …)", count = 4 })
    assert.same({}, command.rows(all.findings, { kind = "missing_lemma" }))
  end)

  it("follows an abort that ends its request", function()
    local finding = row(tables("booster-only-abort").findings, { kind = "abort", name = "DEMO.divide" })
    has(finding.cost, "the request ended there")
    has(finding.remedy, "preserves-definedness")
    has(finding.remedy, "unsound")
    lacks(finding.remedy, "total")
  end)

  it("for a variable in place of a cell is to spell the cell out", function()
    local finding = row(tables("cell-variable.jsonl").findings, { name = "DEMO.pop" })
    assert.equal("Spell the cell <stack> out in the claim.", finding.remedy)
  end)

  it("for a solver's time-out names its flags", function()
    local finding = row(tables("08-constraint-abort.jsonl").findings, { kind = "fallback", name = "M.check" })
    has(finding.cause, "timed out")
    assert.matches("%-%-smt%-timeout.*%-%-smt%-retry%-limit", finding.remedy)
  end)

  it("names no side of a lemma without the definition", function()
    assert.no.matches("[rl][ie][gf]h?t side", markdown "partial-on-left.jsonl")
  end)

  it("does not offer `total` for a hooked symbol", function()
    lacks(row(command.tables("-s", "findings", TALLY).findings, { name = "TALLY.div" }).remedy, "total")
  end)

  corpus.it("offers `total` only for a symbol that its author can declare", function()
    local findings = command.tables("-s", "findings", corpus.path "kevm/aborts.jsonl.zst", "--definition",
      corpus.path "kevm/definition.kore.zst").findings
    has(row(findings, { name = "FOUNDRY-CHEAT-CODES.foundry.call.freshUInt" }).remedy, "total")
    for _, finding in ipairs(findings) do
      if finding.text:find("initBalanceCell") then return lacks(finding.remedy, "total") end
    end
    error "the rule with generated symbols has no finding"
  end)
end)

describe("lemmas", function()
  it("with one body are duplicates, and `why` knows each", function()
    assert.same({ "FIRST.plus-zero", "SECOND.plus-zero" }, tables("duplicate-lemma.jsonl").duplicate_lemmas[1].lemmas)
    for _, label in ipairs { "FIRST.plus-zero", "SECOND.plus-zero" } do
      local funnel = tables("duplicate-lemma.jsonl", "-s", "why", "--", "--rule", label).why_funnel
      row(funnel, { name = label, stage = "attempted", count = 1 })
    end
  end)

  it("show a condition that the log cut as cut", function()
    assert.matches('^0 >=Int width%(b"abcdef.*…$', tables("cut-requirement.jsonl").why_reasons[1].example)
  end)

  it("that were sent and never attempted need no definition", function()
    local text = command.output("-s", "why", CASES .. "added-lemma-unused", "--", "--rule", "MY-LEMMAS.my-lemma")
    assert.matches("never attempted.*No rule sent by `add%-module` was attempted", text)
    lacks(text, "--definition")
  end)
end)

describe("savings", function()
  corpus.it("are within a quarter of what the flags really saved", function()
    local all = command.tables(corpus.path "savings/imp.jsonl.zst")
    local measured = corpus.json "savings/imp.measured.json"
    local function mean(run) return (run.client_seconds[1] + run.client_seconds[2] + run.client_seconds[3]) / 3 end
    assert.equal(24, command.sum(all.handovers, "count"))
    for _, run in ipairs { measured[2], measured[3] } do
      local saving = row(all.savings, { change = run.change, kore_calls = 24 - run.kore_calls[1], safe = true })
      local truth = mean(measured[1]) - mean(run)
      assert.near(truth, saving.seconds, truth / 4)
    end
    row(all.savings, { change = "--fallback-on Aborted", safe = false })
    assert.same({ "flags", 14 }, { all.findings[1].kind, all.findings[1].count })
    has(all.findings[1].remedy, "KORE_RPC_OPTS='--no-post-exec-simplify --no-fallback-simplify'")
  end)

  it("of a repaired rule are the calls that its repair removes, and overlaps count once", function()
    local before, after = command.tables(TALLY), command.tables("examples/tally/after/full.jsonl.zst")
    local calls = command.sum(before.handovers, "count")
    row(before.savings, { change = "TALLY.div", kore_calls = calls - command.sum(after.handovers, "count") })
    local together = before.savings_together[#before.savings_together].kore_calls
    assert.is_true(together <= calls and together < command.sum(before.savings, "kore_calls"))
  end)

  corpus.it("are not called safe where the log does not show what Kore changed", function()
    local all = command.tables(corpus.path "kevm/aborts.jsonl.zst")
    row(all.savings, { change = "--no-post-exec-simplify", safe = null })
    assert.same({}, command.rows(all.findings, { kind = "flags" }))
  end)
end)

describe("diff", function()
  it("opens with its verdict", function()
    local after = "examples/tally/after/full.jsonl.zst"
    has(command.output("diff", TALLY, after), "Better: 5 fewer fallbacks, 10 fewer calls of Kore")
    has(command.output("diff", after, TALLY), "Worse: 5 more fallbacks")
    has(command.output("diff", TALLY, TALLY), "No change beyond noise")
  end)

  corpus.it("names the rule of a remainder where both logs do", function()
    local before, after = corpus.path "savings/imp.jsonl.zst", corpus.path "imp/lean.jsonl.zst"
    lacks(command.output("diff", before, after), "no rule: remainder")
  end)

  corpus.it("lists no rule's time between two runs of one proof", function()
    local runs = { corpus.path "truth/kevm-lean-1.jsonl.zst", corpus.path "truth/kevm-lean-2.jsonl.zst" }
    assert.matches('"rule_times": %[%]', command.output("diff", "--format", "json", runs[1], runs[2]))
  end)

  corpus.it("does not take steps that are not logged for none", function()
    local result = command.run("diff", "--fail-on", "steps", corpus.path "kevm/quiet.jsonl.zst",
      corpus.path "kevm/lean.jsonl.zst")
    has(result.err, "steps cannot be checked")
  end)
end)
