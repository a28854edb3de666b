-- The default report: short in Markdown, and whole in every other format.
local cjson = require "cjson"
local command = require "support.command"
local corpus = require "support.corpus"
local format = require "kprof.format"

local TALLY = "examples/tally/before/full.jsonl.zst"
local DEFINITION = "examples/tally/before/definition.kore"
local LOGS, PROOFS = "examples/suite/parallel/logs", "examples/suite/parallel/proofs.tar.zst"
local HASKELL = "tests/fixtures/haskell/primes"

local function line_count(written)
  return select(2, written:gsub("\n", ""))
end

describe("the default Markdown", function()
  for name, case in pairs {
    ["a log"] = { TALLY, has = "most often: `TALLY%-LEMMAS.xor%-absorb` with 2,304 attempts.*Remedy: " },
    ["a log without timestamps"] = { "examples/tally/before/haskell-log.tar.zst", has = "no timestamps" },
    ["a suite"] = { LOGS, PROOFS, has = "## Proofs.*test_review.*## Findings.*Remedy: " },
    ["a proofs folder"] = { PROOFS, has = "TALLY.div" },
    ["an old saved profile"] = { "tests/fixtures/saved/tally-before-v1.kprof", has = "22 requests took.*## Findings" },
    ["the Haskell level"] = { HASKELL .. ".eventlog", HASKELL .. ".prof", HASKELL .. ".perf.txt", has = "\n| " },
  } do
    it("has at most 70 lines for " .. name .. ", and says how to get the rest", function()
      local markdown = command.output(table.unpack(case))
      assert.is_true(line_count(markdown) <= 70, markdown)
      assert.matches(case.has, markdown)
      assert.matches("## About this profile\n.*`%-%- %-%-all` gives every section", markdown)
    end)

    it("is the same for " .. name .. " whether or not the other tabs are gathered", function()
      local gathered = command.output("--save", "/dev/null", table.unpack(case))
      assert.equal(gathered, command.output(table.unpack(case)))
    end)
  end

  it("opens with the budget's total and its largest part", function()
    local budget = command.tables("--script", "budget", LOGS).budget
    local total, setup = command.sum(budget, "seconds"), command.row(budget, { part = "kore_setup" }).seconds
    assert.matches(("# Profile\n\n4 servers ran **%s** in all for 4 proofs: **%.0f%%** in Kore's set-up"):format(
      format.seconds(total), 100 * setup / total), command.output(LOGS, PROOFS), 1, true)
  end)

  it("has every section with --all, and JSON is the same either way", function()
    assert.matches("## Findings.*## Budget.*## Rules.*## Requests.*## About", command.output(TALLY, "--", "--all"))
    assert.same(command.tables(TALLY, "--", "--all"), command.tables(TALLY))
  end)

  it("takes the options of the tabs that it leaves out, and lists them", function()
    assert.equal(command.output(TALLY), command.output(TALLY, "--", "--weight", "attempts"))
    assert.matches("--weight", command.output("--", "--help"), 1, true)
  end)

  it("is refused under --strict if pyk's output has a stray line", function()
    local strict = command.run("--strict", "examples/suite/parallel")
    assert.equal(1, strict.status)
    assert.matches("verbose.log.zst:273: not a log record", strict.err, 1, true)
  end)

  it("does not cut a script that is asked for beside it", function()
    local markdown = command.output("-s", "profile", "-s", "rules", TALLY, "--", "--top", "0")
    assert.matches("## Rules.*### Outcomes", markdown)
    assert.is_nil(markdown:find("shortened"))
  end)
end)

describe("the findings", function()
  local findings = command.tables(TALLY, "--definition", DEFINITION).findings

  it("are the lines of lint, at their rules in the project", function()
    local lint = command.output("--format", "lint", "--project", "examples/tally/before", "--definition", DEFINITION,
      TALLY)
    assert.equal(#findings, line_count(lint))
    assert.matches("\ntally%.k:253:%d+: [^\n]*TALLY%.div", "\n" .. lint)
    assert.is_nil(("\n" .. lint):find("\n/"))
  end)

  it("are the results of SARIF", function()
    local results = cjson.decode(command.output("--format", "sarif", "--definition", DEFINITION, TALLY)).runs[1].results
    assert.equal(#findings, #results)
    for i, finding in ipairs(findings) do assert.equal(finding.kind, results[i].ruleId) end
  end)
end)

describe("a rule without a label", function()
  it("is shown by its title and its location", function()
    local rule = { key = "1", name = "/k/evm.md:763:10", location = "/k/evm.md:763:10", title = "#newFreshAccount" }
    assert.equal("#newFreshAccount (evm.md:763)", tostring(format.rule(rule)))
    assert.equal("evm.md:763", format.rule_word(rule))
  end)

  corpus.it("has a title in KEVM, whose page holds every rule in 2 MB", function()
    local words = { "--definition", corpus.path("kevm/definition.kore.zst"), corpus.path("kevm/lean.jsonl.zst") }
    local rules = command.tables("--script", "rules", table.unpack(words)).rules
    assert.is_true(#command.rows(rules, { title = command.null }) <= 0.05 * #rules)
    local page = command.output("--format", "html", table.unpack(words))
    assert.matches("#newFreshAccount <i>(evm.md:763)</i>", page, 1, true)
    assert.equal(#rules + 1, select(2, page:match('id="table%-rules".-</table>'):gsub("<tr", "")))
    assert.is_true(#page < 2e6, #page)
  end)
end)
