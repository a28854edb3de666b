-- Writes small GHC eventlogs of one capability. Times are seconds from the program's start.
local command = require "support.command"

local Eventlog = {}
Eventlog.__index = Eventlog

local TYPES = { run = 1, stop = 2, gc_start = 9, gc_end = 10, block = 18, message = 19, environment = 31,
  migrate = 4, wall_clock = 43, label = 44, live = 51, gc_statistics = 53, marker = 58, cost_centre = 161, census = 162,
  census_stack = 163, census_label = 164, sample = 167, profile = 168 }

-- `started` is the program's start in whole Unix seconds.
function Eventlog.new(started)
  local self = setmetatable({ "hdrbhetb" }, Eventlog)
  for _, type in pairs(TYPES) do self[#self + 1] = (">c4I2i2s4s4c4"):pack("etb", type, -1, "", "", "ete") end
  self[#self + 1] = "hetehdredatb"
  return self:event("block", 0, (">I4I8I2"):pack(0xFFFFFFFF, 0, 0))
    :event("wall_clock", 0, (">I4I8I4"):pack(0, started, 0))
end

function Eventlog:event(name, time, body)
  self[#self + 1] = (">I2I8s2"):pack(TYPES[name], math.floor(time * 1e9 + 0.5), body or "")
  return self
end

function Eventlog:pause(from, to, generation)
  return self:event("gc_start", from):event("gc_end", to):event("gc_statistics", to, (">I4I2"):pack(0, generation or 0))
end

-- `status` is GHC's number for why the thread stopped.
function Eventlog:run(thread, from, to, status)
  return self:event("run", from, (">I4"):pack(thread)):event("stop", to, (">I4I2"):pack(thread, status))
end

function Eventlog:frame(name, from, to)
  return self:event("message", from, "O" .. name):event("message", to, "C" .. name)
end

function Eventlog:save(name)
  return command.write(command.scratch(name), table.concat(self) .. "\xff\xff")
end

return Eventlog
