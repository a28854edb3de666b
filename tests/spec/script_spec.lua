-- The Lua API, as a script's author meets it.
local command = require "support.command"
local Server = require "support.server"

local TALLY = "examples/tally/before/full.jsonl.zst"

local scripts = 0
local function script(body, spec)
  scripts = scripts + 1
  return command.write(command.scratch(("script%d.lua"):format(scripts)),
    ('local kprof = require "kprof"; local report = kprof.report { name = "test", %s }\n%s\nreturn report\n'):format(
      spec or "", body))
end

-- The rows that a script puts into `out`.
local function rows(body, log, ...)
  local path = script("local out = {}\n" .. body
    .. '\nreport:on_finish(function(doc) doc:table { id = "out", rows = out } end)')
  return command.tables("-s", path, log or TALLY, ...).out
end

local function failure(body, ...)
  local result = command.run("-s", script(body), TALLY, ...)
  assert.equal("", result.out)
  return result.err, result.status
end

describe("callbacks", function()
  it("get the lemmas that were tried and never applied", function()
    local path = command.write(command.scratch "idle.lua", [[
      local kprof = require "kprof"
      local report = kprof.report { name = "idle-lemmas", about = "Tried in vain" }
      local tried, applied = {}, {}
      report:on_span("simplification", function(span)
        if span.engine ~= "booster" then return end
        tried[span.rule.name] = (tried[span.rule.name] or 0) + 1
        if span.outcome == "applied" then applied[span.rule.name] = true end
      end)
      report:on_finish(function(doc)
        local rows = {}
        for name, attempts in pairs(tried) do
          if not applied[name] then rows[#rows + 1] = { lemma = name, attempts = attempts } end
        end
        doc:heading("Idle lemmas")
        doc:table { id = "idle", columns = { "lemma", "attempts" }, rows = rows, sort = "attempts" }
      end)
      return report]])
    local idle = command.tables("--script", path, TALLY).idle
    assert.same({ lemma = "TALLY-LEMMAS.xor-absorb", attempts = 2304 }, idle[1])
    assert.same({ "TALLY-LEMMAS.add-add", "TALLY-LEMMAS.add-zero" }, { idle[2].lemma, idle[3].lemma })
  end)

  it("are filtered by fields, and see parents and decoded messages", function()
    local out = rows [[
      report:on_span({ "attempt", engine = "booster", outcome = { "condition_unclear" } }, function(span)
        out[#out + 1] = { rule = span.rule, tag = span.message.conditions[1].tag,
          depth = span.depth - span.parent.depth }
      end)]]
    assert.equal(36, #command.rows(out, { rule = "TALLY-LEMMAS.wrap-id", tag = "App", depth = 1 }))
    assert.equal(36, #out)
  end)

  it("see each span start once, before it ends", function()
    local out = rows [[
      local open, ended = {}, 0
      report:on_span_start("all", function(span) assert(not open[span.id]); open[span.id] = true end)
      report:on_span("all", function(span) assert(open[span.id]); open[span.id], ended = nil, ended + 1 end)
      report:on_finish(function() out[1] = { left = next(open) ~= nil, many = ended > 10000 } end)]]
    assert.same({ { left = false, many = true } }, out)
  end)

  it("get single lines by context words and text", function()
    local out = rows [[
      report:on_line({ "smt", "rewrite", contains = "retry limit" }, function(line)
        out[#out + 1] = { number = line.number, request = line.request, text = line.message, rule = line.span.rule,
          first = line.context[1], term = line.context[3].term }
      end)]]
    assert.same({ { number = 10011, request = "140211835904272-007", text = "Setting SMT retry limit to: -2",
      rule = "TALLY.prime", first = "booster", term = out[1].term } }, out)
    assert.matches("^4437%x%x%x$", out[1].term)
  end)

  it("get unknown context words as plain spans", function()
    local server = Server.new()
    server:begin(1)
    server:log("booster simplify novel=7 function=f detail", "M.f")
    server:work("any", 1)
    server:log("booster simplify novel=7 function=f match failure continue", "Sorts differ")
    local out = rows([[report:on_span({ "context", "function" }, function(span)
      out[#out + 1] = { name = span.name or span.outcome, raw = span.raw_seconds } end)]], server:file())
    assert.same({ { name = "no_match", raw = 1 }, { name = "novel", raw = 1 } }, out)
  end)
end)

describe("tallies", function()
  it("are filled from a declaration", function()
    local out = rows [[
      local tally = report:tally { of = "simplification", where = { outcome = "applied", engine = "booster" },
        by = { "rule" }, measure = { "recursion" }, example = { "line" } }
      report:on_finish(function()
        local row = tally:top(1, "max_recursion")[1]
        out[1] = { rule = row.rule, count = row.count, max = row.max_recursion, sum = row.sum_recursion,
          line = row.example.line > 0 }
      end)]]
    assert.same({ { rule = "TALLY-LEMMAS.linked-step", count = 12, max = 11, sum = 66, line = true } }, out)
  end)

  it("are fed by a script, with percentiles", function()
    local row = rows([[
      local tally = report:tally { name = "sizes", by = { "key" }, measure = { "size" }, percentiles = true }
      for size = 1000, 1, -1 do tally:add { key = "a", size = size } end
      out = tally:rows()]])[1]
    assert.same({ 1000, 500500, 1, 1000, 1000, 1 },
      { row.count, row.sum_size, row.min_size, row.max_size, row.first_size, row.last_size })
    assert.near(500, row.p50_size, 15)
    assert.near(990, row.p99_size, 30)
  end)

  it("settle a span that they are fed as they do one of their own", function()
    local out = rows [[
      local declared = report:tally { of = "request" }
      local fed = report:tally { name = "requests" }
      report:on_span("request", function(span) fed:add({}, span) end)
      report:on_finish(function() out = { declared:rows()[1], fed:rows()[1] } end)]]
    assert.same(out[1], out[2])
    assert(out[1].seconds < out[1].raw_seconds)
  end)

  it("stay within their limit, keep the heaviest, and lose no count", function()
    local out = rows [[
      local tally = report:tally { name = "many", by = { "key" }, limit = 100 }
      for key = 1, 5000 do tally:add { key = key }; tally:add { key = "common" } end
      local sum = tally:rest().count
      for row in tally:each() do sum = sum + row.count end
      out[1] = { few = #tally:rows() <= 100, sum = sum, common = tally:top(1)[1].count }]]
    assert.same({ { few = true, sum = 10000, common = 5000 } }, out)
  end)

  it("give back keys of every type as they were, after folding has moved their rows", function()
    local out = rows [[
      local tally = report:tally { name = "kept", by = { "a", "b" }, example = { "e" }, measure = { "m" }, limit = 20 }
      local keys = { "", "a\0b", ("long"):rep(5000), math.mininteger, -1, 0.5, true }
      for light = 1, 500 do
        tally:add { a = light, b = ("x"):rep(light % 13), e = "light" }
        for i, key in ipairs(light > 3 and keys or {}) do tally:add { b = key, e = "e" .. i, m = i } end
      end
      for i, row in ipairs(tally:top(#keys)) do
        out[i] = { same = row.a == nil and row.b == keys[i] and row.example.e == "e" .. i, sum = row.sum_m }
      end]]
    for i = 1, 7 do assert.same({ same = true, sum = 497 * i }, out[i]) end
  end)

  it("let a key into a full tally once its short spans add up, and lose no time", function()
    local server = Server.new()
    local function request(id, seconds)
      server:begin(id)
      server:work("any", seconds)
      server:timing("ImpliesM", seconds, 0)
    end
    for id = 1, 100 do request("once" .. id, 1) end
    for _ = 1, 200 do request("often", 0.25) end
    local out = rows([[
      local tally = report:tally { of = "request", by = { "request" }, limit = 20, keep = "seconds" }
      report:on_finish(function()
        local all = require("kprof.rows").concat(tally, { tally:rest() })
        local heaviest = tally:top(1, "seconds")[1]
        out[1] = { count = require("kprof.rows").sum(all, "count"), seconds = require("kprof.rows").sum(all, "seconds"),
          heaviest = heaviest.request, has_most = heaviest.seconds > 45 }
      end)]], server:file(), "--raw-times")
    assert.same({ { count = 300, seconds = 150, heaviest = "often", has_most = true } }, out)
  end)
end)

describe("a long table", function()
  it("has each row in the page once, in order, under one heading", function()
    local page = command.output("--format", "html", TALLY, "-s", script [[report:on_finish(function(doc)
      local given = {}
      for r = 1, 250 do given[r] = { name = "row" .. r, count = r } end
      doc:table { rows = given, columns = { "name", "count" }, top = false }
    end)]])
    local expected = {}
    for r = 1, 250 do expected[r] = ('<tr><td align="left">row%d<td>%d</tr>\n'):format(r, r) end
    assert.equal(table.concat(expected), page:match("</thead>\n<tbody>\n(.-)</tbody>\n</table>"))
  end)
end)

describe("options", function()
  local path = script('report:on_finish(function(doc) doc:table { id = "out", rows = { report.options } } end)', [[
    about = "Shows its options", options = {
      { "max_depth", default = 3, about = "how deep" }, { "loud", type = "boolean" }, { "cell", repeated = true },
      { "engine", choices = { "booster", "kore" } }, { "label", type = "pattern" } }]])

  it("have types and defaults", function()
    assert.same({ { max_depth = 3, cell = {} } }, command.tables("-s", path, TALLY).out)
    assert.same({ { max_depth = 5, loud = true, cell = { "k", "gas" }, engine = "kore" } },
      command.tables("-s", path, TALLY, "--", "--max-depth=5", "--loud", "--cell", "k", "--cell", "gas", "--engine",
        "kore").out)
  end)

  it("are wrong usage when they do not fit", function()
    for expected, words in pairs {
      ["--max-depth takes N, not 'x'"] = { "--max-depth", "x" },
      ["--engine takes booster|kore"] = { "--engine", "z3" },
      ["--label takes a Lua pattern"] = { "--label", "f(" },
      ["--cell needs a value"] = { "--cell" },
      ["no script has the option '--quiet'"] = { "--quiet" },
    } do
      local result = command.run("-s", path, TALLY, "--", table.unpack(words))
      assert.equal(2, result.status)
      assert.matches(expected, result.err, 1, true)
    end
  end)

  it("describe themselves", function()
    assert.matches("test: Shows its options\n  %-%-max%-depth N +how deep %(3%)",
      command.output("-s", path, "--", "--help"))
  end)
end)

describe("a script's error", function()
  it("names its line, the log's line and the calls", function()
    local err, status = failure [[local function helper(span) return span.lemma end
      report:on_span("smt", function(span) helper(span) end)]]
    assert.equal(1, status)
    assert.matches("script%d+%.lua:2: a span has no field 'lemma'\nat line 179 of examples/tally", err)
    assert.matches("stack traceback:.*script%d+%.lua:3", err)
  end)

  it("explains the usual slips", function()
    for expected, body in pairs {
      ["lua:2: no kind of span is called 'lemma'"] = 'report:on_span("lemma", print)',
      ["lua:2: a span's outcome is one of: applied"] = 'report:on_span({ "attempt", outcome = "ok" }, print)',
      ["a tally cannot use 'rules'"] = 'report:tally { of = "attempt", by = { "rules" } }',
      ["only in the callback"] = 'local kept; report:on_span("smt", function(s) kept = s end)\n'
        .. "report:on_finish(function() return kept.kind end)",
      ["while the script loads"] = 'report:on_finish(function() report:on_span("smt", print) end)',
      ["must end with `return report`"] = "do return end",
      ["lua:3: "] = "if",
    } do
      assert.matches(expected, failure(body), 1, true)
    end
  end)
end)

describe("limits", function()
  it("stop a script that takes too much memory", function()
    local err, status = failure('local all = {} for i = 1, 1e9 do all[i] = ("x"):rep(1000) .. i end',
      "--script-memory", "16M")
    assert.same({ "kprof: the scripts need more than their 16777216 bytes of memory\n", 1 }, { err, status })
  end)

  it("stop a script that does not end, whatever it catches", function()
    for _, body in ipairs {
      "while true do end",
      "while true do pcall(function() while true do end end) end",
      "while true do coroutine.resume(coroutine.create(function() while true do end end)) end",
      "local function spin() while true do end end xpcall(spin, spin)",
    } do
      assert.matches("used up their 1048576 instructions", (failure(body, "--sandbox", "--script-instructions", "1M")))
    end
  end)
end)

describe("the sandbox", function()
  it("has no files, processes, native modules or bytecode", function()
    local out = rows(([[
      for name, attempt in pairs {
        io = function() return io or package.loaded.io or require "io" end,
        os = function() return os or package.loaded.os or require "os" end,
        debug = function() return debug or require "debug" end,
        files = function() return dofile or loadfile or package.searchpath end,
        native = function() package.cpath = %q return package.loadlib or require "lfs" end,
        source = function() package.path = "tests/?.lua" return require "support.command" end,
        bytecode = function() return string.dump or not select(2, load("\27", "", "b")):find("load a binary") end,
        finalizer = function() return setmetatable({}, { __gc = function() end }) end,
      } do
        local ran, got = pcall(attempt)
        if ran and got then out[#out + 1] = { name = name } end
      end]]):format(package.cpath), TALLY, "--sandbox")
    assert.same({}, out)
  end)

  it("runs the shipped reports", function()
    assert.same(command.tables(TALLY).rules, command.tables("--sandbox", TALLY).rules)
    assert.matches("</html>", command.output("--sandbox", "--format", "html", TALLY))
  end)
end)
