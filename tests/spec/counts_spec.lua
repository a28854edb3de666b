-- Attempts, outcomes and steps against counts that were made without kprof.
local cjson = require "cjson"
local command = require "support.command"
local corpus = require "support.corpus"

local OUTCOMES = {
  "applied", "no_match", "match_unclear", "concreteness", "definedness", "condition_false", "condition_unclear",
}

local function profile(log)
  return command.tables("--script", "rules", "--script", "requests", "--script", "time", log)
end

local function known(value)
  return value ~= cjson.null and value or 0
end

-- The counts do not split UNKNOWN ids, so the rows of those are added up.
local function by_rule(rows)
  local sums = {}
  for _, row in ipairs(rows) do
    local key = ("%s %s %s"):format(row.engine, row.kind, row.id)
    sums[key] = sums[key] or {}
    for _, column in ipairs { "attempts", "unknown", table.unpack(OUTCOMES) } do
      sums[key][column] = (sums[key][column] or 0) + known(row[column] or 0)
    end
  end
  return sums
end

local function assert_counts(log, counts)
  local tables = profile(log)
  local ours, theirs = by_rule(tables.rules), by_rule(counts.rules or {})
  for key, expected in pairs(theirs) do
    local got, resolved = assert(ours[key], key), 0
    assert.equal(expected.attempts, got.attempts, key)
    for _, outcome in ipairs(OUTCOMES) do
      local more = got[outcome] - expected[outcome]
      assert(more == 0 or more > 0 and (outcome == "applied" or outcome == "condition_false"), key .. " " .. outcome)
      resolved = resolved + more
    end
    assert.equal(expected.unknown, got.unknown + resolved, key)
  end
  for key, got in pairs(ours) do assert(theirs[key] or got.attempts + got.applied == 0, key) end
  assert.equal(counts.lines, tables.input[1].lines)
  assert.equal(counts.bad_lines, tables.input[1].skipped_lines)
  assert.equal(counts.fallbacks, command.sum(tables.requests, "fallbacks"))
  return tables
end

local function assert_steps(tables, client)
  local compared = 0
  for _, request in ipairs(client.requests) do
    local rows = command.rows(tables.requests, { id = tostring(request.id):gsub("%.0$", "") })
    if #rows == 1 and rows[1].steps ~= cjson.null and type(request.depth) == "number" then
      assert.equal(request.depth, rows[1].steps, rows[1].id)
      compared = compared + 1
    end
  end
  return compared
end

describe("the Tally example", function()
  for _, variant in ipairs { "before", "after" } do
    local base = "examples/tally/" .. variant .. "/"
    local function json(name) return cjson.decode(command.read(base .. name)) end

    it("has the independent counts, with none unknown: " .. variant, function()
      local tables = assert_counts(base .. "full.jsonl.zst", json "full.counts.json")
      assert.equal(0, command.sum(tables.rules, "unknown"))
      assert.equal(7, assert_steps(tables, json "full.client.json"))
    end)

    it("has the counts that follow from its design: " .. variant, function()
      local rules, checked = profile(base .. "full.jsonl.zst").rules, 0
      local columns = {
        ["booster attempts"] = { "booster", "attempts" },
        ["booster applications"] = { "booster", "applied" },
        ["kore applications"] = { "kore", "applied" },
        ["booster refusals for concreteness"] = { "booster", "concreteness" },
        ["definedness aborts"] = { "booster", "definedness" },
        ["indeterminate matches"] = { "booster", "match_unclear" },
      }
      for _, plant in ipairs(json "planted.json") do
        local wanted = columns[plant.what]
        if wanted then
          local count = command.sum(command.rows(rules, { id = plant.id, engine = wanted[1] }), wanted[2])
          assert(count >= plant.min and count <= plant.max, ("%s %s: %d"):format(plant.label, plant.what, count))
          checked = checked + 1
        end
      end
      assert(checked >= 10)
    end)

    it("has the same outcomes when no term is logged: " .. variant, function()
      local function outcomes(log)
        local sums = by_rule(profile(base .. log).rules)
        for _, sum in pairs(sums) do sum.condition_false, sum.unknown = nil, nil end
        return sums
      end
      local full, inferred, left_open = outcomes "full.jsonl.zst", outcomes "noterms.jsonl.zst", 0
      for key, sum in pairs(full) do
        assert(inferred[key].applied <= sum.applied, key)
        left_open, inferred[key].applied = left_open + sum.applied - inferred[key].applied, sum.applied
      end
      assert.same(full, inferred)
      assert.equal(6, left_open) -- REPEAT: two rules match, and only a term shows which condition was false
    end)
  end

  it("has the same counts when a later release adds a context word", function()
    local log = "examples/tally/before/full.jsonl.zst"
    local expected, changed = profile(log), command.scratch "changed.jsonl"
    for word in ("booster kore proxy execute constraint match detail success smt"):gmatch("%S+") do
      command.shell(("zstd -dc %s | sed 's/,\"%s\"/,\"novel\"&/' >%s"):format(log, word, changed))
      local tables = profile(changed)
      assert.same(by_rule(expected.rules), by_rule(tables.rules), word)
      for _, column in ipairs { "steps", "fallbacks" } do
        assert.equal(command.sum(expected.requests, column), command.sum(tables.requests, column), word)
      end
    end
  end)

  it("tells the rules that add-module sent apart by their labels", function()
    local row = command.row(profile("examples/tally/before/full.jsonl.zst").rules, { id = "UNKNOWN" })
    assert.same({ "BASIC-BLOCK-7-TO-8", 13 }, { row.name, row.attempts })
  end)

  it("has match and condition times for both engines", function()
    local tables = profile("examples/tally/before/full.jsonl.zst")
    for _, engine in ipairs { "booster", "kore" } do
      for _, phase in ipairs { "match", "condition" } do
        assert(command.sum(command.rows(tables.time, { engine = engine, phase = phase }), "seconds") > 0.005)
        assert(command.sum(command.rows(tables.rules, { engine = engine }), phase .. "_seconds") > 0.005)
      end
    end
  end)
end)

