-- Which proof and node each request gets, in runs that the recordings do not have.
local command = require "support.command"
local prover = require "support.prover"

local folders = 0
local function folder_of(...)
  folders = folders + 1
  local folder = command.scratch("proofs-" .. folders)
  for _, proof in ipairs { ... } do prover.write_proof(folder, proof) end
  return folder
end

local function known(value) return value ~= command.null and value or nil end

local function read(...)
  local tables = command.tables("-s", "requests", "-s", "proofs", "-s", "edges", ...)
  local places, notes = {}, {}
  for i, row in ipairs(tables.requests or {}) do
    places[i] = (known(row.proof) or "?") .. (known(row.node) and ("@%d"):format(row.node) or "")
  end
  for i, note in ipairs(tables.notes) do notes[i] = note.text end
  return table.concat(places, " "), tables, table.concat(notes, "\n")
end

local function straight(id, rules, seconds)
  return { id = id, edges = { { 1, 3, rules } }, covered = { 3 }, seconds = seconds }
end

local forked = { id = "F", edges = { { 1, 3, "ab" }, { 4, 6, "cd" }, { 5, 7, "ef" } }, splits = { { 3, 4, 5 } },
  covered = { 6, 7 } }
local to_the_fork = { { "1-001", "add-module" }, { "2-001", "ab", "Branching" }, { "2-002", "", "Branching" } }

