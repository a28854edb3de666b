-- A model of the server that writes logs in which every span's true time is known.
local cjson = require "cjson"
local command = require "support.command"

local Server = {}
Server.__index = Server

-- `tick` is the clock's step; `plain` and `structured` are the logger's seconds for a byte.
function Server.new(settings)
  local server = setmetatable(settings or {}, Server)
  server.now, server.lines, server.truth = server.now or 0, {}, {}
  return server
end

function Server:work(phase, seconds)
  self.now = self.now + seconds
  self.truth[phase] = (self.truth[phase] or 0) + seconds
end

-- A context is written as "booster execute term=a rewrite=r detail".
function Server:log(context, message)
  local entries = { self.request and ('{"request":"%s"}'):format(self.request) or nil }
  for word in context:gmatch("%S+") do
    local key, value = word:match("^(.-)=(.*)$")
    entries[#entries + 1] = key and cjson.encode { [key] = value } or cjson.encode(word)
  end
  local seen = self.tick and self.now // self.tick * self.tick or self.now
  local stamp = self.untimed and "" or ('"timestamp":"%d",'):format(1800000000000000000 + math.floor(seen * 1e9 + 0.5))
  local body = cjson.encode(message or "")
  local line = ('{%s"context":[%s],"message":%s}'):format(stamp, table.concat(entries, ","), body)
  self.lines[#self.lines + 1] = line
  local large = type(message) == "table" and #body > 2000 and #body or 0
  self:work("logging", large * (self.structured or 0) + (#line - large) * (self.plain or 0))
end

function Server:begin(id)
  self.request = nil
  self:log("proxy", "Processing request " .. id)
  self.request = id
end

function Server:timing(method, time, kore_time, context)
  self:log(context or "proxy timing", { method = method, time = time, ["kore-time"] = kore_time })
end

function Server.term(bytes)
  return { tag = "DV", value = ("x"):rep(bytes) }
end

local files = 0
function Server:file()
  files = files + 1
  return command.write(command.scratch(files .. ".jsonl"), table.concat(self.lines, "\n") .. "\n")
end

function Server:tables(...)
  return command.tables("-s", "time", "-s", "rules", "-s", "requests", self:file(), ...)
end

return Server
