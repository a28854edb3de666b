#!/usr/bin/env lua5.4
-- Compares kprof with `ghc-events show` (Debian: libghc-ghc-events-dev) on each eventlog given: first
-- the counts and times, then the speed and memory, which need hyperfine and GNU time.
--   lua5.4 tests/bench/eventlog.lua FILE.eventlog...
package.path = "tests/?.lua;" .. package.path
local cjson = require "cjson"
local command = require "support.command"

local function add(figures, name, amount)
  figures[name] = (figures[name] or 0) + amount
end

-- kprof unmangles the symbols in these frames' names, so they are compared as one.
local function pooled(name)
  return name:match("^:simplify:") or name
end

local function follow_message(figures, stack, text, time)
  local mark, name = text:match("^([OC])(:.*)")
  if mark == "O" then
    stack[#stack + 1] = { name = name, start = time }
  elseif mark == "C" and stack[1] then
    local frame, nested = table.remove(stack), false
    for _, outer in ipairs(stack) do nested = nested or outer.name == frame.name end
    add(figures, pooled(frame.name) .. " count", 1)
    add(figures, pooled(frame.name) .. " seconds", nested and 0 or time - frame.start)
  end
end

local function follow_capability(figures, capability, text, time)
  if text:find("^running thread") then
    capability.thread, capability.since = text:match("%d+"), time
  elseif text:find("^stopping thread") then
    add(figures, "running seconds", time - capability.since)
  elseif text == "starting GC" then
    capability.since = time
  elseif text == "finished GC" then
    capability.pause = time - capability.since
  elseif text:find("^GC stats") then
    local generation = text:match("generation %d+")
    add(figures, generation .. " collections", 1)
    add(figures, generation .. " seconds", capability.pause)
  end
end

-- A plain reading of the dump, which shares nothing with kprof's.
local function figures_of_ghc_events(path)
  local dump = command.scratch("dump")
  if command.shell(("ghc-events show %s >%s"):format(command.quote(path), dump)).status ~= 0 then return nil end
  local figures, capabilities, stacks, in_events = {}, {}, {}, false
  for line in io.lines(dump) do
    local stamp, text = line:match("^(%d+): (.*)")
    in_events = in_events or line == "Events:"
    if in_events and stamp then
      add(figures, "events", 1)
      if text:find("^cap no %d+, prof sample") then add(figures, "samples", 1) end
      local number, rest = text:match("^cap (%d+): (.*)")
      if number then
        capabilities[number] = capabilities[number] or {}
        follow_capability(figures, capabilities[number], rest, stamp / 1e9)
        local thread = capabilities[number].thread or number
        stacks[thread] = stacks[thread] or {}
        follow_message(figures, stacks[thread], rest, stamp / 1e9)
      end
    end
  end
  return figures
end

local function figures_of_kprof(path)
  local tables = command.tables(path)
  local figures = { events = command.sum(tables.events, "count") }
  for _, row in ipairs(tables.frames or {}) do
    add(figures, pooled(row.name) .. " count", row.count)
    add(figures, pooled(row.name) .. " seconds", row.seconds)
  end
  for _, row in ipairs(tables.gc or {}) do
    if row.generation ~= command.null then
      local generation = ("generation %d"):format(row.generation)
      figures[generation .. " collections"], figures[generation .. " seconds"] = row.collections, row.seconds
    end
  end
  figures.samples = command.sum(tables.cost_centres or {}, "ticks")
  figures["running seconds"] = command.sum(tables.capabilities or {}, "running_seconds")
  return figures
end

local function agrees(expected, actual)
  local same, count = true, 0
  for name, value in pairs(expected) do
    count = count + 1
    if math.abs((actual[name] or math.huge) - value) > 1e-7 then
      same = false
      print(("  %s: ghc-events %s, kprof %s"):format(name, value, actual[name]))
    end
  end
  print(("  %d events; %d figures %s"):format(expected.events, count, same and "agree" or "were compared"))
  return same
end

local function megabytes(line)
  return tonumber(command.shell("env time -f %M " .. line .. " >/dev/null").err:match("(%d+)%s*$")) * 1024 / 1e6
end

local function race(path)
  local lines, results = { "ghc-events show " .. command.quote(path), command.line(path) }, command.scratch("race")
  local run = command.shell(("hyperfine -N --runs 5 --export-json %s %s %s"):format(results, command.quote(lines[1]),
    command.quote(lines[2])))
  assert(run.status == 0, run.err)
  local theirs, ours = table.unpack(cjson.decode(command.read(results)).results)
  local function cpu(result) return result.user + result.system end
  print(("  ghc-events %.3f s, %.0f MB; kprof %.3f s, %.0f MB; %.1f times faster (%.1f by CPU time)"):format(
    theirs.median, megabytes(lines[1]), ours.median, megabytes(lines[2]), theirs.median / ours.median,
    cpu(theirs) / cpu(ours)))
end

assert(arg[1], "usage: tests/bench/eventlog.lua FILE.eventlog...")
assert(command.shell("command -v ghc-events").status == 0, "ghc-events is not installed")
local all_agree = true
for _, path in ipairs(arg) do
  print(path)
  local expected = figures_of_ghc_events(path)
  if expected then
    all_agree = agrees(expected, figures_of_kprof(path)) and all_agree
    race(path)
  else
    print("  ghc-events cannot read it")
  end
end
os.exit(all_agree, true)
