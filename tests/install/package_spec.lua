local command = require "support.command"
local installation = require "install.installation"
local sh = installation.sh

describe("the Debian package", function()
  if not installation.has("dpkg-shlibdeps") then
    pending("is built only where dpkg-dev is installed")
    return
  end
  local folder, root = command.scratch("package"), command.scratch("root")
  sh("cpack --config %s -B %s", command.build .. "/CPackConfig.cmake", folder)
  local package = sh("ls %s/kprof_*.deb", folder):match("[^\n]+")
  sh("dpkg-deb --extract %s %s", package, root)

  it("has a command that runs the main job", function()
    assert.equal(2304, installation.main_job(root .. "/usr/bin/kprof"))
  end)

  it("puts each file where the system looks for it", function()
    for _, path in ipairs {
      "share/man/man1/kprof.1.gz", "share/bash-completion/completions/kprof", "share/zsh/vendor-completions/_kprof",
      "share/fish/vendor_completions.d/kprof.fish", "lib/lua/5.4/kprof.so", "include/kprof/kprof.h",
    } do
      assert.is_true(command.exists(root .. "/usr/" .. path), path)
    end
  end)

  it("depends on the package of each library that it loads", function()
    local depends = ", " .. sh("dpkg-deb --field %s Depends", package)
    local needed = sh("readelf -d %s/usr/bin/kprof $(find %s -name 'libkprof.so')", root, root)
    assert.matches("liblua5.4", needed)
    for library in needed:gmatch("NEEDED[^[]*%[(.-)%]") do
      local owner = sh("dpkg-query --search %s", "*/" .. library)
      local found = false
      for name in owner:gmatch("([%w.+-]+):") do
        found = found or depends:find(", " .. name:gsub("%p", "%%%0") .. "[ ,\n]")
      end
      assert.truthy(found, library .. " is not in" .. depends)
    end
  end)

  it("is one that apt would install", function()
    assert.matches("Inst kprof", sh("apt-get install --simulate --reinstall %s", package))
  end)
end)