describe("the corpus", function()
  for _, name in ipairs {
    "forms/json", "imp/full", "imp/lean", "imp/quiet", "joined/run", "kevm/aborts", "kevm/full", "kevm/lean",
    "kevm/quiet", "kevm/timeprofile", "rough/interleaved", "rough/killed",
  } do
    corpus.it("has the independent counts and the client's steps: " .. name, function()
      local tables = assert_counts(corpus.path(name .. ".jsonl.zst"), corpus.json(name .. ".counts.json"))
      local compared = assert_steps(tables, corpus.json(name .. ".client.json"))
      assert(compared > 0 or name:find("quiet") or name:find("timeprofile"))
    end)
  end

  local function applied(name, engine)
    local counts = {}
    for _, row in ipairs(command.rows(profile(corpus.path(name .. ".jsonl.zst")).rules, { kind = "rewrite" })) do
      if known(row.applied) > 0 and row.engine == (engine or row.engine) then
        counts[row.id] = (counts[row.id] or 0) + row.applied
      end
    end
    return counts
  end

  corpus.it("applies the rules that the client saw, and the cut-point rule", function()
    local seen = {}
    for _, rewrite in ipairs(corpus.json("kevm/full.client.json").requests[6].rewrites) do
      seen[rewrite.id] = rewrite.count
    end
    local call = command.row(profile(corpus.path "kevm/full.jsonl.zst").rules, { name = "EVM.call" })
    seen[call.id] = (seen[call.id] or 0) + 1
    assert.same(seen, applied "kevm/full")
  end)

  corpus.it("infers from a lean log the rewrites of the full one", function()
    assert.same(applied "kevm/full", applied "kevm/lean")
    assert.equal(631, command.sum(profile(corpus.path "kevm/lean.jsonl.zst").rules, "inferred"))
    local full, sum = applied("imp/full", "booster"), 0
    for id, count in pairs(applied("imp/lean", "booster")) do
      assert(count <= full[id], id)
      sum = sum + count
    end
    assert(sum >= 738, sum)
  end)

  corpus.it("says that outcomes are not logged, not that there were none", function()
    local rules = profile(corpus.path "forms/level-aborts.jsonl.zst").rules
    assert.equal(10089, command.sum(rules, "attempts"))
    assert.equal(#rules, #command.rows(rules, { applied = cjson.null, no_match = cjson.null }))
    local tables = profile(corpus.path "forms/level-aborts.jsonl.zst")
    assert.same({}, command.rows(tables.time, { phase = "match" }))
    assert.equal(#tables.requests, #command.rows(tables.requests, { kore_seconds = cjson.null }))
    assert.matches("Outcomes are not logged", command.output("-s", "rules", corpus.path "forms/level-aborts.jsonl.zst"))
  end)

  -- Each `detail` under a rule starts an attempt, except the one that a `match,abort` comes with.
  local function details(name)
    local counts = {}
    local function count(line, ending, step)
      local id = line:match('"request".*{"%a+":"(%x+)"},' .. ending .. '%],"message"')
      if id and #id == 64 then counts[id] = (counts[id] or 0) + step end
    end
    local lines = io.popen("zstd -dc " .. command.quote(corpus.path(name)) .. [[ | grep -E '"(detail|abort)"\]']])
    for line in lines:lines() do
      count(line, '"detail"', 1)
      count(line, '"match","abort"', -1)
    end
    lines:close()
    return counts
  end

  for _, name in ipairs { "reordered", "same-ids", "cancelled", "booster-dev" } do
    corpus.it("has an attempt for each detail line: " .. name, function()
      local counts = {}
      for _, row in ipairs(profile(corpus.path("rough/" .. name .. ".jsonl.zst")).rules) do
        if known(row.attempts) > 0 then counts[row.id] = (counts[row.id] or 0) + row.attempts end
      end
      assert.same(details("rough/" .. name .. ".jsonl.zst"), counts)
    end)
  end

  corpus.it("marks the requests that did not finish", function()
    local function unfinished(name)
      local ids = {}
      for _, row in ipairs(command.rows(profile(corpus.path(name .. ".jsonl.zst")).requests, { complete = false })) do
        ids[#ids + 1] = row.id:match("%d+$")
      end
      return ids
    end
    assert.same({ "2", "4" }, unfinished "rough/cancelled")
    assert.same({ "2" }, unfinished "rough/killed")
    assert.equal(1, #unfinished "kevm/deep")
    assert.same({}, unfinished "kevm/aborts")
    assert.same({}, unfinished "rough/booster-dev")
    assert.same({}, unfinished "rough/interleaved")
  end)
end)
