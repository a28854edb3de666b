-- The instructions of the hottest code, with each one's share and the source lines between them.
local events = require "reports.symbols.events"
local format = require "kprof.format"
local rows = require "kprof.rows"

local report = require("kprof").report {
  name = "annotation",
  about = "The instructions of perf's hottest symbols, between their source lines",
  top = 20,
}

-- Unless --top is 0, a listing has only this many instructions around each of the hottest.
local CONTEXT = 2
-- Beside other reports, only routines with this share of all samples, or that were asked for, are listed.
local NOTABLE = 0.05
local LONGEST_LINE = 110

-- `line` is the address where the routine starts, `module` its program, and `reason` the instruction.
-- `matched` says that --annotate chose it.
local instructions = report:tally {
  of = "instruction", by = { "event", "module", "line", "name", "address", "reason", "location", "matched" },
  measure = { "weight", "period" }, limit = 200000,
}
local samples = events.tally(report, {})

-- A program chooses these paths, so nothing but source code may get into a report.
local ENDINGS = { hs = 1, lhs = 1, hsc = 1, cmm = 1, c = 1, h = 1, cc = 1, cpp = 1, hpp = 1, rs = 1, go = 1, S = 1 }
local files = {}

local function source_at(location)
  local path, number = (location or ""):match "^(%Z+):(%d+)$"
  if not (io and path and ENDINGS[path:match "%.(%a+)$"]) then return nil end
  if not files[path] then
    local file <close> = io.open(path, "rb")
    files[path] = {}
    for line in (file and file:read(1 << 24) or ""):gmatch "([^\n]*)\n?" do table.insert(files[path], line) end
  end
  local line = files[path][tonumber(number)]
  return line and line:sub(1, 1000):match "^%s*(.*%S)"
end

local function short(location)
  return location and location:match "[^/]*$"
end

-- Code without a symbol is named by a line, and its routine by its hottest.
local function name_of(routine)
  local name, hottest = routine.parts[1].name, rows.max(routine.parts, "weight")
  local module = name:match "^(.*)%[.*:%d+%]$"
  return module and hottest.location and ("%s[%s]"):format(module, short(hottest.location)) or name
end

local function routines()
  local all = instructions:rows()
  for _, row in ipairs(all) do
    row.count = math.tointeger(row.sum_weight)
    row.weight = events.weight(row)
  end
  local wholes = rows.index(events.split(samples), "event")
  local found = rows.group(all, { "module", "line", "name", "matched", event = events.name }, { "count", "weight" })
  for _, routine in ipairs(found) do
    local whole = wholes[routine.event][1].weight
    routine.name, routine.share = name_of(routine), routine.weight / whole
    routine.parts = rows.sort(routine.parts, "address")
    for _, row in ipairs(routine.parts) do
      row.name, row.event = routine.name, routine.event
      row.share, row.total_share = row.weight / routine.weight, row.weight / whole
    end
  end
  return found
end

local function listing(routine)
  local shown, lines, location = {}, {}, nil
  for place, row in ipairs(routine.parts) do row.place, shown[place] = place, report.options.top == 0 end
  for _, row in ipairs(rows.first(rows.sort(routine.parts, "-weight"), report.options.top)) do
    for place = row.place - CONTEXT, row.weight > 0 and row.place + CONTEXT or 0 do shown[place] = true end
  end
  for place, row in ipairs(routine.parts) do
    if shown[place] and row.location ~= location then
      location = row.location
      lines[#lines + 1] = ("%8s%s  %s"):format("", short(location) or "(no line)", source_at(location) or "")
    end
    if shown[place] then
      local share = row.weight > 0 and ("%.2f%%"):format(100 * row.share) or ""
      lines[#lines + 1] = ("%7s   %x  %s"):format(share, row.address, row.reason or "")
    elseif place == 1 or shown[place - 1] then
      lines[#lines + 1] = ("%10s…"):format ""
    end
  end
  local function cut(line) return #line > LONGEST_LINE and line:sub(1, LONGEST_LINE) .. "…" or line end
  return table.concat(rows.map(lines, cut), "\n")
end

local function write_listings(doc, listed)
  doc:heading("Hot instructions")
  doc:text("Shares are of the routine. A sample often lands just after the instruction that took the time. ",
    "In Haskell code, info tables lie between the instructions and read as odd ones without samples. ",
    format.code "--annotate TEXT", " picks other symbols.")
  for _, routine in ipairs(listed) do
    doc:heading({ format.code(routine.name), " in ", format.code(short(routine.module)) }, 3)
    doc:text(format.count(routine.count, "sample"), ", ", format.percent(routine.share), " of ",
      routine.event == "samples" and "all" or format.code(routine.event), ".")
    doc:code(listing(routine))
  end
end

report:on_finish(function(doc)
  local found = instructions:missing() and {} or routines()
  if not found[1] then
    return report.quiet or doc:text("No instructions. Give kprof perf.data, or the output of ",
      format.code "perf script", ", on a machine that has binutils and the sampled program.")
  end
  local function is_listed(routine) return routine.share >= NOTABLE or routine.matched or not report.quiet end
  local listed = rows.filter(found, is_listed)
  if listed[1] then write_listings(doc, listed) end
  doc:table {
    id = "instructions", hidden = true, rows = rows.concat(table.unpack(rows.map(found, "parts"))),
    columns = { "name", { "address", value = function(row) return ("%x"):format(row.address) end },
      { "instruction", value = "reason" }, { "samples", value = "count" }, "share", "total_share", "location",
      { "source", value = function(row) return source_at(row.location) end }, "event",
      { "program", value = "module" } },
  }
end)

return report
