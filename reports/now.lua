-- Where each unfinished request is. `--follow` puts this first; on a log of a proof that was killed, it shows where.
local kprof = require "kprof"
local format = require "kprof.format"

local report = kprof.report { name = "now", about = "Where each unfinished request is when the log ends" }

local MOST_REQUESTS, MOST_FRAMES = 8, 8

local open, frames = {}, {}

local function frame_of(span)
  if span.kind == "call" then return { span.engine, " ", span.method or "call" } end
  if span.kind == "step" then return { "step ", span.number or "" } end
  if span.kind == "fallback" then return { "fallback (", span.cause, ")" } end
  if span.kind == "smt" then return "SMT query" end
  if span.kind == "rewrite" or span.kind == "function" or span.kind == "simplification" then return span.rule end
  return span.kind == "hook" and format.code(span.name) or span.kind
end

-- A span ends after those inside it, so a request's frames come innermost first.
report:on_span({ "call", "step", "fallback", "attempt", "hook", "condition", "smt", cut = true }, function(span)
  frames[span.serial] = frames[span.serial] or {}
  table.insert(frames[span.serial], frame_of(span))
end)

local function path_of(inside)
  local path = {}
  for position = #inside, 1, -1 do
    local from_root = #inside - position
    if from_root < MOST_FRAMES // 2 or position <= MOST_FRAMES // 2 then
      path[#path + 1] = { from_root > 0 and " › " or "", inside[position] }
    elseif position == MOST_FRAMES // 2 + 1 then
      path[#path + 1] = { " › (", #inside - MOST_FRAMES, " more)" }
    end
  end
  return #path > 0 and format.join(path) or format.none
end

report:on_span({ "request", cut = true }, function(span)
  table.insert(open, 1, {
    request = span.request, method = span.method, raw_seconds = span.raw_seconds, steps = span.steps,
    fallbacks = span.fallbacks, at = path_of(frames[span.serial] or {}),
  })
  frames[span.serial] = nil
end)

report:section("Now", function(doc)
  doc:table {
    id = "now", rows = open, top = MOST_REQUESTS,
    columns = {
      { "request", format = "code" }, "method", { "raw_seconds", title = "running for" }, "steps", "fallbacks", "at",
    },
    empty = "No request is running: the server waits for its client.",
  }
end)

return report
