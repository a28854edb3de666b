-- The recorded suites, against what the client itself saw.
local cjson = require "cjson"
local command = require "support.command"

local quote, scratch = command.quote, command.scratch

local function sh(line, ...)
  local words = {}
  for i, word in ipairs { ... } do words[i] = quote(word) end
  local result = command.shell(line:format(table.unpack(words)))
  assert(result.status == 0, result.err)
  return result.out
end

local function suite(name)
  local folder = "examples/suite/" .. name
  return { logs = folder .. "/logs", proofs = folder .. "/proofs.tar.zst", verbose = folder .. "/verbose.log.zst",
    bug_report = folder .. "/bug-report.tar.zst", truth = cjson.decode(sh("zstd -dc %s", folder .. "/truth.json.zst")) }
end
local sequential, parallel = suite("sequential"), suite("parallel")

local DIV, REVIEW = "test%TallyTest.test_div(uint256):0", "test%TallyTest.test_review(uint256[],bytes):0"

local function tables_of(...)
  return command.tables("-s", "requests", "-s", "proofs", "-s", "edges", ...)
end

local function requests_of(run, tables, proof)
  local logged = command.rows(tables.requests, { server = run.logs .. "/" .. proof.log_file })
  assert.equal(#proof.requests, #logged)
  return logged
end

local function check_proofs(run, tables, paired_by)
  assert.equal(#run.truth.proofs, #tables.proofs)
  for _, proof in ipairs(run.truth.proofs) do
    for _, row in ipairs(requests_of(run, tables, proof)) do assert.equal(proof.id, row.proof) end
    local row = command.row(tables.proofs, { proof = proof.id, paired_by = paired_by, requests = #proof.requests })
    assert.near(proof.wall_s, row.seconds, 0.15 * proof.wall_s)
  end
end

local function check_edges(run, tables)
  for _, proof in ipairs(run.truth.proofs) do
    local logged, steps = requests_of(run, tables, proof), 0
    for i, request in ipairs(proof.requests) do
      local has_node = request.method == "execute" or logged[i].node ~= command.null
      assert.equal(has_node and request.node or command.null, logged[i].node)
      steps = steps + (request.method == "execute" and request.depth or 0)
      for _, made in ipairs(command.rows(request.produced or {}, { kind = "edge", applied = true })) do
        local edge = command.row(tables.edges, { proof = proof.id, source = made.source, target = made.target })
        assert.same({ request.id, made.depth }, { edge.request, edge.depth })
        assert.equal(made.second and 0 or logged[i].seconds, edge.seconds)
      end
    end
    command.row(tables.proofs, { proof = proof.id, status = proof.status:lower(), steps = steps })
  end
  assert.same({}, tables.notes)
end

for name, run in pairs { sequential = sequential, parallel = parallel } do
  local labelled = run == parallel and "request ids"

  describe("the " .. name .. " suite", function()
    it("has each request's proof and edge from the logs and the folder", function()
      local tables = tables_of(run.logs, run.proofs)
      check_proofs(run, tables, labelled or "steps")
      check_edges(run, tables)
    end)

    it("has them with pyk's output too, and from that in place of the folder", function()
      for _, inputs in ipairs { { run.verbose, run.proofs }, { run.verbose } } do
        local tables = tables_of(run.logs, table.unpack(inputs))
        check_proofs(run, tables, labelled or "pyk's output")
        check_edges(run, tables)
        assert.equal(1, command.sum(tables.input, "skipped_lines")) -- kprof's own last words
      end
    end)

    it("gives time, status and Kore's steps by rule from the folder alone", function()
      local tables, expected, found = tables_of(run.proofs), {}, {}
      for _, proof in ipairs(run.truth.proofs) do
        local row = command.row(tables.proofs, { proof = proof.id, status = proof.status:lower() })
        assert.near(proof.execution_time, row.seconds, 1e-3)
        for _, request in ipairs(command.rows(proof.requests, { method = "execute" })) do
          for _, step in ipairs(command.rows(request.steps, { "kore-rpc" })) do
            expected[step[2]] = (expected[step[2]] or 0) + 1
          end
        end
      end
      for _, row in ipairs(tables.kore_steps) do found[row.key] = row.kore_steps end
      assert.same(expected, found)
      assert.equal(command.sum(tables.kore_steps, "kore_steps"), command.sum(tables.kore_steps_by_edge, "steps"))
      assert.matches("TALLY.div", command.output("-s", "edges", run.proofs), 1, true)
    end)
  end)
end

describe("a proof is named", function()
  it("by labels alone, stale as some are", function()
    check_proofs(parallel, tables_of(parallel.logs), "request ids")
  end)

  it("by a bug report's folders", function()
    check_proofs(sequential, tables_of(sequential.logs, sequential.bug_report), "bug report")
    assert.matches("this is a bug report", command.run(sequential.bug_report).err, 1, true)
  end)

  it("by pyk's output of two workers without labels, in another time zone", function()
    local copy = { logs = scratch("unlabelled"), truth = parallel.truth }
    local numbered = [[sed -E 's/test%%TallyTest\.[a-zA-Z_]+\([^)]*\):0-0/777-0/g']]
    sh("mkdir %s && for log in %s/*; do zstd -dc $log | " .. numbered .. " | zstd > %s/${log##*/}; done",
      copy.logs, parallel.logs, copy.logs)
    sh("zstd -dc %s | " .. numbered .. " | sed 's/ 17:55:/ 22:25:/; s/ 17:56:/ 22:26:/' > %s", parallel.verbose,
      scratch("verbose.log"))
    check_proofs(copy, tables_of(copy.logs, scratch("verbose.log")), "pyk's output")
  end)

  it("by pyk's output that has the servers' lines too", function()
    local lines = {}
    for line in sh("zstd -dc %s", sequential.verbose):gmatch("[^\n]+") do
      lines[#lines + 1] = line
      local head, process = line:match("^(.- %- )KoreServer started: .*pid=(%d+)")
      for logged in (head and sh("zstd -dc %s/*-%s.jsonl.zst", sequential.logs, process) or ""):gmatch("[^\n]+") do
        lines[#lines + 1] = ("%s[PID=%s][stde] %s"):format(head, process, logged)
      end
    end
    local tables = tables_of(command.write(scratch("all.log"), table.concat(lines, "\n") .. "\n"))
    for _, proof in ipairs(sequential.truth.proofs) do
      command.row(tables.proofs, { proof = proof.id, paired_by = "pyk's output", requests = #proof.requests })
    end
    command.row(tables.edges, { proof = DIV, source = 12, target = 13, kore_calls = 1 })
  end)

  it("in logs of timings alone, by their number and time", function()
    local copy = { logs = scratch("timings") }
    sh([=[mkdir %s && for log in %s/*; do
      zstd -dc $log | grep -E '"context":\[("proxy"|[^]]*"proxy","timing")\]' | zstd > %s/${log##*/}; done]=],
      copy.logs, sequential.logs, copy.logs)
    local tables = tables_of(copy.logs, sequential.proofs)
    for _, proof in ipairs(sequential.truth.proofs) do
      command.row(tables.proofs, { proof = proof.id, paired_by = "steps and time",
        server = copy.logs .. "/" .. proof.log_file })
    end
  end)

  it("in logs that were joined with cat", function()
    sh("cat %s/* > %s", sequential.logs, scratch("joined.zst"))
    local tables = tables_of(scratch("joined.zst"), sequential.proofs)
    for _, proof in ipairs(sequential.truth.proofs) do
      assert.equal(#proof.requests, #command.rows(tables.requests, { proof = proof.id }))
    end
  end)
end)

describe("a folder", function()
  local function unpacked(name)
    sh("mkdir %s && zstd -dc %s | tar x -C %s", scratch(name), sequential.proofs, scratch(name))
    return scratch(name) .. "/out/proofs"
  end

  it("with a cut and a missing file says so, and the rest is reported", function()
    local folder = unpacked("damaged")
    local cut = folder .. "/" .. DIV .. "/proof.json"
    command.write(cut, command.read(cut):sub(1, 900))
    os.remove(folder .. "/" .. REVIEW .. "/kcfg/kcfg.json")
    local tables = tables_of(sequential.logs, folder)
    assert.matches(cut .. ": it is cut or damaged", tables.notes[1].text, 1, true)
    assert.matches("has no kcfg/kcfg.json", tables.notes[2].text, 1, true)
    assert.same({ 4, 2 }, { #tables.proofs, #command.rows(tables.proofs, { paired_by = "steps" }) })
    assert.equal(55, #tables.requests)
    assert.matches("proof.json: it is cut", command.run("--strict", folder).err, 1, true)
  end)

  it("in a cut archive is named, wherever the cut is", function()
    local whole = command.read(sequential.proofs)
    for _, size in ipairs { 100, #whole // 2, #whole - 10 } do
      local tables = tables_of(sequential.logs, command.write(scratch("cut.tar.zst"), whole:sub(1, size)))
      assert.equal(55, #tables.requests)
      assert.matches("cut.tar.zst", tables.input[2].partial, 1, true)
    end
  end)

  it("from another run of the same tests is noticed", function()
    assert.matches("may be from another run", command.output("-s", "proofs", parallel.logs, sequential.proofs), 1, true)
  end)
end)

describe("a suite's report", function()
  local inputs = { parallel.logs, parallel.proofs }
  local whole
  setup(function() whole = command.tables(table.unpack(inputs)) end)

  it("shares the budget among the proofs, and gives each its top finding", function()
    assert.near(command.sum(whole.budget, "seconds"), command.sum(whole.proofs, "seconds"), 1e-6)
    assert.equal(command.sum(whole.handovers, "count"), command.sum(whole.proofs, "kore_calls"))
    assert.equal(REVIEW, whole.proofs[1].proof)
    assert.matches("TALLY.div", command.row(whole.proofs, { proof = DIV }).finding, 1, true)
    assert.equal(2, whole.shared_causes[1].proofs)
  end)

  it("says where a finding arose", function()
    local finding = command.row(whole.findings, { kind = "fallback", name = "TALLY.div" })
    assert.same({ REVIEW, DIV }, finding.proofs)
    assert.matches("TallyTest.test_div(uint256):0 at nodes 8, 9", finding.text, 1, true)
  end)

  it("draws each KCFG", function()
    local page = command.output("--format", "html", "-s", "edges", table.unpack(inputs))
    assert.equal(4, select(2, page:gsub('<figure class="kcfg', "")))
    assert.matches("<b>16</b> is failing", page, 1, true)
  end)

  it("is narrowed by a part of an id, or a pattern", function()
    for _, pattern in ipairs { "uint256[],bytes", "*review*" } do
      local tables = tables_of("--proof", pattern, table.unpack(inputs))
      assert.same(command.rows(whole.edges, { proof = REVIEW }), tables.edges)
      assert.same({ 1, whole.proofs[1].seconds, 16 }, { #tables.proofs, tables.proofs[1].seconds, #tables.requests })
    end
    assert.matches("after --proof nothing", command.run("--proof", "nothing", table.unpack(inputs)).err, 1, true)
  end)

  it("keeps proofs and edges when saved and merged", function()
    command.output("--save", scratch("one.kprof"), table.unpack(inputs))
    local saved = command.tables(scratch("one.kprof"))
    assert.same(whole.proofs, saved.proofs)
    assert.same(whole.edges, saved.edges)
    command.output("--save", scratch("div.kprof"), "--proof", "div", table.unpack(inputs))
    command.output("--save", scratch("review.kprof"), "--proof", "review", table.unpack(inputs))
    command.output("merge", "-o", scratch("both.kprof"), scratch("div.kprof"), scratch("review.kprof"))
    local merged = command.tables(scratch("both.kprof"))
    assert.same({ REVIEW, DIV }, { merged.proofs[1].proof, merged.proofs[2].proof })
    assert.same(command.rows(whole.edges, { proof = DIV }), command.rows(merged.edges, { proof = DIV }))
  end)
end)

describe("the lemma audit", function()
  local function audit(...)
    return command.run("--format", "json", "-s", "lemmas", parallel.logs, "--", "--require-applied", ...)
  end

  it("passes one added lemma and fails the other", function()
    local result = audit("--module", "TALLY-TEST-LEMMAS")
    local lemmas = cjson.decode(result.out).tables.lemmas
    assert.same({ 1, 2 }, { result.status, #lemmas })
    command.row(lemmas, { name = "TALLY-TEST-LEMMAS.fee-linear", proofs_tried = 1, proofs_applied = 1 })
    command.row(lemmas, { name = "TALLY-TEST-LEMMAS.wrap-top", proofs_tried = 1, proofs_applied = 0 })
    assert.matches("wrap-top applies nowhere", result.err, 1, true)
    assert.no.matches("fee-linear", result.err, 1, true)
    assert.equal(0, audit("--label", "fee-linear").status)
  end)

  it("does not pass for want of lemmas or logs", function()
    assert.matches("no lemma is selected", audit("--file", "misspelt.k").err, 1, true)
    assert.equal(1, command.run("-s", "lemmas", parallel.proofs, "--", "--require-applied").status)
  end)
end)

describe("diff", function()
  it("pairs proofs without their version, the most changed first", function()
    local after = scratch("after")
    sh([[mkdir %s && for log in %s/*; do zstd -dc $log | sed 's/):0-0/):1-0/g' > %s/${log##*/}.jsonl; done]],
      after, parallel.logs, after)
    local proofs = cjson.decode(command.output("diff", "--format", "json", "examples/suite/sequential", after))
      .tables.proofs
    assert.equal(4, #command.rows(proofs, { only_in = command.null }))
    assert.equal(REVIEW:sub(1, -3), proofs[1].proof)
    assert.near(39.65 - 21.09, proofs[1].change_seconds, 1)
  end)
end)
