-- A saved profile of version 1 has no checksum. Whatever is changed in it, kprof reports or says why not.
local command = require "support.command"

local CHANGES = tonumber(os.getenv("KPROF_CHANGES")) or 24
local whole = command.shell("zstd -dc tests/fixtures/saved/tally-before-v1.kprof").out
local path = command.scratch "changed.kprof"

local function refusal(pattern, replacement, ...)
  local changed, count = whole:gsub(pattern, replacement, 1)
  assert.equal(1, count, pattern)
  local result = command.run(command.write(path, changed), ...)
  assert.same({ 1, "" }, { result.status, result.out }, replacement)
  return result.err
end

describe("a changed profile of version 1", function()
  it("is refused at a value that does not fit its field", function()
    for _, change in ipairs {
      { '("by":%["definedness",){"rule":"%x+"}', "%17" },
      { '("by":%["booster","simplification",){"rule":"%x+"}', "%1null" },
      { '"by":%["booster",', '"by":["boaster",' },
      { '"by":%["add%-module",false', '"by":["add-module","no"' },
      { '(full.jsonl.zst",)542', "%1-542" },
      { '"count":327,"spans":327', '"count":327,"spans":328' },
      { '"min":161', '"min":961' },
      { '"total":%[115798000', '"total":[-115798000' },
    } do
      assert.matches("changed.kprof:%d+: the saved profile is damaged", refusal(table.unpack(change)))
    end
  end)

  it("is named where a shipped report fails on it", function()
    local err = refusal('"by":%["<generatedTop>",1%]', '"by":["<generatedTop>","x"]', "-s", "terms", "--format", "html")
    assert.matches("^kprof: [^\n]*changed.kprof: a report failed on this saved profile[^\n]*\n$", err)
  end)

  it("leaves the failure of a user's script as it is", function()
    local script = command.write(command.scratch "mine.lua", [[
      local report = require("kprof").report { name = "mine" }
      report:on_finish(function() require("kprof.rows").sum(7, "count") end)
      return report]])
    assert.matches("^kprof: [^\n]*mine.lua:2: .*stack traceback", refusal("^", "", "-s", script))
  end)

  it("never gives a traceback", function()
    local sections = {}
    for start in whole:gmatch('\n(){"%a+":{"name"') do sections[#sections + 1] = start end
    local values = { "null", "true", "0", "-1", "0.5", "1e300", "4000000000000000000", '""', '"x"', "[]" }
    local targets = { '{"rule":"%x+"}', '%f[%d]%d+%f[,%]}]', '"[%a_]+"%f[,%]]', "%f[%a]%l%l%l%l+%f[,%]]" }
    for seed = 1, CHANGES do
      math.randomseed(seed)
      local start = seed % 8 == 0 and 40 or sections[math.random(#sections)]
      local target = targets[math.random(#targets)]
      local first, last = whole:find(target, start + math.random(0, 600))
      if not first then first, last = whole:find(target) end
      local value = values[math.random(#values)]
      command.write(path, whole:sub(1, first - 1) .. value .. whole:sub(last + 1))
      local result = command.run("--format", seed % 2 == 0 and "html" or "json", path)
      if os.getenv("KPROF_CHANGES") then print(result.status, seed, value, (result.err:gsub("\n", " "))) end
      assert.is_true(result.status == 0 or result.status == 1, seed)
      assert.matches(result.status == 0 and "^$" or "^kprof: [^\n]*changed.kprof[^\n]*\n$", result.err, 1, false, seed)
    end
  end)
end)
