-- Runs the examples in the README and docs/. A ```sh block must succeed. A ```lua block that makes
-- a report is run on Tally; one whose first line is `-- NAME.lua` is saved for the blocks after it.
-- What needs other tools, or changes the machine, is fenced as ```console.
local command = require "support.command"
local quote = command.quote

local SET_UP = [[
  top=$PWD build=$(cd %s && pwd) && mkdir %s && cd %s && mkdir bin
  ln -s "$top/examples" "$top/reports" . && ln -s "$build" build && ln -s "$build/kprof" bin/
  zstd -qd examples/tally/before/full.jsonl.zst -o run.jsonl && cp run.jsonl before.jsonl
  zstd -qd examples/tally/after/full.jsonl.zst -o after.jsonl
  cp examples/tally/before/full.jsonl.zst run.jsonl.zst && cp examples/tally/before/definition.kore .
]]

-- These build and test the checkout itself; tests/install runs them in a clone.
local SETS_UP = { "examples/suite/run", "examples/tally/run", "tests/run", ".ci/run", "tests/bench" }

local function blocks_of(page)
  local blocks, open, number = {}, nil, 0
  for line in io.lines(page) do
    number = number + 1
    if not open then
      local indent, fence, language = line:match("^(%s*)(```+)(%w*)")
      open = fence and { indent = indent, fence = fence, language = language, line = number }
    elseif line == open.indent .. open.fence then
      open.text = table.concat(open, "\n") .. "\n"
      blocks[#blocks + 1], open = open, nil
    else
      open[#open + 1] = line:sub(#open.indent + 1)
    end
  end
  return blocks
end

local function is_set_up(text)
  for _, name in ipairs(SETS_UP) do
    if text:find(name, 1, true) then return true end
  end
end

local function run(folder, script)
  local line = 'cd %s && PATH="$PWD/bin:$PATH" sh -ec %s </dev/null'
  local result = command.shell(line:format(quote(folder), quote(script)))
  assert(result.status == 0, ("exited with %d:\n%s"):format(result.status, result.err))
end

local function check_lua(folder, text)
  local name = text:match("^%-%- (%S+%.lua)\n")
  local is_report = text:find("kprof.report", 1, true) and text:find("\nreturn ")
  if name or is_report then command.write(folder .. "/" .. (name or "example.lua"), text) end
  if name and name:find("_spec%.lua$") then
    run(folder, ("%s %s"):format(require("support.module").busted, name))
  elseif is_report then
    run(folder, ("kprof --script %s run.jsonl"):format(name or "example.lua"))
  else
    assert(load(text, "=the example"))
  end
end

for page in command.shell("ls README.md docs/*.md").out:gmatch("[^\n]+") do
  describe(page, function()
    local folder = command.scratch((page:gsub("/", "-")))
    setup(function()
      local result = command.shell("set -e\n" .. SET_UP:format(quote(command.build), quote(folder), quote(folder)))
      assert(result.status == 0, result.err)
    end)

    for _, block in ipairs(blocks_of(page)) do
      if block.language == "lua" then
        it("has working Lua at line " .. block.line, function() check_lua(folder, block.text) end)
      elseif block.language == "sh" and not is_set_up(block.text) then
        it("has working commands at line " .. block.line, function() run(folder, block.text) end)
      end
    end

    it("links only to files that exist", function()
      for target in command.read(page):gsub("```.-```", ""):gsub("`[^`\n]*`", ""):gmatch("%]%(([^)#:]+)[#)]") do
        assert.is_true(command.exists((page:match(".*/") or "") .. target), target)
      end
    end)
  end)
end
