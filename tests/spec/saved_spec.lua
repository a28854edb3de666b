-- --save and `kprof merge`.
local command = require "support.command"
local corpus = require "support.corpus"
local quote, scratch = command.quote, command.scratch

local BEFORE, AFTER = "examples/tally/before/full.jsonl.zst", "examples/tally/after/full.jsonl.zst"
local LOGS = { BEFORE, AFTER, "examples/tally/before/noterms.jsonl.zst", "examples/tally/after/noterms.jsonl.zst" }

local function save(name, ...)
  command.output("--save", scratch(name), ...)
  return scratch(name)
end

local function assert_alike(expected, actual, where)
  if type(expected) == "table" and type(actual) == "table" then
    for key in pairs(actual) do assert.is_not_nil(expected[key], where .. "." .. key) end
    for key, value in pairs(expected) do assert_alike(value, actual[key], where .. "." .. key) end
  elseif type(expected) == "number" and type(actual) == "number" then
    assert.near(expected, actual, 1e-9, where)
  else
    assert.equal(expected, actual, where)
  end
end

local function assert_refused(message, ...)
  local result = command.run(...)
  assert.equal(1, result.status, result.err)
  assert.matches(message, result.err)
  assert.equal("", result.out)
end

local FED = command.write(scratch("fed.lua"), [[
local report = require("kprof").report { name = "fed", from_tallies = true }
local depths = report:tally { name = "depths", by = { "rule", "serial", "half" }, measure = { "depth" },
  example = { "line" }, percentiles = true }
report:on_span("rewrite", function(span)
  local depth = span.depth
  depths:add({ rule = span.rule, serial = span.serial, half = depth / 2, depth = depth, line = span.line }, span)
end)
report:on_finish(function(doc)
  local rows = depths:rows()
  for _, row in ipairs(rows) do row.example = row.example.line end
  doc:table { id = "depths", rows = rows }
end)
return report]])

