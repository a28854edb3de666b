-- What the engine calls: load scripts, start, finish, render.
local core = require "kprof.core"
local options = require "kprof.options"
local reports = require "kprof.reports"
local rows = require "kprof.rows"

local host = {}

---The reports that were asked for, in order.
---@type kprof.Report[]
local asked = {}
---@type kprof.Document?
local doc
---@type kprof.Tally
local requests
---@type kprof.Surroundings
local surroundings = { version = core.version }

-- The same input gives the same bytes, also from a script that samples.
math.randomseed(0)
-- Callbacks make much garbage beside data that stays, and in this mode only what is new is searched.
collectgarbage("generational", 20, 50)

---@param ... string
function host.set_arguments(...)
  if #reports.all > 0 then error({ usage = "a script's arguments must be set before it is loaded" }) end
  options.set_words { ... }
end

---@param format kprof.Format
function host.set_only_format(format)
  require("kprof").only_format = format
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
  requests = require("kprof.tally").new("kprof", { of = "request" })
end

---@return string? name of a report that cannot work from a saved profile
function host.needs_spans()
  return rows.map(rows.filter(reports.all, reports.needs_spans), "name")[1]
end

function host.finish()
  local profile = require("kprof.profile").get()
  local busy = rows.sum(requests, "seconds") or 0
  function profile.share_of(seconds) return seconds and busy > 0 and seconds / busy or 0 end
  require("kprof.format").tell_apart(rows.filter(core.rules(), "attempted"))
  surroundings.log = profile.inputs[1] and profile.inputs[1].name
  doc = require("kprof.document").new()
  if not (asked[1] and asked[1].spec.preface == false) then
    reports.write(reports.copies.preface or reports.use("preface"), doc, profile)
  end
  for _, report in ipairs(asked) do reports.write(report, doc, profile) end
  reports.write_findings()
  if rows.filter(asked, reports.writes)[2] then doc.most_lines = nil end -- one report's limit must not cut another
  surroundings.raised = rows.concat({}, table.unpack(rows.map(asked, "raised")))
end

---@param columns string
---@param colour "yes"|"no"
function host.set_terminal(columns, colour)
  surroundings.columns, surroundings.colour = math.tointeger(columns), colour == "yes"
end

---@param folder string
function host.set_project(folder)
  surroundings.project = folder
end

---@param format kprof.Format
---@param current_folder string?
---@return string
function host.render(format, current_folder)
  if not doc then host.finish() end
  surroundings.folder = current_folder
  return require("kprof.output").render(doc, format, surroundings)
end

---@return string
function host.failure()
  return table.concat(reports.failures, "\n")
end

---@return string
function host.help()
  local is_asked = rows.index(asked, "spec")
  local function has_help(report) return is_asked[report.spec] or report.declared[1] end
  local texts = rows.map(rows.filter(reports.all, has_help), reports.help)
  return "Script options stand after `--`, at the end of the command.\n\n" .. table.concat(texts, "\n")
end

---@return string
function host.list()
  local function line(name) return not name:find("/") and ("%-12s %s\n"):format(name, reports.use(name).about) end
  return table.concat(rows.map(core.reports(), line))
end

return host
