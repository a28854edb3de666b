-- The recordings beside the checkout. Tests that need them are skipped where they are missing.
local command = require "support.command"

local corpus = {}

corpus.folder = os.getenv("KPROF_CORPUS") or "../shared/corpus"
corpus.present = command.exists(corpus.folder .. "/README.md")

function corpus.path(name)
  return corpus.folder .. "/" .. name
end

function corpus.json(name)
  return require("cjson").decode(command.read(corpus.path(name)))
end

-- Use in place of busted's `it`.
function corpus.it(name, body)
  local busted = require "busted"
  if corpus.present then
    busted.it(name, body)
  else
    busted.pending(name .. " (skipped: no corpus in " .. corpus.folder .. ")")
  end
end

return corpus
