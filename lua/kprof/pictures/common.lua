-- What the pictures share: labels, colours, axes and text bars.
local columns = require "kprof.document.columns"
local format = require "kprof.format"
local misuse = require "kprof.document.misuse"
local phases = require "kprof.phases"
local text = require "kprof.output.text"

local common = {}

---@class kprof.Picture A module that `doc:picture` draws.
---@field name string The class of its figure.
---@field options string Their names.
---@field assets? string[] Styles and scripts in engine/render/assets, which the page then has once.
---@field build fun(options: table): table? A model of bounded size, or nil if there is nothing to draw. It may put off
---what only HTML needs to its `prepare(for_html)`.
---@field draw fun(model: table, link_of: function): string, kprof.Part? HTML, and a remark. `link_of(rule)` is the
---address of a rule's details, and `link_of(id [, words])` that of a table's rows; nil if the page lacks them.
---@field fallback fun(model: table): table[], kprof.Part? Columns for a table in Markdown, and a remark.

local LONGEST_LABEL = 120
local BAR_COLUMNS = 20
local EIGHTHS = { [0] = "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" }
local LEVELS = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" }

common.SPARK_COLUMNS = 40

---Whether a value is a finite number. A picture leaves out what the log does not give.
---@param value any
---@return boolean
function common.is_figure(value)
  if type(value) == "number" then return value - value == 0 end
  misuse.check(value == nil or rawequal(value, format.none), "expected a number, got %s", type(value))
  return false
end

---@param options table
---@param name string
---@return table[] # The option of this name, which must be a list of tables.
function common.list(options, name)
  local list = misuse.check(type(options[name]) == "table" and options[name], "%s must be a list", name)
  for i = 1, #list do
    if type(list[i]) ~= "table" then misuse.check(false, "item %d of %s is not a table", i, name) end
  end
  return list
end

---@param part kprof.Part
---@return kprof.Inline
function common.label(part)
  return format.shorten(part, LONGEST_LABEL)
end

---@param name string|function|nil
---@return fun(value: number): string
function common.formatter(name)
  local write = columns.figure_format(name or "number")
  return function(value) return tostring(common.label(write(value))) end
end

---@param name string|function|nil A format.
---@return string # A heading for its figures.
function common.heading(name)
  return ({ seconds = "time", count = "count", bytes = "size", percent = "share" })[name] or "value"
end

---@param printable kprof.Inline|string
---@return string
function common.escape(printable)
  return text.html(tostring(printable))
end

---@param label kprof.Inline
---@param link_of fun(rule: table): string?
---@return string # The label as HTML, with its code face and links.
function common.styled(label, link_of)
  local out = {}
  for i, run in ipairs(label) do
    local link = run.rule and link_of(run.rule)
    out[i] = (run.code and "<code>%s</code>" or "%s"):format(text.html(run.text))
    if link then out[i] = ('<a href="%s">%s</a>'):format(link, out[i]) end
  end
  return table.concat(out)
end

---@param part number
---@param whole number
---@param decimals? integer
---@return string # The percentage as a number for CSS or SVG.
function common.place(part, whole, decimals)
  local digits = ("%." .. (decimals or 2) .. "f"):format(whole > 0 and 100 * (part / whole) or 0)
  return (digits:gsub("%.?0+$", ""))
end

-- What has a colour of its own in pictures.css, and the other names that it goes by.
local MEANINGS = { kore_setup = "setup", z3 = "smt_startup", fallbacks = "fallback", proxy = "request",
  requests = "request", others = "other", idle = "other", unknown = "other" }
for name in ("booster intake stepping kore setup match apply condition hook llvm smt smt_startup gc fallback request "
  .. "client startup logging other"):gmatch("%S+") do
  MEANINGS[name], MEANINGS[phases.title(name):lower()] = name, name
end
local FREE_HUES = 8

-- "Kore, match" is a phase, and "Kore, other" and "Kore simplify" are Kore.
local function meaning_of(name)
  local first, rest = name:match("^([%w_]+),? (.+)")
  return MEANINGS[name] or MEANINGS[rest] ~= "other" and MEANINGS[rest] or MEANINGS[first]
end

---A colour's class for each name. Engines, phases and parts of the budget have the same in every picture, and no
---other name has theirs.
---@param names string[]
---@return table<string, string>
function common.colours(names)
  local colours, count = {}, 0
  for _, name in ipairs(names) do
    local meaning = meaning_of(name:lower())
    if not meaning and not colours[name] then meaning, count = count % FREE_HUES + 1, count + 1 end
    colours[name] = colours[name] or "hue-" .. meaning
  end
  return colours
end

---@param entries { [1]: string, [2]: string }[] A colour and its HTML.
---@return string
function common.legend(entries)
  local items = {}
  for i, entry in ipairs(entries) do items[i] = ('<li class="%s">%s</li>'):format(entry[1], entry[2]) end
  return '<ul class="legend">' .. table.concat(items) .. "</ul>\n"
end

---The legend of a picture whose groups have these names and colours; none for a single group.
---@param names string[]
---@param colours table<string, string>
---@return string
function common.group_legend(names, colours)
  local entries = {}
  for i = 1, math.min(#names, 12) do entries[i] = { colours[names[i]], common.escape(names[i]) } end
  return entries[2] and common.legend(entries) or ""
end

---A round step (1, 2 or 5 times a power of ten) that cuts `extent` into at most `count` parts.
---@param extent number
---@param count integer
---@return number
function common.step(extent, count)
  local least = math.max(extent / count, 1e-300)
  local power = 10 ^ math.floor(math.log(least, 10))
  for _, factor in ipairs { 1, 2, 5 } do
    if factor * power >= least then return factor * power end
  end
  return 10 * power
end

---A round figure without the zeros that only show precision.
---@param written string
---@return string
function common.round(written)
  return (written:gsub("(%.%d-)0+%f[%D]", "%1"):gsub("(%d)%.%f[^.%d]", "%1"))
end

---Marks at each multiple of `step` from `low` to `high`.
---@param class "x"|"y"
---@param write fun(value: number): string
---@return string
function common.axis(class, low, high, step, write)
  local marks, first = {}, math.ceil(low / step - 1e-9)
  for i = 0, math.min(math.floor(high / step + 1e-9) - first, 20) do
    local value = (first + i) * step
    marks[i + 1] = ('<span style="--at:%s">%s</span>'):format(common.place(value - low, high - low),
      common.escape(common.round(write(value))))
  end
  return ('<div class="axis %s" aria-hidden="true">%s</div>'):format(class, table.concat(marks))
end

---@param value number
---@param most number What fills the bar.
---@return string
function common.text_bar(value, most)
  if value <= 0 then return "" end
  local eighths = math.max(1, math.floor(8 * BAR_COLUMNS * (value / most) + 0.5))
  return ("█"):rep(eighths // 8) .. EIGHTHS[eighths % 8]
end

---@param share number From 0 to 1.
---@return string # One character of that height.
function common.level(share)
  return LEVELS[math.max(1, math.min(#LEVELS, math.ceil(share * #LEVELS - 1e-9)))]
end

return common
