-- Views of weighted stacks, such as cost centres' or perf's: totals, callers and callees, and trees.
local callgraph = {}

---@class kprof.Stack Frame names from the root, in its list part.
---@field value number what the last frame spent itself

---@class kprof.CallNode
---@field name string
---@field depth integer 0 for a root
---@field total number with everything it called
---@field inherited number the same, less what was lifted out of it
---@field own number
---@field lifted? boolean its subtree stands at the top, under its name

--- Each frame's value with all that it called. Recursion counts once.
---@param stacks kprof.Stack[]
---@return table<string, number>
function callgraph.totals(stacks)
  local totals, counted_in = {}, {}
  for number, stack in ipairs(stacks) do
    for _, name in ipairs(stack) do
      if counted_in[name] ~= number then
        counted_in[name], totals[name] = number, (totals[name] or 0) + stack.value
      end
    end
  end
  return totals
end

--- What each frame spent in each other that it called directly. Recursion counts once.
---@param stacks kprof.Stack[]
---@return { caller: string, callee: string, value: number }[]
function callgraph.calls(stacks)
  local calls, by_caller, counted_in = {}, {}, {}
  for number, stack in ipairs(stacks) do
    for depth = 2, #stack do
      local caller, callee = stack[depth - 1], stack[depth]
      by_caller[caller] = by_caller[caller] or {}
      local call = by_caller[caller][callee]
      if not call then
        call = { caller = caller, callee = callee, value = 0 }
        by_caller[caller][callee], calls[#calls + 1] = call, call
      end
      if counted_in[call] ~= number then counted_in[call], call.value = number, call.value + stack.value end
    end
  end
  return calls
end

--- The frames that have more than one caller besides themselves.
---@param calls { caller: string, callee: string }[]
---@return table<string, boolean>
function callgraph.shared(calls)
  local called, shared = {}, {}
  for _, call in ipairs(calls) do
    if call.caller ~= call.callee then shared[call.callee], called[call.callee] = called[call.callee], true end
  end
  return shared
end

---The tree of the stacks. A node's list part holds its children.
---@param stacks kprof.Stack[] frames may be of any type, given `key_of`
---@param lift table<any, boolean> as for `callgraph.tree`
---@param key_of? fun(frame: any): string the same for equal frames
---@return table top what is above the roots, at depth -1
---@return table[] nodes all others, each after its `parent`
function callgraph.grow(stacks, lift, key_of)
  local top, nodes, keys = { depth = -1, key = "", total = 0, own = 0 }, {}, {}
  local function enter(parent, name, stack)
    keys[name] = keys[name] or key_of and key_of(name) or name
    parent.by_key = parent.by_key or {}
    local node = parent.by_key[keys[name]]
    if not node then
      node = { name = name, key = keys[name], parent = parent, depth = parent.depth + 1, total = 0, inherited = 0,
        own = 0 }
      parent.by_key[node.key], parent[#parent + 1], nodes[#nodes + 1] = node, node, node
    end
    if node.counted ~= stack then node.counted, node.total = stack, node.total + stack.value end
    return node
  end
  for _, stack in ipairs(stacks) do
    local node = top
    for _, name in ipairs(stack) do
      if lift[name] and node ~= top then enter(node, name, stack).lifted, node = true, top end
      node = enter(node, name, stack)
    end
    top.total, node.own, node.group = top.total + stack.value, node.own + stack.value, stack.group or node.group
    while node ~= top do node.inherited, node = node.inherited + stack.value, node.parent end
  end
  return top, nodes
end

local function lighter(a, b)
  if a.total ~= b.total then return a.total < b.total end
  return a.name > b.name
end

--- The tree, each node before its children and the heaviest first. The subtrees of the frames in
--- `lift` are merged into one root each, and leave a leaf behind.
---@param stacks kprof.Stack[]
---@param lift? table<string, boolean>
---@return kprof.CallNode[]
function callgraph.tree(stacks, lift)
  local top = callgraph.grow(stacks, lift or {})
  local nodes, waiting = {}, { top }
  while waiting[1] do
    local node = table.remove(waiting)
    table.sort(node, lighter)
    table.move(node, 1, #node, #waiting + 1, waiting)
    if node ~= top then nodes[#nodes + 1] = node end
  end
  return nodes
end

return callgraph
