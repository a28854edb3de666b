-- Lanes of very many short spans, on a canvas that zooms down to single ones. A span that takes no time is a mark.
local common = require "kprof.pictures.common"
local rows = require "kprof.rows"
local text = require "kprof.output.text"
local timeline = require "kprof.pictures.timeline"

local threads = { name = "threads", options = "spans lanes remark", assets = { "threads.css", "threads.js" } }

local MOST_LANES = 64
local MOST_SPANS = 80000
local COLOURS = { running = "hue-match", gc = "hue-gc", collection = "hue-gc", request = "hue-booster",
  migration = "hue-smt", marker = "hue-fallback", message = "hue-request" }

local function is_span(span)
  return common.is_figure(span.from) and common.is_figure(span.to) and span.to >= span.from
end

function threads.build(options)
  local spans = rows.first(rows.filter(common.list(options, "spans"), is_span), MOST_SPANS)
  local model = { spans = spans, order = options.lanes or {}, remark = options.remark, from = math.huge,
    to = -math.huge }
  for _, span in ipairs(spans) do
    model.from, model.to = math.min(model.from, span.from), math.max(model.to, span.to)
  end
  return model.to > model.from and model or nil
end

-- Requests come first, then the lanes that were named, then the others as they came.
local function lanes_of(model)
  local places = {}
  for place, name in ipairs(model.order) do places[name] = place end
  return rows.sort(rows.group(model.spans, { "lane" }), function(lane)
    return lane.parts[1].group == "request" and 0 or places[lane.lane]
  end)
end

-- A function that numbers texts from 0, and the list that it adds each new one to.
local function numbering()
  local numbers, list = {}, {}
  return function(value)
    if not numbers[value] then numbers[value], list[#list + 1] = #list, tostring(common.label(value)) end
    return numbers[value]
  end, list
end

local function nanoseconds(seconds)
  return math.floor(seconds * 1e9 + 0.5)
end

-- Five numbers for each span: its start after the last one's, its length, group, label and thousandths of being busy.
local function encode(spans, group_number, label_number)
  table.sort(spans, function(a, b) return a.from < b.from end)
  local out, last = {}, 0
  for i, span in ipairs(spans) do
    local start = nanoseconds(span.from)
    local busy = span.busy and span.to > span.from and math.floor(1000 * span.busy / (span.to - span.from) + 0.5)
    out[i] = ("%d,%d,%d,%d,%d"):format(start - last, nanoseconds(span.to) - start,
      group_number(span.group or span.lane),
      label_number(span.label or ""), busy or -1)
    last = start
  end
  return table.concat(out, ",")
end

function threads.draw(model)
  local group_number, groups = numbering()
  local label_number, labels = numbering()
  local lanes, names, entries = lanes_of(model), {}, {}
  for i, lane in ipairs(rows.first(lanes, MOST_LANES)) do
    local name = common.escape(common.label(lane.lane))
    names[i] = ('<div title="%s" data-spans="%s">%s</div>'):format(name, encode(lane.parts, group_number, label_number),
      name)
  end
  local spare = common.colours(groups)
  for i, group in ipairs(groups) do entries[i] = { COLOURS[group] or spare[group], common.escape(group) } end
  return ('<div class="tracks" data-labels="%s"><div class="names">%s</div>'
    .. "<noscript>This picture needs JavaScript.</noscript></div>\n%s")
    :format(table.concat(rows.map(labels, text.html), "&#10;"), table.concat(names), common.legend(entries)),
    { model.remark or "", #lanes > MOST_LANES and { "Left out: ", #lanes - MOST_LANES, " more lanes." } or "" }
end

function threads.fallback(model)
  local lanes = rows.map(lanes_of(model), "lane")
  local columns, left_out = timeline.fallback(timeline.build { spans = model.spans, lanes = lanes })
  return columns, { model.remark or "", left_out }
end

return threads
