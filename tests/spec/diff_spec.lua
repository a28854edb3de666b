-- `kprof diff`.
local cjson = require "cjson"
local command = require "support.command"
local corpus = require "support.corpus"
local scratch = command.scratch

local BEFORE, AFTER = "examples/tally/before/full.jsonl.zst", "examples/tally/after/full.jsonl.zst"

local function diff(...)
  return cjson.decode(command.output("diff", "--format", "json", ...)).tables
end

-- A log with one request, in which each { id, detail, attempts } fails to match that often.
local function log(name, rules)
  local lines = { '{"context":["proxy"],"message":"Processing request 1"}' }
  for _, rule in ipairs(rules) do
    local start = '{"context":[{"request":"1"},"booster","simplify",{"term":"1234567"},'
      .. ('{"simplification":"%s"},'):format(rule[1]:rep(64))
    for _ = 1, rule[3] do
      lines[#lines + 1] = ('%s"detail"],"message":%s}'):format(start, cjson.encode(rule[2]))
      lines[#lines + 1] = start .. '"match","failure","continue"],"message":"Symbols differ"}'
    end
  end
  return command.write(scratch(name), table.concat(lines, "\n") .. "\n")
end

local function summary(changes)
  local lines = {}
  for position, row in ipairs(changes) do
    lines[position] = ("%s %d %d"):format(row.name, row.attempts_before, row.attempts_after)
  end
  return lines
end

describe("kprof diff", function()
  it("puts Tally's three repairs at the top of the three groups", function()
    local changes, tops = diff(BEFORE, AFTER).changes, {}
    for _, change in ipairs(changes) do
      if not tops[change.group] then tops[change.group], tops[#tops + 1] = true, change end
    end
    assert.same({ "fallbacks", "applying", "attempts" }, { tops[1].group, tops[2].group, tops[3].group })
    command.row({ tops[1] }, { name = "TALLY.div", engine = "booster", fallbacks_before = 5, fallbacks_after = 0 })
    command.row({ tops[2] }, { name = "TALLY-LEMMAS.wrap-id", applied_before = 0, applied_after = 1 })
    command.row({ tops[3] }, { name = "TALLY-LEMMAS.xor-absorb", attempts_before = 2304, attempts_after = 48 })
    local markdown = command.output("diff", BEFORE, AFTER)
    assert.matches("TALLY%.div.*5 → 0.*wrap%-id.*0 → 1.*xor%-absorb.*2,304 → 48.*## Time", markdown)
    assert.is_true(#markdown < 8000)
  end)

  it("does not list Tally's rules that only moved", function()
    local function rules(side)
      local definition = ("examples/tally/%s/definition.kore"):format(side)
      return command.tables("-s", "rules", "--definition", definition, side == "before" and BEFORE or AFTER).rules
    end
    local changes, after, moved = diff(BEFORE, AFTER).changes, rules("after"), 0
    for _, old in ipairs(rules("before")) do
      local new = command.rows(after, { engine = old.engine, id = old.id })[1]
      if new and new.location ~= old.location and new.attempts == old.attempts and new.applied == old.applied then
        moved = moved + 1
        assert.same({}, command.rows(changes, { engine = new.engine, name = new.name }))
        assert.same({}, command.rows(changes, { engine = old.engine, name = old.name }))
      end
    end
    assert.is_true(moved > 10)
  end)

  it("pairs rules by label, then by id", function()
    local before = log("old", { { "a", "M.edited", 3 }, { "b", "m.k :  (5, 8)", 2 }, { "c", "M.old-name", 4 },
      { "d", "m.k :  (9, 8)", 1 }, { "e", "M.gone", 6 }, { "1", "M.twin", 1 }, { "2", "M.twin", 1 } })
    local after = log("new", { { "f", "M.edited", 5 }, { "b", "m.k :  (9, 8)", 2 }, { "c", "M.new-name", 7 },
      { "d", "M.now-labelled", 1 }, { "3", "M.twin", 2 } })
    assert.same({ "M.gone 6 0", "M.new-name 4 7", "M.edited 3 5" }, summary(diff(before, after).changes))
  end)

  it("gives the same for saved profiles and folders as for logs", function()
    command.output("--save", scratch("before.kprof"), "-s", "time", BEFORE)
    local folder = command.quote(scratch("after"))
    command.shell(("mkdir %s && cp %s examples/tally/after/definition.kore %s"):format(folder, AFTER, folder))
    assert.same(diff(BEFORE, AFTER), diff(scratch("before.kprof"), scratch("after")))
  end)

  it("finds nothing between a run and itself", function()
    local tables = diff("--fail-on", "fallbacks,attempts,steps,requests,stopped,time:0.001", BEFORE, BEFORE)
    assert.same({ {}, {}, {} }, { tables.changes, tables.warnings, tables.rule_times })
  end)

  it("warns of different filters and requests, and claims no change that a filter made", function()
    command.output("filter", "proxy", "*,proxy", "*>rewrite*,detail.", "*>abort", "-o", scratch("aborts"), BEFORE)
    local tables = diff(BEFORE, scratch("aborts"))
    assert.matches("only the run before has equation attempts", command.row(tables.warnings, { kind = "filter" }).text)
    assert.same({}, tables.changes)
    assert.same({}, tables.phases)
    assert.same({}, diff(BEFORE, "examples/tally/before/noterms.jsonl.zst").changes)
    command.output("filter", "--to", "5s", "-o", scratch("half"), BEFORE)
    assert.matches("differ in requests %(execute %d+ → %d+", command.output("diff", BEFORE, scratch("half")))
  end)

  corpus.it("finds no change between runs of the same requests in other forms", function()
    for _, other in ipairs { "text-oneline.log.zst", "level-aborts.jsonl.zst", "level-timeprofile.jsonl.zst",
      "level-timing.jsonl.zst", "json-untimed.jsonl.zst" } do
      assert.same({}, diff(corpus.path("forms/json.jsonl.zst"), corpus.path("forms/" .. other)).changes, other)
    end
  end)

  it("sets the exit status by --fail-on, and still writes the report", function()
    for check, status in pairs {
      fallbacks = 1, ["fallbacks:4"] = 1, ["fallbacks:5"] = 0, ["fallbacks:100%"] = 0, ["fallbacks:99.9%"] = 1,
      ["attempts+10%"] = 1, ["attempts:200%"] = 0, ["steps,requests"] = 0, ["steps,stopped"] = 1, instructions = 1,
    } do
      local result = command.run("diff", "--fail-on", check, AFTER, BEFORE)
      assert.equal(status, result.status, check)
      assert.matches(status == 1 and "%*%*Failed:" or "Passed:", result.out)
      assert.equal(status == 1, result.err:find("--fail-on: ", 1, true) ~= nil)
    end
    assert.equal(0, command.run("diff", "--fail-on", "fallbacks", "--fail-on", "attempts:10%", BEFORE, AFTER).status)
  end)

  it("compares perf's counters", function()
    local function stat(name, instructions)
      local lines = "\n Performance counter stats for 'x':\n\n %d instructions:u\n 1000 cycles:u\n"
      return command.write(scratch(name), lines:format(instructions))
    end
    local before, after = stat("a.txt", 2000), stat("b.txt", 2100)
    command.row(diff(before, after).counters, { name = "instructions per cycle", before = 2, after = 2.1 })
    assert.equal(1, command.run("diff", "--fail-on", "instructions:4%", before, after).status)
    assert.equal(0, command.run("diff", "--fail-on", "instructions:5%", before, after).status)
  end)

  it("keeps names from logs as text", function()
    local name = "<img src=x>|@team"
    local before, after = log("a", { { "a", name, 1 } }), log("b", { { "a", name, 2 } })
    local html = command.output("diff", "--format", "html", before, after)
    assert.truthy(html:find("&lt;img src=x&gt;|@team", 1, true))
    assert.is_nil(html:find("<img src=x", 1, true))
  end)

  it("refuses wrong usage, and names a run that is missing", function()
    for _, words in ipairs { { BEFORE }, { BEFORE, AFTER, AFTER }, { "--fail-on", "luck", "x", "y" },
      { "--fail-on", "attempts:many", "x", "y" } } do
      assert.equal(2, command.run("diff", table.unpack(words)).status)
    end
    local result = command.run("diff", BEFORE, "absent.jsonl")
    assert.equal(1, result.status)
    assert.matches("absent.jsonl", result.err)
  end)
end)
