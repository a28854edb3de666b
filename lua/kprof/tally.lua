-- Tallies: group-bys that the engine keeps and fills.
local core = require "kprof.core"
local rows = require "kprof.rows"
local selector = require "kprof.selector"

---@class kprof.TallySpec
---@field of kprof.Kinds? the spans that fill it, or "time"; without it the script feeds it
---@field name string? of a tally that the script feeds
---@field where kprof.Where?
---@field by string[]?
---@field measure string[]?
---@field example string[]?
---@field percentiles boolean?
---@field each boolean?
---@field limit integer?
---@field keep "count"|"seconds"|nil

---@class kprof.Tally
---@field private handle userdata
---@field private fed boolean
local Tally = {}
Tally.__index = Tally

local DEFAULT_LIMIT = 20000

local SPEC_FIELDS = {
  of = true, name = true, where = true, by = true, measure = true, example = true, percentiles = true, each = true,
  limit = true, keep = true,
}

---@param spec kprof.TallySpec
---@return integer
local function limit_of(spec)
  if spec.limit then return spec.limit end
  for _, key in ipairs(spec.each and {} or spec.by or {}) do
    if not core.fields[key] then return DEFAULT_LIMIT end
  end
  return 0
end

---@param spec kprof.TallySpec
---@return string? problem
local function check(spec)
  for field in pairs(spec) do
    if not SPEC_FIELDS[field] then return ("a tally has no option '%s'"):format(field) end
  end
  if (spec.of == nil) == (spec.name == nil) then
    return "a tally needs either `of`, the spans that fill it, or a `name`, if the script feeds it"
  elseif spec.keep ~= nil and spec.keep ~= "count" and spec.keep ~= "seconds" then
    return 'a tally\'s `keep` is "count" or "seconds"'
  elseif spec.limit ~= nil and (math.type(spec.limit) ~= "integer" or spec.limit < 0) then
    return "a tally's `limit` is a whole number"
  end
end

---@param owner string the report's name, which keeps the names of fed tallies apart
---@param spec kprof.TallySpec
---@param of_baseline boolean? whether it is a tally of the profile that this one is compared with
---@return kprof.Tally
function Tally.new(owner, spec, of_baseline)
  local problem = check(spec)
  if problem then error(problem, 3) end
  local own_time = spec.of == "time"
  local made, handle = pcall(core.tally, {
    fed = spec.name and owner .. "." .. spec.name,
    of_baseline = of_baseline,
    selector = selector.compile(own_time and "all" or spec.of, spec.where or {}),
    by = spec.by or {},
    measure = spec.measure or {},
    example = spec.example or {},
    limit = limit_of(spec),
    by_time = spec.keep == "seconds",
    own_time = own_time,
    each = spec.each,
    percentiles = spec.percentiles,
  })
  if not made then error(handle, 3) end
  return setmetatable({ handle = handle, fed = spec.name ~= nil }, Tally)
end

---Counts once in the row with these keys, adds the measures, and adds the span's time.
---@param values table<string, string|number|boolean|kprof.Rule>
---@param span kprof.Span?
function Tally:add(values, span)
  if not self.fed then error("the engine fills this tally; only one with a `name` can be fed", 2) end
  return core.add(self.handle, values, span)
end

---Goes through the rows, in the order their keys first came, without holding them all.
---@return fun(): kprof.Row?
function Tally:each()
  local position = 0
  return function()
    position = position + 1
    return core.row(self.handle, position)
  end
end

---@return kprof.Row[]
function Tally:rows()
  local all = {}
  for row in self:each() do all[#all + 1] = row end
  return all
end

---@param count integer
---@param field string? "count" unless given
---@return kprof.Row[] rows those with the largest `field`, largest first
function Tally:top(count, field)
  return rows.top(self, count, "-" .. (field or "count"))
end

---@return kprof.Row? rest the sum of the rows that were folded away to stay within the limit
function Tally:rest()
  return (core.row(self.handle, 0))
end

---@return boolean missing whether a saved profile was read that cannot give this tally
function Tally:missing()
  return (core.missing(self.handle))
end

---@return boolean partial whether a saved profile gave its rows, but not all their times
function Tally:partial()
  return (select(2, core.missing(self.handle)))
end

return Tally
