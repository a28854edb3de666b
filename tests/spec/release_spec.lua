-- Scripts that were written against the last release run unchanged. tests/fixtures/release has its own.
local command = require "support.command"

local RELEASE, HASKELL = "tests/fixtures/release/", "tests/fixtures/haskell/primes"
local TALLY = "examples/tally/before/full.jsonl.zst"

-- For each script: its input, and tables that must have rows.
local GIVES = {
  ["reports/caches"] = { TALLY, "caches", "cache_rules", "cache_repeats" },
  ["reports/cost-centres"] = { HASKELL .. ".prof", "cost_centres", "cost_modules", "cost_tree", "cost_calls" },
  ["reports/counters"] = { HASKELL .. ".stat.txt", "counters" },
  ["reports/details"] = { TALLY },
  ["reports/fallbacks"] = { TALLY, "fallbacks", "aborts", "breaks", "passes" },
  ["reports/findings"] = { TALLY, "findings" },
  ["reports/frames"] = { HASKELL .. ".eventlog", "frames" },
  ["reports/haskell"] = { HASKELL .. ".eventlog", "runtime", "gc" },
  ["reports/lemmas"] = { TALLY, "lemmas" },
  ["reports/llvm"] = { TALLY },
  ["reports/loops"] = { TALLY, "loops", "recursion" },
  ["reports/now"] = { TALLY },
  ["reports/overview"] = { TALLY },
  ["reports/profile"] = { TALLY, "findings", "rules", "requests" },
  ["reports/requests"] = { TALLY, "requests" },
  ["reports/rules"] = { TALLY, "rules" },
  ["reports/runtime"] = { HASKELL .. ".eventlog", "runtime", "capabilities", "gc", "events" },
  ["reports/sampled"] = { HASKELL .. ".perf.txt" },
  ["reports/smt"] = { TALLY, "smt", "smt_results", "smt_slowest", "smt_repeated" },
  ["reports/symbols"] = { HASKELL .. ".perf.txt", "symbols", "symbol_groups", "symbol_modules", "commands" },
  ["reports/terms"] = { TALLY, "cells", "cell_history", "step_index", "equation_index" },
  ["reports/time"] = { TALLY, "time", "totals" },
  ["reports/why"] = { TALLY, "why_reasons" },
  ["examples/reports/idle-lemmas"] = { TALLY, "idle" },
  ["examples/reports/log-volume"] = { TALLY, "volume" },
  ["examples/reports/solver-time"] = { TALLY, "solver_time" },
}

describe("the last release's script", function()
  for path in command.shell("cd " .. RELEASE .. " && ls reports/*.lua examples/reports/*.lua").out:gmatch("%S+") do
    local gives = GIVES[path:gsub("%.lua$", "")]
    if not path:find("_spec") then
      it(path .. " gives its tables, and a page", function()
        local tables = command.tables("-s", RELEASE .. path, gives[1])
        for i = 2, #gives do assert.is_table(tables[gives[i]][1], gives[i]) end
        assert.matches("</html>", command.output("-s", RELEASE .. path, "--format", "html", gives[1]))
      end)
    end
  end

  it("why.lua tells one rule's story", function()
    local funnel = command.tables("-s", RELEASE .. "reports/why.lua", TALLY, "--", "--rule", "wrap-id").why_funnel
    command.row(funnel, { engine = "booster", stage = "attempted", count = 36 })
  end)

  it("findings.lua ranks today's findings, and today's ranks those of the old reports", function()
    for _, scripts in ipairs { { "-s", RELEASE .. "reports/findings.lua" },
      { "-s", RELEASE .. "reports/lemmas.lua", "-s", "findings" } } do
      local findings = command.tables(TALLY, table.unpack(scripts)).findings
      command.row(findings, { kind = "idle_lemma", name = "TALLY-LEMMAS.xor-absorb", count = 2304 })
      command.row(findings, { kind = "fallback", name = "TALLY.div", count = 5 })
    end
  end)
end)

describe("the last release's C example", function()
  it("builds, and prints each request and the slow query", function()
    local result = command.shell(("%s/tests/release/release_example < %s"):format(command.quote(command.build), TALLY))
    assert.equal(0, result.status, result.err)
    assert.equal(22, select(2, result.out:gsub(" request\n", "")))
    assert.matches("SMT query for TALLY.prime", result.out)
  end)
end)
