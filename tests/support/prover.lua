-- A model of pyk: it writes a proof's folder, and the log of the server that made it.
local cjson = require "cjson"
local command = require "support.command"

local prover = {}

local function list(items) return #items > 0 and cjson.encode(items) or "[]" end

-- `rules` has a letter for each step; a capital is a step of Kore's.
local function entries(rules)
  local logged = {}
  for letter in rules:gmatch(".") do
    logged[#logged + 1] = { tag = "rewrite", origin = letter:find("%u") and "kore-rpc" or "booster",
      result = { tag = "success", ["rule-id"] = letter:lower():rep(64) } }
  end
  return logged
end

-- A proof has `id`, `edges` of { source, target, rules }, and may have `splits` of { source, targets… }, `covered`,
-- `terminal` and `removed` nodes, `seconds`, and `extra` members for proof.json. Its first node is 1, its target 2.
function prover.write_proof(folder, proof)
  local path = folder .. "/" .. proof.id
  command.shell("mkdir -p " .. command.quote(path .. "/kcfg"))
  local nodes, edges, splits, covers, logs, stepped = { 1, 2 }, {}, {}, {}, {}, {}
  local function step(node) stepped[#stepped + 1] = ('"%d": []'):format(node) end
  for i, edge in ipairs(proof.edges) do
    edges[i], nodes[#nodes + 1] = { source = edge[1], target = edge[2], depth = math.max(1, #edge[3]) }, edge[2]
    logs[i] = ('"%d": %s'):format(edge[2], list(entries(edge[3])))
    step(edge[1])
  end
  for i, split in ipairs(proof.splits or {}) do
    splits[i] = { source = split[1], targets = { { target = split[2] }, { target = split[3] } } }
    table.move(split, 2, 3, #nodes + 1, nodes)
    step(split[1])
  end
  for i, node in ipairs(proof.covered or {}) do
    covers[i] = { source = node, target = 2 }
    step(node)
  end
  for _, node in ipairs(proof.removed or {}) do step(node) end
  local terminal = { 2, table.unpack(proof.terminal or proof.covered or {}) }
  command.write(path .. "/proof.json", ('{"id": %s, "subproof_ids": %s, "execution_time": %s, "type": "APRProof", '
    .. '"init": 1, "target": 2, "terminal": %s, "logs": {%s}, "loops_cache": {%s}%s}'):format(cjson.encode(proof.id),
    list(proof.subproofs or {}), proof.seconds or 0, list(terminal), table.concat(logs, ", "),
    table.concat(stepped, ", "), proof.extra or ""))
  command.write(path .. "/kcfg/kcfg.json", ('{"nodes": %s, "edges": %s, "splits": %s, "covers": %s, "stuck": []}')
    :format(list(nodes), list(edges), list(splits), list(covers)))
  return path
end

local METHODS = { simplify = "SimplifyM", implies = "ImpliesM", ["add-module"] = "AddModuleM" }

local function say(server, id, context, message)
  server.request = id
  server:log(context, message)
end

-- A request is { id, method }, or { id, rules, ending } for an execute. With `open`, `prover.answer` ends it later.
function prover.send(server, request)
  server:begin(request[1])
  if not METHODS[request[2]] then
    say(server, request[1], "proxy", "Starting execute request")
    for letter in request[2]:gmatch("%l") do
      say(server, request[1], ("booster execute term=aaaaaaa rewrite=%s match success"):format(letter:rep(64)))
    end
  end
  server:work("request", request.seconds or 1)
  if not request.open then prover.answer(server, request) end
end

function prover.answer(server, request)
  if not METHODS[request[2]] then
    say(server, request[1], "proxy",
      ("Booster %s at Depth {getNat = %d}"):format(request[3] or "TerminalRule", #request[2]))
  end
  server.request = request[1]
  server:timing(METHODS[request[2]] or "ExecuteM", request.seconds or 1, 0)
end

function prover.start(definition)
  local server = require("support.server").new()
  definition = definition or "out/kompiled/definition.kore"
  server:log("proxy", ('Loading definition from %s, main module "M"'):format(definition))
  server:log("proxy", "Starting RPC server")
  return server
end

-- The path of a log with these requests.
function prover.log(requests)
  local server = prover.start(requests.definition)
  for _, request in ipairs(requests) do prover.send(server, request) end
  return server:file()
end

return prover
