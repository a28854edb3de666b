-- The whole profile: what kprof writes when it is given no script. Its Markdown is the first tab alone.
local kprof = require "kprof"
local format = require "kprof.format"

local report = kprof.report {
  name = "profile",
  about = "The whole profile: a summary, and most of the other reports",
  options = { { "all", type = "boolean", about = "every section in Markdown and text too" } },
  preface = false,
}

local MOST_LINES = 70
-- These say nothing without a server's log, and with one the short document leaves them out.
local LOG_TABS = {
  { "Time", "budget", "time", "flame" },
  { "Kore", "fallbacks", "savings" },
  { "Rules", "rules", "lemmas", "why", "details" },
  { "Evaluation", "smt", "llvm", "caches", "terms", "loops" },
  { "Requests", "timeline", "requests" },
}

local IS_SHORT = { md = true, text = true, lint = true, sarif = true }

local function open_tab(name)
  report:on_finish(function(doc) doc:tab(name) end)
end

local function add_tab(name, ...)
  open_tab(name)
  for _, included in ipairs { ... } do report:include_more(included) end
end

local function shorten(doc, profile)
  if report.options.all then return end
  doc:shorten(MOST_LINES, {
    format.code("-- --all"), " gives every section whole, and ", format.code("-o report.html"), " a page. ",
    format.code("--list"), " names the reports that tell more",
    profile.requests > 0 and { ", such as ", format.code("--script budget") } or "", ".",
  })
end

kprof.use("proofs").quiet, kprof.use("edges").quiet = true, true

open_tab("Summary")
report:include("summary")
report:include("proofs")
report:include("findings")
-- Without a server's log the other tabs are the answer, so then they are cut to length in place of being left out.
report:on_finish(function(doc, profile) return profile.requests > 0 and shorten(doc, profile) end)
add_tab("KCFG", "edges")
-- An option that nobody has taken yet may be one of theirs.
if report.options.all or not IS_SHORT[kprof.only_format] or kprof.unread_option() then
  for _, tab in ipairs(LOG_TABS) do add_tab(table.unpack(tab)) end
end
add_tab("Haskell", "haskell")
report:on_finish(shorten)

open_tab("Summary")
report:on_finish(function(doc) doc:heading("About this profile") end)
report:include("preface")

return report
