-- The check of includes between the engine's folders, on a small checkout of its own.
local command = require "support.command"

local TABLE = [[
| place | its job | may include |
|---|---|---|
| `engine/base/` | texts of `kore` | %s |
| `engine/kore/` | terms | `base` |
| `engine/cli/`, `engine/module/` | the command | |
]]

local function check(folder, line, base_may_include)
  local checkout = command.scratch("checkout")
  command.shell(("rm -rf %s && mkdir -p %s/docs %s/engine/%s"):format(checkout, checkout, checkout, folder))
  command.write(checkout .. "/docs/architecture.md", TABLE:format(base_may_include or ""))
  command.write(("%s/engine/%s/a.c"):format(checkout, folder), "#include <sys/stat.h>\n" .. line .. "\n")
  local result = command.shell(".ci/layers " .. checkout)
  return { result.status, result.out }
end

describe("the check of layers", function()
  it("allows a folder's own headers, the public ones and those that the table lists", function()
    assert.same({ 0, "" }, check("kore", '#include "base/text.h"\n#include "kore/tree.h"'))
    assert.same({ 0, "" }, check("cli/record", '#include <kprof/kprof.h>\n#include "cli/output.h"'))
  end)

  it("refuses any other, however it is spelled", function()
    for _, header in ipairs { '"kore/tree.h"', '"../kore/tree.h"', "<kore/tree.h>" } do
      for _, folder in ipairs { "base", "cli", "module" } do
        local complaint = ("engine/%s/a.c:2: %s may not include kore\n"):format(folder, folder)
        assert.same({ 1, complaint }, check(folder, "#include " .. header))
      end
    end
  end)

  it("refuses a folder without a row, and a table that allows a cycle", function()
    assert.same({ 1, "engine/new/a.c:1: new has no row in docs/architecture.md\n" }, check("new", ""))
    assert.same({ 1, "docs/architecture.md:3: kore has no row above this one\n" }, check("base", "", "`kore`"))
  end)
end)
