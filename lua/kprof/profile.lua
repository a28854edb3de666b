-- What is known of the input as a whole: the second argument of `on_finish`.
local core = require "kprof.core"
local format = require "kprof.format"

---@class kprof.Input
---@field name string
---@field format string?
---@field files integer
---@field lines integer
---@field bytes integer
---@field records integer
---@field skipped_lines integer
---@field skipped string[] the first few, each as "FILE:LINE: cause"
---@field partial string? why it was not read to its end

---@class kprof.Logger
---@field seconds number the estimated cost of writing the log
---@field structured_rate number nanoseconds for a byte of a term
---@field plain_rate number nanoseconds for any other byte
---@field structured_measured boolean false where the rate is a default
---@field plain_measured boolean

---@class kprof.Profile
---@field inputs kprof.Input[]
---@field requests integer
---@field logged table<string, boolean> what the log's filter let through
---@field flags table<string, string> for each of those, the server's flags that would
---@field logger kprof.Logger
---@field raw_times boolean
---@field resolution number? the clock's usual step, in seconds
---@field pause_seconds number? the length of the runtime's pauses, each weighted by its own
---@field startup_seconds number?
---@field idle_seconds number?
---@field wall_seconds number? in which at least one request ran
---@field definition string?
---@field narrowed string?
---@field baseline kprof.Profile? the profile that this one is compared with
---@field servers { name: string, facts: table<string, integer>, logged: table<string, boolean> }[]
---@field logged_by fun(server: string?): table<string, boolean> as `logged`, for one server's run
---@field partly_logged string[] what some servers' filters let through, and others' did not
---@field advice fun(name: string): kprof.Inline a sentence on how to get that logged; empty if it is
---@field notes string[]
---@field facts table<string, integer> the counters that all this is worked out from

local profile = {}

-- Patterns have no quotes: the server takes these from KORE_RPC_OPTS as they stand.
local FLAGS = {
  timestamps = "--log-timestamps",
  timing = "-l Timing",
  llvm = "-l Timing",
  rewrites = "--log-context request*,booster>rewrite*,detail.",
  equations = "-l Simplify",
  kore = "-l SimplifyKore",
  failures = "-l TimeProfile",
  successes = "--log-context request*>success>kore-term.",
  matches = "--log-context *>!(kore-term|substitution).",
  fallbacks = "-l Timing",
  steps = "-l Aborts",
  narration = "-l Aborts",
  aborts = "-l Aborts --log-context request*,booster>remainder,abort.",
  differences = "--log-context request*,proxy",
  terms = "--log-context *",
  smt = "-l SMT",
  caches = "--log-context request*>success,cached*>kore-term.",
  kore_smt = "GHCRTS=-l",
}

-- A sort of line is known to be let through if there is one, or one of a sort that only a broader filter has.
---@param facts table<string, integer>
---@return table<string, boolean>
local function logged(facts)
  local function any(...)
    for _, name in ipairs { ... } do
      if facts[name .. "_lines"] > 0 then return true end
    end
    return false
  end
  local broad = any("matched", "depth")
  return {
    timestamps = any("timed"),
    timing = any("timing"),
    llvm = any("timing", "llvm"),
    rewrites = any("rewrite"),
    equations = broad or any("equation"),
    kore = any("kore", "kore_success"),
    failures = broad or any("failure", "kore_failure"),
    successes = any("rewrite_success", "equation_success"),
    matches = broad,
    fallbacks = any("timing", "narration", "kore", "kore_success"),
    steps = any("depth", "narration"),
    narration = any("narration"),
    aborts = broad or any("abort", "narration"),
    differences = any("difference") or broad and any("narration"),
    terms = any("configuration"),
    smt = broad or any("smt"),
    startup = facts.startup_ns > 0,
    caches = any("cache", "configuration"),
    kore_smt = facts.kore_solver_calls > 0,
  }
end

-- Any server that executed would have logged these, had its filter let them through. One timing line can be lost.
local TELLING = { "timestamps", "timing", "narration", "rewrites", "matches", "terms" }

---@param known kprof.Profile
---@return string[]
local function partly_logged(known)
  local names = {}
  for _, name in ipairs(TELLING) do
    local hidden = false
    for _, server in ipairs(known.servers) do
      hidden = hidden or not server.logged[name] and server.facts.executes > (name == "timing" and 1 or 0)
    end
    if hidden and known.logged[name] then names[#names + 1] = name end
  end
  return names
end

---@param known kprof.Profile
---@param name string
---@return kprof.Inline
local function advice(known, name)
  if known.logged[name] then return format.join("") end
  if known.facts.bundled_requests < known.requests then return format.join("Add ", format.code(FLAGS[name]), ".") end
  return format.join("A ", format.code("--haskell-log-dir"), " folder takes no server flags; run the prover under ",
    format.code("kprof record"), " for that.")
end

---@param known table as the engine gives it
---@return kprof.Profile
local function complete(known)
  local facts = known.facts
  known.requests = facts.requests
  known.logged, known.flags = logged(facts), FLAGS
  local by_server = {}
  for _, server in ipairs(known.servers) do
    server.logged = logged(server.facts)
    by_server[server.name] = server.logged
  end
  function known.logged_by(server) return by_server[server] or known.logged end
  function known.advice(name) return advice(known, name) end
  known.partly_logged = partly_logged(known)
  known.pause_seconds = facts.pause_us > 0 and facts.pause_us_squared / facts.pause_us / 1e6 or nil
  if known.logged.timestamps then
    known.startup_seconds = facts.startup_ns > 0 and facts.startup_ns / 1e9 or nil
    known.idle_seconds = (facts.idle_ns > 0 or facts.unplaced_ns == 0) and facts.idle_ns / 1e9 or nil
    known.wall_seconds = facts.busy_wall_ns / 1e9
  end
  known.baseline = known.baseline and complete(known.baseline)
  return known
end

---@return kprof.Profile
function profile.get()
  return complete(core.profile())
end

return profile
