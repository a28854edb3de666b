local cjson = require "cjson"
local command = require "support.command"
local corpus = require "support.corpus"

local BEFORE = "examples/tally/before/full.jsonl.zst"

local function assert_counts(tables, counts)
  assert.equal(counts.fallbacks, command.sum(tables.fallbacks, "count"))
  assert.equal(counts.llvm_calls, command.sum(tables.llvm, "calls"))
  assert.equal(counts.llvm_calls, command.sum(tables.llvm_heads, "calls"))
  assert.near(counts.llvm_seconds, command.sum(tables.llvm, "seconds"), 1e-5)
  local checks = command.rows(tables.smt_results, { query = "implication" })
  assert.equal(counts.smt_implication_checks, command.sum(checks, "count"))
  local hits, aborts, expected_aborts = {}, {}, {}
  for _, row in ipairs(tables.caches) do hits[row.cache] = row.hits end
  assert.same(counts.cache_hits, hits)
  for _, row in ipairs(tables.aborts) do aborts[row.cause .. tostring(row.key)] = row.count end
  for _, row in ipairs(counts.aborts) do expected_aborts[row.stage .. tostring(row.id)] = row.count end
  assert.same(expected_aborts, aborts)
end

local function counted_tables(log)
  return command.tables("-s", "fallbacks", "-s", "smt", "-s", "llvm", "-s", "caches", log)
end

local function causes_of(tables)
  local causes = {}
  for _, row in ipairs(tables.fallbacks) do causes[row.cause] = (causes[row.cause] or 0) + row.count end
  return causes
end

