-- Counts the cases in CTest's logs, since one CTest test is a whole cmocka program or spec file.
-- Usage: summarise.lua BUILD_FOLDER...

-- A case's verdict and name, from a line of cmocka's or of TAP.
local function case_of(line)
  local skipped = line:match("^%s*ok %d+.- # SKIP%s*(.*)") or line:match("^%[  SKIPPED %] ([%a_][%w_]*)$")
  if skipped then return "skipped", skipped ~= "" and skipped or line end
  local failed = line:match("^%s*not ok %d+[ -]*(.*)") or line:match("^%[  FAILED  %] ([%a_][%w_]*)$")
  if failed then return "failed", failed end
  if line:find("^%s*ok %d+") or line:find("^%[       OK %]") then return "passed", line end
end

local found = { passed = {}, failed = {}, skipped = {} }

local function count_test(title, output, test_verdict)
  local cases, failures, seen = 0, 0, {}
  for line in output:gmatch("[^\n]+") do
    local verdict, name = case_of(line)
    if verdict and not seen[line] then -- cmocka lists failed and skipped cases again at its end
      seen[line] = true
      cases, failures = cases + 1, failures + (verdict == "failed" and 1 or 0)
      table.insert(found[verdict], title .. ": " .. name)
    end
  end
  if test_verdict == "skipped" then
    table.insert(found.skipped, title .. ": " .. (output:match("([^\n]+)%s*$") or "no reason given"))
  elseif test_verdict == "failed" and failures == 0 or test_verdict == "passed" and cases == 0 then
    table.insert(found[test_verdict], title)
  end
end

for _, folder in ipairs(arg) do
  local file <close> = io.open(folder .. "/Testing/Temporary/results.xml")
  if not file then table.insert(found.failed, folder .. ": the tests did not run") end
  local entities = { lt = "<", gt = ">", amp = "&", quot = '"', apos = "'" }
  for attributes, body in (file and file:read("a") or ""):gmatch("<testcase (.-)>(.-)</testcase>") do
    local output = (body:match("<system%-out>(.-)</system%-out>") or ""):gsub("&(%a+);", entities)
    local status = attributes:match('status="(%a+)"')
    local verdict = status == "run" and "passed" or body:find('<skipped message="SKIP_') and "skipped" or "failed"
    count_test(folder .. ": " .. attributes:match('name="(.-)"'), output, verdict)
  end
end

local without_corpus = 0
for _, name in ipairs(found.skipped) do
  if name:find("no corpus in", 1, true) then without_corpus = without_corpus + 1 else print("skipped: " .. name) end
end
if without_corpus > 0 then print(("skipped: %d cases that need the corpus (KPROF_CORPUS)"):format(without_corpus)) end
for _, name in ipairs(found.failed) do print("failed: " .. name) end
print(("%d passed, %d failed, %d skipped"):format(#found.passed, #found.failed, #found.skipped))
os.exit(#found.failed == 0)
