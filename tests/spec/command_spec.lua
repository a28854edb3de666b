-- The command's own behaviour, and the options of the rules report.
local command = require "support.command"

local TALLY = "examples/tally/before/full.jsonl.zst"

describe("kprof", function()
  it("gives the same bytes for the same input", function()
    for _, format in ipairs { "md", "html", "json" } do
      assert(command.output("--format", format, TALLY) == command.output("--format", format, TALLY), format)
    end
  end)

  it("has the contract's tables and columns", function()
    local tables = command.tables(TALLY)
    for id, columns in pairs {
      input = "lines bytes skipped_lines",
      time = "method internal engine phase seconds calls",
      requests = "id method seconds raw_seconds kore_seconds steps fallbacks complete",
      rules = "engine kind key id name location attempts applied no_match match_unclear concreteness definedness "
        .. "condition_false condition_unclear unknown seconds self_seconds match_seconds condition_seconds "
        .. "smt_seconds llvm_seconds",
      fallbacks = "cause name count seconds",
      caches = "cache hits",
      cells = "cell first last max",
      findings = "kind name seconds text",
    } do
      for column in columns:gmatch("%S+") do assert(tables[id][1][column] ~= nil, id .. "." .. column) end
    end
  end)

  it("exits with 2 for wrong usage and 1 for a failure", function()
    for _, words in ipairs {
      {}, { "--frobnicate", TALLY }, { "--format", "pdf", TALLY }, { TALLY, "-o" }, { "-s", "nothing", TALLY },
      { "--print-script", "nothing" }, { "--script-memory", "lots", TALLY },
    } do
      local result = command.run(table.unpack(words))
      assert.same({ 2, "" }, { result.status, result.out })
      assert.matches("^kprof: .*kprof %-%-", result.err)
    end
    assert.equal(1, command.run("missing.jsonl").status)
  end)

  it("says where a script's option belongs", function()
    local result = command.run("--script", "rules", "--top", "5", TALLY)
    assert.equal(2, result.status)
    assert.matches("belongs after the logs and `--`, as in: kprof LOG -- --top", result.err, 1, true)
  end)

  it("warns of a filter that the server would not take", function()
    for _, words in ipairs { { "filter", "!!proxy", TALLY }, { "filter", "--context", "!!proxy", TALLY } } do
      local result = command.run(table.unpack(words))
      assert.equal(command.output("filter", "proxy", TALLY), result.out)
      assert.matches("^kprof: warning: !!proxy would not work in %-%-log%-context: the server", result.err)
    end
    assert.equal("", command.run("filter", "proxy", TALLY).err)
  end)

  it("takes a value after an equals sign, and --until wherever it takes a time", function()
    assert.equal(command.output("-s", "time", "--to", "1s", TALLY), command.output("-s=time", "--until=1s", TALLY))
    assert.equal(command.output("filter", "--to", "1s", TALLY), command.output("filter", "--until", "1s", TALLY))
    assert.equal(0, command.run("diff", "--until", "1s", TALLY, TALLY).status)
  end)

  it("writes the report of a script that fails the run, says why and exits with 1", function()
    local script = command.write(command.scratch "failing.lua", [[
      local report = require("kprof").report { name = "failing" }
      report:on_finish(function(doc)
        doc:heading(report.baseline and "Two" or "One")
        report:fail("too slow")
        report:fail("too long")
      end)
      return report]])
    for heading, words in pairs { One = { "-s", script, TALLY }, Two = { "diff", "-s", script, TALLY, TALLY } } do
      local result = command.run(table.unpack(words))
      assert.same({ 1, "kprof: too slow\nkprof: too long\n" }, { result.status, result.err })
      assert.matches("## " .. heading, result.out)
    end
  end)

  it("runs a printed script as it does the shipped one, and prefers a file of that name", function()
    local source = command.output("--print-script", "rules")
    local copy = command.write(command.scratch "copy.lua", source)
    assert.equal(command.output("--script", "rules.lua", TALLY), command.output("--script", copy, TALLY))
    command.write(command.scratch "rules.lua", (source:gsub('heading%("Rules"%)', 'heading("Mine")')))
    local line = 'program=$(realpath %s) log=$(realpath %s); cd %s && "$program" -s rules.lua "$log"'
    local result = command.shell(line:format(command.quote(command.program), TALLY, command.quote(command.scratch "")))
    assert.matches("## Mine", result.out)
  end)

  it("lists every shipped report", function()
    local list = "\n" .. command.output("--list")
    for name in command.shell("ls reports").out:gmatch("(%S+)%.lua") do
      assert.matches("\n" .. name:gsub("%-", "%%-") .. " +%a", list)
    end
  end)
end)

