package.path = "lua/?.lua;" .. package.path
local callgraph = require "kprof.callgraph"

local STACKS = {
  { "main", "parse", "lookup", "hash", value = 3 },
  { "main", "run", "lookup", value = 4 },
  { "main", "run", "step", "run", "step", value = 2 },
  { "main", value = 1 },
}

local function outline(nodes)
  local lines = {}
  for i, node in ipairs(nodes) do
    lines[i] = ("%s%s%s %d %d %d"):format((" "):rep(node.depth), node.name, node.lifted and "^" or "", node.total,
      node.inherited, node.own)
  end
  return lines
end

describe("kprof.callgraph", function()
  it("counts recursion once in totals and calls", function()
    assert.same({ main = 10, parse = 3, lookup = 7, hash = 3, run = 6, step = 2 }, callgraph.totals(STACKS))
    assert.same({ caller = "run", callee = "step", value = 2 }, callgraph.calls(STACKS)[6])
  end)

  it("lists the tree heaviest first", function()
    assert.same({ "main 10 10 1", " run 6 6 0", "  lookup 4 4 4", "  step 2 2 0", "   run 2 2 0", "    step 2 2 2",
      " parse 3 3 0", "  lookup 3 3 0", "   hash 3 3 3" }, outline(callgraph.tree(STACKS)))
  end)

  it("lifts what has several callers to the top", function()
    local shared = callgraph.shared(callgraph.calls(STACKS))
    assert.same({ lookup = true, run = true }, shared)
    assert.same({ "main 10 1 1", " run^ 6 0 0", " parse 3 0 0", "  lookup^ 3 0 0", "lookup 7 7 4", " hash 3 3 3",
      "run 6 2 0", " lookup^ 4 0 0", " step 2 2 2", "  run^ 2 0 0" }, outline(callgraph.tree(STACKS, shared)))
  end)
end)
