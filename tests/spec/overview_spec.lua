-- The overview and details reports, and the size of the page.
local command = require "support.command"
local corpus = require "support.corpus"
local format = require "kprof.format"
local text = require "kprof.output.text"

local DEFINITION = "examples/tally/before/definition.kore"
local TALLY = "examples/tally/before/full.jsonl.zst"

local function page(...)
  return command.output("--format", "html", ...)
end

local function root_of(html)
  return html:match('title="all: (.-), 100%%"')
end

describe("the overview", function()
  local tables = command.tables(TALLY)

  it("has a flame graph as wide as the requests' time", function()
    assert.equal(format.seconds(command.sum(tables.requests, "seconds")), root_of(page("--script", "overview", TALLY)))
  end)

  it("can weigh the flame graph by attempts", function()
    assert.equal(format.count(command.sum(tables.rules, "attempts")),
      root_of(page("--script", "overview", TALLY, "--", "--weight", "attempts")))
  end)

  it("has every request and fallback in its timeline", function()
    local markdown = command.output("--script", "overview", TALLY)
    local function spans_in(lane) return tonumber(markdown:match("\n| " .. lane .. " [^|]*|[^|]*| *(%d+) ")) end
    assert.equal(#tables.requests, spans_in("requests"))
    assert.equal(command.sum(tables.requests, "fallbacks"), spans_in("fallbacks"))
  end)

  it("skips the pause between two runs", function()
    local year_later = command.scratch("later.jsonl")
    command.shell(([[zstd -dc %s | sed 's/"timestamp":"2026/"timestamp":"2027/' > %s]]):format(TALLY, year_later))
    local markdown = command.output("--script", "overview", TALLY, year_later)
    assert.truthy(markdown:find("| 0 to 37.%d s"))
    assert.truthy(markdown:find("The timeline skips 8,760 h of long pauses"))
  end)

  it("counts attempts and draws no timeline without timestamps", function()
    local markdown = command.output("--script", "overview", "examples/tally/before/haskell-log.tar.zst")
    assert.truthy(markdown:find("Attempts by request", 1, true))
    assert.truthy(markdown:find("A timeline needs `--log-timestamps`.", 1, true))
  end)
end)

describe("rule details", function()
  local function card(name, ...)
    local markdown = command.output("--script", "details", "--definition", DEFINITION, TALLY, ...)
    return (markdown .. "\n### "):match("### `" .. name:gsub("%p", "%%%0") .. "`(.-)\n### ")
  end

  it("give a rule's source, reasons and callers", function()
    local said = card("TALLY-LEMMAS.xor-absorb")
    assert.truthy(said:find("```k\nrule [xor-absorb]:", 1, true))
    assert.truthy(said:find("| booster | no match +| symbols differ +| +2,256 |"))
    assert.truthy(said:match("Callers.*"):find("| `TALLY%-FUNCTIONS.audited%-next` | booster | +2,304 |"))
    assert.truthy(card("TALLY-FUNCTIONS.audited-next"):match("Callees.*"):find("xor%-absorb` +| booster | +2,304 |"))
  end)

  it("do without the source in the sandbox", function()
    local said = card("TALLY-LEMMAS.xor-absorb", "--sandbox")
    assert.truthy(said:find("Callers"))
    assert.falsy(said:find("```"))
  end)

  it("show no file but a K source", function()
    local source_of = require("kprof.source").reader { inputs = {} }
    local function first_lines(name)
      return source_of { file = command.write(command.scratch(name), "  a\r\n   b\n"), line = 1, end_line = 2 }
    end
    assert.equal("a\n b", first_lines("rules.k"))
    assert.is_nil(first_lines("notes.txt"))
    assert.is_nil(first_lines("notes.txt\0.k"))
  end)

  it("are where the rules of other reports link to in HTML, and absent from their Markdown", function()
    local words = { "--script", "rules", "--script", "details", "--definition", DEFINITION, TALLY }
    local html = page(table.unpack(words)):gsub("</?i>", "")
    for _, row in ipairs(command.tables(table.unpack(words)).rules) do
      local shown = text.html(tostring(format.rule(row))):gsub("&#39;", "'")
      local anchor = html:match('<a href="#([^"]+)"><code>' .. shown:gsub("%p", "%%%0") .. "</code>")
      assert.truthy(html:find(('<div id="%s">'):format(anchor), 1, true), row.name)
    end
    assert.falsy(command.output(table.unpack(words)):find("Rule details"))
  end)
end)

describe("the page", function()
  it("has the same bytes each time", function()
    assert.equal(page("--definition", DEFINITION, TALLY), page("--definition", DEFINITION, TALLY))
  end)

  it("stops growing with the log", function()
    local function size_for(requests)
      local lines = {}
      for i = 0, 2 * requests - 1 do
        lines[i + 1] = ('{"timestamp":"2026-01-01T00:%02d:%06.3f","context":[{"request":"%d"},"booster","execute",'
          .. '{"rewrite":"%07x"},"detail"],"message":"rule"}\n'):format(i // 6000, i % 6000 / 100, i // 2, i % 500)
      end
      return #page(command.write(command.scratch("long.jsonl"), table.concat(lines)))
    end
    local long, longer = size_for(1000), size_for(10000)
    assert.is_true(longer < 1.05 * long and long < 2e6, long .. " bytes, then " .. longer)
  end)

  it("has the longest of many requests and their number, although it does not keep them all", function()
    local server = require("support.server").new()
    for i = 1, 9000 do
      server:begin("r" .. i)
      server:work("other", 0.001 + i * 7919 % 9000 / 1e5)
      server:log("proxy timing", { method = "ImpliesM", time = 0.001 + i * 7919 % 9000 / 1e5, ["kore-time"] = 0 })
    end
    local log = command.write(command.scratch("many.jsonl"), table.concat(server.lines, "\n"))
    local limited = page("--script", "requests", log)
    assert.matches("Top 200 of 9,000 rows", limited, 1, true)
    assert.equal(page("--script", "requests", "--save", "/dev/null", log), limited)
  end)

  corpus.it("is under 2 MB for KEVM", function()
    assert.is_true(#page("--definition", corpus.path("kevm/definition.kore.zst"), corpus.path("kevm/full.jsonl.zst"))
      < 2e6)
  end)
end)
