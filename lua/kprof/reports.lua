-- Report objects, and the scripts that make them.
local compat = require "kprof.compat"
local core = require "kprof.core"
local format = require "kprof.format"
local options = require "kprof.options"
local rows = require "kprof.rows"
local selector = require "kprof.selector"
local Tally = require "kprof.tally"

---@class kprof.ReportSpec
---@field name string
---@field about string?
---@field options kprof.Option[]?
---@field top integer? gives it the option --top, with this default, for its tables
---@field preface boolean? false if it describes the input itself
---@field from_tallies boolean? its callbacks only feed tallies, so it works from a saved profile too

---@class kprof.Finding docs/lua-api.md explains the fields
---@field kind string
---@field [string] any

---@class kprof.Report
---@field name string
---@field about string
---@field options table<string, any> the values
---@field baseline { tally: function }? declares tallies on the profile to compare with
---@field package spec kprof.ReportSpec
---@field package sections (kprof.Report|fun(doc: kprof.Document, profile: kprof.Profile))[]
---@field package tallies kprof.Tally[]
---@field package raised kprof.Finding[]
---@field package has_callbacks boolean?
---@field package write_now function? has it written where `include_more` put it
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
---@type table<string, kprof.Report> the user's, by name
local copies = {}
reports.copies = copies
---@type table<kprof.Report, boolean> each report writes once, however often it is asked for
local written = {}
---@type fun()[] what waits for all findings, last first
local waiting = {}

local NOT_SAVED = {}

-- Where a saved profile lacks a tally, the section ends as soon as it asks for the rows, which would look like none.
---@param report kprof.Report
---@param section fun(doc: kprof.Document, profile: kprof.Profile)
---@param doc kprof.Document
---@param profile kprof.Profile
local function write_section(report, section, doc, profile)
  doc.top = report.spec.top and report.options.top
  doc.lossy = #rows.filter(report.tallies, function(tally) return not tally:missing() and tally:rest() end) > 0
  local missing = rows.filter(report.tallies, Tally.missing)
  if not missing[1] then return section(doc, profile) end
  for _, tally in ipairs(missing) do tally.each = function() error(NOT_SAVED) end end
  local done, problem = pcall(section, doc, profile)
  for _, tally in ipairs(missing) do tally.each = nil end
  if not done and problem ~= NOT_SAVED then error(problem, 0) end
  if done then return end
  doc:note("Not saved: the profile lacks a tally that ", format.code(report.name), " needs here. ",
    "Give the log, or save it again with that script.")
end

---What a report raises. If it has not been written, it writes to a document that nobody sees.
---@param report kprof.Report
---@param profile kprof.Profile
---@return kprof.Finding[]
local function findings_of(report, profile)
  if report.write_now then report.write_now() end
  reports.write(report, require("kprof.document").unseen(), profile, true)
  return report.raised
end

