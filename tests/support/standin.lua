-- Runs `kprof record` among the stand-ins of tests/standin.
local command = require "support.command"
local quote = command.quote

local standin = {}

local built = command.shell("cd " .. quote(command.build .. "/standin") .. " && pwd").out:gsub("\n", "")
standin.server = built .. "/kore-rpc-booster"
standin.bin = command.scratch("bin")
standin.temporary = command.scratch("tmp")
command.shell("mkdir " .. quote(standin.bin) .. " " .. quote(standin.temporary))

-- Puts a shell script of this name on the recordings' PATH.
function standin.program(name, script)
  local path = command.write(standin.bin .. "/" .. name, "#!/bin/sh\n" .. script .. "\n")
  command.shell("chmod +x " .. quote(path))
end

-- As under Nix, all but `kmir` put the server's own folder first on PATH.
for _, name in ipairs { "kontrol", "kevm", "nix-kmir" } do
  standin.program(name, ('PATH=%s:$PATH exec prover "$@"'):format(quote(built)))
end
standin.program("kmir", 'exec prover "$@"')

local runs = 0

-- Returns { status, out, err, folder, notes }. `arguments` are shell words. The options are `folder`,
-- `environment`, and a `signal` to send `once` the server's notes have that text.
function standin.record(arguments, options)
  options = options or {}
  runs = runs + 1
  local folder = options.folder or command.scratch(("the run's logs %d"):format(runs))
  local notes = command.write(command.scratch("notes"), "")
  local line = ("env PATH=%s:\"$PATH\" TMPDIR=%s STANDIN_NOTES=%s %s %s %s"):format(
    quote(standin.bin .. ":" .. built), quote(standin.temporary), quote(notes), options.environment or "",
    command.line("record", "-o", folder), arguments)
  if options.signal then
    line = ("%s & while kill -0 $! && ! grep -q %s %s; do sleep 0.02; done; kill -%s $!; wait $!"):format(
      line, quote(options.once), quote(notes), options.signal)
  end
  local run = command.shell(line)
  run.folder, run.notes = folder, command.read(notes)
  return run
end

-- The texts of a folder's compressed logs.
function standin.logs(folder, ending)
  local script = 'for f in %s/*.%s.zst; do zstd -qdc "$f" && echo END-OF-LOG; done'
  local texts = {}
  for text in command.shell(script:format(quote(folder), ending or "jsonl")).out:gmatch("(.-)END%-OF%-LOG\n") do
    texts[#texts + 1] = text
  end
  return texts
end

return standin
