-- One proof's KCFG as a tree, with a bar for the work on each node. A chain of edges is a flat list, and only a branch
-- indents. Of a large graph the heaviest subtrees are kept, and each of the others is folded into one line.
local common = require "kprof.pictures.common"
local format = require "kprof.format"
local rows = require "kprof.rows"

local kcfg = { name = "kcfg", options = "links", assets = { "kcfg.css" } }

local MOST_NODES = 150
local LABELS = { edge = "→ ", split = "splits into ", ndbranch = "branches into ", cover = "is covered by " }

local function grow(links)
  local nodes, is_child = rows.group(links, { id = "source" }), {}
  local by_id = rows.index(nodes, "id")
  for _, node in ipairs(nodes) do
    node.link, node.work, node.children = node.parts[1], (rows.filter(node.parts, "whole")[1] or {}).whole or {}, {}
    for _, link in ipairs(rows.sort(node.parts, "target")) do
      local child = link.kind ~= "cover" and by_id[link.target or false]
      if child and not is_child[child[1]] then
        is_child[child[1]], node.children[#node.children + 1] = true, child[1]
      end
    end
  end
  return rows.sort(rows.filter(nodes, function(node) return not is_child[node] end), "id")
end

-- Each node after its parent, with the weight and size of its subtree.
local function weigh(roots, timed)
  local order = rows.concat(roots)
  for _, node in ipairs(order) do table.move(node.children, 1, #node.children, #order + 1, order) end
  for i = #order, 1, -1 do
    local node, link = order[i], order[i].link
    node.value = timed and (node.work.seconds or 0) or not timed and link.made ~= "copied" and link.depth or 0
    node.kore = math.min(node.value, (timed and node.work.kore_seconds or not timed and link.kore_steps) or 0)
    node.total = node.value + (rows.sum(node.children, "total") or 0)
    node.nodes = 1 + (rows.sum(node.children, "nodes") or 0)
  end
  return order
end

function kcfg.build(options)
  local links = common.list(options, "links")
  local roots, timed = grow(links), rows.filter(links, "whole.seconds")[1] ~= nil
  local order = weigh(roots, timed)
  local kept = rows.first(rows.sort(order, "-total"), MOST_NODES)
  for _, node in ipairs(kept) do node.kept = true end
  local function steps(count) return format.count(count, "step") end
  return kept[1] and { roots = rows.first(roots, MOST_NODES), kept = kept, timed = timed,
    rest = timed and { "hue-request", "the rest" } or { "hue-booster", "Booster" },
    most = rows.max(kept, "value").value, write = timed and format.seconds or steps }
end

local function describe(node)
  local link, work = node.link, node.work
  local targets = table.concat(rows.map(rows.sort(node.parts, "target"), "target"), ", ")
  local label = LABELS[link.kind]
  local facts = rows.map({
    link.kind == "edge" and format.count(link.depth, "step"), link.made == "copied" and "from setUp",
    (work.fallbacks or 0) > 0 and format.count(work.fallbacks, "fallback"),
    (work.kore_calls or 0) > 0 and format.count(work.kore_calls, "call of Kore", "calls of Kore"),
    not work.requests and (link.kore_steps or 0) > 0 and format.count(link.kore_steps) .. " by Kore",
  }, function(fact) return fact end)
  return label and label .. targets or "is " .. link.kind, table.concat(facts, ", ")
end

local function line(model, class, id, label, facts, value, kore)
  local function width(part) return common.place(math.min(part, model.most), model.most) end
  return ('<li class="%s"><div><span class="what"><b>%d</b> %s <span class="share">%s</span></span>'
    .. '<span class="figure">%s</span><span class="bar"><i class="hue-kore" style="--w:%s"></i>'
    .. '<i class="%s" style="--w:%s"></i></span></div>'):format(common.escape(class), id, common.escape(label),
    common.escape(facts), value > 0 and common.escape(model.write(value)) or "", width(kore), model.rest[1],
    width(value - kore))
end

local function draw_chain(model, node, out)
  out[#out + 1] = "<ul>\n"
  while node and node.kept do
    local label, facts = describe(node)
    out[#out + 1] = line(model, node.link.kind, node.id, label, facts, node.value, node.kore)
    for _, child in ipairs(#node.children > 1 and rows.first(node.children, MOST_NODES) or {}) do
      draw_chain(model, child, out)
    end
    out[#out + 1] = "</li>\n"
    node = #node.children == 1 and node.children[1]
  end
  if node then
    local facts = format.count(node.nodes, "node") .. ", " .. model.write(node.total)
    out[#out + 1] = line(model, "folded", node.id, "and below", facts, 0, 0) .. "</li>\n"
  end
  out[#out + 1] = "</ul>\n"
end

function kcfg.draw(model)
  local out = {}
  for _, root in ipairs(model.roots) do draw_chain(model, root, out) end
  out[#out + 1] = common.legend { { "hue-kore", "Kore" }, model.rest }
  return table.concat(out)
end

function kcfg.fallback(model)
  local costliest = rows.first(rows.sort(model.kept, "-value"), 10)
  return {
    { title = "node", cells = rows.map(costliest, function(node) return node.id .. " " .. describe(node) end) },
    { title = "", right = true, cells = rows.map(costliest, function(node) return model.write(node.value) end) },
  }
end

return kcfg
