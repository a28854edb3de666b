-- Heap profiles, from a .hp file or an eventlog: the bands over time, and which of them grow.
local format = require "kprof.format"
local rows = require "kprof.rows"

local report = require("kprof").report {
  name = "heap",
  about = "A heap profile's bands over time, and what grows",
  top = 15,
}

-- A band grows if its median rises by this share of the heap's peak, from the first third of the censuses to the last.
local GROWTH = 0.05
local FEWEST_CENSUSES = 3
local BANDS_DRAWN = 7

-- `number` is the census's time, in nanoseconds.
local censuses = report:tally {
  of = "band", by = { "file", "name", "number" }, measure = { "bytes" }, limit = 500000,
}

-- Unlike the mean, it ignores a short spike that is freed again.
local function median(values, first, last)
  return rows.median(table.move(values, first, last, 1, {}))
end

-- A band has a value for each of `times`, which is 0 where a census does not list it.
local function band_of(name, parts, times)
  local by_time, values, points = {}, {}, {}
  for _, part in ipairs(parts) do by_time[part.number] = part.mean_bytes end
  for i, time in ipairs(times) do
    values[i] = by_time[time] or 0
    points[i] = { time / 1e9, values[i], place = i }
  end
  local count, third, peak = #times, #times // 3, rows.max(points, function(point) return point[2] end)
  return {
    name = name, label = format.code(name), points = points, first_bytes = values[1], last_bytes = values[count],
    peak_bytes = peak[2], peak_seconds = peak[1], peak_place = peak.place,
    mean_bytes = rows.sum(parts, "mean_bytes") / count,
    growth_bytes = count >= FEWEST_CENSUSES and median(values, count - third + 1, count) - median(values, 1, third)
      or nil,
  }
end

local function profile_of(file)
  local totals = rows.sort(rows.group(file.parts, { "number" }, { "mean_bytes" }), "number")
  local times = rows.map(totals, "number")
  local whole = band_of("all", totals, times)
  local bands = rows.map(rows.group(file.parts, { "name" }), function(group)
    local band = band_of(group.name or "[none]", group.parts, times)
    band.file, band.share = file.file, band.mean_bytes / whole.mean_bytes
    band.grows = band.growth_bytes and band.growth_bytes >= GROWTH * whole.peak_bytes
    return band
  end)
  whole.label, whole.file, whole.censuses = "all", file.file, #times
  return whole, rows.sort(bands, "-peak_bytes", "name")
end

local function peak_sentence(whole, bands)
  local function at_peak(band) return band.points[whole.peak_place][2] end
  local largest = rows.first(rows.sort(rows.filter(bands, function(band) return at_peak(band) > 0 end),
    function(band) return -at_peak(band) end), 3)
  local function part(band) return { band.label, " ", format.percent(at_peak(band), whole.peak_bytes) } end
  return { "Its largest bands are then ", format.series(rows.map(largest, part)), ". " }
end

local function growth_sentence(whole, bands)
  if not whole.growth_bytes then return "That is too few to tell what grows." end
  local growing = rows.sort(rows.filter(bands, "grows"), "-growth_bytes")
  if not growing[1] then return "No large band keeps growing." end
  local function part(band) return { band.label, " by ", format.bytes(band.growth_bytes) } end
  return { "From the first third of the censuses to the last, these grow: ",
    format.series(rows.map(rows.first(growing, 5), part)), growing[6] and ", among others." or "." }
end

local function growth(band)
  if not band.growth_bytes then return format.none end
  return (band.growth_bytes < 0 and "−" or "+") .. format.bytes(math.abs(band.growth_bytes))
end

local COLUMNS = {
  { "name", title = "band", format = "code" }, { "peak_bytes", title = "peak" }, { "share", title = "mean share" },
  { "first_bytes", title = "first" }, { "last_bytes", title = "last" },
  { "growth_bytes", title = "growth", show = growth },
  { "grows", hidden = true }, { "mean_bytes", hidden = true }, { "peak_seconds", hidden = true },
  { "file", hidden = true },
}

report:on_finish(function(doc)
  local files, wholes, all_bands = censuses:missing() and {} or rows.group(censuses, { "file" }), {}, {}
  if not files[1] then
    return report.quiet or doc:text("No heap profile. Any build writes one under ", format.code "+RTS -hT",
      ", and a profiled build by cost centre under ", format.code "-hc", ".")
  end
  for i, file in ipairs(files) do
    local whole, bands = profile_of(file)
    wholes[i], all_bands = whole, rows.concat(all_bands, bands)
    doc:heading { "Heap profile", files[2] and { " of ", format.code(file.file) } or "" }
    doc:text("In ", format.count(whole.censuses, "census", "censuses"), " the live heap peaks at ",
      format.strong(format.bytes(whole.peak_bytes)), ", after ", format.seconds(whole.peak_seconds), ". ",
      peak_sentence(whole, bands), growth_sentence(whole, bands))
    doc:lines { title = "The largest bands", series = rows.concat({ whole }, rows.first(bands, BANDS_DRAWN)),
      x = "time", x_format = "seconds", format = "bytes", only = whole.censuses < FEWEST_CENSUSES and "html" or nil }
    doc:table { rows = bands, columns = COLUMNS, sort = "peak_bytes" }
  end
  doc:table { id = "heap", hidden = true, rows = wholes,
    columns = { "file", "censuses", "peak_bytes", "peak_seconds", "first_bytes", "last_bytes", "growth_bytes" } }
  doc:table { id = "heap_bands", hidden = true, rows = all_bands, columns = COLUMNS, sort = "peak_bytes" }
  doc:table { id = "heap_censuses", hidden = true, rows = censuses:rows(), columns = {
    "file", { "seconds", value = function(row) return row.number / 1e9 end }, "name", { "bytes", value = "mean_bytes" },
  } }
end)

return report
