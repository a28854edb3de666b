-- The runtime report's timeline: each capability's runs and collections, with marks and the proof's requests.
local format = require "kprof.format"
local rows = require "kprof.rows"
local threads = require "reports.runtime.threads"

local MOST = { runs = 60000, markers = 10000, messages = 2000 } -- as many as the engine gives of one eventlog
local MARK_LANES = { migration = "migrations", marker = "markers", message = "messages" }

---@class kprof.runtime.Detail a run, a collection or a mark
---@field file string
---@field track string?
---@field name string
---@field from number seconds from the program's start
---@field seconds number
---@field thread string?
---@field command string? the thread's label
---@field reason string?

local function parse_details(row, details)
  local function given(text) return text ~= "" and text or nil end
  for from, length, thread, name, track, label, reason in row.stack:gmatch(("([^\t]*)\t"):rep(6) .. "([^\n]*)\n") do
    details[#details + 1] = { file = row.file, from = from / 1e9, seconds = length / 1e9, name = name,
      thread = thread ~= "0" and thread or nil, track = given(track), command = given(label), reason = given(reason) }
  end
end

-- A zoom takes its details from the spans themselves, so that it works past the engine's budget too.
local function collect_zoomed(report, first, last)
  local details, run_start = {}, 0
  report:on_span({ "counter", source = "eventlog", name = "elapsed" }, function(span) run_start = span.start end)
  report:on_span({ "activity", "gc", "marker", source = "eventlog" }, function(span)
    local start = span.start - run_start
    local from, to = math.max(start, first), math.min(start + span.raw_seconds, last)
    if from <= to and span.name ~= "idle" and #details <= MOST.runs then
      details[#details + 1] = { file = span.file, track = span.track, name = span.name, from = from,
        seconds = to - from, thread = span.thread, command = span.command,
        reason = span.kind == "gc" and span.number >= 0 and "generation " .. span.number or span.reason }
    end
  end)
  return details
end

local function label_of(detail)
  local thread = detail.thread and "thread " .. detail.thread
    .. (detail.command and " (" .. detail.command .. ")" or "")
  if detail.name == "running" then
    return (thread or "running") .. (detail.reason and ", then " .. detail.reason or "")
  end
  if detail.name == "migration" then return ("%s from %s %s"):format(thread, detail.track, detail.reason) end
  if MARK_LANES[detail.name] then return (detail.reason or "") .. (thread and ", by " .. thread or "") end
  return detail.reason
end

-- Where each eventlog starts on the axis, and the Unix time of its zero. Runs far apart in time each start at 0.
local function place(starts)
  local offsets, first, last = {}, math.huge, 0
  for _, run in ipairs(starts) do
    first, last = math.min(first, run.start or 0), math.max(last, run.start or 0)
  end
  local together = first > 0 and last - first <= 10 * (rows.sum(starts, "max_weight") or 0)
  for _, run in ipairs(starts) do offsets[run.file] = together and run.start - first or 0 end
  return offsets, together and first
end

