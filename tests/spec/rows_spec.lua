local rows = require "kprof.rows"
local suggest = require "kprof.suggest"
local text = require "kprof.output.text"

local LIST = {
  { k = "a", count = 1, seconds = 3, error_seconds = 3, rough = true, example = "rare" },
  { k = "b", count = 2 },
  { k = "a", count = 5, seconds = 1, error_seconds = 4, rough = false, example = "common" },
  { count = 2, seconds = 0 / 0 },
}

describe("kprof.rows", function()
  it("groups in order, and sums only what is known", function()
    local a, b, none = table.unpack(rows.group(LIST, { "k" }, { "seconds", calls = "count" }))
    assert.same({ "a", 6, 4, 2, "common", 5, false },
      { a.k, a.calls, a.seconds, a.size, a.example, a.error_seconds, a.rough })
    assert.same({ "b", 2 }, { b.k, b.calls, b.seconds, b.rough })
    assert.same({ 2 }, { none.calls, none.k, none.seconds })
  end)

  it("sorts with unknown values last and ties in order", function()
    assert.same({ 1, 5, 2, 2 }, rows.map(rows.sort(LIST, "-seconds"), "count"))
    assert.equal("b", rows.sort(LIST, "count")[2].k)
    assert.same({ 5, 1, 2, 2 }, rows.map(rows.sort(LIST, "k", "-count"), "count"))
  end)

  it("gives as its top what sorting all would give", function()
    math.randomseed(19)
    for _, count in ipairs { 0, 1, 7, 300, 2000 } do
      local list = {}
      for i = 1, 1500 do list[i] = { n = math.random(9) > 1 and math.random(40) or nil, k = math.random(3) } end
      local sorted, top = rows.sort(list, "-n", "k"), rows.top(list, count, "-n", "k")
      assert.equal(math.min(count, #list), #top)
      for i, row in ipairs(top) do assert.equal(sorted[i], row) end
    end
  end)

  it("finds the median of an odd, an even and an empty list, and leaves the list alone", function()
    local numbers = { 9, 1, 4, 2 }
    assert.equal(3, rows.median(numbers))
    assert.same({ 9, 1, 4, 2 }, numbers)
    assert.equal(4, rows.median { 9, 1, 4 })
    assert.is_nil(rows.median {})
  end)

  it("filters by truth or by a value, false too", function()
    assert.same({ LIST[1] }, rows.filter(LIST, "rough"))
    assert.same({ LIST[3] }, rows.filter(LIST, "rough", false))
  end)
end)

describe("kprof.suggest", function()
  it("names the nearest, and nothing that is far", function()
    assert.equal("; did you mean label?", suggest.hint("lable", { "file", "label", "line" }))
    assert.equal("", suggest.hint("weather", { "file", "label", "line" }))
  end)
end)

describe("a text's width", function()
  it("counts emoji twice, and marks not at all", function()
    assert.same({ 2, 1, 4 }, { text.width("✅"), text.width("ก\u{E34}"), text.width("µ→漢") })
  end)
end)
