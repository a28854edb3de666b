-- Report objects, and the scripts that make them.
local core = require "kprof.core"
local format = require "kprof.format"
local options = require "kprof.options"
local selector = require "kprof.selector"
local Tally = require "kprof.tally"

---@class kprof.ReportSpec
---@field name string
---@field about string?
---@field options kprof.Option[]?
---@field preface boolean? false if it describes the input itself
---@field from_tallies boolean? its callbacks only feed tallies, so it works from a saved profile too

---@class kprof.Report
---@field name string
---@field about string
---@field options table<string, any> the values
---@field package spec kprof.ReportSpec
---@field package sections (kprof.Report|fun(doc: kprof.Document, profile: kprof.Profile))[]
---@field package tallies kprof.Tally[]
---@field package has_callbacks boolean?
local Report = {}
Report.__index = Report

local reports = {}

---Every report that was made, asked for or not.
---@type kprof.Report[]
reports.all = {}

---@type string[]
reports.failures = {}

---@type table<string, kprof.Report|false> false while it loads
local shipped = {}

---@param report kprof.Report
---@param spec kprof.TallySpec
---@param of_baseline boolean
---@return kprof.Tally
local function declare(report, spec, of_baseline)
  -- A changed copy of a script may run beside the original, and must not feed the same tally.
  local namesakes = 0
  for _, other in ipairs(reports.all) do
    if other == report then break end
    if other.name == report.name then namesakes = namesakes + 1 end
  end
  local tally = Tally.new(namesakes > 0 and report.name .. "#" .. namesakes or report.name, spec, of_baseline)
  report.tallies[#report.tallies + 1] = tally
  return tally
end

---@param spec kprof.ReportSpec
---@return kprof.Report
function reports.new(spec)
  if type(spec) ~= "table" or type(spec.name) ~= "string" then error("a report needs a name", 2) end
  local report = { name = spec.name, about = spec.about or "", spec = spec, sections = {}, tallies = {} }
  report.options = options.parse(spec.options or {})
  if core.compares() then
    report.baseline = { tally = function(_, declared) return declare(report, declared, true) end }
  end
  reports.all[#reports.all + 1] = report
  return setmetatable(report, Report)
end

---@return table globals of a script's own
local function new_globals()
  return setmetatable({}, { __index = _G })
end

---@param name string
---@param chunk function
---@return kprof.Report
local function run(name, chunk)
  local report = chunk()
  if getmetatable(report) ~= Report then error(name .. ": a script must end with `return report`", 0) end
  return report
end

---@param name string for messages
---@param source string
---@return kprof.Report
function reports.load(name, source)
  local code = source:gsub("^\xEF\xBB\xBF", ""):gsub("^#!", "--", 1)
  local chunk, problem = load(code, "@" .. name, "t", new_globals())
  return run(name, chunk or error(problem, 0))
end

---A shipped report, loaded once. It gathers its data, but writes nothing unless it is included or asked for.
---@param name string
---@return kprof.Report
function reports.use(name)
  name = name:gsub("%.lua$", "")
  if shipped[name] == false then error(("the report '%s' uses itself"):format(name), 2) end
  if not shipped[name] then
    local chunk = core.shipped(name, new_globals()) or error(("no shipped report is called '%s'"):format(name), 2)
    shipped[name] = false
    shipped[name] = run(name, chunk)
  end
  return shipped[name] --[[@as kprof.Report]]
end

---@param report kprof.Report
---@param event "end"|"start"|"line"
---@param filter table
---@param callback function
local function subscribe(report, event, filter, callback)
  if type(callback) ~= "function" then error("the last argument must be a function", 3) end
  local done, problem = pcall(core.subscribe, event, filter, callback)
  if not done then error(problem, 3) end
  report.has_callbacks = true
end

---@param spans kprof.Kinds|kprof.Where
---@return table
local function chosen(spans)
  if type(spans) ~= "table" then spans = { tostring(spans) } end
  return (selector.compile(#spans > 0 and spans or "all", spans))
end

---@param spans kprof.Kinds|kprof.Where kinds, and in a table also the values that fields must have
---@param callback fun(span: kprof.Span)
function Report:on_span(spans, callback)
  subscribe(self, "end", chosen(spans), callback)
end

---@param spans kprof.Kinds|kprof.Where
---@param callback fun(span: kprof.Span)
function Report:on_span_start(spans, callback)
  subscribe(self, "start", chosen(spans), callback)
end

---@param filter string|{ [integer]: string, contains: string? } words of the context, and text of the message
---@param callback fun(line: kprof.Line)
function Report:on_line(filter, callback)
  subscribe(self, "line", type(filter) == "table" and filter or { filter }, callback)
end

---@param callback fun(doc: kprof.Document, profile: kprof.Profile)
function Report:on_finish(callback)
  if type(callback) ~= "function" then error("on_finish takes a function", 2) end
  self.sections[#self.sections + 1] = callback
end

---@param spec kprof.TallySpec
---@return kprof.Tally
function Report:tally(spec)
  return declare(self, spec, false)
end

---Fails the run, whose output is still written.
---@param text kprof.Part
function Report:fail(text) -- luacheck: ignore self
  reports.failures[#reports.failures + 1] = tostring(format.join(text))
end

---Has a shipped report write its sections in this place.
---@param name string
---@return kprof.Report
function Report:include(name)
  self.sections[#self.sections + 1] = reports.use(name)
  return self.sections[#self.sections] --[[@as kprof.Report]]
end

---@param report kprof.Report
---@return string? problem if a saved profile was read that cannot fill the report's sections
function reports.unsaved(report)
  for _, tally in ipairs(#report.sections > 0 and report.tallies or {}) do
    if tally:missing() then
      return ("a saved profile lacks the tallies of '%s': save it again with that script, or give the log"):format(
        report.name)
    end
  end
end

---@param report kprof.Report
---@param doc kprof.Document
---@param profile kprof.Profile
---@param written table<kprof.Report, boolean> each report writes once, however often it is asked for
function reports.write(report, doc, profile, written)
  if written[report] then return end
  written[report] = true
  local problem = reports.unsaved(report)
  if problem then return doc:note("Left out, because ", problem, ".") end
  for _, section in ipairs(report.sections) do
    if type(section) == "function" then
      section(doc, profile)
    else
      reports.write(section, doc, profile, written)
    end
  end
end

---@param report kprof.Report
---@return boolean
function reports.needs_spans(report)
  return report.has_callbacks == true and not report.spec.from_tallies
end

---@param report kprof.Report
---@return string
function reports.help(report)
  local lines = options.describe(report.spec.options or {})
  table.insert(lines, 1, report.name .. ": " .. report.about)
  return table.concat(lines, "\n") .. "\n"
end

return reports
