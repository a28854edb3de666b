local cjson = require "cjson"
local document = require "kprof.document"
local format = require "kprof.format"
local output = require "kprof.output"

local function render(how, options)
  local doc = document.new()
  doc:table(options)
  return output.render(doc, how)
end

local function json_rows(options)
  options.id = "t"
  return cjson.decode(render("json", options)).tables.t
end

local LABELLED = { key = "1", name = "wrap-id", location = "/src/tally.k:12:8" }
local UNLABELLED = { key = "2", name = "/src/tally.k:40:3", location = "/src/tally.k:40:3" }

describe("format", function()
  it("writes times to three digits, and moves on to the next unit when rounding", function()
    for seconds, written in pairs {
      [0] = "0", [5e-8] = "50.0 ns", [0.0009996] = "1.00 ms", [0.01234] = "12.3 ms", [0.09996] = "100 ms",
      [1.5] = "1.50 s", [599] = "599 s", [900] = "15.0 min", [9000] = "2.50 h", [-0.002] = "-2.00 ms",
    } do
      assert.equal(written, format.seconds(seconds))
    end
    assert.equal("~3 ms", format.seconds(0.00312, true))
  end)

  it("writes counts, sizes and shares", function()
    assert.equal("-123,456", format.count(-123456))
    assert.equal("9,223,372,036,854,775,807", format.count(math.maxinteger))
    assert.equal("1 query", format.count(1, "query", "queries"))
    assert.equal("1,000 steps", format.count(1000.0, "step"))
    assert.equal("0.0123", format.number(0.01234))
    assert.same({ "999 B", "1.00 MB" }, { format.bytes(999), format.bytes(999999) })
    assert.same({ "0%", "<0.1%", "12.5%", ">99.9%", "100%", "–" }, { format.percent(0), format.percent(1e-5),
      format.percent(1, 8), format.percent(0.9999), format.percent(3, 3), format.percent(0, 0) })
  end)

  it("gives no figure for what is not one", function()
    assert.same({ "not logged", "not logged" }, { format.seconds(nil), format.count(0 / 0) })
  end)

  it("shows a rule by its label, else by file and line", function()
    assert.equal("wrap-id, tally.k:40 or x", tostring(format.series({ LABELLED, UNLABELLED, "x" }, "or")))
  end)

  it("shortens by display width, across styles", function()
    assert.equal("ab漢…", tostring(format.shorten("ab" .. format.code("漢字漢"), 6)))
    assert.equal("abc…", tostring(format.shorten(format.code("abcd") .. "e", 4)))
    assert.equal("abcd", tostring(format.shorten("abcd", 4)))
  end)
end)

