-- The whole profile: what kprof writes when it is given no script. Its Markdown is the first tab alone.
local kprof = require "kprof"
local format = require "kprof.format"

local report = kprof.report {
  name = "profile",
  about = "The whole profile: a summary, and most of the other reports",
  options = {
    { "all", type = "boolean", about = "every section in Markdown and text too" },
    { "brief", type = "boolean", about = "gather only what the short Markdown shows; kprof sets it for that format" },
  },
  preface = false,
}

local MOST_LINES = 70
local TABS = {
  { "KCFG", "edges" },
  { "Time", "budget", "time", "flame" },
  { "Kore", "fallbacks", "savings" },
  { "Rules", "rules", "lemmas", "why", "details" },
  { "Evaluation", "smt", "llvm", "caches", "terms", "loops" },
  { "Requests", "timeline", "requests" },
}

-- These raise no finding, and say nothing without a server's log.
local DETAIL = {
  time = true, flame = true, why = true, details = true, caches = true, timeline = true, requests = true,
}
local brief = report.options.brief and not report.options.all

local function open_tab(name)
  report:on_finish(function(doc) doc:tab(name) end)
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
for _, tab in ipairs(TABS) do
  open_tab(tab[1])
  for i = 2, #tab do
    if not (brief and DETAIL[tab[i]]) then report:include_more(tab[i]) end
  end
end
open_tab("Haskell")
report:include_more("haskell")
report:on_finish(shorten)

open_tab("Summary")
report:on_finish(function(doc) doc:heading("About this profile") end)
report:include("preface")

return report
