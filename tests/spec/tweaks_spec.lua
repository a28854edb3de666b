-- Changing a copy of a shipped report.
local command = require "support.command"

local TALLY = "examples/tally/before/full.jsonl.zst"

local copies = 0
local function file(source)
  copies = copies + 1
  return command.write(command.scratch(("copy%d.lua"):format(copies)), source)
end

local function changed(name, old, new)
  local source = command.output("--print-script", name)
  local from, to = source:find(old, 1, true)
  return file(source:sub(1, assert(from, old) - 1) .. new .. source:sub(to + 1))
end

local function script(body)
  return file(('local report = require("kprof").report { name = "mine" }\n%s\nreturn report'):format(body))
end

describe("a copy of rules.lua", function()
  it("is short", function()
    assert.is_true(select(2, command.output("--print-script", "rules"):gsub("\n", "")) <= 60)
  end)

  it("takes a ratio column, which is null where a figure is not logged", function()
    local copy = changed("rules", "columns.rule(),",
      'columns.rule(), { "ratio", value = function(r) return r.applied / r.attempts end },')
    local rules = command.tables("-s", copy, TALLY).rules
    assert.near(48 / 327, command.row(rules, { name = "TALLY-LEMMAS.seal-nonneg", engine = "booster" }).ratio, 1e-9)
    command.row(rules, { name = "TALLY.div", engine = "kore", ratio = command.null, attempts = command.null })
    assert.matches("| +0.147 |", command.output("-s", copy, TALLY))
  end)

  it("takes another filter", function()
    local copy = changed("rules", "attempts.fits(r, options)", "r.attempts > 100")
    local rules = command.tables("-s", copy, TALLY).rules
    assert.same({ 5, 2304 + 327 + 279 + 2 * 232 }, { #rules, command.sum(rules, "attempts") })
  end)

  it("takes another grouping, with a ratio", function()
    local copy = changed("rules", "  attempts.write_legend", [[
      doc:table { id = "kinds", rows = rows.group(chosen, { "engine", "kind" }, { "applied", "attempts" }),
        columns = { "engine", "kind", "applied", { "ratio", value = function(r) return r.applied / r.attempts end } } }
      attempts.write_legend]])
    local tables = command.tables("-s", copy, TALLY)
    local lemmas = { engine = "booster", kind = "simplification" }
    local parts = command.rows(tables.rules, lemmas)
    assert.near(command.sum(parts, "applied") / command.sum(parts, "attempts"), command.row(tables.kinds, lemmas).ratio,
      1e-9)
    command.row(tables.kinds, { engine = "kore", kind = "rewrite", ratio = command.null })
  end)
end)

describe("a misspelt name", function()
  it("is an error with a suggestion, at the user's line", function()
    for expected, path in pairs {
      ["a row has no field 'atempts'; did you mean attempts?"] = changed("rules", '"engine", "attempts"', '"atempts"'),
      ["a row has no field 'aplied'; did you mean applied?"] =
        changed("rules", "attempts.fits(r, options)", "r.aplied"),
      ["a rule has no field 'lable'; did you mean label?"] =
        script 'report:on_span("attempt", function(span) return span.rule.lable end)',
      ["no row has the column 'secnds'; did you mean seconds?"] = script [[local t = report:tally { of = "request" }
        report:on_finish(function(doc) doc:table { rows = t:rows(), columns = { "count", "secnds" } } end)]],
    } do
      local result = command.run("-s", path, TALLY)
      assert.equal(1, result.status)
      assert.matches(expected, result.err, 1, true)
      assert.matches("^kprof: %S*copy%d+%.lua:%d+: ", result.err)
      assert.is_nil(result.err:find("lua/kprof") or result.err:find("[C]", 1, true))
    end
  end)
end)

describe("a script", function()
  it("that speaks of memory has not run out of it", function()
    assert.matches("lua:2: the server is out of memory", command.run("-s", script 'error "the server is out of memory"',
      TALLY).err)
  end)

  it("fails the run, and its output is still written", function()
    local failing = script 'report:on_finish(function(doc) doc:text "seen" report:fail "too slow" end)'
    local result = command.run("-s", failing, TALLY)
    assert.equal(1, result.status)
    assert.matches("seen", result.out)
    assert.matches("too slow", result.err)
  end)

  it("raises findings, wherever it stands", function()
    local mine = script [[report:on_finish(function()
      report:finding { kind = "own_idea", saves_seconds = 99, cost = "Slow.", cause = "Big.", remedy = "Cut." }
    end)]]
    for _, order in ipairs { { mine, "findings" }, { "findings", mine } } do
      local first = command.tables("-s", order[1], "-s", order[2], TALLY).findings[1]
      assert.same({ "own_idea", "Slow. Big. Cut." }, { first.kind, first.text })
    end
  end)

  it("replaces the shipped report of its name, in the whole profile and the findings", function()
    local copy = changed("lemmas", '"undecided_count", default = 10', '"undecided_count", default = 1000')
    for _, order in ipairs { { copy, "profile" }, { "profile", copy }, { "findings", copy } } do
      local tables = command.tables("-s", order[1], "-s", order[2], TALLY)
      assert.same({}, command.rows(tables.findings, { kind = "undecided_condition" }))
      command.row(tables.findings, { kind = "idle_lemma", count = 2304 })
      assert.is_nil(tables.lemmas_2)
    end
  end)

  it("has its thresholds as options", function()
    local findings = command.tables("-s", "findings", TALLY, "--", "--deep", "13").findings
    assert.same({}, command.rows(findings, { kind = "recursion" }))
  end)

  it("says what a saved profile lacks, and the rest is written", function()
    local markdown = command.output("tests/fixtures/saved/tally-before-v1.kprof", "--", "--all", "--index", "log")
    assert.matches("## Terms.*<log>.*Not saved: .*Equations by head symbol.*## Loops", markdown)
  end)
end)
