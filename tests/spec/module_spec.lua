-- `require "kprof"` in a stock Lua. Each case is a program for it, which fails by raising an error.
local command = require "support.command"
local module = require "support.module"

local PRELUDE = [[
  local kprof = require "kprof"
  local assert = require "luassert"
  local TALLY = "examples/tally/before/full.jsonl.zst"
  local LINE = '{"context":[{"request":"1"},"booster","simplify",{"function":"abcdef0"},"detail"],"message":"M.f"}'
]]

local function case(name, source)
  it(name, function()
    local result = command.shell(module.lua .. " -e " .. command.quote(PRELUDE .. source))
    assert.same({ 0, "" }, { result.status, result.err })
  end)
end

describe("the Lua module", function()
  case("gives the command's Markdown", ([[
    local file <close> = io.popen(%q .. " " .. TALLY)
    assert.equal(file:read("a"), kprof.run { paths = TALLY }.markdown)
  ]]):format(command.quote(command.program) .. " --script profile 2>&1"))

  case("takes a log as lines or as one text", [[
    for _, log in ipairs { { LINE, LINE }, { LINE .. "\n", LINE }, LINE .. "\n" .. LINE } do
      assert.equal(2, kprof.run { script = "rules", log = log }.tables.rules[1].attempts)
    end
  ]])

  case("gives integers for counts, and nil for what is not logged", [[
    local rule = kprof.run { script = "rules", log = LINE }.tables.rules[1]
    assert.equal("integer", math.type(rule.attempts))
    assert.is_nil(rule.seconds)
  ]])

  case("runs a source with its arguments", [=[
    local source = [[
      local report = require("kprof").report { name = "echo", about = "", options = { { "word", default = "" } } }
      report:on_finish(function(doc) doc:text(report.options.word) end)
      return report]]
    assert.matches("hello", kprof.run { source = source, log = LINE, arguments = { "--word", "hello" } }.markdown)
  ]=])

  case("takes a definition", [=[
    local source = [[
      local report = require("kprof").report { name = "count", about = "" }
      report:on_finish(function(doc) doc:table { id = "n", rows = { { rules = #require("kprof").rules() } } } end)
      return report]]
    local function rules(path) return kprof.run { source = source, log = LINE, definition = path }.tables.n end
    assert.equal(1, rules(nil)[1].rules)
    assert.is_true(rules("examples/tally/before/definition.kore")[1].rules > 20)
  ]=])

  case("raises errors that name their cause", [[
    for message, options in pairs {
      ["source:1: in"] = { source = "error 'oops'", log = LINE },
      ["has no option 'logs'"] = { logs = LINE },
      ["needs 'log' or 'paths'"] = { script = "rules" },
      ["'log' must be a string or a list"] = { log = { 1 } },
      ["missing.jsonl"] = { paths = "missing.jsonl" },
    } do
      assert.error_matches(function() kprof.run(options) end, message, 1, true)
    end
    assert.error_matches(function() kprof.report {} end, "runs inside kprof")
  ]])

  case("refuses a value of any wrong type, in every place", [[
    local holes = {}
    for power = 61, 0, -1 do holes[1 << power] = LINE end
    for _, wrong in ipairs { true, 1, print, io.stdout, { {} }, holes } do
      assert.has_error(function() kprof.run(wrong) end)
      for option in ("script source arguments log paths definition"):gmatch("%a+") do
        local options = { log = LINE }
        options[option] = wrong
        assert.error_matches(function() kprof.run(options) end, option .. "' must be a string")
      end
    end
    assert.error_matches(kprof.run, "table expected")
  ]])
end)
