-- Scripts that would outrun their budget or outgrow their cap.
local command = require "support.command"

local TALLY = "examples/tally/before/full.jsonl.zst"
local BOTH = { "--sandbox", "--script-memory", "16M", "--script-instructions", "1000000" }

local function run(body, options)
  local path = command.write(command.scratch "script.lua",
    'local kprof = require "kprof"; local report = kprof.report { name = "test" }; ' .. body .. "\nreturn report")
  return command.shell(command.line("-s", path, TALLY, table.unpack(options)))
end

local function each_fails(message, options, bodies)
  for _, body in ipairs(bodies) do
    local result = run(body, options)
    assert.matches(message, result.err, 1, true, body)
    assert.equal(1, result.status, body)
  end
end

describe("the budget", function()
  local USED_UP = "used up their 1000000 instructions"

  it("counts in coroutines", function()
    local spin = "local function spin() while true do end end "
    local doomed = "function() local _ <close> = setmetatable({}, { __close = spin }) spin() end"
    each_fails(USED_UP, BOTH, {
      "local function f(d) for _ = 1, d > 0 and 4 or 0 do coroutine.wrap(f)(d - 1) end end f(40)",
      spin .. "coroutine.wrap(" .. doomed .. ")()",
      spin .. "coroutine.wrap(function() local c = coroutine.create(" .. doomed .. ")"
        .. " coroutine.resume(c) coroutine.close(c) end)()",
    })
  end)

  it("ends a search", function()
    local hard = '(("a"):rep(100), ("a*"):rep(20) .. "b"'
    each_fails(USED_UP, BOTH, {
      "string.find" .. hard .. ")",
      "string.match" .. hard .. ")",
      "string.gmatch" .. hard .. ")()",
      "string.gsub" .. hard .. ', "")',
      'string.match(("a"):rep(60), ("a?"):rep(60) .. ("a"):rep(60))',
      'string.match(("("):rep(1e6), "%b()")',
      'string.match(("a"):rep(1e6), "(.-)%1b")',
      'string.find(("a"):rep(4e6), ("a"):rep(2e6) .. "b", 1, true)',
      'string.gsub(("a"):rep(1e6), "", ("%0"):rep(1e6))',
      'local rest = ("a"):rep(1e6):gmatch("b") while true do rest() end',
    })
  end)

  it("ends other long calls", function()
    local endless = "setmetatable({}, { __len = function() return %s end, __index = %s, __newindex = rawequal })"
    each_fails(USED_UP, BOTH, {
      "table.move({}, 1, 1e15, 2)",
      'string.rep("", 1e15)',
      ("table.insert(%s, 1, 1)"):format(endless:format("1e15", "rawequal")),
      ("table.remove(%s, 1)"):format(endless:format("1e15", "rawequal")),
      ("table.sort(%s)"):format(endless:format("2e9", "rawlen")),
      'table.concat(setmetatable({}, { __index = table.concat }), "", 1, 1e15)',
      'local long, all = ("x"):rep(4e6), {} for i = 1, 1e5 do all[i] = long end table.sort(all)',
      'local long = ("x"):rep(2e6) while true do local _ = long .. "y" end',
      'local all = {} for i = 1, 1e5 do all[i] = {} end while true do collectgarbage() end',
    })
  end)

  it("cannot be left through a finalizer", function()
    assert.equal("", run([[
      report:on_span("attempt", function(span)
        getmetatable(span.rule).__gc = function() while true do end end
      end)]], BOTH).err)
  end)

  it("changes no result of the calls that it counts", function()
    local body = [[
      local list, out = { 3, 1, 2 }, {}
      local function note(...) for i = 1, select("#", ...) do out[#out + 1] = tostring((select(i, ...))) end end
      table.sort(list) table.insert(list, 1, 0) note(table.remove(list, 2), table.unpack(table.move(list, 1, 3, 2)))
      note(("a.b"):find(".", -2, true)) note(("k=v"):match("^(.)=()")) note(("abc"):gsub("%w", "%0%0", 2))
      for word, at in ("one two"):gmatch("(%a*)()", 2) do note(word, at) end
      local resume = coroutine.wrap(function(a) note(coroutine.yield(a, nil)) error("thrown") end)
      note(resume(1)) note(pcall(resume, 2, 3)) note(pcall(table.concat, { {} })) note(pcall(string.find, "a", "["))
      note(pcall(function() table.insert(nil, 1) end))
      error(table.concat(out, "|"), 0)]]
    local free = run(body, {}).err
    assert.matches("1|0|0|2|3|2|2|k|3|aabbc|2|ne|4|", free, 1, true)
    assert.equal(free, run(body, BOTH).err)
    assert.equal(command.output(TALLY, "--", "--all"),
      command.output("--script-instructions", "1G", TALLY, "--", "--all"))
  end)
end)

describe("the cap on memory", function()
  local NEEDS_MORE, CAP = "need more than their 16777216 bytes", { "--script-memory", "16M" }

  it("counts cjson's buffers, rendering and callbacks", function()
    each_fails(NEEDS_MORE, CAP, {
      'local long = ("x"):rep(1e6) local all = {} for i = 1, 1e4 do all[i] = long end require("cjson").encode(all)',
      'local all = {} for _ = 1, 60 do all = { all, all } end require("cjson").new().encode(all)',
      'local cjson = require "cjson" cjson.encode_sparse_array(false, 0) cjson.encode { [2e9] = 1 }',
      'require("kprof.render").html(("*a* "):rep(1e6))',
      'for _ = 1, 1e7 do report:on_span("smt", type) end',
    })
  end)

  it("counts tallies", function()
    each_fails(NEEDS_MORE, CAP, {
      'local all, long = report:tally { name = "t", by = { "a" }, each = true }, ("x"):rep(1e6)'
        .. " for _ = 1, 1e4 do all:add { a = long } end",
      'for i = 1, 1e7 do report:tally { of = "request", limit = i } end',
      'for i = 1, 200 do report:tally { of = "all", each = true, example = { "text" }, limit = i << 20 } end',
    })
    assert.equal("", run('local few = report:tally { name = "t", by = { "a" }, limit = 10 }'
      .. ' for i = 1, 1e4 do few:add { a = ("x"):rep(1e4) .. i } end', CAP).err)
  end)

  it("counts terms and watches", function()
    each_fails(NEEDS_MORE, CAP, {
      'kprof.term("f(" .. ("a,"):rep(1e6) .. "a)"):depth()',
      [[local term, all = kprof.term("f(" .. ('<k>("a"), '):rep(1e4) .. '"a")'), {}]]
        .. " for i = 1, 1e3 do all[i] = kprof.watch_cells() all[i]:update(term) end",
    })
  end)
end)

describe("cjson", function()
  it("refuses what is too deep for the stack, whatever depth it is told", function()
    each_fails("script.lua:1: Cannot serialise, excessive nesting", {}, {
      'local cjson, loop = require "cjson", {} cjson.encode_max_depth(1e8) loop[1] = loop cjson.encode(loop)',
    })
    each_fails("script.lua:1: Found too many nested data structures", {}, {
      'local cjson = require("cjson").new() cjson.decode_max_depth(1e7) cjson.decode(("["):rep(2e6))',
    })
  end)

  it("encodes and decodes", function()
    each_fails('[1,null,{"a":"\\n"}]', {}, {
      [[local cjson = require "cjson" error(cjson.encode(cjson.decode '[1, null, {"a": "\\n"}]'))]],
    })
  end)
end)

describe("a kept span or line", function()
  it("is not taken for the current one", function()
    each_fails("can be read only in the callback that got it", {}, {
      'local kept report:on_span("attempt", function(span) local _ = kept and kept.id kept = span end)',
      'local kept report:on_span("attempt", function(span) local _ = span.parent, kept and kept.id'
        .. " kept = span.parent end)",
      'local kept report:on_line("smt", function(line) local _ = kept and kept.number kept = line end)',
      'local all, kept = report:tally { name = "t" }'
        .. ' report:on_span("attempt", function(span) all:add({}, kept) kept = span end)',
    })
  end)
end)
