local command = require "support.command"
local installation = require "install.installation"
local sh = installation.sh

describe("a fresh clone", function()
  if command.shell("git rev-parse --verify HEAD").status ~= 0 then
    pending("needs a git checkout to clone")
    return
  end
  local clone, prefix = command.scratch("a clone"), command.scratch("prefix")
  sh('git clone --quiet "file://$PWD" %s', clone)

  it("profiles the example with the README's command", function()
    assert.matches("TALLY%-LEMMAS.xor%-absorb", sh("cd %s && examples/tally/run", clone))
    assert.equal("", sh("git -C %s status --porcelain", clone))
  end)

  it("installs a command that outlives it", function()
    sh("cd %s && cmake --build build --parallel 2 && cmake --install build --prefix %s", clone, prefix)
    sh("rm -rf %s", clone)
    assert.equal(2304, installation.main_job(prefix .. "/bin/kprof"))
  end)
end)