local function with(start, ...)
  local requests = { table.unpack(start) }
  return table.move({ ... }, 1, select("#", ...), #requests + 1, requests)
end

describe("a log without labels", function()
  it("is told from another of the same depths by its rules", function()
    local proofs = folder_of(straight("A", "abc"), straight("B", "abd"))
    assert.equal("B@1", (read(prover.log { { "1-001", "abd" } }, proofs)))
  end)

  it("is told from its twin by time, and else left open", function()
    local quick, slow = prover.log { { "1-001", "ab", seconds = 2 } }, prover.log { { "1-001", "ab", seconds = 9 } }
    local _, tables = read(quick, slow, folder_of(straight("A", "ab", 9.2), straight("B", "ab", 2.2)))
    assert.equal(slow, command.row(tables.proofs, { proof = "A", paired_by = "steps and time" }).server)
    assert.equal(quick, command.row(tables.proofs, { proof = "B" }).server)
    local places, _, notes = read(quick, slow, folder_of(straight("A", "ab"), straight("B", "ab")))
    assert.equal("? ?", places)
    assert.matches("left without a proof", notes)
  end)

  it("is not given to a twin whose time only happens to be nearer", function()
    local quick, slow = prover.log { { "1-001", "ab", seconds = 8.9 } }, prover.log { { "1-001", "ab", seconds = 9.4 } }
    assert.equal("? ?", (read(quick, slow, folder_of(straight("A", "ab", 10), straight("B", "ab", 9.5)))))
  end)

  it("is left open if it only begins like a proof", function()
    local log = prover.log { { "1-001", "abc", "DepthBound" }, { "1-002", "de" } }
    local places, _, notes = read(log, folder_of(straight("A", "abc")))
    assert.equal("? ?", places)
    assert.matches("another run", notes)
  end)

  it("is named by a definition in its proof's folder", function()
    local log = prover.log { { "1-001", "ab" }, definition = "proofs/B/haskell/definition.kore" }
    assert.equal("B@1", (read(log, folder_of(straight("A", "ab"), straight("B", "ab")))))
  end)
end)

describe("an execute", function()
  it("of depth 0 makes the split that pyk dropped at the first node", function()
    local log = prover.log(with(to_the_fork, { "2-003", "cd" }, { "2-004", "ef" }, { "2-005", "implies" },
      { "2-006", "implies" }))
    assert.equal("F F@1 F@3 F@4 F@5 F@6 F@7", (read(log, folder_of(forked))))
  end)

  it("gets its edge when threads overtake each other", function()
    local server = prover.start()
    for _, request in ipairs(to_the_fork) do prover.send(server, request) end
    local slow = { "2-003", "cd", open = true }
    prover.send(server, slow)
    prover.send(server, { "3-001", "cd" })
    prover.answer(server, slow)
    local proof = { id = "F", edges = { { 1, 3, "ab" }, { 5, 6, "cd" }, { 4, 7, "cd" } }, splits = forked.splits,
      covered = { 6, 7 } }
    assert.equal("F F@1 F@3 F@4 F@5", (read(server:file(), folder_of(proof))))
  end)

  it("that was queued when the proof failed is thrown away", function()
    local failed = { id = "F", edges = { { 1, 3, "ab" }, { 4, 6, "cd" } }, splits = forked.splits, terminal = { 6 } }
    local log = prover.log(with(to_the_fork, { "2-003", "cd" }, { "2-004", "efg", seconds = 3 }))
    local places, tables = read(log, folder_of(failed))
    assert.equal("F F@1 F@3 F@4 F", places)
    assert.equal("failed", tables.proofs[1].status)
    assert.near(3, command.row(tables.discarded, { request = "2-004", depth = 3 }).seconds, 0.01)
  end)

  it("of a resumed run gets the last of equal edges", function()
    local loop = { id = "L", edges = { { 1, 3, "ab" }, { 3, 4, "ab" }, { 4, 5, "ab" } }, covered = { 5 } }
    local log = prover.log { { "L-001", "add-module" }, { "2-001", "ab", "DepthBound" }, { "2-002", "ab" } }
    assert.equal("L L@3 L@4", (read(log, folder_of(loop))))
  end)

  it("shares an edge that --optimize-kcfg has merged", function()
    local merged = { id = "M", edges = { { 1, 5, "abcde" } }, covered = { 5 }, removed = { 3, 4 } }
    local log = prover.log { { "2-001", "ab", "DepthBound" }, { "2-002", "cd", "DepthBound" }, { "2-003", "e" } }
    local places, tables = read(log, folder_of(merged))
    assert.equal("M@1 M@1 M@1", places)
    assert.near(3, command.row(tables.edges, { source = 1, target = 5 }).seconds, 0.01)
  end)

  it("whose end the log has lost made the next edge", function()
    local log = prover.log(with(to_the_fork, { "2-003", "cd" }, { "2-004", "e", open = true }))
    assert.equal("F F@1 F@3 F@4 F@5", (read(log, folder_of(forked))))
  end)
end)

describe("labels", function()
  local stale = { { "A-001", "simplify" }, { "B-001", "add-module" }, { "7-001", "ab" } }

  it("name a server after its add-module, and a pipe from there on", function()
    local log = prover.log(stale)
    assert.equal("B B B", (read(log)))
    local piped = command.shell(command.line("-s", "requests", "--format", "json", "-") .. " < " .. command.quote(log))
    local requests = require("cjson").decode(piped.out).tables.requests
    assert.same({ command.null, "B", "B" }, { requests[1].proof, requests[2].proof, requests[3].proof })
  end)

  it("keep a log with a folder from another run, which is said", function()
    local places, tables, notes = read(prover.log(stale), folder_of(straight("B", "abcd")))
    assert.equal("B B B", places)
    assert.equal(command.null, tables.edges[1].request)
    assert.matches("does not fit its KCFG", notes)
  end)

  it("tell the proofs of one shared server apart, with each client's steps", function()
    local log = prover.log { { "A-001", "add-module" }, { "7-001", "ab" }, { "A-001", "simplify" },
      { "B-001", "add-module" }, { "7-001", "cde" } }
    assert.equal("A A@1 ? B B@1", (read(log, folder_of(straight("A", "ab"), straight("B", "cde")))))
    assert.equal("A A ? B ?", (read(log)))
  end)

  it("stay whole in the names of a log folder's files", function()
    local id, bundle = "test%T.test(uint256[]):0", command.scratch("bundle")
    command.shell("mkdir " .. command.quote(bundle))
    for number, depth in ipairs { 2, 3 } do
      command.write(("%s/%s-00%d.jsonl"):format(bundle, id, number + 1),
        '{"context":["proxy"],"message":"Starting execute request"}\n'
        .. ('{"context":["proxy"],"message":"Booster DepthBound at Depth {getNat = %d}"}\n'):format(depth))
    end
    local proof = { id = id, edges = { { 1, 3, "ab" }, { 3, 4, "abc" } } }
    assert.equal(("%s@1 %s@3"):format(id, id), (read(bundle, folder_of(proof))))
  end)
end)

describe("a large suite", function()
  it("of twins is paired by time", function()
    local proofs, logs = {}, {}
    for i = 1, 40 do
      proofs[i], logs[i] = straight("P" .. i, "ab", 3 * i + 0.3), prover.log { { "1-001", "ab", seconds = 3 * i } }
    end
    local _, tables = read(folder_of(table.unpack(proofs)), table.unpack(logs))
    for i = 1, 40 do assert.equal(logs[i], command.row(tables.proofs, { proof = "P" .. i }).server) end
  end)
end)

describe("a proof's status", function()
  it("follows from its leaves and from the proofs that it relies on", function()
    local _, tables = read(folder_of(straight("passed", "a"), { id = "pending", edges = { { 1, 3, "a" } } },
      { id = "failed", edges = { { 1, 3, "a" } }, terminal = { 3 } },
      { id = "admitted", edges = {}, extra = ', "admitted": true' },
      { id = "bounded", edges = { { 1, 3, "a" } }, extra = ', "bounded": [3]' },
      { id = "relies", edges = { { 1, 3, "a" } }, covered = { 3 }, subproofs = { "passed", "failed" } }))
    local statuses = {}
    for _, row in ipairs(tables.proofs) do statuses[row.proof] = row.status end
    assert.same({ passed = "passed", pending = "pending", failed = "failed", admitted = "passed", bounded = "passed",
      relies = "failed" }, statuses)
  end)
end)
