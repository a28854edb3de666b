-- Findings in each format, short documents, and text for a terminal.
local cjson = require "cjson"
local command = require "support.command"
local document = require "kprof.document"
local format = require "kprof.format"
local output = require "kprof.output"
local text = require "kprof.output.text"

local function finding(location, more)
  local record = { kind = "slow", title = "Slow", rule = { key = "1", name = "wrap-id" }, location = location,
    cost = "It costs.", cause = "It is tried.", remedy = "Drop it." }
  for name, value in pairs(more or {}) do record[name] = value end
  return record
end

local function rendered(how, write, surroundings)
  local doc = document.new()
  write(doc)
  return output.render(doc, how, surroundings)
end

local function listing(...)
  local records = { ... }
  return function(doc) doc:findings(records) end
end

local function line_count(written)
  return select(2, written:gsub("\n", ""))
end

describe("findings", function()
  it("have their cost, cause and remedy apart in Markdown", function()
    assert.equal([[
1. **Slow**: `wrap-id` at `a.k:12` (saves about 2.00 s)
   - Cost: It costs.
   - Cause: It is tried.
   - Remedy: Drop it.
   - More: `kprof --script why`
2. **old**
   - All in one.
]], rendered("md", listing(finding("/p/a.k:12:8", { saves_seconds = 2, command = "kprof --script why" }),
      { kind = "old", text = "All in one." })))
  end)

  it("are lines for an editor, with paths relative to the project", function()
    local surroundings = { folder = "/p/logs", project = "/p", log = "./run.jsonl" }
    assert.equal([[
src/a.k:12:8: Slow: wrap-id. It costs. It is tried. Drop it. [slow]
/pp/b.k:3:1: Slow: wrap-id. It costs. It is tried. Drop it. [slow]
logs/run.jsonl:1:1: Slow: wrap-id. a\x1b b It is tried. Drop it. [slow]
]], rendered("lint", listing(finding "/p/out/../src/a.k:12:8", finding "/pp/b.k:3",
      finding(nil, { cost = "a\27\nb" })), surroundings))
  end)

  it("about no file stand at the log, also where that is outside the project", function()
    local surroundings = { folder = "/a/b", project = "/c/d", log = "run" }
    assert.matches("^%.%./%.%./a/b/run:1:1: ", rendered("lint", listing(finding "<add-module>:4:1"), surroundings))
  end)

  it("name the project's file where another machine compiled it", function()
    local lint = rendered("lint", listing(finding "/home/ci/work/examples/tally/before/tally.k:1:2"), { folder = "." })
    assert.matches("^examples/tally/before/tally%.k:1:2: ", lint)
  end)

  it("are SARIF results, with a rule for each kind", function()
    local log = cjson.decode(rendered("sarif", listing(finding "/p/my src/a.k:12:8",
      finding("/k/b.md:1:1", { kind = "other", cost = "M[K] [a](1) {0}." }), finding "/p/a.k:1:1"), { folder = "/p" }))
    local run = log.runs[1]
    assert.same({ "2.1.0", "kprof", 2 }, { log.version, run.tool.driver.name, #run.tool.driver.rules })
    assert.same({ artifactLocation = { uri = "my%20src/a.k", uriBaseId = "%SRCROOT%" },
      region = { startLine = 12, startColumn = 8 } }, run.results[1].locations[1].physicalLocation)
    assert.same({ uri = "file:///k/b.md" }, run.results[2].locations[1].physicalLocation.artifactLocation)
    assert.matches("M[K] \\[a\\](1) {{0}}.", run.results[2].message.text, 1, true)
    for _, result in ipairs(run.results) do
      assert.equal(result.ruleId, run.tool.driver.rules[result.ruleIndex + 1].id)
    end
  end)

  it("leave lint empty and SARIF valid when there are none", function()
    assert.equal("", rendered("lint", listing()))
    assert.matches('"results": []', rendered("sarif", listing()), 1, true)
  end)
end)

describe("a document", function()
  it("drops empty sections, unless it has no other", function()
    local function empty(doc)
      doc:heading("Empty")
      doc:heading("Part", 3)
      doc:table { id = "t", rows = {} }
    end
    assert.equal("## Empty\n\n### Part\n\nNone.\n", rendered("md", empty))
    assert.equal("## Full\n\nNot logged.\n", rendered("md", function(doc)
      empty(doc)
      doc:heading("Full")
      doc:table { rows = {}, empty = "Not logged." }
      doc:heading("Last", 3)
    end))
  end)

  it("names a column of zeros in place of showing it, and keeps it in JSON", function()
    local function write(doc)
      doc:table { id = "t", columns = { "a", "b", "c" }, top = 1,
        rows = { { a = 0, b = 0, c = 0 }, { a = 0, b = 0, c = 1 } } }
    end
    assert.equal("|   a |   c |\n| --: | --: |\n|   0 |   0 |\n\nFirst 1 of 2 rows. JSON has them all. Always 0: b.\n",
      rendered("md", write))
    assert.same({ a = 0, b = 0, c = 1 }, cjson.decode(rendered("json", write)).tables.t[2])
  end)
end)

describe("a table that is cut", function()
  it("sends the reader to JSON only where that has every row", function()
    local function says_so(lossy)
      return rendered("md", function(doc)
        doc.lossy = lossy
        doc:table { id = "t", rows = { { n = 1 }, { n = 2 } }, top = 1 }
      end):find("JSON has them all") ~= nil
    end
    assert.same({ true, false }, { says_so(false), says_so(true) })
  end)
end)

describe("a short document", function()
  it("writes the rest once, and only for a format that shows it", function()
    local doc, calls = document.new(), 0
    doc:shorten(70)
    doc:more(function(more)
      calls = calls + 1
      more:table { id = "late", rows = { { n = 1 } } }
    end)
    doc:text("Short.")
    assert.same({ "Short.\n", "Short.\n", 0 }, { output.render(doc, "md"), output.render(doc, "text"), calls })
    output.render(doc, "json")
    assert.same({ late = { { n = 1 } } }, cjson.decode(output.render(doc, "json")).tables)
    assert.same({ "Short.\n", 1 }, { output.render(doc, "md"), calls })
  end)

  it("keeps to its length, with every finding named and the first three in full", function()
    for notes = 0, 60, 3 do
      local markdown = rendered("md", function(doc)
        local records, rows = {}, {}
        for i = 1, 10 do records[i], rows[i] = finding(nil, { command = "more" }), { n = i } end
        doc:shorten(70)
        doc:title("Title")
        doc:table { rows = rows }
        doc:heading("Findings")
        doc:findings(records)
        doc:heading("Caveats")
        for i = 1, notes do doc:note("Note ", i, ".") end
      end)
      assert.is_true(line_count(markdown) <= 70, markdown)
      assert.matches("\n3%. [^\n]*\n   %- Cost.*\n10%. ", markdown)
      assert.equal(notes > 0, markdown:find("Note 1.", 1, true) ~= nil)
      assert.truthy(notes == 0 or markdown:find("Note " .. notes .. ".", 1, true) or markdown:find("shortened"))
    end
  end)
end)

describe("text for a terminal", function()
  local function write(doc)
    doc:title("A title")
    doc:headline(format.better("Better"), ": ", ("漢字 word "):rep(30), format.code(("x"):rep(200)))
    doc:note("\27[2J", (" a note"):rep(30))
    doc:findings { finding("/p/a.k:1:1", { cost = ("costly "):rep(40), command = "kprof --script why" }) }
    doc:table { rows = { { name = ("n"):rep(300), attempts = 1234567, applied = 7654321, seconds = 1.5 } },
      columns = { "name", "attempts", "applied", "seconds" } }
    doc:bars { title = "Bars", rows = { { label = ("l"):rep(100), value = 1 } } }
    doc:code(("--flag 'a b' "):rep(30) .. "end", "sh")
  end

  it("fits any width, and is the same with colour taken out", function()
    for columns = 30, 150, 7 do
      local plain = rendered("text", write, { columns = columns })
      for line in plain:gmatch("[^\n]+") do assert.is_true(text.width(line) <= columns, line) end
      assert.falsy(plain:find("\27"))
      assert.matches("1,234,567", plain)
      assert.equal(plain, (rendered("text", write, { columns = columns, colour = true }):gsub("\27%[[%d;]+m", "")))
    end
  end)

  it("breaks a command so that a shell reads the same words", function()
    local line = "printf '<%s>' " .. ([[plain 'it'\''s one word' "and  this" ]]):rep(9) .. "end"
    local written = rendered("text", function(doc) doc:code(line, "sh") end, { columns = 40 })
    assert.is_true(line_count(written) > 5)
    assert.equal(command.shell(line).out, command.shell(written).out)
  end)

  it("colours what is better, and names the columns that it has no room for", function()
    local written = rendered("text", write, { columns = 32, colour = true })
    assert.matches("\27[32mBetter\27[0m", written, 1, true)
    assert.matches("No room for applied and time.", written, 1, true)
  end)
end)
