-- The shell's words for a stock Lua, and for busted, that find the built `kprof` module.
local command = require "support.command"
local quote = command.quote

local function absolute(path)
  return (command.shell("cd " .. quote(path) .. " && pwd").out:gsub("\n$", ""))
end

local module = {}

module.lua = ("LUA_CPATH=%s LD_PRELOAD=%s %s"):format(quote(absolute(command.build) .. "/?.so;" .. package.cpath),
  quote(os.getenv("KPROF_PRELOAD") or ""), quote(os.getenv("KPROF_LUA") or "lua5.4"))
module.busted = module.lua .. " " .. quote(absolute("tests/support") .. "/busted.lua")

return module
