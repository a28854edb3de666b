-- The set-up's decisions, with stand-ins for the programs that would change the machine.
local command = require "support.command"

local function install(machine)
  local script = ([[
    . engine/packaging/setup.sh
    is_system() { %s; }
    id() { echo %d; }
    dpkg-query() { [ "${!#}" = present ] && echo installed; }
    env() { echo "${*:2}"; }
    sudo() { echo sudo "${*:3}"; }
    install_packages present by-hand:sh %s
  ]]):format(machine.debian, machine.user, machine.wanted)
  return command.shell("bash -euc " .. command.quote(script))
end

describe("the set-up", function()
  it("installs only what is missing", function()
    local result = install { debian = true, user = 0, wanted = "one two:no-such-command" }
    assert.matches("\napt%-get [^\n]* update\napt%-get [^\n]* %-%-no%-install%-recommends one two\n$", result.err)
    assert.same({ status = 0, out = "", err = "" }, install { debian = true, user = 1000, wanted = "" })
  end)

  it("uses sudo for anyone but root", function()
    assert.matches("\nsudo apt%-get [^\n]* one\n$", install { debian = true, user = 1000, wanted = "one" }.err)
  end)

  it("names the packages on other systems, and goes on", function()
    local result = install { debian = false, user = 0, wanted = "one" }
    assert.equal(0, result.status)
    assert.matches("needed are: present by%-hand one\n$", result.err)
  end)
end)

describe("the count of tests", function()
  local function summary(...)
    local folder, cases = command.scratch("build"), {}
    for index, case in ipairs { ... } do
      cases[index] = ('<testcase name="t%d" status="%s">%s<system-out>%s</system-out></testcase>'):format(
        index, case[1], case.skipped and '<skipped message="SKIP_RETURN_CODE=77"/>' or "", case[2])
    end
    command.shell("mkdir -p " .. command.quote(folder .. "/Testing/Temporary"))
    command.write(folder .. "/Testing/Temporary/results.xml", table.concat(cases))
    return command.shell(("%s tests/support/summarise.lua %s"):format(os.getenv("KPROF_LUA") or "lua5.4", folder))
  end

  it("counts cases, and says which were skipped", function()
    local result = summary({ "run", "ok 1 - a\nok 2 - # SKIP no &lt;corpus&gt;\n" }, { "run", "[       OK ] b\n" },
      { "run", "" }, { "notrun", "no browser\n", skipped = true })
    assert.equal(0, result.status)
    assert.matches("t1: no <corpus>\n.*t4: no browser\n3 passed, 0 failed, 2 skipped\n$", result.out)
  end)

  it("counts a failed case once, and a crash or a missing program as a failure", function()
    local result = summary({ "fail", "[  FAILED  ] a\n[  FAILED  ] 1 test(s), listed below:\n[  FAILED  ] a\n" },
      { "fail", "ok 1 - before the crash\n" }, { "notrun", "" })
    assert.equal(1, result.status)
    assert.matches("\n1 passed, 3 failed, 0 skipped\n$", result.out)
  end)
end)
