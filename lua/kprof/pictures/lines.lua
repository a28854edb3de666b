-- Lines through points.
local common = require "kprof.pictures.common"
local format = require "kprof.format"
local rows = require "kprof.rows"

local lines = { name = "lines", options = "series x format x_format" }

local MOST_SERIES = 8
local SLOTS = 200

local function points_of(series)
  local function is_known(point) return common.is_figure(point[1]) and common.is_figure(point[2]) end
  local function copy(point) return is_known(point) and { point[1], point[2] } end
  return rows.sort(rows.map(common.list(series, "points"), copy), function(point) return point[1] end)
end

-- Keeps both ends, and the lowest and highest point of each stretch, so that no peak is lost.
local function thinned(points)
  if #points <= 2 * SLOTS then return points end
  local kept, inner = { points[1] }, #points - 2
  for slot = 1, SLOTS do
    local low = 2 + inner * (slot - 1) // SLOTS
    local high = low
    for i = low, 1 + inner * slot // SLOTS do
      if points[i][2] < points[low][2] then low = i end
      if points[i][2] > points[high][2] then high = i end
    end
    kept[#kept + 1] = points[math.min(low, high)]
    if low ~= high then kept[#kept + 1] = points[math.max(low, high)] end
  end
  kept[#kept + 1] = points[#points]
  return kept
end

function lines.build(options)
  local model = { rows = {}, left = math.huge, right = -math.huge, low = 0, high = 0, whole_x = true, whole_y = true,
    x = options.x and common.label(options.x), write = common.formatter(options.format),
    write_x = common.formatter(options.x_format) }
  local left_out = 0
  for _, series in ipairs(common.list(options, "series")) do
    local points = thinned(points_of(series))
    if points[1] and #model.rows < MOST_SERIES then
      local row = { label = common.label(series.label or ""), points = points, most = points[1][2] }
      for _, point in ipairs(points) do
        row.most, model.low = math.max(row.most, point[2]), math.min(model.low, point[2])
        model.whole_x, model.whole_y = model.whole_x and point[1] % 1 == 0, model.whole_y and point[2] % 1 == 0
      end
      model.left, model.right = math.min(model.left, points[1][1]), math.max(model.right, points[#points][1])
      model.rows[#model.rows + 1], model.high = row, math.max(model.high, row.most)
    elseif points[1] then
      left_out = left_out + 1
    end
  end
  model.remark = left_out > 0 and { "Left out: ", format.count(left_out, "more line"), "." } or nil
  return model.rows[1] and model
end

local function step_for(extent, count, whole)
  return math.max(common.step(extent > 0 and extent or 1, count), whole and 1 or 0)
end

local function draw_line(row, colour, model, low, high)
  local places = {}
  for i, point in ipairs(row.points) do
    places[i] = common.place(point[1] - model.left, model.right - model.left) .. ","
      .. common.place(high - point[2], high - low)
  end
  places[2] = places[2] or places[1] -- a lone point shows as a dot
  return ('<polyline class="%s" points="%s"><title>%s</title></polyline>'):format(colour, table.concat(places, " "),
    common.escape(row.label))
end

function lines.draw(model, link_of)
  local step = step_for(model.high - model.low, 5, model.whole_y)
  local low = model.low // step * step
  local high = math.max(-(-model.high // step) * step, low + step)
  local names, drawn, entries = {}, {}, {}
  for i, row in ipairs(model.rows) do names[i] = tostring(row.label) end
  local colours = common.colours(names)
  for i, row in ipairs(model.rows) do
    drawn[#model.rows + 1 - i] = draw_line(row, colours[names[i]], model, low, high) -- the first lies on top
    local ends = model.write(row.points[1][2]) .. " → " .. model.write(row.points[#row.points][2])
    entries[i] = { colours[names[i]],
      ('%s <span class="share">%s</span>'):format(common.styled(row.label, link_of), common.escape(ends)) }
  end
  local x_step = step_for(model.right - model.left, 7, model.whole_x)
  local x_axis = common.axis("x", model.left, model.right, x_step, model.write_x)
  return ('<div class="chart">%s<svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">%s</svg>%s'
    .. '<div class="unit">%s</div></div>\n%s'):format(common.axis("y", low, high, step, model.write),
    table.concat(drawn), x_axis, common.escape(model.x or ""), common.legend(entries)), model.remark
end

local function between(a, b, x)
  return a[2] + (b[2] - a[2]) * ((x - a[1]) / (b[1] - a[1]))
end

-- Each column shows the highest point in it, or the line that passes through it.
local function sparkline(row, model)
  local points, cells, at = row.points, {}, 1
  local columns = math.min(common.SPARK_COLUMNS, model.whole_x and model.right - model.left + 1 or math.huge)
  for column = 1, columns do
    local edge = column == columns and model.right or model.left + (model.right - model.left) * (column / columns)
    local value
    while points[at] and points[at][1] <= edge do
      value, at = math.max(value or -math.huge, points[at][2]), at + 1
    end
    value = value or at > 1 and points[at] and between(points[at - 1], points[at], edge)
    local share = value and (row.most > model.low and (value - model.low) / (row.most - model.low) or 0)
    cells[#cells + 1] = share and common.level(share) or "·"
  end
  return format.code(table.concat(cells))
end

function lines.fallback(model)
  local names, sparks, firsts, lasts, mosts = {}, {}, {}, {}, {}
  for i, row in ipairs(model.rows) do
    names[i], sparks[i], mosts[i] = row.label, sparkline(row, model), model.write(row.most)
    firsts[i], lasts[i] = model.write(row.points[1][2]), model.write(row.points[#row.points][2])
  end
  return {
    { title = "", cells = names },
    { title = { model.x or "", " ", model.write_x(model.left), " to ", model.write_x(model.right) }, cells = sparks },
    { title = "first", cells = firsts, right = true }, { title = "last", cells = lasts, right = true },
    { title = "max", cells = mosts, right = true },
  }, model.remark
end

return lines
