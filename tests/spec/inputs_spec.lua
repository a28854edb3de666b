local command = require "support.command"
local corpus = require "support.corpus"

local tally = "examples/tally/before/"
local quote, scratch = command.quote, command.scratch

local function sh(line, ...)
  local words = {}
  for i, word in ipairs { ... } do words[i] = quote(word) end
  local result = command.shell(line:format(table.unpack(words)))
  assert(result.status == 0, result.err)
  return result.out
end

-- The start of Tally's log: a few whole requests, and one that is not.
local small = scratch("small.jsonl")
sh("zstd -dc %s | head -n 1500 > %s", tally .. "full.jsonl.zst", small)

local function each_line(change)
  return (command.read(small):gsub("([^\n]*)\n", change))
end

local function profile(path)
  local tables = command.tables(path)
  for _, row in ipairs(tables.fallbacks) do row.line = nil end -- re-saving may move lines
  for _, row in ipairs(tables.requests) do row.server = nil end
  return { rules = tables.rules, requests = tables.requests, time = tables.time, fallbacks = tables.fallbacks }
end

-- Attempts and applications by engine and by as much of a rule's id as a text log has.
local function counts(path, engine)
  local found = {}
  for _, row in ipairs(command.tables("--script", "rules", path).rules) do
    if not engine or row.engine == engine then
      local key = ("%s %s %s"):format(row.engine, row.kind, row.id:sub(1, 7))
      local sum = found[key] or { attempts = 0, applied = 0 }
      sum.attempts = sum.attempts + command.sum({ row }, "attempts")
      sum.applied = sum.applied + command.sum({ row }, "applied")
      found[key] = sum
    end
  end
  assert(next(found), "no rule in " .. path)
  return found
end

local function fails(part, ...)
  local result = command.run(...)
  assert.equal(1, result.status)
  assert.equal("", result.out)
  assert.matches(part, result.err, 1, true)
end

