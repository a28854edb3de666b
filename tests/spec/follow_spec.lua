-- --follow.
local cjson = require "cjson"
local command = require "support.command"
local quote, scratch = command.quote, command.scratch

local LOG = "examples/tally/before/noterms.jsonl.zst"
local text = command.shell("zstd -dc " .. LOG).out
local whole = command.tables(command.write(scratch("whole.jsonl"), text))

-- In the middle of a line, inside a solver query for wrap-id.
local middle = select(2, text:find('"860a29c%x+"},"smt"%],"message":"Checking %d[^\n]*\n')) + 20

-- The same run, some years on.
local function later(years)
  return (text:gsub('("timestamp":")(%d%d%d%d)', function(key, year) return key .. math.tointeger(year + years) end))
end

local function write(path, content, mode)
  local file <close> = assert(io.open(path, mode or "wb"))
  assert(file:write(content))
end

---Starts kprof; its `await` gives the first report that passes a test, and `stop` the last one.
local function follow(path)
  local report = scratch("live.json")
  os.remove(report)
  local pipe = assert(io.popen(command.line("--follow", "-o", report, path) .. " 2>/dev/null & echo $!; wait $!"))
  local pid, running = pipe:read("l"), true
  local function tables() return command.exists(report) and cjson.decode(command.read(report)).tables end
  local live = {}
  function live.await(test)
    for _ = 1, 1200 do
      local found = tables()
      if found and test(found) then return found end
      os.execute("sleep 0.05")
    end
    error("no such report came")
  end
  function live.stop()
    if not running then return end
    running = false
    os.execute("kill -INT " .. pid)
    assert.is_true(pipe:close())
    return tables()
  end
  return setmetatable(live, { __close = live.stop })
end

local function requests(count)
  return function(tables) return #tables.requests == count and #tables.now == 0 end
end

describe("--follow", function()
  it("shows where the proof is, keeps up as the log grows, and goes on when it is replaced", function()
    local path = scratch("growing.jsonl")
    local live <close> = follow(path)
    write(path, text:sub(1, middle))
    local early = live.await(function(tables) return tables.now[1] end)
    assert.matches("^booster %a+ › .*TALLY%-LEMMAS.wrap%-id .*SMT query$", early.now[1].at)
    assert.equal(0, early.input[1].skipped_lines)
    write(path, text:sub(middle + 1), "ab")
    assert.same(whole.rules, live.await(requests(22)).rules)
    os.remove(path)
    write(path, text)
    live.await(requests(44))
    assert.equal(2 * command.sum(whole.rules, "attempts"), command.sum(live.stop().rules, "attempts"))
  end)

  it("counts each log of a recording's folder once, also after it is compressed", function()
    local folder = scratch("recording")
    command.shell("mkdir " .. quote(folder))
    write(folder .. "/definition.kore", "[]")
    write(folder .. "/a.jsonl", text)
    write(folder .. "/b.jsonl", text)
    local live <close> = follow(folder)
    live.await(requests(44))
    local compress = "for log in a.jsonl b.jsonl; do zstd -q $log -o .new && mv .new $log.zst && rm $log; done"
    command.shell("cd " .. quote(folder) .. " && " .. compress)
    write(folder .. "/c.jsonl", text)
    live.await(requests(66))
    assert.equal(66, #live.stop().requests)
  end)

  -- Two logs are there from the start, so one of them is not the one that is being fed.
  for change, script in pairs {
    ["are deleted"] = "rm a.jsonl b.jsonl",
    ["are renamed"] = "mv a.jsonl a.1.jsonl; mv b.jsonl b.old",
    ["are compressed"] = "gzip a.jsonl; xz b.jsonl",
    ["are renamed and compressed"] = "for log in a b; do mv $log.jsonl old-$log; zstd -q --rm old-$log; done",
    ["get stray neighbours"] = [[echo '{"a": 1}' >0.jsonl; echo x >1.jsonl.zst; : >2.jsonl]],
  } do
    it("counts logs once that " .. change, function()
      local folder = scratch(change)
      command.shell("mkdir " .. quote(folder))
      write(folder .. "/a.jsonl", text)
      write(folder .. "/b.jsonl", later(1))
      local live <close> = follow(folder)
      live.await(requests(44))
      assert.equal(0, command.shell("cd " .. quote(folder) .. " && " .. script).status)
      write(folder .. "/c.jsonl", later(2))
      live.await(function(tables) return #tables.requests >= 66 end)
      local last = live.stop()
      assert.equal(66, #last.requests)
      assert.equal(3 * command.sum(whole.rules, "attempts"), command.sum(last.rules, "attempts"))
    end)
  end

  it("takes a log that is written over for a new one", function()
    local path = scratch("overwritten.jsonl")
    write(path, text)
    local live <close> = follow(path)
    live.await(requests(22))
    write(path, later(1) .. later(2), "r+b")
    live.await(function(tables) return #tables.requests > 22 end)
    local last = live.stop()
    assert.same({ 66, 0 }, { #last.requests, command.sum(last.input, "skipped_lines") })
  end)

  it("ends with its pipe", function()
    local follower = command.line("--follow", "-o", scratch("end.json"), "-")
    local result = command.shell("zstd -dc " .. LOG .. " | " .. follower)
    assert.equal(0, result.status, result.err)
    assert.same(whole.rules, cjson.decode(command.read(scratch("end.json"))).tables.rules)
  end)
end)
