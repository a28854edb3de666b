-- What the engine calls: load scripts, start, finish, render.
local core = require "kprof.core"
local options = require "kprof.options"
local reports = require "kprof.reports"

local host = {}

---The reports that were asked for, in order.
---@type kprof.Report[]
local asked = {}
---@type kprof.Document?
local doc

-- The same input gives the same bytes, also from a script that samples.
math.randomseed(0)

---@param ... string
function host.set_arguments(...)
  if #reports.all > 0 then error({ usage = "a script's arguments must be set before it is loaded" }) end
  options.set_words { ... }
end

---@param name string
---@param source string
function host.load_text(name, source)
  asked[#asked + 1] = reports.load(name, source)
end

---@param name string
function host.load_shipped(name)
  if not core.shipped(name:gsub("%.lua$", ""), {}) then
    error({ usage = ("'%s' is neither a file nor a shipped report; 'kprof --list' describes those"):format(name) })
  end
  asked[#asked + 1] = reports.use(name)
end

function host.start()
  options.check()
end

---@return string? name of a report that cannot work from a saved profile
function host.needs_spans()
  for _, report in ipairs(reports.all) do
    if reports.needs_spans(report) then return report.name end
  end
end

function host.finish()
  local profile = require("kprof.profile").get()
  local written = {}
  doc = require("kprof.document").new()
  for _, report in ipairs(asked) do
    if reports.unsaved(report) then error({ input = reports.unsaved(report) }) end
  end
  if not (asked[1] and asked[1].spec.preface == false) then require("kprof.preface").write(doc, profile) end
  for _, report in ipairs(asked) do reports.write(report, doc, profile, written) end
end

---@param format "md"|"html"|"json"
---@return string
function host.render(format)
  if not doc then host.finish() end
  return require("kprof.output").render(doc, format)
end

---@return string
function host.failure()
  return table.concat(reports.failures, "\n")
end

---@return string
function host.help()
  local texts, is_asked = {}, {}
  for _, report in ipairs(asked) do is_asked[report] = true end
  for _, report in ipairs(reports.all) do
    if is_asked[report] or next(report.options) then texts[#texts + 1] = reports.help(report) end
  end
  return "Script options stand after `--`, at the end of the command.\n\n" .. table.concat(texts, "\n")
end

---@return string
function host.list()
  local lines = {}
  for _, name in ipairs(core.reports()) do
    lines[#lines + 1] = ("%-12s %s\n"):format(name, reports.use(name).about)
  end
  return table.concat(lines)
end

return host
