-- Runs the built command as a user would.
local cjson = require "cjson"

local command = {}

command.build = os.getenv("KPROF_BUILD") or "build"
command.program = command.build .. "/kprof"

function command.quote(word)
  return "'" .. tostring(word):gsub("'", "'\\''") .. "'"
end

function command.read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read("a")
end

function command.write(path, content)
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(content))
  return path
end

function command.exists(path)
  local file <close> = io.open(path, "rb")
  return file ~= nil
end

-- Returns { status, out, err }.
function command.shell(line)
  local errors = os.tmpname()
  local pipe = assert(io.popen(("{ %s\n} 2>%s"):format(line, errors)))
  local out = pipe:read("a")
  local _, how, status = pipe:close()
  local err = command.read(errors)
  os.remove(errors)
  return { status = how == "signal" and 128 + status or status, out = out, err = err }
end

-- The shell's words for kprof with these arguments.
function command.line(...)
  local words = { command.quote(command.program) }
  for _, word in ipairs { ... } do words[#words + 1] = command.quote(word) end
  return table.concat(words, " ")
end

function command.run(...)
  return command.shell(command.line(...))
end

-- The output of a run that must succeed.
function command.output(...)
  local result = command.run(...)
  assert(result.status == 0, ("%s exited with %d: %s"):format(command.line(...), result.status, result.err))
  return result.out
end

-- The JSON tables of a run that must succeed. A null is command.null.
function command.tables(...)
  return cjson.decode(command.output("--format", "json", ...)).tables
end
command.null = cjson.null

-- The rows that have all of `fields`.
function command.rows(rows, fields)
  local found = {}
  for _, row in ipairs(rows) do
    local same = true
    for name, value in pairs(fields) do same = same and row[name] == value end
    if same then found[#found + 1] = row end
  end
  return found
end

-- The only row that has all of `fields`.
function command.row(rows, fields)
  local found = command.rows(rows, fields)
  assert(#found == 1, ("%d rows have %s"):format(#found, cjson.encode(fields)))
  return found[1]
end

function command.sum(rows, column)
  local sum = 0
  for _, row in ipairs(rows) do
    if row[column] ~= cjson.null then sum = sum + row[column] end
  end
  return sum
end

-- A path in a folder that is removed when the spec ends.
local scratch
function command.scratch(name)
  scratch = scratch or setmetatable({ path = command.shell("mktemp -d").out:gsub("\n", "") }, {
    __gc = function(folder) os.execute("rm -rf " .. command.quote(folder.path)) end,
  })
  return scratch.path .. "/" .. name
end

return command
