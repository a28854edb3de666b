-- Reads exports back, strictly. Each reader gives { total, stacks }, where `stacks` maps frame
-- names joined by newlines to the weight that the last of them has of its own.
local cjson = require "cjson"
local command = require "support.command"

local exports = {}

local function add(profile, stack, weight)
  assert(weight >= 0, "time runs backwards")
  if weight > 0 and #stack > 0 then
    local key = table.concat(stack, "\n")
    profile.stacks[key] = (profile.stacks[key] or 0) + weight
    profile.total = profile.total + weight
  end
end

function exports.speedscope(text)
  local file = cjson.decode(text)
  local profile = { total = 0, stacks = {}, file = file }
  for _, lane in ipairs(file.profiles) do
    local names, numbers, now = {}, {}, lane.startValue
    for _, event in ipairs(lane.events) do
      add(profile, names, math.tointeger(event.at - now))
      now = event.at
      if event.type == "O" then
        table.insert(numbers, event.frame)
        table.insert(names, file.shared.frames[event.frame + 1].name)
      else
        assert(table.remove(numbers) == event.frame, "a frame closes that is not the innermost")
        table.remove(names)
      end
    end
    assert(#numbers == 0 and now == lane.endValue, "a profile ends with frames open, or late")
  end
  return profile
end

-- Weights are in thousandths of the format's microseconds.
function exports.trace(text)
  local file = cjson.decode(text)
  local profile, threads = { total = 0, stacks = {}, file = file }, {}
  local function close_until(thread, time)
    while #thread.ends > 0 and thread.ends[#thread.ends] <= time do
      add(profile, thread.names, thread.ends[#thread.ends] - thread.now)
      thread.now = table.remove(thread.ends)
      table.remove(thread.names)
    end
  end
  for _, event in ipairs(command.rows(file.traceEvents, { ph = "X" })) do
    threads[event.tid] = threads[event.tid] or { names = {}, ends = {}, now = 0 }
    local thread = threads[event.tid]
    local start = math.floor(event.ts * 1000 + 0.5)
    local finish = start + math.floor(event.dur * 1000 + 0.5)
    close_until(thread, start)
    add(profile, thread.names, start - thread.now)
    assert(finish <= (thread.ends[#thread.ends] or finish), "an event sticks out of its parent")
    thread.now = start
    table.insert(thread.ends, finish)
    table.insert(thread.names, event.name)
  end
  for _, thread in pairs(threads) do close_until(thread, math.maxinteger) end
  return profile
end

-- The root and the locations are left out, so that stacks compare with the other formats'.
function exports.folded(text)
  local profile = { total = 0, stacks = {} }
  for line in text:gmatch("([^\n]*)\n") do
    local frames, weight = line:match("^[^#;][^;]*;(.+) (%d+)$")
    local stack = {}
    for frame in assert(frames, line):gmatch("[^;]+") do
      stack[#stack + 1] = frame:match("^(.*) %([^(]*%.%a+%f[^%a].*%)$") or frame
    end
    add(profile, stack, tonumber(weight))
  end
  return profile
end

-- As `go tool pprof` sees it.
function exports.pprof(bytes)
  local path = command.write(command.scratch("export.pb.gz"), bytes)
  local result = command.shell("go tool pprof -traces -unit=ns " .. command.quote(path))
  assert(result.status == 0 and result.err == "", result.err)
  local profile = { total = 0, stacks = {} }
  for weight, lines in result.out:gmatch("source: [^\n]*\n%s*(%d+)n?s?(%s.-)\n%-%-%-%-%-") do
    local stack = {}
    for name in lines:gmatch("%s*([^\n]+)") do table.insert(stack, 1, name) end
    add(profile, stack, tonumber(weight))
  end
  return profile
end

-- Runs `kprof export --to FORMAT ...`, and adds the file's `size` and the command's `note`.
function exports.read(format, ...)
  local result = command.run("export", "--to", format, ...)
  assert(result.status == 0, result.err)
  local profile = exports[format](result.out)
  profile.size, profile.note, profile.text = #result.out, result.err, result.out
  return profile
end

-- The weight of the stacks that have a frame of this name.
function exports.weight(profile, name)
  local sum = 0
  for stack, weight in pairs(profile.stacks) do
    if ("\n" .. stack .. "\n"):find("\n" .. name .. "\n", 1, true) then sum = sum + weight end
  end
  return sum
end

return exports
