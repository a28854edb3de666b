-- Lines of the backend that are easily misread. The logs are written from its source, not recorded.
local cjson = require "cjson"
local command = require "support.command"
local corpus = require "support.corpus"

local SPANS = command.scratch "spans.lua"
command.write(SPANS, [[
local report = require("kprof").report { name = "spans", about = "spans", preface = false }
local FIELDS = { "kind", "engine", "outcome", "reason", "cause", "matched", "counted", "inferred", "cut", "steps",
  "request", "phase", "text", "raw_seconds", "match_seconds", "seconds" }
local found = {}
report:on_span({ "attempt", "request", "fallback", "pass", "smt", "warning", "step" }, function(span)
  local row = { of = span.rule or false }
  for _, field in ipairs(FIELDS) do row[field] = span[field] end
  found[#found + 1] = row
end)
report:on_finish(function(doc)
  for _, row in ipairs(found) do
    if row.of then row.name, row.key, row.location = row.of.name, row.of.key, row.of.location end
  end
  doc:table { id = "spans", rows = found, columns = { "name", "key", "location", table.unpack(FIELDS) } }
end)
return report
]])

local function fixture(name) return "tests/fixtures/backend/" .. name end
local function spans_of(...) return command.tables("-s", SPANS, ...).spans end
local function spans(name) return spans_of(fixture(name)) end

local function column(rows, fields, name)
  local values = {}
  for i, row in ipairs(command.rows(rows, fields)) do values[i] = row[name] ~= cjson.null and row[name] end
  return values
end

-- Each line is "context|message", with "word:value" for an entry that has a value.
local function log(lines)
  local path, out = command.scratch "log.jsonl", {}
  for i, line in ipairs(lines) do
    local context, message = line:match "^(.-)|(.*)$"
    local entries = {}
    for entry in context:gmatch "[^,]+" do
      local word, value = entry:match "^(.-):(.*)$"
      entries[#entries + 1] = cjson.encode(word and { [word] = value } or entry)
    end
    out[i] = ('{"timestamp":"2026-06-01T10:00:%06.3f","context":[{"request":"1"},%s],"message":%s}\n'):format(
      i / 10, table.concat(entries, ","), message:find "^{" and message or cjson.encode(message))
  end
  command.write(path, table.concat(out))
  return path
end

local TERM = '{"format":"KORE","version":1,"term":{"tag":"App","name":"Lblf","sorts":[],"args":[]}}'
local TIMING = 'proxy,timing|{"method":"SimplifyM","time":0.05,"kore-time":0.02}'
local STEP, SIMPLIFY = "booster,execute,term:1111111", "booster,simplify,term:1111111"
local A, B = ",rewrite:aaaaaaa,", ",rewrite:bbbbbbb,"

describe("a verdict", function()
  it("of an impossible `ensures` is no sign that successes are logged", function()
    local found = spans "ensures-bottom.jsonl"
    assert.same({ "applied", "applied", "applied" }, column(found, { name = "M.step" }, "outcome"))
    local assume = command.row(found, { kind = "rewrite", name = "M.assume" })
    assert.same({ "condition_false", "ensures is false" }, { assume.outcome, assume.reason })
  end)

  it("on an equation's false `ensures` stands outside the equation", function()
    local found = spans_of(log {
      SIMPLIFY .. ",function:fffffff,detail|M.f", SIMPLIFY .. ",function:fffffff,match,success|M.f",
      SIMPLIFY .. ",abort|A side condition was found to be false during evaluation (pruning)", TIMING,
    })
    assert.same({ "condition_false" }, column(found, { name = "M.f" }, "outcome"))
  end)

  it("on concreteness comes before matching, unless it names a variable", function()
    assert.same({ false, false, false }, column(spans "concrete-before-match.jsonl", { name = "M.fold" }, "matched"))
    local lemma = SIMPLIFY .. ",simplification:ccccccc,"
    local found = spans_of(log {
      lemma .. "detail|M.l", lemma .. 'failure,continue|Concreteness constraint violated:  Concrete variable "X"',
    })
    assert.is_true(command.row(found, { name = "M.l", outcome = "concreteness" }).matched)
  end)

  for _, name in ipairs { "interpreted-as.jsonl", "function-continue.jsonl", "required-false.txt" } do
    it("tells a false condition from an undecided one: " .. name, function()
      assert.equal("M.f", command.row(spans(name), { outcome = "condition_false" }).name)
    end)
  end

  it("of Kore is false where the negated implication is #Top", function()
    assert.equal(10, #command.rows(spans "kore-false.jsonl", { outcome = "condition_false" }))
    assert.same({ "condition_unclear" }, column(spans "cut-requirement.jsonl", { kind = "function" }, "outcome"))
  end)

  it("that Kore repeats with the label is one application", function()
    assert.same({ "M.lemma" }, column(spans "kore-applied-twice", { kind = "simplification" }, "name"))
    local success = "kore,simplify,term:1111111,function:fffffff,success,term:2222222,kore-term|" .. TERM
    assert.equal(2, #command.rows(spans_of(log { success, success }), { outcome = "applied" }))
  end)

  it("says why the solver left a rewrite's condition open", function()
    assert.equal("solver gave no answer",
      command.row(spans "constraint-abort.jsonl", { kind = "rewrite", cause = "constraint" }).reason)
    for _, place in ipairs { "constraint,smt,warn", "abort" } do
      local found = spans_of(log {
        STEP .. A .. "detail|M.a", STEP .. A .. place .. '|{"tag":"InconsistentGroundTruth"}',
        STEP .. A .. 'constraint,abort|{"conditions":[]}',
      })
      assert.same({ "path condition inconsistent" }, column(found, { kind = "rewrite" }, "reason"))
    end
  end)

  it("on an error in matching causes a fallback", function()
    local found = spans_of(log {
      STEP .. A .. "detail|M.a", STEP .. A .. "match,error|Argument length differ",
      "proxy|Booster Aborted at Depth {getNat = 0}", "proxy|Simplifying booster state and falling back to Kore",
    })
    assert.equal("M.a", command.row(found, { kind = "fallback", cause = "match" }).name)
  end)
end)

describe("other lines of the engines:", function()
  it("Kore's solver time-out is a query without an answer", function()
    local query = command.row(spans "kore-solver-unknown.jsonl", { kind = "smt" })
    assert.same({ "kore", "Unknown", "a/b/m.k:5:8" }, { query.engine, query.reason, query.name })
    local row = command.tables("-s", "smt", fixture "kore-solver-unknown.jsonl").smt[1]
    assert.same({ 1, 1 }, { row.queries, row.timeouts })
  end)

  it("a limit that is told twice is one warning", function()
    assert.same({ "iteration limit" }, column(spans "limit-twice.jsonl", { kind = "warning" }, "reason"))
  end)

  it("a branching with one branch left is a step", function()
    assert.same({ 1, 0 }, column(spans "pruned-branch.jsonl", { kind = "step" }, "steps"))
  end)

  it("an interim simplification is no step", function()
    local found = spans_of(log {
      "booster,execute,depth|2 steps.", "booster,execute,depth|Interim simplification after 2 steps.",
      "booster,execute,depth|2 steps.", STEP .. A .. "detail|M.a", STEP .. "|Cut point M.a after 2 steps.",
    })
    assert.equal(1, #command.rows(found, { kind = "step", counted = true }))
  end)

  it("a text log's request id may hold brackets", function()
    local request = command.row(spans "bracket-id.txt", { kind = "request" })
    assert.same({ "test%VaultTest.test_sum(uint256[],bytes):0-001", 2 }, { request.request, request.steps })
    local odd = command.scratch "odd.txt"
    command.write(odd, "[request a[2][][3]-1][proxy] Starting execute request\n"
      .. "[request b[-1][proxy] Starting execute request [at once]]\n")
    assert.same({ "a[2][][3]-1", "b[-1" }, column(spans_of(odd), { kind = "request" }, "request"))
  end)

  it("Kore's `detail` in a text log is a place", function()
    assert.equal("a/b/m.k:5:8", command.row(spans "kore-detail.txt", { kind = "function" }).location)
  end)
end)

describe("the proxy's lines", function()
  local function result(halt, ...)
    return log { "proxy|Starting execute request", ("proxy|Booster %s at Depth {getNat = 0}"):format(halt),
      ("proxy|Simplifying state in %s result"):format(halt), ... }
  end
  local PASS = "proxy|Simplifying execution state"
  local SAME = "proxy,abort,detail|Kore simplification: Diff (< before - > after)\n<syntactic difference only>"

  it("end a vacuous request without a `timing` line", function()
    local found = spans "vacuous-request.jsonl"
    assert.same({ false, false }, column(found, { kind = "request" }, "cut"))
    assert.same({ "Vacuous", "DepthBound" }, column(found, { kind = "request" }, "reason"))
    assert.matches("> #Bottom", command.row(found, { kind = "pass", reason = "changed" }).text)
  end)

  it("show that a pass changed the answer where it gave #Bottom", function()
    local found = spans_of(result("DepthBound", PASS, TIMING, "proxy|Vacuous after simplifying result state"))
    assert.same({ "changed" }, column(found, { kind = "pass" }, "reason"))
    assert.same({ "Vacuous" }, column(found, { kind = "request" }, "reason"))
    found = spans_of(result("Branching", PASS, TIMING, SAME, PASS, TIMING, PASS, TIMING,
      "proxy|Pruned #Bottom states: 1"))
    assert.same({ "unchanged", "unchanged", "changed" }, column(found, { kind = "pass" }, "reason"))
    assert.same({ "Stuck" }, column(found, { kind = "request" }, "reason"))
  end)

  it("give a pass its difference, the printed one if there are two", function()
    local json = ('proxy,detail|{"input":%s,"output":%s,"tag":"kore-simplify"}'):format(TERM, TERM:gsub("Lblf", "Lblg"))
    local pass = command.row(spans_of(log { TIMING, json }), { kind = "pass", reason = "changed" })
    assert.matches("f.*g", pass.text)
    for _, path in ipairs { log { TIMING, json, SAME }, result("DepthBound", PASS, TIMING, SAME, json) } do
      assert.matches("syntactic", command.row(spans_of(path), { kind = "pass", reason = "unchanged" }).text)
    end
  end)

  it("mark a request that Booster gave up", function()
    local found = spans "implies-simplify-handover.jsonl"
    assert.same({ "unknown", "unknown" }, column(found, { kind = "request" }, "cause"))
    assert.same({ "unknown" }, column(found, { kind = "pass" }, "reason"))
    assert.same({ "unknown", "unknown", "unknown" }, column(spans "implies-fallback", { kind = "request" }, "cause"))
    found = spans_of(result("DepthBound", PASS, "proxy|Problem with booster simplify request: x", TIMING))
    assert.same({ false }, column(found, { kind = "request" }, "cause"))
  end)

  it("make no fallback of a request that goes to Kore alone", function()
    local found = spans_of(log { "proxy|ExecuteM (using kore)", "kore,execute,term:1111111" .. A .. "success|M.a" })
    assert.same({ "rewrite", "request" }, column(found, {}, "kind"))
  end)
end)

describe("a fallback's rule", function()
  it("is the one whose condition left a remainder", function()
    assert.same({ "M.guarded" }, column(spans "remainder-one-rule.jsonl", { kind = "fallback" }, "name"))
  end)

  it("is the one that Kore applied where Booster was stuck", function()
    local found = spans "stuck-by-kore-rule.jsonl"
    assert.equal(4, #command.rows(found, { kind = "fallback", cause = "stuck", name = "DEMO.resume" }))
    assert.equal(2, #command.rows(found, { kind = "fallback", cause = "stuck", name = "DEMO.load" }))
  end)

  it("is none where Kore branched too", function()
    local found = spans_of "examples/tally/before/noterms.jsonl.zst"
    assert.same({ false, false }, column(found, { kind = "fallback", cause = "branching" }, "name"))
  end)
end)

describe("rules with one id", function()
  it("are told apart by their labels", function()
    local names = column(spans "duplicate-lemma.jsonl", { kind = "simplification" }, "name")
    assert.same({ "FIRST.plus-zero", "SECOND.plus-zero" }, names)
  end)

  it("are told apart by their kinds, also in a saved profile", function()
    local saved = command.scratch "same.kprof"
    local direct = command.tables("-s", "rules", "-s", "lemmas", "--definition", fixture "same-id.kore",
      "--save", saved, fixture "same-id.jsonl")
    for _, tables in ipairs { direct, command.tables("-s", "rules", "-s", "lemmas", saved) } do
      assert.equal("/s/main.k:30:8", command.row(tables.rules, { kind = "function", applied = 1 }).name)
      assert.equal("never_attempted", command.row(tables.lemmas, { name = "L.f-lemma" }).status)
    end
  end)

  it("are one rule where two builds have it on different lines", function()
    local function at(line) return log { (SIMPLIFY .. ",function:fffffff,detail|...m.k :  (%d, 8)"):format(line) } end
    assert.same({ "fffffff", "fffffff" }, column(spans_of(at(3), at(4)), { kind = "function" }, "key"))
  end)
end)

describe("a lemma sent by add-module", function()
  local BOOSTER, KORE = SIMPLIFY .. ",simplification:UNKNOWN,", "kore,simplify,term:2222222,simplification:UNKNOWN,"
  local function names(lines)
    local all = {}
    for _, line in ipairs(lines) do
      local label = line:match "^L%.%a$"
      all[#all + 1] = label and BOOSTER .. "detail|" .. label or KORE .. line
      all[#all + 1] = label and BOOSTER .. "match,failure,continue|Symbols differ" or nil
    end
    return column(spans_of(log(all)), { kind = "simplification", engine = "kore" }, "name")
  end
  local FOUR, FIVE = "detail|...<add-module>:4:185", "detail|...<add-module>:5:90"

  it("is one rule in both engines", function()
    assert.same({ "L.a", "<add-module>:5:90", "L.a" }, names { "L.a", FOUR, FIVE, FOUR })
  end)

  it("is not guessed among several", function()
    assert.same({ "<add-module>:4:185" }, names { "L.a", "L.b", FOUR })
  end)

  it("is known by the label on Kore's success", function()
    local success = ('success,term:3333333,kore-term|{"label":"L.b","location":"x","result":%s}'):format(TERM)
    assert.same({ "L.b", "L.b" }, names { "L.a", "L.b", FOUR, success, FOUR })
  end)

  corpus.it("is one rule in the suite", function()
    local rules = command.tables("-s", "rules", corpus.path "suite/sequential/logs").rules
    local lemma = command.row(rules, { engine = "booster", name = "TALLY-TEST-LEMMAS.wrap-top" })
    assert.equal(36, command.row(rules, { engine = "kore", key = lemma.key }).attempts)
  end)
end)

describe("without rewrites' failed matches", function()
  local COUNTS = { "attempts", "applied", "no_match", "match_unclear", "concreteness", "definedness",
    "condition_false", "condition_unclear", "unknown" }

  local function counts(path)
    local by_rule = {}
    for _, row in ipairs(command.tables("-s", "rules", path).rules) do
      local figures = { timed = row.match_seconds ~= cjson.null }
      for _, name in ipairs(COUNTS) do figures[name] = row[name] end
      by_rule[row.engine .. row.key] = figures
    end
    return by_rule
  end

  it("a rewrite with no line did not match, and its time is matching", function()
    local found = spans_of(log {
      "booster,execute,depth|0 steps.", STEP .. A .. "detail|M.a", STEP .. B .. "detail|M.b",
      STEP .. B .. "match,success|M.b", STEP .. A .. "detail|M.a", "booster,execute,depth|1 steps.",
    })
    assert.equal(2, #command.rows(found, { name = "M.a", outcome = "no_match", inferred = true, phase = "match" }))
    for _, row in ipairs(command.rows(found, { name = "M.a" })) do
      assert.near(0.1, row.match_seconds, 0.01)
    end
    assert.same({ "applied" }, column(found, { name = "M.b" }, "outcome"))
  end)

  it("nothing is inferred where no match is logged either", function()
    local found = spans_of(log {
      "booster,execute,depth|0 steps.", STEP .. A .. "detail|M.a", "booster,execute,depth|1 steps.",
    })
    assert.same({ "unknown" }, column(found, { name = "M.a" }, "outcome"))
  end)

  it("Tally has the same counts", function()
    local whole, leaner = "examples/tally/before/noterms.jsonl.zst", command.scratch "leaner.jsonl"
    command.write(leaner, command.output("filter", "--context", "*>!failure.", "--context", "*>!match,failure.",
      "--context", "proxy", whole))
    assert.is_nil(command.read(leaner):find('"match","failure"]', 1, true))
    assert.same(counts(whole), counts(leaner))
  end)

  corpus.it("KEVM has the same counts", function()
    assert.same(counts(corpus.path "truth/kevm-lean-1.jsonl.zst"), counts(corpus.path "truth/kevm-leaner.jsonl.zst"))
  end)
end)