describe("a re-saved log", function()
  local clean
  setup(function()
    clean = profile(small)
    assert.is_true(#clean.rules > 10 and #clean.requests > 0)
  end)

  local written = {
    ["CRLF, a byte order mark and blank lines"] = function() return "\u{FEFF}" .. each_line("%1\r\n\r\n") end,
    ["a title"] = function() return "Proof of Tuesday\n================\n" .. command.read(small) end,
    ["colours"] = function() return each_line("\27[36m%1\27[0m\n") end,
    ["a CI time"] = function() return each_line("2025-03-01T10:00:00.1234567Z %1\n") end,
    ["pyk's prefix"] = function()
      return each_line("INFO 2025-03-01 10:00:00,123 pyk.kore.rpc - [PID=7][stde] %1\nINFO pyk.proof - Step\n")
    end,
    ["one array"] = function() return "[" .. each_line("%1,"):sub(1, -2) .. "]" end,
  }
  for name, content in pairs(written) do
    it("gives the same profile with " .. name, function()
      assert.same(clean, profile(command.write(scratch("written"), content())))
    end)
  end

  for _, filter in ipairs { "jq .", "jq -s .", "jq -cS .", "iconv -f UTF-8 -t UTF-16", "gzip", "zstd" } do
    it("gives the same profile after " .. filter, function()
      sh(filter .. " < %s > %s", small, scratch("filtered"))
      assert.same(clean, profile(scratch("filtered")))
    end)
  end
end)

describe("several runs", function()
  local once
  setup(function() once = counts(small) end)

  local function assert_twice(path)
    local twice = counts(path)
    for key, sum in pairs(once) do
      assert.same({ attempts = 2 * sum.attempts, applied = 2 * sum.applied }, twice[key])
    end
    assert.equal(2 * #profile(small).requests, #profile(path).requests)
  end

  it("are kept apart when joined with cat", function()
    assert_twice(command.write(scratch("joined"), command.read(small):rep(2)))
  end)

  it("are kept apart by pyk's process ids", function()
    assert_twice(command.write(scratch("mixed"), each_line("[PID=7][stde] %1\n[PID=8][stde] %1\n")))
  end)
end)

describe("a --haskell-log-dir bundle", function()
  local function without_times(path)
    local tables = command.tables(path)
    local requests, fallbacks = {}, {}
    for _, row in ipairs(tables.requests) do
      requests[row.id] = { row.method, row.steps, row.fallbacks, row.complete }
    end
    for _, row in ipairs(tables.fallbacks) do fallbacks[row.cause .. " " .. tostring(row.name)] = row.count end
    assert.is_not_nil(next(fallbacks))
    local rules = counts(path)
    for key in pairs(rules) do
      if key:find("^kore rewrite") then rules[key] = nil end -- a bundle has no line for their successes
    end
    return { requests = requests, fallbacks = fallbacks, rules = rules }
  end

  it("gives the requests, fallbacks and counts of the timed log, packed or not", function()
    local expected = without_times(tally .. "full.jsonl.zst")
    assert.same(expected, without_times(tally .. "haskell-log.tar.zst"))
    local folder = scratch("bundle")
    sh("mkdir %s && zstd -dc %s | tar -xf - -C %s", folder, tally .. "haskell-log.tar.zst", folder)
    assert.same(expected, without_times(folder))
  end)
end)

describe("a cut log", function()
  it("gives a report or a clear error, wherever it is cut", function()
    math.randomseed(5)
    for _, whole in ipairs { command.read(small), command.read(tally .. "haskell-log.tar.zst") } do
      for i = 0, 11 do
        local cut = command.write(scratch("cut"), whole:sub(1, math.random(math.min(#whole, 4 ^ i // 1)) - 1))
        local result = command.run("--script", "requests", cut)
        if result.status == 0 then
          assert.matches("equest", result.out)
        else
          assert.equal(1, result.status)
          assert.matches("kprof record", result.err, 1, true)
        end
      end
    end
  end)

  it("is marked partial, or refused by --strict", function()
    local packed = command.read(tally .. "full.jsonl.zst")
    local cut = command.write(scratch("cut.zst"), packed:sub(1, #packed // 2))
    assert.matches("the zstd data is cut short", command.output(cut), 1, true)
    fails("cut.zst: the zstd data is cut short", "--strict", cut)
  end)
end)

describe("Ctrl-C", function()
  it("reports what an idle pipe gave, marked partial", function()
    local pipe, fed = scratch("pipe"), scratch("fed")
    -- The writer holds the pipe open, and says when the log is through.
    local result = command.shell(([[
      mkfifo PIPE FED
      %s > OUT & reader=$!
      { cat %s; head -c 4000000 /dev/zero | tr "\0" "\n"; echo > FED; exec sleep 60; } > PIPE & writer=$!
      read -r _ < FED; kill -INT $reader; wait $reader; kill $writer; cat OUT
    ]]):gsub("%u%u%u+", { PIPE = quote(pipe), FED = quote(fed), OUT = quote(scratch("out")) })
      :format(command.line("--script", "requests", pipe), quote(small)))
    assert.matches("reading was stopped", result.out, 1, true)
    assert.matches("140211835904272-001", result.out, 1, true)
  end)
end)

describe("a wrong thing", function()
  it("is named, with the next step", function()
    fails("--log-format json", command.write(scratch("empty"), ""))
    fails("--definition", tally .. "definition.kore")
    fails("RPC request or response", command.write(scratch("response"), '{"jsonrpc":"2.0","id":1,"result":{}}'))
    fails("a report of kprof's", command.write(scratch("report"), command.output("--format", "json", small)))
    local started = command.read(small):match("^.-Starting RPC server[^\n]*\n")
    fails("only start-up lines", command.write(scratch("start-up"), started))
  end)

  it("gets no advice that does not fit it", function()
    local function refusal(name, text) return command.run(command.write(scratch(name), text)).err end
    local refused = refusal("refused", command.read(small):match("[^\n]*\n"))
    assert.matches("may have refused the definition", refused, 1, true)
    assert.no.matches("--log-context", refused, 1, true)
    assert.no.matches("kontrol", refusal("letter", "Dear all,\n"), 1, true)
    assert.matches("node of a KCFG", refusal("7.json", '{"id": 7, "cterm": {"config": {"tag": 1, "origin": 2}}}'))
    assert.no.matches("'request", refusal("nothing", ""), 1, true)
  end)

  it("in an archive is named, if it is only a hard link", function()
    local folder = scratch("linked")
    sh("mkdir %s && cd %s && cp %s a.jsonl && ln a.jsonl b.jsonl && tar cf both.tar a.jsonl b.jsonl", folder, folder,
      small)
    assert.matches("b.jsonl is only a hard link to a.jsonl", command.output(folder .. "/both.tar"), 1, true)
  end)

  it("in a log is skipped and reported by its line, or refused by --strict", function()
    local log = command.write(scratch("stray"), (command.read(small):gsub("\n", "\nSegmentation fault\n", 1)))
    assert.equal(1, command.tables(log).input[1].skipped_lines)
    assert.matches("stray:2: not a log record", command.output(log), 1, true)
    fails("stray:2: not a log record", "--strict", log)
  end)
end)

describe("the recordings", function()
  corpus.it("give the same counts in every form", function()
    local json = corpus.path("forms/json.jsonl.zst")
    local expected = counts(json)
    for _, form in ipairs { "json-nanos.jsonl", "json-untimed.jsonl", "text-oneline.log" } do
      assert.same(expected, counts(corpus.path("forms/" .. form .. ".zst")), form)
    end
    assert.same(counts(json, "booster"), counts(corpus.path("forms/text-standard.log.zst"), "booster"))
  end)

  corpus.it("of rough runs and older backends give a report, with no line skipped", function()
    local read = 0
    for path in sh("ls %s/*.jsonl.zst %s/*.jsonl", corpus.path("rough"), corpus.path("older")):gmatch("[^\n]+") do
      if path:find("2024-03", 1, true) then
        fails("March 2024", path)
      else
        local tables = command.tables("--strict", path)
        assert.is_true(#tables.requests > 0, path)
        read = read + 1
      end
    end
    assert.equal(10, read)
  end)
end)