describe("-o", function()
  it("picks the format by the ending", function()
    for ending, start in pairs { md = "^# ", html = "^<!", json = "^{", sarif = "^{.*sarif" } do
      assert.equal("", command.output("-s", "time", "-o", command.scratch("out." .. ending), TALLY))
      assert.matches(start, command.read(command.scratch("out." .. ending)))
    end
  end)

  it("leaves an earlier file whole when the run or the writing fails", function()
    command.shell("mkdir " .. command.scratch "kept")
    local path = command.write(command.scratch "kept/report.md", "earlier")
    assert.equal(1, command.run("-o", path, "missing.jsonl").status)
    local result = command.shell("ulimit -f 1; " .. command.line("-o", path, TALLY))
    assert.matches("cannot write .*report.md: File too large", result.err)
    assert.same({ 1, "earlier" }, { result.status, command.read(path) })
    assert.equal("report.md\n", command.shell("ls -A " .. command.scratch "kept").out)
  end)

  it("does not overwrite the log", function()
    local log = command.write(command.scratch "log.zst", command.read(TALLY))
    assert.matches("it is an input too", command.run("-o", log, log).err)
    assert(command.read(log) == command.read(TALLY))
  end)

  it("and --save replace no log or recording, in any command", function()
    local text = command.shell("zstd -dc " .. TALLY .. " | head -n 40").out
    local perf = "server 7 100.000001: 1000 cycles:\n\t4005d0 main (/bin/server)\n\n"
    for name, content in pairs {
      ["a.jsonl"] = text, ["a.zst"] = command.read(TALLY), ["titled.md"] = "# Tuesday\n" .. text,
      ["a.txt"] = "starting\n[proxy] Processing request 1\n[request 1][proxy] Starting execute request\n",
      ["a.eventlog"] = "hdrbhetbhetehdredatb\xff\xff", ["perf.txt"] = perf, ["perf.data"] = "PERFILE2",
      ["a.kore"] = "[]\nmodule A\nendmodule []\n",
    } do
      local path = command.write(command.scratch(name), content)
      for _, words in ipairs {
        { "--save", path, TALLY }, { "-o", path, TALLY }, { "diff", "-o", path, TALLY, TALLY },
        { "merge", "-o", path, TALLY }, { "filter", "-o", path, "proxy", TALLY },
        { "export", "--to", "folded", "-o", path, TALLY }, { "--print-script", "rules", "-o", path },
        { "record", "-o", command.scratch "unused", "--report", path, "true" }, { "try", "-o", path, "bug.tar" },
      } do
        local result = command.run(table.unpack(words))
        assert.equal(1, result.status, table.concat(words, " "))
        assert.matches("would be lost", result.err)
        assert(command.read(path) == content)
      end
    end
  end)

  it("replaces neither the script nor the saved profile, however they are spelt", function()
    local folder = command.scratch "spelt"
    command.shell("mkdir " .. folder)
    local script = command.write(folder .. "/mine.lua", command.output("--print-script", "time"))
    assert.matches("an input too", command.run("-s", script, "-o", folder .. "/./mine.lua", TALLY).err)
    assert.equal(2, command.run("--save", folder .. "/a", "-o", folder .. "/../spelt/a", TALLY).status)
    assert.matches("an input too", command.run("--follow", "-o", folder .. "/to-come", folder .. "/./to-come").err)
    command.output("merge", "-o", folder .. "/a", TALLY)
    assert.matches("an input too", command.run("merge", "-o", folder .. "/a", folder).err)
    assert.matches("it is a saved profile", command.run("-o", folder .. "/a", TALLY).err)
  end)

  it("replaces its own earlier output, in the logs' folder too", function()
    local folder = command.scratch "again"
    command.shell(("mkdir %s && cp examples/tally/before/noterms.jsonl.zst %s"):format(folder, folder))
    for _, words in ipairs {
      { "a.md" }, { "a.html" }, { "a.json" }, { "a.speedscope.json", "export" }, { "a.trace.json", "export" },
      { "a.sarif" }, { "a.folded", "export" }, { "a.pb.gz", "export" },
    } do
      for _ = 1, 2 do command.output(words[2] or "--raw-times", "-o", folder .. "/" .. words[1], folder) end
      os.remove(folder .. "/" .. words[1])
    end
    for _ = 1, 2 do command.output("-s", "time", "-o", command.scratch "proof.json", TALLY) end
  end)

  it("lets filter alone replace what filter wrote, while that is unchanged", function()
    local path = command.scratch "filtered.jsonl"
    local system = command.shell("stat -f -c %T " .. command.scratch "").out
    if not system:find("^ext") and system ~= "xfs\n" and system ~= "overlayfs\n" then
      return pending("skipped: the file system may lack extended attributes")
    end
    for _ = 1, 2 do command.output("filter", "-o", path, "proxy", TALLY) end
    assert.matches("it is a log", command.run("-o", path, TALLY).err)
    assert.matches("an input too", command.run("filter", "-o", path, "proxy", path).err)
    command.write(path, command.read(path):rep(2))
    assert.matches("it is a log", command.run("filter", "-o", path, "proxy", TALLY).err)
  end)

  it("leaves no temporary file when a signal ends the command", function()
    local folder, pipe = command.scratch "ended", command.scratch "slow"
    command.shell(("mkdir %s; mkfifo %s"):format(folder, pipe))
    for _, signal in ipairs { "TERM", "HUP" } do
      local result = command.shell(("%s <%s & { zstd -dc %s; kill -%s $!; wait $!; } >%s"):format(
        command.line("filter", "-o", folder .. "/out", "*", "-"), pipe, TALLY, signal, pipe))
      assert(result.status > 128)
      assert.equal("", command.shell("ls -A " .. folder).out)
    end
  end)
end)

