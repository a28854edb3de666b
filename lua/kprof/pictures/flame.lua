-- A flame graph, with its roots at the top.
local bars = require "kprof.pictures.bars"
local callgraph = require "kprof.callgraph"
local common = require "kprof.pictures.common"
local format = require "kprof.format"
local rows = require "kprof.rows"

local flame = { name = "flame", assets = { "frames.js", "flame.js" }, options = "stacks groups format" }

local MOST_FRAMES = 1000
local DEEPEST = 32
local FALLBACK_ROWS = 10
local FALLBACK_COLUMNS = 52
local FALLBACK_FRAME_COLUMNS = 36

-- Two rules of one name are two frames.
local function key_of(part)
  if type(part) == "string" then return part end
  local inline = format.join(part)
  return tostring(inline) .. "\0" .. (inline[1] and inline[1].rule and inline[1].rule.key or "")
end

-- A parent is at least as wide as its child and less deep, so it comes first.
local function wider(a, b)
  if a.total ~= b.total then return a.total > b.total end
  if a.depth ~= b.depth then return a.depth < b.depth end
  while a.key == b.key and a ~= b do a, b = a.parent, b.parent end
  return a.key < b.key
end

-- Frames are narrow, and the module's name would fill them.
local function brief(part)
  local label = common.label(part)
  local own_name = #label == 1 and label[1].rule and label[1].text:match("^%u[%u%d-]*%.(.+)$")
  return own_name and not label[1].text:find(":%d+$") and format.code(own_name) or label
end

local function frame_of(node, write, total)
  local label = common.label(node.name)
  return { label = label, brief = brief(node.name), depth = node.depth + 1, from = node.from, value = node.total,
    group = node.group, rule = label[1] and label[1].rule,
    about = write(node.total) .. ", " .. format.percent(node.total, total) }
end

-- "… › parent › frame", with as many frames as fit.
local function path_to(node)
  local path = format.shorten(brief(node.name), FALLBACK_FRAME_COLUMNS)
  while node.depth > 0 do
    node = node.parent
    local longer = format.join(format.shorten(brief(node.name), FALLBACK_FRAME_COLUMNS), " › ", path)
    if utf8.len(tostring(longer)) > FALLBACK_COLUMNS then return format.join("… › ", path) end
    path = longer
  end
  return path
end

local function hottest(nodes, style, total)
  local owns = rows.map(nodes, "own")
  table.sort(owns)
  local least = owns[#owns + 1 - FALLBACK_ROWS] or 0
  local contenders = rows.filter(nodes, function(node) return node.own >= least and node.own > 0 end)
  table.sort(contenders, function(a, b) return a.own > b.own or a.own == b.own and wider(a, b) end)
  local function bar(node) return { label = path_to(node), value = node.own } end
  local model = bars.build { rows = rows.map(rows.first(contenders, FALLBACK_ROWS), bar), format = style, total = total,
    sort = false }
  if style == "seconds" then model.heading = "self time" end
  model.remark = (owns[#owns - FALLBACK_ROWS] or 0) > 0 and { "The ", FALLBACK_ROWS, " heaviest stacks." } or nil
  return model
end

-- Places the widest frames, each after the siblings that are wider.
local function lay_out(model, root, nodes, groups, write)
  local seen = {}
  table.sort(nodes, wider)
  model.rows, model.groups = { frame_of(root, write, root.total) }, {}
  for i = 1, math.min(#nodes, MOST_FRAMES) do
    local node, parent = nodes[i], nodes[i].parent
    node.from, node.free, parent.free = parent.free, parent.free, parent.free + node.total
    local group = node.group or groups[node.name]
    node.group = group and tostring(common.label(group)) or parent.group
    if node.group and not seen[node.group] then model.groups[#model.groups + 1], seen[node.group] = node.group, true end
    model.rows[i + 1] = frame_of(node, write, root.total)
  end
  local widest_folded = nodes[MOST_FRAMES + 1]
  model.folded = widest_folded and { format.count(#nodes - MOST_FRAMES, "frame"), " of at most ",
    write(widest_folded.total), " are folded into their parents. " } or ""
end

function flame.build(options)
  local cut = false
  local root, nodes = callgraph.grow(rows.map(common.list(options, "stacks"), function(stack)
    if not common.is_figure(stack.value) or stack.value <= 0 then return nil end
    cut = cut or #stack > DEEPEST
    return table.move(stack, 1, math.min(#stack, DEEPEST), 1,
      { value = stack.value + 0.0, group = #stack <= DEEPEST and stack.group or nil })
  end), {}, key_of)
  if not nodes[1] then return nil end
  root.name, root.from, root.free, root.group = "all", 0.0, 0.0, nil
  local write, groups = common.formatter(options.format), options.groups or {}
  local model = { nodes = nodes, style = options.format, total = root.total,
    cut = cut and { "Stacks are cut at ", DEEPEST, " frames." } or "" }
  function model.prepare(for_html)
    if for_html and not model.rows then lay_out(model, root, nodes, groups, write) end
  end
  return model
end

function flame.draw(model, link_of)
  local colours, levels = common.colours(model.groups), {}
  local frames = table.move(model.rows, 1, #model.rows, 1, {})
  table.sort(frames, function(a, b) return a.from < b.from or a.from == b.from and a.value > b.value end)
  for _, frame in ipairs(frames) do
    local link = frame.rule and link_of(frame.rule)
    local colour = colours[frame.group] or (model.groups[1] or frame.depth == 0) and "hue-request" or "hue-1"
    local level = levels[frame.depth + 1] or {}
    level[#level + 1] = ('<span class="%s" style="--x:%s;--w:%s" title="%s: %s"%s>%s</span>'):format(colour,
      common.place(frame.from, model.total, 5), common.place(frame.value, model.total, 5), common.escape(frame.label),
      common.escape(frame.about), link and (' data-link="%s"'):format(link) or "", common.escape(frame.brief))
    levels[frame.depth + 1] = level
  end
  for depth, level in ipairs(levels) do levels[depth] = '<div class="level">' .. table.concat(level) .. "</div>\n" end
  return ('<div class="frames" data-total="%.9g" data-format="%s">\n%s</div>\n%s'):format(model.total,
    type(model.style) == "string" and model.style or "", table.concat(levels),
    common.group_legend(model.groups, colours)), { model.folded, model.cut }
end

function flame.fallback(model)
  return bars.fallback(hottest(model.nodes, model.style, model.total))
end

return flame