---@param report kprof.Report
---@param spec kprof.TallySpec
---@param of_baseline boolean
---@return kprof.Tally
local function declare(report, spec, of_baseline)
  -- A changed copy of a script may run beside the original, and must not feed the same tally.
  local namesakes = #rows.filter(rows.first(reports.all, report.place), "name", report.name) - 1
  local tally = Tally.new(namesakes > 0 and report.name .. "#" .. namesakes or report.name, spec, of_baseline)
  report.tallies[#report.tallies + 1] = tally
  return tally
end

---@param spec kprof.ReportSpec
---@return kprof.Report
function reports.new(spec)
  if type(spec) ~= "table" or type(spec.name) ~= "string" then error("a report needs a name", 2) end
  local report = { name = spec.name, about = spec.about or "", spec = spec, sections = {}, tallies = {}, raised = {} }
  local top = spec.top and { "top", default = spec.top, about = "rows to show; 0 for all" }
  report.declared = rows.concat(spec.options or {}, { top })
  report.options = options.parse(report.declared)
  report.raise_own = compat.link_findings(report, findings_of)
  if core.compares() then
    report.baseline = { tally = function(_, declared) return declare(report, declared, true) end }
  end
  report.place, reports.all[#reports.all + 1] = #reports.all + 1, report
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
  local report = run(name, chunk or error(problem, 0))
  copies[report.name] = report
  return report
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

---A heading and what each function writes under it, unless no server's log was read.
---@param title kprof.Part
---@param ... fun(doc: kprof.Document, profile: kprof.Profile)
function Report:section(title, ...)
  for _, write in ipairs { function(doc) doc:heading(title) end, ... } do
    self:on_finish(function(doc, profile) return profile.requests > 0 and write(doc, profile) end)
  end
end

---Like `on_finish`, but called after all other reports, with what they and the shipped `sources` have raised.
---@param sources string[]
---@param callback fun(doc: kprof.Document, profile: kprof.Profile, findings: kprof.Finding[])
function Report:on_findings(sources, callback)
  local consulted = rows.map(sources, reports.use)
  local function write(doc, profile)
    for _, source in ipairs(consulted) do findings_of(copies[source.name] or source, profile) end
    local standing = rows.filter(reports.all, function(other)
      return other ~= shipped[other.name] or (copies[other.name] or other) == other
    end)
    for _, other in ipairs(rows.filter(standing, "ran")) do other.raise_own(profile) end
    callback(doc, profile, rows.concat(table.unpack(rows.map(standing, "raised"))))
  end
  self:on_finish(function(doc, profile)
    local fill = doc:reserve()
    table.insert(waiting, 1, function() fill(function() write_section(self, write, doc, profile) end) end)
  end)
end

---@param finding kprof.Finding
function Report:finding(finding)
  if type(finding) ~= "table" or type(finding.kind) ~= "string" then error("a finding needs a `kind`", 2) end
  local sentences = rows.map({ "cost", "cause", "remedy" }, function(name) return finding[name] end)
  for i = #sentences, 2, -1 do table.insert(sentences, i, " ") end
  finding.text = format.join(finding.text or sentences)
  finding.title = finding.title or finding.kind:gsub("_", " "):gsub("^%l", string.upper)
  finding.location = finding.location or finding.rule and finding.rule.location
  self.raised[#self.raised + 1] = finding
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

---Has a shipped report, or the user's report of that name, write its sections in this place.
---@param name string
---@return kprof.Report
function Report:include(name)
  self.sections[#self.sections + 1] = reports.use(name)
  return self.sections[#self.sections] --[[@as kprof.Report]]
end

---Like `include`, but through `doc:more`: in a short document it is written only if a format or the findings need it.
---@param name string
function Report:include_more(name)
  local used = reports.use(name)
  self:on_finish(function(doc, profile)
    local other = copies[name] or used
    other.write_now = doc:more(function(more) reports.write(other, more, profile) end)
  end)
end

---@param report kprof.Report
---@param doc kprof.Document
---@param profile kprof.Profile
---@param unseen boolean? the document is not the output
function reports.write(report, doc, profile, unseen)
  if written[report] or unseen and report.ran then return end
  written[report], report.ran = not unseen, true
  for _, section in ipairs(report.sections) do
    if type(section) == "function" then
      write_section(report, section, doc, profile)
    else
      reports.write(section.name ~= report.name and copies[section.name] or section, doc, profile, unseen)
    end
  end
end

function reports.write_findings()
  for _, write in ipairs(waiting) do write() end
end

---@param report kprof.Report
---@return boolean writes false for one that only gathers, as for saving
function reports.writes(report)
  return report.sections[1] ~= nil
end

---@param report kprof.Report
---@return boolean
function reports.needs_spans(report)
  return report.has_callbacks == true and not report.spec.from_tallies
end

---@param report kprof.Report
---@return string
function reports.help(report)
  local lines = options.describe(report.declared)
  table.insert(lines, 1, report.name .. ": " .. report.about)
  return table.concat(lines, "\n") .. "\n"
end

return reports