describe("its surroundings", function()
  it("can be a full disk", function()
    if not command.exists("/dev/full") then return pending("skipped: no /dev/full") end
    local result = command.shell(command.line("-s", "time", TALLY) .. " >/dev/full")
    assert.same({ 1, "kprof: cannot write to standard output: No space left on device\n" },
      { result.status, result.err })
    result = command.run("-s", "time", "--save", "/dev/full", TALLY)
    assert.same({ 1, "kprof: cannot write /dev/full: No space left on device\n" }, { result.status, result.err })
  end)

  it("can be a pipe that is closed early", function()
    for _, line in ipairs { command.line("--format", "html", TALLY), command.line("merge", TALLY) } do
      assert.equal("0\n", command.shell(("{ %s; echo $? >&2; } | true"):format(line)).err)
    end
  end)

  -- The writer blocks until kprof has read most of the log, so the signal cannot come too early.
  it("can interrupt it, and get the report of what was read", function()
    local pipe = command.scratch "pipe"
    local result = command.shell(([[mkfifo %s; %s <%s & reader=$!
      { zstd -dc %s; kill -INT $reader; wait $reader; } >%s]]):format(pipe, command.line("-s", "rules", "-"), pipe,
        TALLY, pipe))
    assert.equal(1, result.status)
    assert.matches("Partial.*xor%-absorb", result.out)
  end)

  it("get text of their width if they are a terminal, in colour unless they say no", function()
    if command.shell("script -qec true /dev/null").status ~= 0 then return pending("skipped: no util-linux script") end
    local function shown(environment, ...)
      local line = ("stty cols 60; TERM=xterm NO_COLOR= %s %s"):format(environment, command.line("-s", "time", ...))
      return (command.shell(("script -qec %s /dev/null </dev/null"):format(command.quote(line))).out:gsub("\r", ""))
    end
    local text = command.shell("COLUMNS=60 " .. command.line("-s", "time", "--format", "text", TALLY)).out
    assert.matches("\27%[", shown("", TALLY))
    assert.equal(text, shown("NO_COLOR=1", TALLY))
    assert.equal(text, shown("TERM=dumb", TALLY))
    assert.not_equal(text, command.shell("COLUMNS=100 " .. command.line("-s", "time", "--format", "text", TALLY)).out)
    assert.equal(command.output("-s", "time", TALLY), shown("", "--format", "md", TALLY))
  end)

  it("get a progress bar if they are a terminal", function()
    if command.shell("script -qec true /dev/null").status ~= 0 then return pending("skipped: no util-linux script") end
    local slow = ("{ zstd -dc %s; sleep 1; } | %s >/dev/null"):format(TALLY, command.line("-s", "time", "-"))
    assert.matches("MB read", command.shell(("script -qec %s /dev/null </dev/null"):format(command.quote(slow))).out)
    assert.equal("", command.shell(slow).err)
  end)
end)

describe("the rules report", function()
  local function rules(...)
    return command.tables("-s", "rules", TALLY, "--", ...)
  end

  local function names(...)
    local found = {}
    for position, row in ipairs(rules(...).rules) do found[position] = row.engine .. " " .. row.name end
    table.sort(found)
    return found
  end

  it("selects by label, id, kind, engine and file", function()
    assert.same({ "booster TALLY-LEMMAS.wrap-id", "booster TALLY-LEMMAS.wrap-idem" },
      names("--label", "wrap-id", "--engine", "booster"))
    assert.same({ "booster TALLY-LEMMAS.wrap-id", "kore TALLY-LEMMAS.wrap-id" }, names("--label", "wrap%-id$"))
    assert.same({ "booster TALLY.div", "kore TALLY.div" }, names("--id", "b21b05e"))
    assert.same({}, names("--label", "wrap", "--kind", "rewrite"))
    assert.same({}, names("--file", "evm.md"))
    assert(#names("--file", "tally.k") > 50)
  end)

  it("sorts by any column", function()
    assert.equal("TALLY-LEMMAS.le-sub", rules("--sort", "match_unclear").rules[1].name)
  end)

  it("groups into sets", function()
    local tables = rules("--group", "module")
    assert.equal(3302, command.row(tables.rule_sets, { set = "TALLY-LEMMAS", engine = "booster" }).attempts)
    assert.near(command.sum(tables.rules, "self_seconds"), command.sum(tables.rule_sets, "self_seconds"), 1e-9)
  end)
end)
