#!/usr/bin/env lua5.4
-- Compares kprof's symbols with `perf report`, and its hottest instructions with `perf annotate`:
--   tests/bench/annotation.lua PERF.DATA
package.path = arg[0]:gsub("bench/[^/]*$", "?.lua;") .. package.path
local command = require "support.command"

local data = assert(arg[1], "usage: tests/bench/annotation.lua PERF.DATA")
local found, agree = command.tables("--script", "haskell", data), true

local function perf(words)
  return command.shell(("perf %s --stdio -i %s"):format(words, command.quote(data))).out
end

local function compare(what, ours, theirs)
  local same = ours and math.abs(100 * ours - theirs) <= 0.0051
  agree = agree and same
  print(("%-44s %6.2f%% %6.2f%%  %s"):format(what, 100 * (ours or 0), theirs, same and "agree" or "DIFFER"))
end

-- Where an info table has put perf's disassembly out of step, its instruction starts a little before the sampled one.
local function share_from(address, next_address)
  local share
  for _, row in ipairs(found.instructions) do
    local at = tonumber(row.address, 16)
    if at >= address and at < next_address then share = (share or 0) + row.share end
  end
  return share
end

local function compare_instructions(symbol)
  local lines = {}
  for share, address in perf("annotate -s " .. command.quote(symbol)):gmatch "\n +([%d.]+) :%s+(%x+):" do
    lines[#lines + 1] = { share = tonumber(share), address = tonumber(address, 16) }
  end
  for i, line in ipairs(lines) do line.next = lines[i + 1] and lines[i + 1].address or line.address + 1 end
  table.sort(lines, function(a, b) return a.share > b.share end)
  for _, line in ipairs(table.move(lines, 1, 5, 1, {})) do
    compare(("  %x"):format(line.address), share_from(line.address, line.next), line.share)
  end
end

-- kprof decodes the names, so the symbols of both are paired by rank. perf shows code without one by its address.
local named, rank = {}, 0
for _, row in ipairs(found.symbols) do named[#named + 1] = not row.name:find "%]$" and row or nil end
for share, symbol in perf("report --no-children -g none --sort symbol"):gmatch "\n +([%d.]+)%%%s+%[.%] (%S+)" do
  if rank < 4 and not symbol:find "^0x" then
    rank = rank + 1
    compare(named[rank].name, named[rank].share, tonumber(share))
    if command.rows(found.instructions, { name = named[rank].name })[1] then compare_instructions(symbol) end
  end
end
os.exit(agree and rank > 0)
