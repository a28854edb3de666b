#!/usr/bin/env lua5.4
-- Compares the runs, collections and migrations in a window of an eventlog with `ghc-events show`:
--   tests/bench/timeline.lua FILE FROM-SECONDS TO-SECONDS
package.path = arg[0]:gsub("bench/[^/]*$", "?.lua;") .. package.path
local command = require "support.command"

local path, from, to = arg[1], tonumber(arg[2]), tonumber(arg[3])
assert(path and from and to, "usage: tests/bench/timeline.lua FILE FROM-SECONDS TO-SECONDS")

local function nanoseconds(seconds) return math.floor(seconds * 1e9 + 0.5) end
local first, last = nanoseconds(from), nanoseconds(to)

-- Each of theirs adds 1 under its description, and each of ours takes 1 away.
local balance, counts = {}, { running = 0, gc = 0, migration = 0 }
local function note(step, name, capability, thread, start, stop)
  local key = table.concat({ name, capability, thread, start, stop }, " ")
  balance[key], counts[name] = (balance[key] or 0) + step, counts[name] + math.max(step, 0)
end

local function note_stretch(name, capability, thread, start, stop)
  start, stop = math.max(start or stop, first), math.min(stop, last)
  if start < stop then note(1, name, capability, thread, start, stop) end
end

local since, shown = {}, command.shell("ghc-events show " .. command.quote(path)).out
for time, capability, event in shown:gmatch "\n *(%d+): cap (%d+): ([^\n]*)" do
  time = tonumber(time)
  if event:find "^running thread" or event == "starting GC" then
    since[capability] = time
  elseif event:find "^stopping thread" or event == "finished GC" then
    note_stretch(event == "finished GC" and "gc" or "running", capability, event:match "%d+" or "", since[capability],
      time)
  elseif event:find "^migrating thread" and time >= first and time < last then
    note(1, "migration", capability, event:match "%d+", time, time)
  end
end

for _, row in ipairs(command.tables("--script", "runtime", "--from", arg[2], "--to", arg[3], path).timeline) do
  if counts[row.name] then
    local start = nanoseconds(row.start_seconds)
    note(-1, row.name, row.track:match "%d+", row.thread ~= command.null and row.thread or "", start,
      start + nanoseconds(row.seconds))
  end
end

local differences = 0
for key, left in pairs(balance) do
  if left ~= 0 then print(left > 0 and "only ghc-events:" or "only kprof:", key) end
  differences = differences + math.abs(left)
end
print(("%d runs, %d stretches of GC, %d migrations; %d differ"):format(counts.running, counts.gc, counts.migration,
  differences))
os.exit(differences == 0)
