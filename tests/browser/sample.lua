-- A report with every kind of block, and with names that try to be markup.
local format = require "kprof.format"
local kprof = require "kprof"

local report = kprof.report { name = "sample", about = "Every kind of block" }

local HOSTILE = "</script><img src=x onerror=\"document.title='broken'\">"

local function rule(name)
  return { key = name, name = name, location = "/src/sample.k:1:1" }
end

local function write_tables(doc)
  local rows = { { rule = rule(HOSTILE), attempts = 7, seconds = 2.5 }, { rule = rule("unlogged"), attempts = 1 } }
  for i = 1, 30 do
    -- All these times read "1.00 s", and run against the order of the attempts.
    rows[#rows + 1] = { rule = rule("lemma-" .. i), attempts = 1000 * i, seconds = 1 + (31 - i) * 1e-5 }
  end
  doc:heading("Tables")
  doc:text("The slowest is ", rows[1].rule, ". ", HOSTILE)
  doc:table { id = "lemmas", columns = { "rule", "attempts", "seconds" }, rows = rows, sort = "attempts", top = 10 }
  doc:note(format.strong(HOSTILE))
  doc:list { numbered = true, HOSTILE, { "then ", rows[3].rule } }
  doc:code(HOSTILE, "k")
end

local function write_pictures(doc)
  local parts = { { label = rule(HOSTILE), value = 3 }, { label = "match", value = 2 }, { label = "other", value = 1 } }
  doc:heading("Pictures " .. HOSTILE)
  doc:stack { title = HOSTILE, rows = parts, format = "seconds" }
  doc:bars { title = "Bars", rows = parts, format = "seconds", total = 6 }
  doc:flame { title = "Flame", format = "seconds", stacks = {
    { "execute", "booster", value = 1, group = "booster" },
    { "execute", "booster", rule(HOSTILE), "match", value = 3 },
    { "execute", "kore", rule("lemma-1"), "match", value = 2, group = HOSTILE },
    { "simplify", "kore", value = 4, group = "kore" },
  } }
  doc:timeline { title = "Timeline", spans = {
    { lane = "requests", from = 0, to = 6, label = HOSTILE },
    { lane = "requests", from = 6, to = 10, label = "second", table = "lemmas", find = "lemma-17" },
    { lane = "ids", from = 0, to = 1, label = "execute 139845421764784-006" },
    { lane = "booster", from = 0, to = 4 }, { lane = "kore", from = 4, to = 10 }, { lane = HOSTILE, from = 4, to = 5 },
  } }
  doc:lines { title = "Lines", x = HOSTILE, series = {
    { label = HOSTILE, points = { { 1, 10 }, { 2, 14 }, { 9, 180 } } },
    { label = "<k>", points = { { 1, 50 }, { 9, 9 } } },
  } }
  doc:histogram { title = "Histogram", values = { 0.001, 0.002, 0.002, 0.03, 0.4 }, format = "seconds" }
end

report:on_finish(function(doc)
  doc:headline(format.worse(HOSTILE), " or ", format.better("better"))
  doc:findings { {
    kind = "sample", title = HOSTILE, rule = rule("lemma-1"), saves_seconds = 2, evidence = "lemmas",
    cost = HOSTILE, cause = "A cause.", remedy = "A remedy.", command = HOSTILE,
  } }
  write_tables(doc)
  write_pictures(doc)
  doc:heading("Details")
  doc:details(rule(HOSTILE), HOSTILE):text("It calls ", rule("lemma-1"), ".")
  doc:details(rule("lemma-1")):text("It calls nothing.")
end)

return report
