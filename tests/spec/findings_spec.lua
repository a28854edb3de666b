local command = require "support.command"
local corpus = require "support.corpus"
local Server = require "support.server"

local function findings_of(...)
  return command.tables("--script", "findings", ...).findings
end

-- Any run has large parts in its budget, and most have calls of Kore that a flag skips.
local function kinds_by_name(findings)
  local kinds = {}
  for _, finding in ipairs(findings) do
    local general = finding.kind == "budget" or finding.kind == "flags"
    if not general then kinds[finding.name:gsub("^[%u-]+%.", "")] = finding.kind end
  end
  return kinds
end

describe("the findings on Tally", function()
  local planted = {
    ["wrap-id"] = "undecided_condition", ["xor-absorb"] = "idle_lemma", div = "fallback", ["align-ok"] = "fallback",
    prime = "slow_smt", ["phase-flip"] = "loop", ["linked-step"] = "recursion", ["<log>"] = "growing_cell",
  }

  it("name each planted culprit and no other, by what a fix saves", function()
    local findings = findings_of("examples/tally/before/full.jsonl.zst")
    assert.same(planted, kinds_by_name(findings))
    local aligned = command.row(findings, { name = "TALLY.align-ok" }).text
    assert.matches("tally.k:300.*pad%(_%) stays unevaluated.*TALLY%-FUNCTIONS.pad.*_modInt_.*preserves%-def", aligned)
    assert.matches("_/Int_ is partial", command.row(findings, { name = "TALLY.div" }).text)
    assert.equal(10, #findings)
    command.row(findings, { kind = "flags", name = "--no-post-exec-simplify --fallback-on Aborted", count = 15 })
    assert.matches("SMT took .* and logging took", command.row(findings, { kind = "budget" }).cost)
    local last = math.huge
    for _, finding in ipairs(findings) do
      local seconds = finding.saves_seconds == command.null and -1 or finding.saves_seconds
      assert.is_true(seconds <= last)
      assert.equal(finding.text, ("%s %s %s"):format(finding.cost, finding.cause, finding.remedy))
      last = seconds
    end
  end)

  it("are the same from a log folder, which has no timestamps and no steps", function()
    local findings = findings_of("examples/tally/before/haskell-log.tar.zst")
    assert.same(planted, kinds_by_name(findings))
    assert.equal("TALLY.div", findings[1].name)
    assert.equal("TALLY-LEMMAS.xor-absorb", command.rows(findings, { saves_seconds = command.null })[1].name)
  end)

  it("lose the three that were repaired", function()
    local left = {}
    for name, kind in pairs(planted) do left[name] = kind end
    left["wrap-id"], left["xor-absorb"], left.div = nil, nil, nil
    assert.same(left, kinds_by_name(findings_of("examples/tally/after/full.jsonl.zst")))
  end)

  corpus.it("open with the needless passes and Kore's set-up on a KEVM proof that Booster runs alone", function()
    local findings = findings_of(corpus.path "kevm/lean.jsonl.zst")
    assert.same({}, kinds_by_name(findings))
    assert.same({ "flags", 4, "kore_setup" }, { findings[1].kind, findings[1].count, findings[2].name })
  end)
end)

describe("the findings on another semantics", function()
  local function app(name, ...)
    return { tag = "App", name = name, args = ... and { ... } or nil }
  end

  local function configuration(heap_size)
    local heap = app "Lblnil"
    for _ = 1, heap_size do heap = app("Lblcons", app "Lblbox", heap) end
    return app("Lbl'-LT-'top'-GT-'", app("Lbl'-LT-'k'-GT-'", app "Lblrun"), app("Lbl'-LT-'heap'-GT-'", heap))
  end

  local function context_of(kind, label)
    local hash = 0
    for position = 1, #label do hash = (hash * 31 + label:byte(position)) % 0xFFFFFFF end
    return (" %s=%07x%s "):format(kind, hash, ("0"):rep(57))
  end

  local function try(server, at, kind, label, ...)
    local context = at .. context_of(kind, label)
    server:log(context .. "detail", "GC." .. label)
    local lines = { ... }
    for position = 1, #lines, 2 do server:log(context .. lines[position], lines[position + 1]) end
    return context
  end

  local MATCHES, APPLIES, DIFFERS = "match success", "success term=1 kore-term", "match failure continue"

  -- Thirty healthy steps of 10 ms. `in_condition` and `before_rule` add to each, and `at_end` to the last.
  local function run(plant)
    local server = Server.new { untimed = plant.untimed }
    server:begin "1"
    server:log("proxy", "Starting execute request")
    for step = 0, 29 do
      local at = ("booster execute term=%07x"):format(step + 1)
      server:log("booster execute depth", step .. " steps.")
      server:log(at .. " kore-term", configuration(plant.leaks and step or step % 4 * 6))
      if plant.before_rule then plant.before_rule(server, at) end
      local rule = try(server, at, "rewrite", "mark", MATCHES, "")
      local condition = rule .. "constraint term=2"
      try(server, condition, "simplification", "rare", DIFFERS, "Symbols differ: a() =/= b()")
      try(server, condition, "function", "size", MATCHES, "", APPLIES, app "Lblzero")
      if plant.in_condition then plant.in_condition(server, condition, step) end
      server:work("apply", 0.01)
      server:log(rule .. APPLIES, configuration(0))
    end
    if plant.at_end then plant.at_end(server) end
    if not plant.cut then
      server:log("proxy", "Booster DepthBound at Depth {getNat = 30}")
      server:timing("ExecuteM", server.now, 0)
    end
    local findings = findings_of(server:file())
    return kinds_by_name(findings), findings
  end

  local function fall_back(server, halt, verdict)
    server:log("proxy", ("Booster %s at Depth {getNat = 30}"):format(halt))
    server:log("proxy", "Simplifying booster state and falling back to Kore")
    server:log("proxy", "Executing fall-back request")
    server:work("kore", 0.2)
    server:log("proxy abort", verdict)
  end

  local function undecided(server, at, label)
    try(server, at, "simplification", label, MATCHES, "", "failure continue", { conditions = { app "LblisLive" } })
  end

  it("only say where the time went on a healthy run", function()
    local _, findings = run {}
    assert.same({ 1, "budget", "booster" }, { #findings, findings[1].kind, findings[1].name })
    assert.same({}, (run { untimed = true }))
  end)

  it("are silent on a few undecided conditions, and on a branching that Kore confirms", function()
    assert.same({}, (run {
      in_condition = function(server, at, step)
        if step < 3 then undecided(server, at, "live") end
      end,
      at_end = function(server) fall_back(server, "Branching", "kore confirms result Branching") end,
    }))
  end)

  it("name a cell that leaks", function()
    assert.same({ ["<heap>"] = "growing_cell" }, (run { leaks = true }))
  end)

  it("name a lemma whose condition stays undecided, and show the condition", function()
    local kinds, findings = run { in_condition = function(server, at) undecided(server, at, "live") end }
    assert.same({ live = "undecided_condition" }, kinds)
    assert.matches("30 times in Booster.*isLive", findings[1].text)
  end)

  it("name a lemma that is tried everywhere, also without timestamps", function()
    local function everywhere(server, at)
      for _ = 1, 10 do try(server, at, "simplification", "any-sum", DIFFERS, "Symbols differ: a() =/= b()") end
    end
    assert.same({ ["any-sum"] = "idle_lemma" }, (run { in_condition = everywhere, untimed = true }))
  end)

  it("name a lemma that only Kore applies", function()
    assert.same({ halve = "kore_only" }, (run {
      in_condition = function(server, at)
        try(server, at, "simplification", "halve", "failure continue", "Uncertain about definedness of rule")
      end,
      at_end = function(server)
        for _ = 1, 3 do try(server, "kore simplify term=3", "simplification", "halve", APPLIES, app "Lblzero") end
      end,
    }))
  end)

  it("name a rule whose undecided condition costs a fallback", function()
    local kinds, findings = run { at_end = function(server)
      try(server, "booster execute term=9", "rewrite", "sweep", MATCHES, "", "constraint abort",
        { conditions = { app "LblisDead" } })
      fall_back(server, "Aborted", "Booster aborted, kore yields DepthBound")
    end }
    assert.same({ sweep = "fallback" }, kinds)
    assert.matches("isDead is undecided", findings[1].text)
    assert.near(0.2, findings[1].seconds, 0.01)
  end)

  it("tell of a stuck state from which Kore goes on", function()
    assert.same({ stuck = "fallback" }, (run {
      at_end = function(server) fall_back(server, "Stuck", "Booster and kore disagree: (Stuck,DepthBound)") end,
    }))
  end)

  it("name the rule behind a slow query that does not time out", function()
    assert.same({ mark = "slow_smt" }, (run { in_condition = function(server, at, step)
      local solver = at:gsub("constraint.*", "smt")
      server:log(solver, "Checking 1 predicates, given 0 assertions")
      server:work("smt", step == 7 and 0.6 or 0.002)
      server:log(solver, "Check of Given ∧ P and Given ∧ !P produced (Sat,Unsat)")
    end }))
  end)

  it("name the function on which the LLVM library is slow", function()
    assert.same({ digest = "slow_llvm" }, (run { in_condition = function(server, at)
      server:log(at .. " llvm term=4 kore-term", app "Lbldigest")
      server:work("llvm", 0.05)
      server:log(at .. " llvm term=4 timing", { time = 0.05 })
    end }))
  end)

  it("trace an iteration limit to the equation that kept applying", function()
    assert.same({ swap = "loop" }, (run { in_condition = function(server, at, step)
      if step ~= 5 then return end
      for _ = 1, 6 do try(server, at, "simplification", "swap", MATCHES, "", APPLIES, app "Lblzero") end
      server:log(at .. " abort warn", "Unable to finish evaluation in 100 iterations.")
    end }))
  end)

  it("trace a recursion limit to the equation that is nested in itself", function()
    assert.same({ reach = "loop" }, (run { in_condition = function(server, at, step)
      if step ~= 5 then return end
      for _ = 1, 6 do at = try(server, at, "simplification", "reach", MATCHES, "") .. "constraint term=5" end
      server:log(at .. " abort warn", "Recursion limit exceeded.")
    end }))
  end)

  it("name the head under which too many rules are tried", function()
    assert.same({ run = "crowded_index" }, (run { before_rule = function(server, at)
      for rule = 1, 60 do try(server, at, "rewrite", "op" .. rule, "match failure", "Symbols differ: a() =/= b()") end
    end }))
  end)

  it("name the equation that was running away when the log ends", function()
    assert.same({ unfold = "runaway" }, (run { cut = true, at_end = function(server)
      local at = "booster execute term=9 simplify term=3"
      for _ = 1, 1200 do try(server, at, "function", "unfold", MATCHES, "", APPLIES, app "Lblzero") end
      try(server, at, "function", "unfold")
    end }))
  end)

  it("are at most ten, and many of one kind do not hide another", function()
    local kinds, findings = run { leaks = true, in_condition = function(server, at)
      for lemma = 1, 14 do undecided(server, at, "live" .. lemma) end
    end }
    assert.equal(10, #findings)
    assert.equal("growing_cell", kinds["<heap>"])
  end)
end)
