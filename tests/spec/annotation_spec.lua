-- Samples at known places in a program that is built here, since perf itself may not be allowed to run.
local command = require "support.command"

-- `hot` has a byte of data after a jump, as GHC's code has info tables, so objdump gets out of step there.
local SOURCE = [[
volatile int sink;
__attribute__((noinline)) void hot(void) {
    sink += 1;
#ifdef __x86_64__
    __asm__("jmp 1f; .byte 0x68; 1:");
#endif
    sink ^= 2;
}
__attribute__((noinline)) static void local(void) { sink *= 3; }
void Main_next_info(void) { local(); }
int main(void) { hot(); return 0; }
]]

local BASE = 0x55d000000000
local program, starts = command.scratch("a $(touch injected); -b"), {}

local function sample(address, symbol, period)
  return ("app 1 1.0: %d cycles: %x %s (%s)\n"):format(period, address, symbol, program)
end

local function run(samples, ...)
  return command.tables("--script", "haskell", command.write(command.scratch("samples.txt"), samples), ...)
end

-- The first address of a line of the source.
local function address_of(line)
  local lines = command.shell("objdump --dwarf=decodedline " .. command.quote(program)).out
  return tonumber(lines:match("Hot%.hs +" .. line .. " +0x(%x+)"), 16)
end

local function in_hot(line, period)
  local address = address_of(line)
  return sample(BASE + address, ("hot+0x%x"):format(address - starts.hot), period)
end

describe("annotation", function()
  if command.shell("test $(uname) = Linux && command -v cc objdump addr2line nm").status ~= 0 then
    return pending("needs Linux, a C compiler and binutils")
  end

  setup(function()
    local source = command.write(command.scratch("Hot.hs"), SOURCE)
    local built = command.shell(("cc -g -O0 -fPIE -pie -x c %s -o %s && nm %s && objcopy -N local %s"):format(source,
      command.quote(program), command.quote(program), command.quote(program)))
    assert(built.status == 0, built.err)
    for address, name in built.out:gmatch("(%x+) [tT] (%S+)") do starts[name] = tonumber(address, 16) end
  end)

  it("shows a source line of one character", function()
    local found = run(in_hot(8, 10)).instructions
    assert.equal("}", command.row(found, { address = ("%x"):format(address_of(8)) }).source)
  end)

  it("gives each instruction's share of the periods, with its source line", function()
    local found = run(in_hot(3, 10) .. in_hot(7, 60) .. in_hot(7, 30))
    local hottest = command.row(found.instructions, { address = ("%x"):format(address_of(7)) })
    assert.same({ "hot", 2, 0.9, "sink ^= 2;" }, { hottest.name, hottest.samples, hottest.share, hottest.source })
    assert.not_matches("not disassembled", hottest.instruction)
    assert.equal(1, command.sum(found.instructions, "share"))
    assert.is_true(#command.rows(found.instructions, { samples = 0 }) > 0)
    assert.equal("Hot.hs:7", found.source_lines[1].location)
    assert.is_false(command.exists("injected"))
  end)

  it("names code without a symbol by its module and line, wherever perf says it lay", function()
    local mapping = ("app 1 0.5: PERF_RECORD_MMAP2 1/1: [0x%x(0x9000) @ 0 fe:00 1 1]: r-xp %s\n"):format(BASE, program)
    local loaded = sample(BASE + starts["local"], "[unknown]", 100)
    local in_chain = ("app 1 1.0: 100 cycles:\n\t%x [unknown] (%s)\n\n"):format(starts["local"], program)
    for _, samples in ipairs { mapping .. loaded, in_hot(3, 1) .. loaded, in_chain } do
      local first = run(samples).symbols[1]
      assert.same({ "Main.[Hot.hs:9]", "Main", "haskell" }, { first.name, first.module, first.group })
    end
  end)

  it("keeps apart the symbols that only perf knows, as from a separate debug file", function()
    local first, second = sample(starts["local"], "one+0x0", 3), sample(starts["local"] + 4, "two+0x0", 1)
    local sampled = command.rows(run(first .. second).instructions, { samples = 1, share = 1 })
    assert.same({ "one", "two" }, { sampled[1].name, sampled[2].name })
  end)

  it("disassembles what is asked for, or says that nothing fits", function()
    local samples = in_hot(3, 99) .. sample(BASE + starts.main, "main+0x0", 1)
    assert.same({}, command.rows(run(samples, "--annotate", "mai").instructions, { name = "hot" }))
    assert.matches("### `main` in", command.output("--annotate", "mai", command.scratch("samples.txt")), 1, true)
    assert.is_nil(run(samples, "--no-binutils").instructions)
    assert.matches("nothing is annotated", command.output("--annotate", "absent", command.scratch("samples.txt")))
  end)

  it("refuses a program that has changed since", function()
    local path = command.write(command.scratch("moved.txt"), sample(BASE + starts.hot + 16, "hot+0x0", 1))
    assert.matches("is not the build that was sampled", command.output(path))
    command.shell("touch -t 200001010000 " .. command.write(path, in_hot(3, 1)))
    assert.matches("is newer than this profile", command.output(path))
    assert.is_nil(command.tables(path).instructions)
  end)

  it("says so without binutils", function()
    local path = command.write(command.scratch("alone.txt"), in_hot(3, 1))
    assert.matches("objdump cannot be run.*Install binutils", command.shell("PATH=/none " .. command.line(path)).out)
  end)
end)
