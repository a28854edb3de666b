local document = require "kprof.document"
local output = require "kprof.output"

local function markdown(name, options)
  local doc = document.new()
  doc[name](doc, options)
  return output.render(doc, "md")
end

local function drawing(name, options)
  local picture = require("kprof.pictures." .. name)
  local model = picture.build(options)
  if model.prepare then model.prepare(true) end
  local html, remark = picture.draw(model, function() end)
  return html, tostring(require("kprof.format").join(remark or ""))
end

local function list(count, make)
  local items = {}
  for i = 1, count do items[i] = make(i) end
  return items
end

local function occurrences(html, pattern)
  return select(2, html:gsub(pattern, ""))
end

describe("bars", function()
  it("fall back to text bars, and add up what is left out", function()
    assert.equal([[
|     | count | share |                      |
| --- | ----: | ----: | -------------------- |
| b   |    80 | 80.0% | ████████████████████ |
| a   |    10 | 10.0% | ██▌                  |

2 more, with 9 in all.
]], markdown("bars", { format = "count", total = 100, top = 2, rows = {
      { label = "a", value = 10 }, { label = "b", value = 80 }, { label = "c", value = 5 }, { label = "d", value = 4 },
      { label = "not logged" },
    } }))
  end)
end)

describe("a stacked bar", function()
  it("keeps the whole when it has too many parts", function()
    local html = drawing("stack", { rows = list(100, function(i) return { label = i, value = 1 } end) })
    assert.equal(12, occurrences(html, "<i "))
    assert.truthy(html:find('style="--w:89" title="others: 89, 89.0%"', 1, true))
  end)
end)

describe("a flame graph", function()
  it("adds up equal stacks, and lays children under their parents, widest first", function()
    local frames = {}
    for x, w, title in drawing("flame", { stacks = {
      { "a", "x", value = 1 }, { "b", "y", value = 1 }, { "b", "z", value = 2 }, { "b", value = 3 },
      { "a", "x", value = 3 },
    } }):gmatch('%-%-x:(.-);%-%-w:(.-)" title="(.-),') do
      frames[#frames + 1] = ("%s at %s+%s"):format(title, x, w)
    end
    assert.same({ "all: 10 at 0+100", "b: 6 at 0+60", "a: 4 at 60+40", "z: 2 at 0+20", "y: 1 at 20+10",
      "x: 4 at 60+40" }, frames)
  end)

  it("keeps two rules of one name apart", function()
    local html = drawing("flame", { stacks = {
      { { key = "1", name = "same" }, value = 1 }, { { key = "2", name = "same" }, value = 1 },
    } })
    assert.equal(2, occurrences(html, ">same<"))
  end)

  it("folds the narrowest and deepest frames, keeps the total, and says so", function()
    local stacks = list(5000, function(i) return { "root", "f" .. i, value = 1 } end)
    stacks[5001] = list(3000, tostring)
    stacks[5001].value = 5000
    local html, remark = drawing("flame", { stacks = stacks })
    assert.equal(1001, occurrences(html, "<span "))
    assert.truthy(html:find('title="root: 5,000, 50.0%"', 1, true))
    assert.equal("4,033 frames of at most 1 are folded into their parents. Stacks are cut at 32 frames.", remark)
  end)
end)

describe("a timeline", function()
  it("falls back to how busy each lane is", function()
    assert.equal([[
|     | 0 to 40.0 s                                | spans |   time |
| --- | ------------------------------------------ | ----: | -----: |
| b   | `··········▄····························█` |     2 | 1.50 s |
| a   | `██████████······························` |     1 | 10.0 s |
]], markdown("timeline", { lanes = { "b", "unused" }, spans = {
      { lane = "a", from = 100, to = 110 }, { lane = "b", from = 110, to = 110.5 },
      { lane = "b", from = 139, to = 140 },
    } }))
  end)

  it("puts spans that overlap on tracks of their own", function()
    assert.truthy(drawing("timeline", { spans = {
      { lane = "a", from = 0, to = 2 }, { lane = "a", from = 1, to = 3 }, { lane = "a", from = 2, to = 4 },
    } }):find("--tracks:2", 1, true))
  end)

  it("merges short spans, loses none, and keeps a long one", function()
    local spans = list(20000, function(i) return { lane = "a", from = i, to = i + 0.5 } end)
    spans[#spans + 1] = { lane = "a", from = 30000, to = 40000, label = "long" }
    local html, remark = drawing("timeline", { spans = spans })
    local count = 0
    for merged in html:gmatch("a × (%d+)") do count = count + tonumber(merged) end
    assert.equal(20000, count + occurrences(html, 'title="a:'))
    assert.is_true(occurrences(html, "title=") <= 1500)
    assert.truthy(html:find(">long<"))
    assert.truthy(remark:find("are merged"))
  end)
end)

describe("lines", function()
  it("keep a lone peak among many points", function()
    local points = list(50000, function(i) return { i, i == 31234 and 100 or 0 } end)
    local options = { x = "step", series = { { label = "<k>", points = points } } }
    local places = drawing("lines", options):match('points="(.-)"')
    assert.is_true(occurrences(places, ",") <= 402)
    assert.truthy(places:find(" 62.47,0 ", 1, true))
    assert.truthy(markdown("lines", options):find("▁█▁.*|     0 |    0 | 100 |"))
  end)
end)

describe("a histogram", function()
  local function counts(options)
    local found = {}
    for range, count in markdown("histogram", options):gmatch("\n| (%S+ to %S+) +| +([%d,]+) ") do
      found[#found + 1] = range .. ": " .. count
    end
    return found
  end

  it("has even buckets for a narrow spread, and growing ones for a wide one", function()
    assert.same({ "3 to 4: 2", "4 to 5: 0", "5 to 6: 1" }, counts { values = { 3, 3, 5 } })
    assert.same({ "0 to 2: 1", "2 to 5: 1", "5 to 10: 0", "10 to 20: 0", "20 to 50: 0", "50 to 100: 0",
      "100 to 200: 1" }, counts { values = { 100, 0, 3 } })
  end)

  it("joins buckets when given too many", function()
    local found = counts { buckets = list(100, function(i) return { from = i - 1, to = i, count = 1 } end) }
    assert.same({ 20, "95 to 100: 5" }, { #found, found[20] })
  end)
end)

describe("every picture", function()
  local makers = {
    bars = function(a, b) return { rows = { { label = "a", value = a }, { label = "b", value = b } } } end,
    flame = function(a, b) return { stacks = { { "a", value = a }, { "a", "b", value = b } } } end,
    timeline = function(a, b) return { spans = { { lane = "a", from = a, to = b } } } end,
    lines = function(a, b) return { series = { { label = "a", points = { { a, b }, { b, a } } } } } end,
    histogram = function(a, b) return { values = { a, b } } end,
  }
  makers.stack = makers.bars
  local EDGES = { 0, 1, -1, 0.1, 1e-9, 1e15, 1e15 + 1, math.maxinteger, 1 / 0, 0 / 0 }

  for name, make in pairs(makers) do
    it(name .. " is left out when there is nothing to draw", function()
      assert.equal("", markdown(name, make()))
    end)

    it(name .. " draws any two numbers", function()
      for _, a in ipairs(EDGES) do
        for _, b in ipairs(EDGES) do
          local written = markdown(name, make(a, b))
          if written ~= "" then written = written .. drawing(name, make(a, b)) end
          assert.falsy(written:find("nan") or written:find("inf") or #written > 6000, written)
        end
      end
    end)
  end
end)
