-- Spans of time in lanes.
local common = require "kprof.pictures.common"
local format = require "kprof.format"
local misuse = require "kprof.document.misuse"
local rows = require "kprof.rows"

local timeline = { name = "timeline", assets = { "frames.js", "timeline.js" }, options = "spans lanes" }

local MOST_SPANS = 1500
local MOST_LANES = 64
local MOST_TRACKS = 4 -- for spans of one lane that overlap
local FINEST = 2 ^ -16 -- of the whole, for merging

local function earlier(a, b)
  if a.from ~= b.from then return a.from < b.from end
  if a.to ~= b.to then return a.to > b.to end
  return a.order < b.order
end

local function collect(options)
  local model, lanes, groups = { lanes = {}, groups = {}, from = math.huge, to = -math.huge }, {}, {}
  local function lane_named(name)
    if not lanes[name] then
      lanes[name] = { name = common.label(name), spans = {} }
      model.lanes[#model.lanes + 1] = lanes[name]
    end
    return lanes[name]
  end
  for _, name in ipairs(options.lanes or {}) do lane_named(name) end
  for order, span in ipairs(common.list(options, "spans")) do
    misuse.check(span.lane ~= nil, "a span is { lane = …, from = …, to = … }")
    if common.is_figure(span.from) and common.is_figure(span.to) and span.to >= span.from then
      local group = span.group or span.lane
      if not groups[group] then
        groups[group] = tostring(common.label(group))
        model.groups[#model.groups + 1] = groups[group]
      end
      model.legend = model.legend or group ~= span.lane
      table.insert(lane_named(span.lane).spans, { from = span.from, to = span.to, label = span.label, order = order,
        group = groups[group], count = span.count or 1, busy = span.busy or span.to - span.from,
        table = span.table, find = span.find })
      model.from, model.to = math.min(model.from, span.from), math.max(model.to, span.to)
    end
  end
  return model
end

-- The lane's totals, and how full each column of its sparkline is.
local function summarize(lane, from, extent)
  local width, filled, cells = extent / common.SPARK_COLUMNS, {}, {}
  lane.count, lane.busy = 0, 0
  for _, span in ipairs(lane.spans) do
    lane.count, lane.busy = lane.count + span.count, lane.busy + span.busy
    local left, right = (span.from - from) / width, (span.to - from) / width
    local density = span.to > span.from and span.busy / (span.to - span.from) or 0
    local first = math.min(math.floor(left), common.SPARK_COLUMNS - 1)
    for column = first, math.max(first, math.ceil(right) - 1) do
      filled[column] = (filled[column] or 0) + density * (math.min(right, column + 1) - math.max(left, column))
    end
  end
  for i = 1, common.SPARK_COLUMNS do cells[i] = filled[i - 1] and common.level(filled[i - 1]) or "·" end
  lane.spark = table.concat(cells)
end

local function split_into_tracks(lane, tolerance)
  local tracks = {}
  table.sort(lane.spans, earlier)
  for _, span in ipairs(lane.spans) do
    local t = 1
    while t < MOST_TRACKS and tracks[t] and tracks[t].free > span.from + tolerance do t = t + 1 end
    tracks[t] = tracks[t] or { free = span.to }
    table.insert(tracks[t], span)
    tracks[t].free = math.max(tracks[t].free, span.to)
  end
  lane.tracks, lane.spans = tracks, nil
end

-- Spans shorter than `slot` become one if they have one colour and start in the same slot.
local function merged(track, from, slot, colours)
  local kept, open = {}, {}
  for _, span in ipairs(track) do
    local short, colour, number = span.to - span.from < slot, colours[span.group], (span.from - from) // slot
    local into = short and open[colour]
    if into and (into.from - from) // slot == number then
      into.to, into.label, into.table = math.max(into.to, span.to), nil, nil
      into.count, into.busy = into.count + span.count, into.busy + span.busy
    else
      kept[#kept + 1] = span
      if short then open[colour] = span end
    end
  end
  return kept
end

local function span_count(lanes)
  local count = 0
  for _, lane in ipairs(lanes) do
    for _, track in ipairs(lane.tracks) do count = count + #track end
  end
  return count
end

-- Returns the slot that was needed, if any.
local function fit_budget(model)
  local slot
  while span_count(model.lanes) > MOST_SPANS and (slot or 0) <= model.extent do
    slot = slot and 2 * slot or FINEST * model.extent
    for _, lane in ipairs(model.lanes) do
      for t, track in ipairs(lane.tracks) do lane.tracks[t] = merged(track, model.from, slot, model.colours) end
    end
  end
  return slot
end

function timeline.build(options)
  local model = collect(options)
  if model.to <= model.from then return nil end
  local all = model.lanes
  model.lanes, model.extent, model.colours = {}, model.to - model.from, common.colours(model.groups)
  local left_out = 0
  for _, lane in ipairs(all) do
    if lane.spans[1] and #model.lanes < MOST_LANES then
      summarize(lane, model.from, model.extent)
      model.lanes[#model.lanes + 1] = lane
    elseif lane.spans[1] then
      left_out = left_out + 1
    end
  end
  model.left_out = left_out > 0 and { "Left out: ", format.count(left_out, "more lane"), ". " } or ""
  function model.prepare(for_html)
    if not for_html or model.merged then return end
    for _, lane in ipairs(model.lanes) do split_into_tracks(lane, FINEST * model.extent) end
    local slot = fit_budget(model)
    model.merged = slot and { "Spans shorter than ", format.seconds(slot), " are merged with their neighbours." } or ""
  end
  return model
end

local function link_for(span, label, link_of)
  local named = label and rows.filter(label, "rule")[1]
  return named and link_of(named.rule) or span.table and link_of(span.table, span.find)
end

local function draw_span(span, model, link_of)
  local label = span.label and common.label(span.label)
  local name = label or span.count > 1 and span.group .. " × " .. format.count(span.count) or span.group
  local density = span.to > span.from and span.busy / (span.to - span.from) or 1
  local link = link_for(span, label, link_of)
  local shown = common.escape(label or "")
  local numbered = shown:find("%d$")
  return ('<span class="%s%s" style="--x:%s;--w:%s%s" title="%s: %s, at %s"%s>%s</span>'):format(
    model.colours[span.group], numbered and " numbered" or "",
    common.place(span.from - model.from, model.extent, 6), common.place(span.to - span.from, model.extent, 6),
    density < 0.95 and ";--full:" .. common.place(density, 1, 1) or "", common.escape(name), format.seconds(span.busy),
    format.seconds(span.from - model.from), link and (' data-link="%s"'):format(link) or "",
    numbered and "<bdi>" .. shown .. "</bdi>" or shown)
end

function timeline.draw(model, link_of)
  local names, levels = {}, {}
  for i, lane in ipairs(model.lanes) do
    names[i] = ('<div style="--tracks:%d">%s</div>'):format(#lane.tracks, common.escape(lane.name))
    for _, track in ipairs(lane.tracks) do
      local spans = {}
      for s, span in ipairs(track) do spans[s] = draw_span(span, model, link_of) end
      levels[#levels + 1] = '<div class="level">' .. table.concat(spans) .. "</div>\n"
    end
  end
  local axis = common.axis("x", 0, model.extent, common.step(model.extent, 6), format.seconds)
  return ('<div class="lanes" data-seconds="%s"><div class="names">%s</div><div class="frames">\n%s</div>%s</div>\n%s')
    :format(("%.9g"):format(model.extent), table.concat(names), table.concat(levels), axis,
      model.legend and common.group_legend(model.groups, model.colours) or ""), { model.left_out, model.merged }
end

function timeline.fallback(model)
  local names, sparks, counts, times = {}, {}, {}, {}
  for i, lane in ipairs(model.lanes) do
    names[i], sparks[i], counts[i], times[i] = lane.name, format.code(lane.spark), lane.count, format.seconds(lane.busy)
  end
  return {
    { title = "", cells = names }, { title = "0 to " .. format.seconds(model.extent), cells = sparks },
    { title = "spans", cells = counts, right = true }, { title = "time", cells = times, right = true },
  }, model.left_out
end

return timeline
