-- The man page and the completions, as man and each shell give them.
local command = require "support.command"
local quote = command.quote

local folder = command.build .. "/engine/manual"

local function set_of(text, pattern)
  local set = {}
  for word in text:gmatch(pattern) do set[word] = true end
  return set
end

-- Each prints what its shell offers at the end of a command line.
local shells = {}

function shells.bash(line)
  return ("bash -c %s bash %s %s"):format(quote [=[
    . "$1"; shift; COMP_WORDS=($1); [[ $1 != *" " ]] || COMP_WORDS+=("")
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _kprof; printf '%s\n' "${COMPREPLY[@]}"]=],
    quote(folder .. "/kprof.bash"), quote(line))
end

function shells.fish(line)
  return ("fish --no-config -c 'source $argv[1]; complete -C $argv[2]' %s %s | cut -f 1"):format(
    quote(folder .. "/kprof.fish"), quote(line))
end

function shells.zsh(line)
  return ("zsh -f tests/support/complete.zsh %s %s"):format(quote(folder .. "/kprof.zsh"), quote(line))
end

local helps = { ["kprof "] = command.output("--help") }
for name in helps["kprof "]:match("\nCommands.*"):gmatch("\n  (%l+)") do
  helps["kprof " .. name .. " "] = command.output(name, "--help")
end

-- The long options that begin lines of a help text.
local function options_of(help)
  local options = {}
  for head in help:gmatch("\n   ? ? ? ? ?(%-[^\n]*)") do
    for option in head:gsub("  .*", ""):gmatch("%-%-%l[%l-]*") do options[option] = true end
  end
  return options
end

describe("the man page", function()
  it("has every option of every command, and no fault of syntax", function()
    if command.shell("command -v man").status ~= 0 then return pending("man is not installed") end
    local page = command.shell("LC_ALL=C MANWIDTH=200 man --warnings -l " .. quote(folder .. "/kprof.man"))
    assert.equal("", page.err)
    for start, help in pairs(helps) do
      local title = start == "kprof " and "DESCRIPTION" or start:upper():sub(1, -2)
      local shown = set_of(page.out:match("\n" .. title .. "\n(.-)\n%u"), "%-%-%l[%l-]*")
      for option in help:gmatch("%-%-%l[%l-]*") do assert.is_true(shown[option], start .. option) end
    end
  end)
end)

for _, shell in ipairs { "bash", "zsh", "fish" } do
  describe("completion in " .. shell, function()
    if command.shell("command -v " .. shell).status ~= 0 then return pending(shell .. " is not installed") end
    local function offers(line)
      local result = command.shell(shells[shell](line))
      assert.equal("", result.err)
      return set_of(result.out, "[^\r\n]+")
    end

    it("offers each command's options, and no others", function()
      assert.is_true(options_of(helps["kprof export "])["--not-matching-children"])
      for start, help in pairs(helps) do assert.same(options_of(help), offers(start .. "--"), start) end
    end)

    it("offers commands, choices and reports", function()
      assert.is_true(offers("kprof exp").export)
      assert.same({ speedscope = true, trace = true, folded = true, pprof = true }, offers("kprof export --to "))
      assert.is_true(offers("kprof --script ru").rules)
    end)
  end)
end