---Declares what the timeline needs.
---@param report kprof.Report
---@param counter_tally fun(module: string, by: string[], limit: integer?): kprof.Tally
---@return fun(doc: kprof.Document, profile: kprof.Profile, lanes: string[], lane_of: function)
return function(report, counter_tally)
  local options = report.options
  local zoomed = (options.zoom_from or options.zoom_to)
    and collect_zoomed(report, options.zoom_from or 0, options.zoom_to or math.huge)
  -- `number` is the slice's start in nanoseconds.
  local slices = counter_tally("timeline", { "file", "track", "name", "number" }, 500000)
  local held = counter_tally("detail", { "file", "name", "stack" })
  local starts = report:tally { of = "counter", where = { module = "runtime", name = "elapsed", source = "eventlog" },
    by = { "file", "start" }, measure = { "weight" } }
  local requests = report:tally { of = "request", each = true, keep = "seconds", limit = 2000,
    by = { "file", "request", "method", "start" } }

  -- The details, and how many of each sort are left out. The budgets hold for all eventlogs together.
  local function details_of()
    if zoomed then return zoomed, { runs = #zoomed > MOST.runs and #zoomed or nil } end
    local details, left_out = {}, {}
    if held:missing() then return details, { runs = 0 } end
    for _, sort in ipairs(rows.group(held, { "name" }, { "sum_weight" })) do
      left_out[sort.name] = sort.sum_weight > MOST[sort.name] and sort.sum_weight or nil
      for _, row in ipairs(left_out[sort.name] and {} or sort.parts) do parse_details(row, details) end
    end
    return details, left_out
  end

  local function spans_of(details, whole, lane_of)
    local offsets, epoch = place(starts:missing() and {} or starts:rows())
    local spans, from, to = {}, math.huge, -math.huge
    local function add(row, lane, start, seconds, label, busy)
      start = start + (offsets[row.file] or 0)
      spans[#spans + 1] = { lane = lane, group = row.name, from = start, to = start + seconds, label = label,
        busy = busy }
      from, to = math.min(from, start), math.max(to, start + seconds)
    end
    for _, row in ipairs(whole and {} or slices:rows()) do
      add(row, lane_of(row), row.number / 1e9, row.raw_seconds / row.count, nil, row.mean_weight)
    end
    for _, row in ipairs(details) do
      if whole or row.name == "marker" or row.name == "message" then
        add(row, MARK_LANES[row.name] or lane_of(row), row.from, row.seconds, label_of(row))
      end
    end
    local placed = epoch and not requests:missing() and requests:rows() or {}
    local several = #rows.group(placed, { "file" }) > 1
    for _, row in ipairs(placed) do
      local start = (row.start or -math.huge) - epoch
      local first, last = math.max(start, from), math.min(start + (row.raw_seconds or 0), to)
      if first < last then
        table.insert(spans, { lane = several and row.file:match "[^/]*$" or "requests", group = "request", from = first,
          to = last, label = ("%s %s"):format(row.method or "request", row.request or "") })
      end
    end
    return spans
  end

  local function caveats(left_out)
    local parts = {}
    if left_out.runs and slices:rows()[1] then
      local slice = slices:rows()[1]
      parts[1] = { "Single runs do not fit the page, so each slice of ",
        format.seconds(slice.raw_seconds / slice.count), " is an average. ",
        format.code "--from", " and ", format.code "--to", " give the detail of a part, and ",
        format.code "kprof export --to trace --of activity", " that of the whole. " }
    end
    for _, sort in ipairs { "marker", "message" } do
      local count = left_out[sort .. "s"]
      if count then parts[#parts + 1] = { format.count(count, sort), " are too many to draw at once. " } end
    end
    return parts
  end

  return function(doc, profile, lanes, lane_of)
    local function draw(into)
      local details, left_out = details_of()
      into:picture(threads, { title = { "Timeline", zoomed and (" from %g s on"):format(options.zoom_from or 0) or "",
        "; gaps are idle" },
        lanes = lanes, spans = spans_of(details, not left_out.runs, lane_of), remark = caveats(left_out) })
    end
    local is_part = zoomed or (profile.narrowed or ""):find "%-%-from " or (profile.narrowed or ""):find "%-%-to "
    if report.quiet and not is_part then return doc:html_only(draw) end
    draw(doc)
    local details, left_out = details_of()
    if not is_part or left_out.runs then return end
    local function or_none(field) return function(row) return not row[field] and format.none or nil end end
    doc:table { id = "timeline", rows = rows.sort(details, "from", "track", "name"), top = 30, columns = {
      { "start_seconds", title = "at", value = "from", format = function(at) return ("%.6f s"):format(at) end },
      { "track", title = "on", value = function(row) return row.track and lane_of(row) end, show = or_none "track" },
      { "name", title = "what" }, "seconds", { "thread", show = or_none "thread" },
      { "label", value = "command", show = or_none "command" }, { "reason", show = or_none "reason" },
    } }
  end
end
