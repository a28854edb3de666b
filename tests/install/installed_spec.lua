local command = require "support.command"
local installation = require "install.installation"
local sh = installation.sh

describe("cmake --install", function()
  local prefix, log = command.scratch("prefix"), command.scratch("tally.jsonl")
  sh("cmake --install %s --prefix %s", command.build, command.scratch("first"))
  sh("mv %s %s", command.scratch("first"), prefix) -- nothing may depend on where it was put
  sh("zstd -qd examples/tally/before/full.jsonl.zst -o %s", log)
  local libraries = sh("find %s -name libkprof.a", prefix):match("(.*)/")
  local shared = sh("ls %s/libkprof.so %s/libkprof.dylib 2>/dev/null || true", libraries, libraries):match("[^\n]+")
  local version = command.output("--version"):match("%d+%.%d+%.%d+")

  local function flags(options)
    return (sh("PKG_CONFIG_PATH=%s pkg-config kprof " .. options, libraries .. "/pkgconfig"):gsub("\n", ""))
  end

  local function check_spans(program)
    local out = sh("LD_LIBRARY_PATH=%s %s < %s", libraries, program, log)
    local requests = command.tables("--script", "requests", log).requests
    assert.equal(#requests, select(2, out:gsub(" request\n", "")))
    assert.matches(("%.3f s  %s request"):format(requests[1].raw_seconds, requests[1].method), out, 1, true)
    assert.matches("SMT query for TALLY.prime", out)
  end

  it("gives a command that runs the main job anywhere", function()
    assert.equal(2304, installation.main_job(prefix .. "/bin/kprof"))
  end)

  it("gives the sources of the reports and the Lua library", function()
    assert.equal("", sh("diff -r reports %s/share/kprof/reports && diff -r lua %s/share/kprof/lua", prefix, prefix))
  end)

  it("exports from the shared library just what the headers declare", function()
    local declared, exported = {}, {}
    for name in sh("cat %s/include/kprof/*.h", prefix):gmatch("\nKPROF_API [^(;]-([%w_]+)%(") do
      declared[name] = true
    end
    local list = shared:find("dylib$") and "nm -gU %s" or "nm -D --defined-only %s"
    for name in sh(list, shared):gmatch(" _?([%w_]+)\n") do exported[name] = true end
    assert.is_true(declared.kprof_new)
    assert.same(declared, exported)
  end)

  it("has one version everywhere", function()
    assert.equal(version, flags("--modversion"))
    assert.matches(version, sh("ls %s", libraries), 1, true)
    assert.matches(version, command.read(prefix .. "/share/man/man1/kprof.1"), 1, true)
  end)

  it("builds the C example with pkg-config", function()
    local program = command.scratch("spans")
    sh("cc -Wall -Wextra -Werror examples/c/spans.c " .. flags("--cflags --libs") .. " -o %s", program)
    check_spans(program)
  end)

  it("builds the manual's C program", function()
    local source = command.write(command.scratch("manual.c"), command.read("docs/c-api.md"):match("```c\n(.-)```"))
    local program = command.scratch("manual")
    sh("cc -Wall -Wextra -Werror %s " .. flags("--cflags --libs") .. " -o %s", source, program)
    assert.equal(command.output("--script", "rules", log), sh("LD_LIBRARY_PATH=%s %s %s", libraries, program, log))
  end)

  it("has a static library that links without link-time optimisation", function()
    local program = command.scratch("spans-static")
    local rest = flags("--cflags --libs --static"):gsub("%-lkprof", "")
    sh("cc -fno-lto examples/c/spans.c %s " .. rest .. " -o %s", libraries .. "/libkprof.a", program)
    check_spans(program)
  end)

  it("builds the C example with the CMake package", function()
    local build = command.scratch("example")
    sh("cmake -S examples/c -B %s -DCMAKE_PREFIX_PATH=%s && cmake --build %s", build, prefix, build)
    check_spans(build .. "/spans")
    check_spans(build .. "/spans_static")
  end)

  it("has headers that each work alone from C++", function()
    for header in sh("ls %s/include/kprof", prefix):gmatch("[^\n]+") do
      local source = command.write(command.scratch("main.cpp"),
        ("#include <kprof/%s>\n#include <cstdio>\nint main() { std::puts(kprof_version()); }\n"):format(header))
      local program = command.scratch("main")
      sh("c++ -std=c++11 -Wall -Wpedantic -Werror %s " .. flags("--cflags --libs") .. " -o %s", source, program)
      assert.equal(version .. "\n", sh("LD_LIBRARY_PATH=%s %s", libraries, program))
      assert.matches('extern "C"', command.read(prefix .. "/include/kprof/" .. header))
    end
  end)

  it("runs the Python example", function()
    local line = "KPROF_LIBRARY=%s python3 examples/python/profile_proof.py < %s"
    assert.matches("2304 attempts  booster  TALLY%-LEMMAS.xor%-absorb", sh(line, shared, log))
    local refusal = command.shell(line:format(command.quote(shared), "CMakeLists.txt"))
    assert.equal(1, refusal.status)
    assert.not_matches("Traceback", refusal.err)
  end)

  it("gives a stock Lua the module", function()
    local source = 'local kprof = require "kprof"; io.write(#kprof.run { log = io.read "a" }.tables.requests)'
    local out = sh("cd / && LUA_CPATH=%s %s -e %s < %s", prefix .. "/lib/lua/5.4/?.so;" .. package.cpath,
      os.getenv("KPROF_LUA") or "lua5.4", source, log)
    assert.equal(#command.tables(log).requests, tonumber(out))
  end)
end)
