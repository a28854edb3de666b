-- The examples that need no installation; tests/install runs those in C and Python.
local command = require "support.command"
local module = require "support.module"
local quote = command.quote

local BEFORE, AFTER = "examples/tally/before/full.jsonl.zst", "examples/tally/after/full.jsonl.zst"

local function tables(name)
  return command.tables("--script", "examples/reports/" .. name .. ".lua", BEFORE)
end

describe("the example report", function()
  it("idle-lemmas finds the lemma that is too general", function()
    assert.same({ lemma = "TALLY-LEMMAS.xor-absorb", attempts = 2304 }, tables("idle-lemmas").idle[1])
  end)

  it("idle-lemmas passes its own spec under busted", function()
    local result = command.shell(("cd examples/reports && %s idle-lemmas_spec.lua"):format(module.busted))
    assert.matches("1 success / 0 failures / 0 errors", result.out)
    assert.equal(0, result.status, result.err)
  end)

  it("solver-time gives the slow query's rule the time that the rules report does", function()
    local prime = command.row(command.tables("--script", "rules", BEFORE).rules, { name = "TALLY.prime" })
    local row = command.row(tables("solver-time").solver_time, { rule = "TALLY.prime" })
    assert.near(prime.smt_seconds, row.seconds, 0.01 * row.seconds) -- less the solver's restarts
  end)

  it("log-volume accounts for every line, with terms as the bulk", function()
    local volume = tables("log-volume").volume
    assert.equal(tonumber(command.shell("zstd -dc " .. BEFORE .. " | wc -l").out), command.sum(volume, "lines"))
    assert.equal("kore-term", volume[1].sort)
  end)
end)

describe("the example CI job", function()
  local bin = command.scratch("bin")
  command.shell(('mkdir %s && ln -s "$(cd %s && pwd)/kprof" %s'):format(quote(bin), quote(command.build), quote(bin)))
  command.write(bin .. "/gh", '#!/bin/sh\necho "gh $1 $2 $3 $4"; cat "$5"\n')
  command.shell("chmod +x " .. quote(bin .. "/gh"))

  local function job(before, after)
    return command.shell(('PATH=%s:"$PATH" examples/ci/comment-diff 7 %s %s'):format(quote(bin), before, after))
  end

  it("comments on an improvement, and passes", function()
    local result = job(BEFORE, AFTER)
    assert.equal(0, result.status, result.err)
    assert.matches("^gh pr comment 7 %-%-body%-file\n.*TALLY.div", result.out)
  end)

  it("comments on a regression, and fails", function()
    local result = job(AFTER, BEFORE)
    assert.equal(1, result.status)
    assert.matches("TALLY.div", result.out)
  end)

  it("posts nothing when there is no comparison", function()
    local result = job("missing", AFTER)
    assert.same({ 1, "" }, { result.status, result.out })
  end)
end)
