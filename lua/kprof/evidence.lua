-- Turns tallies' rows and examples into what a reader can check against the log.
local format = require "kprof.format"
local kprof = require "kprof"

local evidence = {}

local EXAMPLE_BYTES = 160
local FEW_TICKS = 8

---Rows that are told apart by `fields`, and the function that finds or starts the one for a source row.
---@param ... string fields
---@return table[] rows
---@return fun(source: table): table
function evidence.grouping(...)
  local fields, rows, root, NIL = { ... }, {}, {}, {}
  return rows, function(source)
    local node = root
    for _, field in ipairs(fields) do
      local key = source[field]
      if key == nil then key = NIL end
      node[key] = node[key] or {}
      node = node[key]
    end
    if not node.row then
      node.row = {}
      for _, field in ipairs(fields) do node.row[field] = source[field] end
      rows[#rows + 1] = node.row
    end
    return node.row
  end
end

---Adds to a column, which stays nil until there is something to add.
---@param row table
---@param column string
---@param amount number?
function evidence.add(row, column, amount)
  if amount then row[column] = (row[column] or 0) + amount end
end

---Keeps in `row[column]` the tally row that has the highest count.
---@param row table
---@param column string
---@param candidate kprof.Row
function evidence.keep_commonest(row, column, candidate)
  if not row[column] or candidate.count > row[column].count then row[column] = candidate end
end

---A logged message in K's notation, if it holds terms; else the message on one line.
---@param text string?
---@param most integer? bytes
---@return string?
function evidence.readable(text, most)
  if not text then return nil end
  most = most or EXAMPLE_BYTES
  local printed = text:find(":Sort", 1, true) or text:find('("', 1, true) or text:find("()", 1, true)
  if printed then -- Kore's messages have prose after the term too
    text = kprof.term(text):show(2 * most) or kprof.term(text:match("\\%a+%b{}%b()") or ""):show(2 * most) or text
  end
  text = text:gsub("%s+", " "):gsub("^ ", "")
  text = text:match("^{true #Equals ([^{}]*)}$") or text:match("^{([^{}]*) #Equals true}$") or text
  return tostring(format.shorten(text, most))
end

---The symbols that a message names by their Kore labels, as K writes them.
---@param text string?
---@return string[]
function evidence.symbols(text)
  local names, seen = {}, {}
  for label in (text or ""):gmatch("%f[%w]Lbl%S+") do
    local name = kprof.term(label:gsub(",$", "") .. "()"):head()
    if name and not seen[name] then names[#names + 1], seen[name] = name, true end
  end
  return names
end

---What shows why an attempt failed: the partial symbols for `definedness`, else its message.
---@param outcome string
---@param text string?
---@param most integer? bytes
---@return string?
function evidence.failure(outcome, text, most)
  local partial = outcome == "definedness" and table.concat(evidence.symbols(text), ", ") or ""
  return partial ~= "" and partial or evidence.readable(text, most)
end

---@param count integer
---@return string "once", or as "36 times"
function evidence.times(count)
  return count == 1 and "once" or format.count(count, "time")
end

---@param names string[]
---@return kprof.Inline series of the names, as code
function evidence.series(names)
  local parts = {}
  for position, name in ipairs(names) do parts[position] = format.code(name) end
  return format.series(parts)
end

---A rule's name, and its location where that is not its name.
---@param rule kprof.Rule
---@return kprof.Inline
function evidence.cite(rule)
  if not rule.location or rule.location == rule.name then return format.rule(rule) end
  return format.join(rule, " (", format.location(rule.location), ")")
end

---Columns for the rule in `row.rule`: its name, and in JSON its key and location too.
---@param title string
---@param rest (string|table)[] the columns after those
---@return (string|table)[]
function evidence.rule_columns(title, rest)
  local function field(name)
    return function(row) return row.rule and row.rule[name] or format.none end
  end
  local function no_rule(row) return not row.rule and "(no rule)" or nil end
  local columns = {
    { "name", title = title, format = "rule", value = field "name", show = no_rule },
    { "key", hidden = true, value = field "key" },
    { "location", hidden = true, value = field "location" },
  }
  return table.move(rest, 1, #rest, #columns + 1, columns)
end

---A column for `row.line`, which names `row.file` too where the profile has several files.
---@param profile kprof.Profile
---@return table column
function evidence.line_column(profile)
  local several = #profile.inputs > 1 or (profile.inputs[1] or { files = 0 }).files > 1
  local function show(row)
    if not row.line then return format.none end
    return several and row.file and format.location(row.file .. ":" .. row.line) or tostring(row.line)
  end
  return { "line", title = "log line", show = show, align = "right" }
end

---A column of times from the log's clock, in which those of only a few ticks are marked as rough.
---@param profile kprof.Profile
---@param name string
---@param title string
---@param hidden boolean?
---@return table column
function evidence.time_column(profile, name, title, hidden)
  local function write(seconds) return format.seconds(seconds, seconds < FEW_TICKS * (profile.resolution or 0)) end
  return { name, title = title, format = write, align = "right", hidden = hidden }
end

---Says that something is not logged, and which of `profile.flags` would log it.
---@param profile kprof.Profile
---@param subject string as "Cache hits are"
---@param flag string
---@return kprof.Inline
function evidence.not_logged(profile, subject, flag)
  return format.join(subject, " not logged. Add ", format.code(profile.flags[flag]), ".")
end

---" (1.20 s)" with `words` after the time; nothing without a time.
---@param seconds number?
---@param words string?
---@return string
function evidence.cost(seconds, words)
  return seconds and seconds > 0 and (" (%s%s)"):format(format.seconds(seconds), words or "") or ""
end

return evidence