describe("a table in Markdown", function()
  it("is aligned by display width, with formats from the columns' names", function()
    assert.equal([[
| name |    id | attempts | self time | location     |
| ---- | ----: | -------: | --------: | ------------ |
| 漢字 | 12345 |   12,345 |    250 ms | `tally.k:12` |
]], render("md", { columns = { "name", "id", "attempts", "self_seconds", "location" }, rows = {
      { name = "漢字", id = 12345, attempts = 12345, self_seconds = 0.25, location = LABELLED.location },
    } }))
  end)

  it("says what it left out, while JSON has every row", function()
    local rows = {}
    for i = 1, 30 do rows[i] = { seconds = i } end
    local options = { id = "t", columns = { "seconds" }, rows = rows, sort = "seconds", top = 2 }
    assert.equal("|   time |\n| -----: |\n| 30.0 s |\n| 29.0 s |\n\n"
      .. "Top 2 of 30 rows by time; the others have at most 29.0 s each. JSON has them all.\n", render("md", options))
    assert.equal(30, #json_rows(options))
  end)

  it("tells what is not logged from what does not apply", function()
    local options = { columns = { "a", { "seconds", missing = "Add --log-timestamps." } },
      rows = { { a = 1 }, { a = format.none }, {} } }
    assert.equal("|   a |\n| --: |\n|   1 |\n|   – |\n|   ? |\n\n"
      .. "`?` means not logged. Not logged: time. Add --log-timestamps.\n", render("md", options))
    assert.same({ a = cjson.null, seconds = cjson.null }, json_rows(options)[2])
  end)

  it("shows and hides columns without changing JSON", function()
    local options = { rows = { { key = "2", name = UNLABELLED.name, rule = UNLABELLED, n = 1 } }, columns = {
      { "key", hidden = true }, { "name", format = "rule" }, { "n", show = function() return "one" end },
      { "twice", value = function(row) return 2 * row.n end, show = function(row) return row.n > 1 and "many" end },
    } }
    assert.equal("| name         |   n | twice |\n| ------------ | --: | ----: |\n| `tally.k:40` | one |     2 |\n",
      render("md", options))
    assert.same({ { key = "2", name = UNLABELLED.name, n = 1, twice = 2 } }, json_rows(options))
  end)

  it("has the values that the rows had when it was given them", function()
    local doc, rows = document.new(), { { n = 1 }, { n = 2 } }
    doc:table { rows = rows, sort = "n", top = 1 }
    rows[1].n, rows[2] = 3, nil
    assert.truthy(output.render(doc, "md"):find("|   2 |\n\nTop 1 of 2 rows", 1, true))
  end)

  it("shows the rows that come first in JSON, ties and gaps included", function()
    math.randomseed(2)
    for top = 1, 30 do
      local rows, wanted = {}, {}
      local figures = { 1, 2, 2.5, 0 / 0, format.none }
      for i = 1, 30 do rows[i] = { name = "r" .. math.random(99), n = figures[math.random(6)] } end
      local options = { columns = { "name", "n" }, rows = rows, sort = "n", top = top }
      for i, row in ipairs(json_rows(options)) do wanted[i] = i <= top and row.name or nil end
      local shown = {}
      for name in render("md", options):gmatch("| (r%d+)") do shown[#shown + 1] = name end
      assert.same(wanted, shown)
    end
  end)

  it("keeps false apart from nil", function()
    assert.equal("| complete |\n| -------- |\n| no       |\n", render("md", { rows = { { complete = false } } }))
  end)

  it("is a sentence when empty, and nothing when hidden", function()
    assert.equal("None.\n", render("md", { rows = {}, sort = "seconds" }))
    assert.equal("", render("md", { rows = { { a = 1 } }, hidden = true }))
  end)
end)

describe("JSON", function()
  it("has exact numbers, a stable order and empty arrays", function()
    local doc = document.new()
    doc:table { id = "t", columns = { "z", "a", "rule", "more" }, rows = {
      { z = 9007199254740993, a = 0.1 + 0.2, rule = LABELLED, more = { y = { 1, 2 }, x = 1 / 0 } },
    } }
    doc:table { id = "t", rows = {} }
    doc:table { rows = { { prose = "only" } } }
    assert.equal([[
{
  "schema": 1,
  "tables": {
    "t": [
      {"z": 9007199254740993, "a": 0.30000000000000004, "rule": "wrap-id", "more": {"x": null, "y": [1, 2]}}
    ],
    "t_2": []
  }
}
]], output.render(doc, "json"))
  end)

  it("is sorted the same however the rows came", function()
    local wanted = { { n = 2, name = "z" }, { n = 1, name = "a", m = 5 }, { n = 1, name = "a", m = 4 },
      { n = 1, name = "b" }, { n = 1 }, { name = "a" } }
    local columns = { "name", "n", "m" }
    math.randomseed(1)
    for _ = 1, 20 do
      local rows = {}
      for i, row in ipairs(wanted) do table.insert(rows, math.random(i), row) end
      assert.same(json_rows { columns = columns, rows = wanted },
        json_rows { columns = columns, rows = rows, sort = "n" })
    end
  end)
end)

describe("a document", function()
  it("lists the rules it names, the most prominent first", function()
    local doc = document.new()
    doc:table { rows = { { rule = "none" }, { rule = LABELLED }, { rule = UNLABELLED } } }
    doc:text(UNLABELLED)
    assert.same({ UNLABELLED, LABELLED }, doc:rules())
  end)

  it("keeps details and HTML's own parts out of Markdown and JSON, at no cost", function()
    local doc = document.new()
    doc:details(LABELLED):text("a")
    doc:html_only(error)
    assert.equal("", output.render(doc, "md"))
    assert.same({}, cjson.decode(output.render(doc, "json")).tables)
  end)

  it("takes the manual's examples", function()
    local doc = document.new()
    for example in require("support.command").read("docs/documents.md"):gmatch("```lua\n(.-)```") do
      assert(load("local doc = ...\n" .. example))(doc)
    end
    assert.equal(7, select(2, output.render(doc, "md"):gsub("\n| %-%-", "")), "a table, and one for each picture")
  end)

  it("names the script's line and the mistake", function()
    for call, message in pairs {
      ["doc:table { rows = { { a = 1 } }, sort = 'b' }"] = "doc:table: cannot sort by 'b' (columns: a)",
      ["doc:table { rows = { x = {} } }"] = "doc:table: rows must be a list",
      ["doc:table { row = {} }"] = "doc:table: unknown option 'row'",
      ["doc:table { rows = {}, columns = { { 'a', format = 'ms' } } }"] = "doc:table: column 'a' has the unknown",
      ["doc:bars { rows = { { label = 'a', value = '1' } } }"] = "doc:bars: expected a number, got string",
      ["doc.text('a')"] = "write doc:text, with a colon",
    } do
      local ok, said = pcall(load("local doc = ...\n" .. call, "=mine.lua"), document.new())
      assert.is_false(ok)
      assert.equal("mine.lua:2: " .. message, said:sub(1, #"mine.lua:2: " + #message))
    end
  end)
end)