describe("a saved profile", function()
  it("gives the very report of its log, in every format, and is small", function()
    local saved = save("one.kprof", BEFORE, "--definition", "examples/tally/before/definition.kore")
    for _, format in ipairs { "md", "html", "json" } do
      assert.equal(command.output("--format", format, BEFORE, "--definition", "examples/tally/before/definition.kore"),
        command.output("--format", format, saved))
    end
    assert.is_true(#command.read(saved) < command.tables(saved).input[1].bytes / 100)
  end)

  it("gives the direct run's tables, however the logs are split, saved and merged", function()
    for seed = 1, 5 do
      math.randomseed(seed)
      local logs, parts = {}, {}
      for n = 1, math.random(2, 5) do
        logs[n] = scratch(seed .. "-" .. n .. ".jsonl")
        local from = math.random(0, 4000)
        command.output("filter", "--from", from .. "ms", "--to", from + math.random(1500, 9000) .. "ms", "-o", logs[n],
          LOGS[math.random(#LOGS)])
        parts[n] = math.random(4) == 1 and logs[n] or save(n .. (math.random(2) == 1 and ".kprof" or ".json"), logs[n])
      end
      for merges = 1, math.random(#parts - 1) do
        local at, merged = math.random(#parts - 1), scratch("merged" .. merges)
        command.output("merge", "-o", merged, parts[at], table.remove(parts, at + 1))
        parts[at] = merged
      end
      local direct, merged = command.tables(table.unpack(logs)), command.tables(table.unpack(parts))
      direct.cell_history, merged.cell_history = nil, nil -- a series over steps, which no sum can continue
      assert_alike(direct, merged, "seed " .. seed)
    end
  end)

  corpus.it("gives the direct run's tables for each kind of recording", function()
    for _, name in ipairs {
      "kevm/aborts.jsonl.zst", "kevm/lean.jsonl.zst", "forms/text-standard.log.zst", "forms/json-untimed.jsonl.zst",
      "rough/killed.jsonl.zst", "older/2024-06-microseconds.jsonl", "joined", "eventlog/time-prof.eventlog",
    } do
      local direct = command.output("--format", "json", "--save", scratch("kind"), corpus.path(name))
      assert.equal(direct, command.output("--format", "json", scratch("kind")), name)
    end
  end)

  -- The file must never be written anew. If a report's tallies change, it has to go on reading these too.
  it("of version 1 still gives the whole profile and a diff", function()
    local old = "tests/fixtures/saved/tally-before-v1.kprof"
    assert.is_nil(command.output(old, "--", "--all"):find("Not saved"))
    local tables = command.tables(old)
    for name in pairs(command.tables(BEFORE)) do assert.is_table(tables[name], name) end
    assert.equal(22, #tables.requests)
    command.row(tables.rules, { engine = "booster", name = "TALLY-LEMMAS.xor-absorb", attempts = 2304, applied = 0 })
    command.row(tables.fallbacks, { cause = "definedness", name = "TALLY.div", count = 5 })
    assert.is_true(command.row(tables.cells, { cell = "<log>" }).max > 0)
    assert.near(command.sum(tables.requests, "raw_seconds"), command.sum(tables.time, "seconds"), 1e-3)
    assert.matches("xor%-absorb.*2,304 → 48", command.output("diff", old, AFTER))
  end)

  it("never gives another report for a flipped bit", function()
    local text = command.read(save("bits.json", AFTER))
    local whole = command.output("-s", "rules", "--format", "json", scratch("bits.json"))
    math.randomseed(1)
    for _ = 1, 40 do
      local at = math.random(#text)
      local flipped = text:sub(1, at - 1) .. string.char(text:byte(at) ~ 1 << math.random(0, 7)) .. text:sub(at + 1)
      local result = command.run("-s", "rules", "--format", "json", command.write(scratch("flipped"), flipped))
      assert(result.status == 1 and not result.err:find("traceback") or result.out == whole, at)
    end
  end)

  it("keeps raw times too", function()
    assert_alike(command.tables("--raw-times", BEFORE), command.tables("--raw-times", save("raw", BEFORE)), "raw")
  end)

  it("carries a script's own tallies through a merge that does not know the script", function()
    command.output("merge", "-o", scratch("both"), save("a", "-s", FED, BEFORE), save("b", "-s", FED, AFTER))
    local direct = command.tables("-s", FED, BEFORE, AFTER)
    assert.is_true(#direct.depths > 20)
    assert_alike(direct, command.tables("-s", FED, scratch("both")), "fed")
    assert.equal(44, #command.tables(scratch("both")).requests)
  end)

  it("says that a tally is not saved if it covers only some of it", function()
    local with, without = save("with", "-s", FED, BEFORE), save("without", AFTER)
    for _, inputs in ipairs { { without }, { with, without }, { without, with }, { with, AFTER } } do
      command.output("merge", "-o", scratch("some"), table.unpack(inputs))
      assert.matches("Not saved: .*fed", command.output("-s", FED, scratch("some")))
    end
  end)

  it("is refused by what needs single spans", function()
    local saved = save("spans", AFTER)
    local script = command.write(scratch("each.lua"),
      'local r = require("kprof").report { name = "each" } r:on_span("smt", print) return r')
    assert_refused("is a saved profile, .* the script each needs single spans", "-s", script, saved)
    assert_refused("narrowing needs single spans", "--request", "1", saved)
    assert_refused("an export needs single spans", "export", "--to", "folded", saved)
  end)

  it("is refused if it is newer, cut or damaged", function()
    local text = command.read(save("whole.json", AFTER))
    for message, changed in pairs {
      ["format version 3, which is newer .* upgrade"] = text:gsub('"kprof_profile":2', '"kprof_profile":3'),
      ["do not match their checksum"] = text:gsub('"count":48,', '"count":49,', 1),
      ["bad:%d+: the saved profile is cut short"] = text:sub(1, #text // 2),
      ["is cut short"] = text:gsub('{"end":true}\n', ""),
      ["bad:2: the saved profile is damaged"] = text:gsub('"requests":22', '"requests":"22"', 1),
      ["a value is missing or wrong"] = text:gsub('{"rule":{"key":"%x', '{"rule":{"key":"x'),
    } do
      assert_refused(message, command.write(scratch("bad"), changed))
    end
  end)

  it("may have lines and members that this release does not know", function()
    local saved = save("known.json", AFTER)
    local text = command.read(saved):gsub('\n{"input":{', '\n{"novelty":[1]}\n{"input":{"novelty":1,')
      :gsub('{"checksum":[^\n]*\n', "")
    assert.same(command.tables(saved), command.tables(command.write(scratch("later"), text)))
  end)

  it("does not replace its own input", function()
    local saved = save("own", AFTER)
    assert_refused("an input too", "--save", saved, saved)
    assert_refused("an input too", "merge", "-o", saved, saved)
  end)

  local with_parallel = command.shell("parallel --version").out:find("GNU") and it or pending
  with_parallel("can be made by GNU parallel, as docs/comparing.md says", function()
    local recipe = command.read("docs/comparing.md"):match("\n%$ (parallel kprof [^\n]+\n%$ kprof merge [^\n]+)")
    local result = command.shell(table.concat({
      "work=" .. quote(scratch("work")), 'mkdir -p "$work/logs"',
      "cp " .. BEFORE .. ' "$work/logs/a.jsonl.zst"', "cp " .. AFTER .. ' "$work/logs/b.jsonl.zst"',
      'export HOME="$work" PATH="$(cd ' .. quote(command.build) .. ' && pwd):$PATH"', 'cd "$work"',
      (recipe:gsub("\n%$ ", " && ")),
    }, " && "))
    assert.equal(0, result.status, result.err)
    local direct = command.tables(scratch("work/logs/a.jsonl.zst"), scratch("work/logs/b.jsonl.zst"))
    assert.equal(44, #direct.requests)
    assert_alike(direct.rules, command.tables(scratch("work/all.kprof")).rules, "rules")
  end)
end)