describe("the sections on Tally", function()
  local tables
  setup(function() tables = command.tables(BEFORE) end)

  it("agree with the independent counts", function()
    assert_counts(tables, cjson.decode(command.read "examples/tally/before/full.counts.json"))
  end)

  it("sort the lemmas by how far they get", function()
    local function lemma(name) return command.row(tables.lemmas, { name = "TALLY-LEMMAS." .. name }) end
    assert.equal("never_attempted", lemma("rotl-compose").status)
    assert.equal("never_matched", lemma("wrap-idem").status)
    assert.equal("applies", lemma("seal-nonneg").status)
    local blocked = lemma "fee-unfold"
    assert.same({ "never_applied", "concreteness", 36 }, { blocked.status, blocked.failure, blocked.booster_attempts })
  end)

  it("give each fallback's cost in parts, Kore's verdict and the root cause", function()
    local div = command.row(tables.fallbacks, { name = "TALLY.div", cause = "definedness", count = 5, further = 5 })
    assert.same({ "_/Int_" }, div.symbols)
    assert.near(div.seconds, div.simplify_seconds + div.step_seconds, div.seconds / 20)
    local align = command.row(tables.fallbacks, { name = "TALLY.align-ok", culprit = "TALLY-FUNCTIONS.pad" })
    assert.same({ "pad(_)" }, align.symbols)
    assert.equal(2, command.row(tables.fallbacks, { cause = "branching" }).confirmed)
    assert.equal(6, command.row(tables.breaks, { name = "TALLY-FUNCTIONS.pad" }).count)
    assert.equal(21, command.sum(tables.passes, "count"))
  end)

  it("show the time-out, the slowest query and the repeated one", function()
    local prime = command.row(tables.smt, { name = "TALLY.prime" })
    assert.same({ 3, 1, 1 }, { prime.queries, prime.timeouts, prime.retries })
    assert.matches("(A *Int B) ==Int 2801", tables.smt_slowest[1].predicates, 1, true)
    assert.equal(36, command.row(tables.smt_repeated, { name = "TALLY-LEMMAS.wrap-id" }).count)
  end)

  it("show cache hits, invalidations and repeats by rule", function()
    assert.equal(7, command.row(tables.cache_rules, { name = "TALLY.weigh" }).hits)
    assert.equal("TALLY.input", tables.cache_invalidations[1].name)
    assert.equal(3, command.row(tables.cache_repeats, { name = "TALLY.weigh" }).repeats)
  end)

  it("show what grows, and what each head costs", function()
    local log = tables.cells[1]
    assert.same({ "<log>", 1, 177, 0 }, { log.cell, log.first, log.max, log.shrank })
    local audit = command.row(tables.step_index, { head = "AUDIT__" })
    assert.same({ 3, 3 }, { audit.steps, audit.rewrites })
    assert.equal(2304, command.row(tables.equation_index, { head = "_xorInt_" }).attempts)
  end)

  it("show the nesting and the loop", function()
    assert.equal(12, command.row(tables.recursion, { name = "TALLY-LEMMAS.linked-step" }).depth)
    assert.equal("TALLY.toggle", command.row(tables.loops, { name = "TALLY-LEMMAS.phase-flip" }).under)
  end)

  it("take chosen cells for sizes and for the index", function()
    local chosen = command.tables("-s", "terms", BEFORE, "--", "--cell", "gas", "--index", "<status>")
    assert.same({ 1, "<gas>" }, { #chosen.cells, chosen.cells[1].cell })
    assert.equal("running", chosen.step_index[1].head)
    assert.matches("No configuration has a cell `<gaz>`", command.output("-s", "terms", BEFORE, "--", "--cell", "gaz"))
  end)

  it("name the flags for what a filter left out", function()
    local text = command.output("-s", "terms", "-s", "caches", "examples/tally/before/noterms.jsonl.zst")
    assert.matches("Configurations are not logged. Add `--log-context", text, 1, true)
    assert.matches("Cache hits are not logged. Add `--log-context", text, 1, true)
  end)

  it("come out the same from a saved profile", function()
    local saved = command.scratch "tally.kprof"
    local direct = command.tables("--save", saved, BEFORE)
    local again = command.tables(saved)
    for _, id in ipairs { "findings", "lemmas", "why_reasons", "fallbacks", "smt", "caches", "cells", "step_index" } do
      assert.same(direct[id], again[id])
    end
  end)

  it("warn of a definition from another build", function()
    assert.matches("does not fit", command.output("-s", "lemmas", "--definition", "examples/tally/after", BEFORE))
    assert.no.matches("does not fit", command.output("-s", "lemmas", BEFORE))
  end)
end)

describe("why", function()
  local function why(rule) return command.tables("-s", "why", BEFORE, "--", "--rule", rule) end

  local function funnel(tables)
    local counts = {}
    for _, row in ipairs(command.rows(tables.why_funnel, { engine = "booster" })) do counts[#counts + 1] = row.count end
    return counts
  end

  it("follows the attempts from match to application", function()
    assert.same({ 2304, 48, 48, 0 }, funnel(why "xor-absorb"))
    assert.same({ 36, 36, 0, 0 }, funnel(why "TALLY-LEMMAS.fee-unfold"))
    assert.same({ 6, 0, 0, 0, 0 }, funnel(why "pad"))
  end)

  it("gives a readable example and its line", function()
    local reasons = why("860a29c").why_reasons
    local booster = command.row(reasons, { engine = "booster", count = 36, line = 574 })
    assert.equal("0 <=Int (?V +Int 7), (?V +Int 7) <Int 18446744073709551616", booster.example)
    assert.matches("^%(0 <=Int", command.row(reasons, { engine = "kore" }).example)
    assert.equal("0 =?= pad(A)", why("tally.k:301").why_reasons[1].example)
  end)

  it("names the rule that applied instead", function()
    assert.equal(12, command.row(why("linked-base").why_winners, { winner = "TALLY-LEMMAS.linked-step" }).count)
    assert.equal(9, command.row(why("call-out-of-gas").why_winners, { winner = "TALLY.call" }).count)
  end)

  it("shows the source of a rule that was never attempted", function()
    local text = command.output("-s", "why", BEFORE, "--", "--rule", "rotl-compose")
    assert.matches("rotl(rotl(X, N), M) => rotl(X, N +Int M)", text, 1, true)
    assert.matches("never attempted", text)
  end)

  it("suggests names for a mistyped one", function()
    local result = command.run("-s", "why", BEFORE, "--", "--rule", "wrap-di")
    assert.equal(2, result.status)
    assert.matches("did you mean TALLY-LEMMAS.wrap-id", result.err, 1, true)
  end)
end)

describe("the sections on the corpus", function()
  for _, name in ipairs { "kevm/aborts", "kevm/lean", "kevm/quiet", "imp/lean", "imp/quiet", "forms/json" } do
    corpus.it("agree with the independent counts: " .. name, function()
      assert_counts(counted_tables(corpus.path(name .. ".jsonl.zst")), corpus.json(name .. ".counts.json"))
    end)
  end

  corpus.it("give each fallback a cause, and `unknown` only where the filter hides it", function()
    local function causes(name) return causes_of(command.tables("-s", "fallbacks", corpus.path(name))) end
    local all = { remainder = 17, branching = 13, match = 4, stuck = 3 }
    assert.same(all, causes "forms/json.jsonl.zst")
    assert.same(all, causes "forms/text-oneline.log.zst")
    assert.same({ unknown = 17, branching = 13, match = 4, stuck = 3 }, causes "forms/level-aborts.jsonl.zst")
    assert.same({ definedness = 2 }, causes "kevm/aborts.jsonl.zst")
  end)

  corpus.it("say where a killed server was", function()
    local frames = command.tables("-s", "loops", corpus.path "rough/killed.jsonl.zst").unfinished
    assert.equal("the execute request", frames[1].activity)
    assert.is_true(#command.rows(frames, { kind = "step" }) == 1)
  end)
end)
