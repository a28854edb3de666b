-- A bar for each row.
local common = require "kprof.pictures.common"
local format = require "kprof.format"
local misuse = require "kprof.document.misuse"

local bars = { name = "bars", options = "rows format total top sort" }

local DEFAULT_TOP = 15
local MOST_ROWS = 200

---The rows that have a figure, largest first unless `sort` is false.
---@param options table
---@return { label: kprof.Inline, value: number }[]
function bars.rows(options)
  local rows = {}
  for _, row in ipairs(common.list(options, "rows")) do
    misuse.check(row.label ~= nil, "a row is { label = …, value = … }")
    if common.is_figure(row.value) then rows[#rows + 1] = { label = common.label(row.label), value = row.value } end
  end
  if options.sort ~= false then
    table.sort(rows, function(a, b)
      return a.value > b.value or a.value == b.value and tostring(a.label) < tostring(b.label)
    end)
  end
  return rows
end

function bars.build(options)
  local rows, write = bars.rows(options), common.formatter(options.format)
  local top = options.top == nil and DEFAULT_TOP or options.top
  top = math.min(common.is_figure(top or nil) and top > 0 and top or MOST_ROWS, MOST_ROWS)
  local model, rest = { rows = {}, most = 0, heading = common.heading(options.format) }, 0
  for i, row in ipairs(rows) do
    if i <= top then
      row.figure = write(row.value)
      row.share = common.is_figure(options.total) and format.percent(row.value, options.total) or nil
      model.rows[i], model.most = row, math.max(model.most, row.value)
    else
      rest = rest + row.value
    end
  end
  if #rows > #model.rows then model.remark = { #rows - #model.rows, " more, with ", write(rest), " in all." } end
  return model.rows[1] and model
end

function bars.draw(model, link_of)
  local out = {}
  for i, row in ipairs(model.rows) do
    out[i] = ('<li><span class="label">%s</span> <b>%s</b> <span class="share">%s</span>'
      .. '<span class="track"><i style="--w:%s"></i></span></li>\n'):format(common.styled(row.label, link_of),
      common.escape(row.figure), common.escape(row.share or ""), common.place(math.max(row.value, 0), model.most))
  end
  return "<ul>\n" .. table.concat(out) .. "</ul>\n", model.remark
end

function bars.fallback(model)
  local labels, figures, shares, drawn = {}, {}, {}, {}
  for i, row in ipairs(model.rows) do
    labels[i], figures[i], shares[i] = row.label, row.figure, row.share
    drawn[i] = common.text_bar(row.value, model.most)
  end
  local columns = { { title = "", cells = labels }, { title = model.heading, cells = figures, right = true } }
  if shares[1] then columns[3] = { title = "share", cells = shares, right = true } end
  columns[#columns + 1] = { title = "", cells = drawn }
  return columns, model.remark
end

return bars
