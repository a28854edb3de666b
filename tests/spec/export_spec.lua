local cjson = require "cjson"
local command = require "support.command"
local corpus = require "support.corpus"
local exports = require "support.exports"

local TALLY = "examples/tally/before/full.jsonl.zst"
local UNTIMED = "examples/tally/before/haskell-log.tar.zst"
local FORMATS = { "speedscope", "trace", "folded" }
if command.shell("go tool -n pprof").status == 0 then table.insert(FORMATS, "pprof") end

-- The report's busy time and logging, in nanoseconds.
local function report_totals(...)
  local time = command.tables("--script", "time", ...).time
  return command.sum(time, "seconds") * 1e9, command.sum(command.rows(time, { phase = "logging" }), "seconds") * 1e9
end

-- What the filters mean, said of whole stacks.
local function filtered(stacks, filters)
  local function matches(kind, name)
    for _, part in ipairs(filters[kind] or {}) do
      if name:find(part, 1, true) then return true end
    end
  end
  local result = {}
  for stack, weight in pairs(stacks) do
    local kept = {}
    for name in stack:gmatch("[^\n]+") do
      if (not filters.matching or matches("matching", name)) and not matches("not-matching", name) then
        kept[#kept + 1] = name
      end
      if matches("not-matching-children", name) then break end
    end
    local key = table.concat(kept, "\n")
    if #kept > 0 then result[key] = (result[key] or 0) + weight end
  end
  return result
end

local function flags_of(filters)
  local words = {}
  for kind, parts in pairs(filters) do
    for _, part in ipairs(parts) do words[#words + 1] = ("--%s=%s"):format(kind, part) end
  end
  return table.unpack(words)
end

local function sum_of(stacks)
  local sum = 0
  for _, weight in pairs(stacks) do sum = sum + weight end
  return sum
end

-- A log of lines { milliseconds, request, label }, each the start of an attempt.
local function attempts_log(lines)
  local texts = {}
  for number, line in ipairs(lines) do
    texts[number] = cjson.encode {
      timestamp = tostring(1700000000000000000 + line[1] * 1000000),
      context = { { request = line[2] }, "booster", "simplify", { term = "abcdef0" },
        { simplification = ("%064x"):format(#line[3]) }, "detail" },
      message = line[3],
    }
  end
  return command.write(command.scratch("attempts.jsonl"), table.concat(texts, "\n") .. "\n")
end

describe("kprof export", function()
  local whole = exports.read("speedscope", "--raw-times", TALLY)

  for _, format in ipairs(FORMATS) do
    describe("to " .. format, function()
      it("has the report's total, and its logging as a frame", function()
        local busy, logging = report_totals(TALLY)
        local profile = exports.read(format, TALLY)
        assert.near(busy, profile.total, 10)
        assert.is_true(logging > 0)
        assert.near(logging, exports.weight(profile, "logging"), busy * 1e-5)
      end)

      it("has the same stacks as the others", function()
        local profile = exports.read(format, "--raw-times", TALLY)
        assert.equal(whole.total, profile.total)
        for stack, weight in pairs(whole.stacks) do
          assert.near(weight, profile.stacks[stack] or 0, format == "trace" and 20000 or 0, stack)
        end
      end)

      it("keeps its size budget and its total, and says what it folded", function()
        local profile = exports.read(format, "--max-size", "4096", TALLY)
        assert.is_true(profile.size <= 4096)
        assert.equal(whole.total, profile.total)
        assert.matches("%d+ s%a+ of at most [%d.]+ %S+ each were folded", profile.note)
      end)

      it("weighs by attempts without timestamps", function()
        local rules = command.tables("--script", "rules", UNTIMED).rules
        local profile = exports.read(format, UNTIMED)
        local unit = format == "trace" and 1000 or 1
        assert.equal(command.sum(rules, "attempts") * unit, profile.total)
        assert.equal(2304 * unit, exports.weight(profile, "TALLY-LEMMAS.xor-absorb"))
        assert.equal(0, exports.weight(profile, "logging"))
      end)

      it("keeps a hostile name as one frame of text", function()
        local log = attempts_log { { 0, "1", '#a;b"\\\27[2J\nc' }, { 5, "1", "x" }, { 9, "1", "x" } }
        local profile = exports.read(format, "--raw-times", "--matching", "#a", log)
        local stack, weight = next(profile.stacks)
        assert.equal(5000000, weight)
        assert.matches('^#a[;,]b"\\', stack)
        if format ~= "pprof" then assert.not_matches("\27", profile.text) end
      end)
    end)
  end

  it("is read by `go tool pprof -top`", function()
    if #FORMATS < 4 then return pending("go is not installed") end
    local path = command.scratch("tally.pb.gz")
    command.output("export", "-o", path, TALLY)
    local top = command.shell("go tool pprof -top -unit=ns -lines -cum " .. command.quote(path))
    assert.same({ 0, "" }, { top.status, top.err })
    assert.matches(("of %dns total"):format(whole.total), top.out)
    assert.matches("TALLY.prime %S*tally.k:289", top.out)
  end)

  it("gives rules their names and places", function()
    local rule = command.row(command.tables("--script", "rules", TALLY).rules, { name = "TALLY.div", engine = "kore" })
    local frame = command.row(whole.file.shared.frames, { name = "TALLY.div" })
    assert.matches(("%s:%d"):format(frame.file, frame.line), rule.location, 1, true)
    assert.matches("TALLY.div (" .. rule.location .. ")", exports.read("folded", TALLY).text, 1, true)
  end)

  it("says nothing of folding when all fits", function()
    assert.not_matches("folded", whole.note)
  end)

  for _, filters in ipairs {
    { matching = { "TALLY." } },
    { matching = { "smt", "request" } },
    { ["not-matching"] = { "step", "request", "condition" } },
    { ["not-matching-children"] = { "kore", "linked" } },
    { matching = { "TALLY.", "smt" }, ["not-matching"] = { "prime" }, ["not-matching-children"] = { "fallback" } },
  } do
    it("filters as kore-prof did: " .. table.concat({ flags_of(filters) }, " "), function()
      local expected = filtered(whole.stacks, filters)
      assert.is_not.same(whole.stacks, expected)
      for _, format in ipairs { "speedscope", "folded" } do
        assert.same(expected, exports.read(format, "--raw-times", TALLY, flags_of(filters)).stacks)
        local small = exports.read(format, "--raw-times", "--max-size=4096", TALLY, flags_of(filters))
        assert.equal(sum_of(expected), small.total)
      end
    end)
  end

  it("does not shift times when it filters", function()
    local function solver_times(...)
      local times = {}
      for _, event in ipairs(command.rows(exports.read("trace", TALLY, ...).file.traceEvents, { name = "smt" })) do
        times[#times + 1] = { event.ts, event.dur }
      end
      return times
    end
    assert.is_true(#solver_times() > 10)
    assert.same(solver_times(), solver_times("--matching", "smt"))
  end)

  it("collapses recursion and keeps each rule's inclusive time", function()
    local rule = "TALLY.linked-step"
    local function deepest(profile)
      local most = 0
      for stack in pairs(profile.stacks) do most = math.max(most, select(2, stack:gsub("linked%-step", ""))) end
      return most
    end
    local collapsed = exports.read("folded", "--raw-times", "--collapse-recursion", TALLY)
    assert.is_true(deepest(whole) > 2)
    assert.equal(1, deepest(collapsed))
    assert.equal(whole.total, collapsed.total)
    assert.equal(exports.weight(whole, rule), exports.weight(collapsed, rule))
  end)

  it("puts requests that overlap on tracks of their own", function()
    local log = attempts_log { { 0, "1", "a" }, { 2, "2", "bb" }, { 5, "1", "a" }, { 9, "2", "bb" } }
    local profile = exports.read("speedscope", "--raw-times", log)
    assert.equal(2, #profile.file.profiles)
    assert.same({ 5e6, 7e6 }, { exports.weight(profile, "a"), exports.weight(profile, "bb") })
  end)

  it("keeps the total when whole requests must be folded", function()
    local lines = {}
    for request = 1, 500 do
      table.insert(lines, { request * 10, tostring(request), "a" })
      table.insert(lines, { request * 10 + 1 + request % 7, tostring(request), "a" })
    end
    local log = attempts_log(lines)
    local profile = exports.read("speedscope", "--max-size=4096", log)
    assert.near(report_totals(log), profile.total, 10)
    assert.is_true(exports.weight(profile, "folded spans") > 0)
  end)

  it("takes the format from the file's name", function()
    for format, name in pairs { speedscope = "a.speedscope.json", trace = "a.trace.json", folded = "a.folded" } do
      command.output("export", "-o", command.scratch(name), TALLY)
      assert.equal(exports.read(format, TALLY).text, command.read(command.scratch(name)))
    end
  end)

  it("refuses wrong usage, and leaves no file when there is nothing to export", function()
    for _, words in ipairs {
      { TALLY }, { "--to", "svg", TALLY }, { "--to", "trace" }, { "--to=trace", "--max-size=12", TALLY },
      { "--to=trace", "--max-size=much", TALLY }, { "--to=trace", "--of=all", TALLY },
      { "--to=trace", "--what", TALLY },
    } do
      local result = command.run("export", table.unpack(words))
      assert.same({ 2, "" }, { result.status, result.out }, table.concat(words, " "))
    end
    local path = command.scratch("none.folded")
    local result = command.run("export", "-o", path, "--matching", "no such frame", TALLY)
    assert.equal(1, result.status)
    assert.matches("the filters leave no frame", result.err)
    assert.is_false(command.exists(path))
    assert.matches("has no samples.*--of requests", command.run("export", "--to=trace", "--of=samples", TALLY).err)
  end)

  it("narrows the log as a report does", function()
    local busy = report_totals("--request", "*-007", "--to", "9s", TALLY)
    assert.is_true(busy > 0 and busy < whole.total / 2)
    assert.near(busy, exports.read("folded", "--request", "*-007", "--until", "9s", TALLY).total, 10)
  end)

  it("says when the log is damaged", function()
    local log = attempts_log { { 0, "1", "a" }, { 5, "1", "a" } }
    command.write(log, command.read(log) .. "Killed\n")
    assert.matches("Lines skipped: 1, the first at .*attempts.jsonl:3", exports.read("folded", log).note)
  end)

  describe("of an eventlog", function()
    local log = require("support.eventlog").new(1700000000):event("run", 0, (">I4"):pack(7))
      :event("message", 1, "O:simplify"):event("message", 2, "O:solver:check"):frame(":z3", 3, 4)
      :event("message", 5, "C:solver:check"):event("message", 7, "C:simplify")
      :event("stop", 8, (">I4I2I4"):pack(7, 5, 0)):save("frames.eventlog")

    it("shows each thread's frames, as kore-prof did", function()
      local profile = exports.read("speedscope", log)
      assert.same({ [":simplify"] = 3e9, [":simplify\n:solver:check"] = 2e9, [":simplify\n:solver:check\n:z3"] = 1e9 },
        profile.stacks)
      assert.equal("thread 7", profile.file.profiles[1].name)
      assert.matches("%-%-of activity", profile.note)
      assert.same({ [":solver:check"] = 3e9 }, exports.read("speedscope", "--matching", "solver", log).stacks)
    end)

    it("shows what the capabilities did, if asked", function()
      assert.equal(8e9, exports.read("trace", "--of", "activity", log).stacks.running)
    end)
  end)

  for _, seed in ipairs { "eventlog/two-capabilities.eventlog", "prof/json.prof", "perf/script.txt" } do
    it("has the same samples on a timeline as in stacks: " .. seed, function()
      local path = "tests/fuzz/seeds/" .. seed
      local timeline = exports.read("speedscope", "--of=samples", path)
      assert.is_true(timeline.total > 0)
      assert.same(timeline.stacks, exports.read("folded", "--of=samples", path).stacks)
    end)
  end

  for _, log in ipairs { "kevm/aborts", "kevm/deep", "rough/interleaved", "rough/same-ids", "rough/killed" } do
    corpus.it("is balanced, within its budget and has the report's total on " .. log, function()
      local path = corpus.path(log .. ".jsonl.zst")
      local busy = report_totals(path)
      for _, format in ipairs { "speedscope", "trace", "folded" } do
        local profile = exports.read(format, "--max-size=300k", path)
        assert.near(busy, profile.total, format == "trace" and 10000 or 100)
        assert.is_true(profile.size <= 300 * 1024)
      end
    end)
  end
end)
