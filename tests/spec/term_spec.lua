local command = require "support.command"
local corpus = require "support.corpus"

-- The value of a Lua expression on Tally's first configuration, `t`, as the engine's Lua sees it.
local function evaluate(expression)
  local script = command.write(command.scratch "term.lua", ([[
    local kprof = require "kprof"
    local report, t = kprof.report { name = "term" }, nil
    report:on_span("step", function(span) t = t or span.term end)
    report:on_finish(function(doc) doc:table { id = "t", rows = { { value = { %s } } } } end)
    return report
  ]]):format(expression))
  return command.tables("--sandbox", "-s", script, "examples/tally/before/full.jsonl.zst").t[1].value
end

describe("a term in a script", function()
  it("outlives its span, and is measured", function()
    assert.same({ 64, "<generatedTop>", "CALL_", 5, 3, 5 },
      evaluate [[t:size(), t:head(), t:head "k", t:cell("<stack>"):size(), t:cell("stack"):depth(),
        (t:cells()["<stack>"])]])
  end)

  it("shows what the server left of a cut text, and is not measured", function()
    local function cut(text, call) return evaluate(("kprof.term(%q):%s"):format(text .. "...truncated", call))[1] end
    local start = [[\equals{SortBool{}, _}( Lbl'Unds-GT-Eqls'Int'Unds'{}( ]]
    local bytes = start .. [[\dv{SortInt{}}("0"), Lblwidth{}( \dv{SortBytes{}}( "abcdef]]
    assert.equal('0 >=Int width(b"abcdef…', cut(bytes, "show()"))
    assert.equal('0 >=Int width(b"abcdef…', cut(bytes, "parts()[1]:show()"))
    assert.equal("f(X, …", cut(start .. "Lblf{}(VarX:SortInt{}, Lblgr", "show()"))
    assert.is_true(cut(bytes, "size() == nil"))
  end)

  it("prints in K's notation, within a bound", function()
    assert.same({ "A : B : .Stack", "CALL setup ~> R…" }, evaluate 'tostring(t:cell "stack"), t:cell("k"):show(18)')
  end)

  it("lists its symbols, variables and parts", function()
    assert.same({ 4, 1, "B : .Stack" },
      evaluate 't:cell("k"):symbols().kseq, t:cell("stack"):variables().B, t:cell("stack"):parts()[2]:show()')
  end)

  it("is made from JSON and from printed text", function()
    assert.same({ "f(_)", 3 }, evaluate [[kprof.term('{"name": "f(_)_M_K_K", "tag": "App"}'):head(),
      kprof.term('{"1" -> "2"}'):size()]])
  end)

  it("gives nil for what it does not have", function()
    assert.same({ true, true, true, "(not a term)" }, evaluate [[t:cell "heap" == nil, t:head "heap" == nil,
      kprof.term("Hook returned no result"):size() == nil, tostring(kprof.term "")]])
  end)

  it("is followed by a watch, which gives only what changed", function()
    assert.same({ 2, "<a>", 1, 1, "f" }, evaluate [[(function()
      local watch = kprof.watch_cells()
      watch:update(kprof.term '<t>(<a>(x()), <b>(y()))')
      local changes, _, head = watch:update(kprof.term '<t>(<a>(f(x())), <b>(z()))', "<a>")
      return #changes, changes[2].cell, changes[2].growth, changes[2].growth - changes[1].growth, head
    end)()]])
  end)

  it("is new again to a watch that forgets", function()
    assert.same({ 0, 2, 0 }, evaluate [[(function()
      local watch, term = kprof.watch_cells(), kprof.term '<t>(<a>(x()))'
      watch:update(term)
      local unchanged = watch:update(term)
      watch:forget()
      local changes = watch:update(kprof.term '<t>(<a>(f(x())))')
      return #unchanged, #changes, changes[2].growth
    end)()]])
  end)
end)

describe("a rule of a definition", function()
  local function rules(...)
    local script = command.write(command.scratch "rules.lua", [[
      local kprof = require "kprof"
      local report = kprof.report { name = "rules" }
      report:on_finish(function(doc)
        local rows = {}
        for i, rule in ipairs(kprof.rules()) do
          local partial = (rule.partial or {})[1] or {}
          rows[i] = { name = rule.name:match "[^/]*$", title = rule.title or false, module = rule.module or false,
            attempted = rule.attempted, partial = { partial.name, partial.left, partial.right, partial.hooked },
            left = tostring(rule.left), right = tostring(rule.right), condition = tostring(rule.condition) }
        end
        doc:table { id = "all", rows = rows }
      end)
      return report
    ]])
    return command.tables("--sandbox", "-s", script, ...).all
  end

  it("has a title, sides, a condition and partial functions", function()
    local all = rules "examples/tally/before/noterms.jsonl.zst"
    local lemma = command.row(all, { name = "TALLY-LEMMAS.wrap-id" })
    assert.same({ "wrap(_)", "wrap(X)", "X" }, { lemma.title, lemma.left, lemma.right })
    assert.matches("0 <=Int X", lemma.condition)
    local div = command.row(all, { name = "TALLY.div" })
    assert.same({ "DIV", { "_/Int_", false, true, true } }, { div.title, div.partial })
    assert.equal("pad(X)", command.row(all, { name = "TALLY-FUNCTIONS.pad" }).left)
  end)

  it("keeps its title and partial functions in a saved profile, and not its sides", function()
    local saved = command.scratch "tally.kprof"
    command.output("--save", saved, "examples/tally/before/noterms.jsonl.zst")
    local div = command.row(rules(saved), { name = "TALLY.div" })
    assert.same({ "DIV", "_/Int_", "nil" }, { div.title, div.partial[1], div.left })
  end)

  corpus.it("has a title and a module on KEVM", function()
    local all = rules("--definition", corpus.path "kevm/definition.kore.zst", corpus.path "kevm/lean.jsonl.zst")
    assert.same({}, command.rows(all, { attempted = true, title = false }))
    local rule = command.row(all, { name = "evm.md:763:10" })
    assert.same({ "#newFreshAccount", "EVM", "nil" }, { rule.title, rule.module, rule.condition })
    assert.equal("G <=Gas GAVAIL", command.row(all, { name = "evm.md:1825:10" }).condition)
    assert.is_true(#command.rows(all, { title = "0 <=Int #newAddr(_,_)" }) > 0)
  end)
end)
