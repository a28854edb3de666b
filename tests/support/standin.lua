-- Runs `kprof record` and `kprof try` among the stand-ins of tests/standin.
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

-- A member of a tar file; with `link`, a symbolic link.
function standin.member(name, text, link)
  local header = string.pack("c100c8c8c8c12c12c8c1c100c8c247", name, "0000644", "0000000", "0000000",
    ("%011o"):format(#text), ("%011o"):format(0), (" "):rep(8), link and "2" or "0", link or "", "ustar\00000", "")
  local sum = 0
  for i = 1, #header do sum = sum + header:byte(i) end
  return header:sub(1, 148) .. ("%06o\0 "):format(sum) .. header:sub(157) .. text .. ("\0"):rep(-#text % 512)
end

function standin.request(name, id, method, parameters)
  local request = { jsonrpc = "2.0", id = id, method = method or "simplify", params = parameters or {} }
  return standin.member(name, require("cjson").encode(request))
end

standin.definition = standin.member("definition.kore", "[]\nmodule BASIC\nendmodule []\nmodule LAST\nendmodule []\n")

function standin.tarball(members)
  return command.write(command.scratch("bug.tar"), table.concat(members) .. ("\0"):rep(1024))
end

-- Returns { status, out, err, notes }. `words` are kprof's, for a shell. The options are `environment`,
-- `from` which folder, and a `signal` to send `once` the server's notes have that text: to kprof,
-- or to its whole `group`.
function standin.run(words, options)
  options = options or {}
  local notes = command.write(command.scratch("notes"), "")
  local line = ("env PATH=%s:\"$PATH\" TMPDIR=%s STANDIN_NOTES=%s %s %s %s %s"):format(
    quote(standin.bin .. ":" .. built), quote(standin.temporary), quote(notes), options.environment or "",
    options.group and "setsid" or "", quote(built .. "/../kprof"), words)
  if options.signal then
    line = ("%s & while kill -0 $! && ! grep -q %s %s; do sleep 0.02; done; kill -%s %s$!; wait $!"):format(
      line, quote(options.once), quote(notes), options.signal, options.group and "-" or "")
  end
  local run = command.shell(options.from and ("cd %s && %s"):format(quote(options.from), line) or line)
  run.notes = command.read(notes)
  return run
end

local runs = 0

-- The same for `kprof record`. The result has the `folder` too, which may be given as an option.
function standin.record(arguments, options)
  runs = runs + 1
  local folder = options and options.folder or command.scratch(("the run's logs %d"):format(runs))
  local run = standin.run(("record -o %s %s"):format(quote(folder), arguments), options)
  run.folder = folder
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
