-- How values are spread.
local bars = require "kprof.pictures.bars"
local common = require "kprof.pictures.common"
local format = require "kprof.format"
local misuse = require "kprof.document.misuse"

local histogram = { name = "histogram", options = "values buckets format", fallback = bars.fallback }

local MOST_BUCKETS = 20
local EVEN_BUCKETS = 10
local WIDE_SPREAD = 20 -- from this ratio on, buckets grow

-- Round edges around sorted values: even ones, or 1, 2, 5, 10, … for a wide spread.
local function edges_around(values)
  local low, high, least, whole = values[1], values[#values], nil, true
  for _, value in ipairs(values) do
    if value > 0 then least = least or value end
    whole = whole and value % 1 == 0
  end
  local edges = {}
  if low >= 0 and least and high > WIDE_SPREAD * least then
    edges[1] = low == 0 and 0 or nil
    local edge = 10 ^ math.floor(math.log(least, 10))
    repeat
      local following = common.step(1.5 * edge, 1)
      if following > least then edges[#edges + 1] = edge end
      edge = following
    until (edges[#edges] or 0) > high
  else
    local extent = math.max(high - low, math.abs(high) / 10)
    local step = math.max(common.step(extent, EVEN_BUCKETS), whole and 1 or 0)
    for i = 0, high // step - low // step + 1 do edges[#edges + 1] = (low // step + i) * step end
  end
  return edges
end

local function buckets_of_values(given)
  misuse.check(type(given) == "table", "give a list of values, or of buckets")
  local values, buckets, at = {}, {}, 1
  for _, value in ipairs(given) do
    if common.is_figure(value) then values[#values + 1] = value end
  end
  table.sort(values)
  local edges = values[1] and edges_around(values) or {}
  for i = 2, #edges do
    local first = at
    while values[at] and (values[at] < edges[i] or i == #edges) do at = at + 1 end
    buckets[i - 1] = { from = edges[i - 1], to = edges[i], count = at - first }
  end
  return buckets
end

-- Without the empty buckets at either end, and with neighbours joined until they are few enough.
local function trimmed(buckets)
  local first, last, kept = 1, #buckets, {}
  for _, bucket in ipairs(buckets) do
    misuse.check(common.is_figure(bucket.from) and common.is_figure(bucket.to) and common.is_figure(bucket.count),
      "a bucket is { from = …, to = …, count = … }")
  end
  while first <= last and buckets[first].count <= 0 do first = first + 1 end
  while first <= last and buckets[last].count <= 0 do last = last - 1 end
  local size = (last - first) // MOST_BUCKETS + 1
  for i = first, last do
    local number = (i - first) // size + 1
    local joined = kept[number] or { from = buckets[i].from, count = 0 }
    kept[number], joined.to, joined.count = joined, buckets[i].to, joined.count + buckets[i].count
  end
  return kept
end

function histogram.build(options)
  local buckets = trimmed(options.buckets and common.list(options, "buckets") or buckets_of_values(options.values))
  local write, rows, edges, total = common.formatter(options.format), {}, {}, 0
  for i, bucket in ipairs(buckets) do
    edges[i], edges[i + 1] = common.round(write(bucket.from)), common.round(write(bucket.to))
    rows[i], total = { label = edges[i] .. " to " .. edges[i + 1], value = bucket.count }, total + bucket.count
  end
  local model = bars.build { rows = rows, format = "count", total = total, sort = false, top = false }
  if model then model.edges = edges end
  return model
end

function histogram.draw(model)
  local columns, marks = {}, {}
  for i, row in ipairs(model.rows) do
    columns[i] = ('<li style="--h:%s" title="%s"><b>%s</b></li>'):format(common.place(row.value, model.most),
      common.escape(format.join(row.label, ": ", row.figure, ", ", row.share)), row.value > 0 and row.figure or "")
  end
  for i, edge in ipairs(model.edges) do
    marks[i] = ('<span style="--at:%s">%s</span>'):format(common.place(i - 1, #model.rows), common.escape(edge))
  end
  return ('<div class="scroll"><div class="spread" style="--count:%d"><ul>%s</ul>'
    .. '<div class="axis x">%s</div></div></div>\n'):format(#model.rows, table.concat(columns), table.concat(marks))
end

return histogram
