-- What the install tests share.
local cjson = require "cjson"
local command = require "support.command"

local installation = {}

-- The output of a shell line that must succeed. Each %s takes one word, quoted.
function installation.sh(line, ...)
  local words = { ... }
  for index, word in ipairs(words) do words[index] = command.quote(word) end
  line = line:format(table.unpack(words))
  local result = command.shell(line)
  local said = result.out:sub(-2000) .. result.err
  assert(result.status == 0, ("%s\nexited with %d:\n%s"):format(line, result.status, said))
  return result.out
end

function installation.has(program)
  return command.shell("command -v " .. program).status == 0
end

-- Runs the main job in an empty folder, and returns the attempts of the lemma that is too general.
function installation.main_job(program)
  local folder = command.scratch("elsewhere")
  installation.sh("mkdir -p %s && cp examples/tally/before/full.jsonl.zst %s", folder, folder .. "/log")
  local json = installation.sh("cd %s && %s --script rules.lua --format json log", folder, program)
  return command.row(cjson.decode(json).tables.rules, { name = "TALLY-LEMMAS.xor-absorb", engine = "booster" }).attempts
end

return installation
