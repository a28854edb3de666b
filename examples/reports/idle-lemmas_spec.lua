-- Tests a report on a few log lines. With kprof installed, run from this folder:
--   lua5.4 "$(command -v busted)" idle-lemmas_spec.lua
local kprof = require "kprof"

local function line(id, words, message)
  return ('{"context":[{"request":"1"},"booster","simplify",{"simplification":"%s"},%s],"message":"%s"}')
    :format(id, words, message)
end

describe("idle-lemmas", function()
  it("lists a lemma that never applies, and not one that does", function()
    local result = kprof.run {
      script = "idle-lemmas.lua",
      log = {
        line("aaaaaaa", '"detail"', "LEMMAS.idle"),
        line("aaaaaaa", '"match","failure","continue"', "Symbols differ"),
        line("bbbbbbb", '"detail"', "LEMMAS.useful"),
        line("bbbbbbb", '"success"', "applied"),
      },
    }
    assert.same({ { lemma = "LEMMAS.idle", attempts = 1 } }, result.tables.idle)
    assert.matches("## Idle lemmas", result.markdown)
  end)
end)
