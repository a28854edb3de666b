/* The scripts' cap on memory and their budget of instructions.
 *
 * Memory is what Lua has allocated, what the bindings hold for it, and the tallies' rows.
 *
 * The budget is spent by Lua's count hook, by allocations, and by library calls that could run long
 * (metered.c). Once it is gone every instruction fails, so that no pcall can carry on. */
#include <ctype.h>
#include <stdlib.h>

#include "kore/tree.h"
#include "script/state.h"

static size_t room(const kp_host *host) {
    size_t cap = host->limits.memory;
    const kp_tallies *baseline = host->tallies->baseline;
    size_t used = host->memory_used + host->tallies->allowance.used +
                  (baseline ? baseline->allowance.used : 0);
    return cap == 0 ? SIZE_MAX : used < cap ? cap - used : 0;
}

static void charge_bytes(kp_host *host, size_t bytes) {
    if (host->limits.instructions > 0) {
        host->instructions_used += (double)bytes / KP_BYTES_AN_INSTRUCTION;
    }
}

static bool fits(kp_host *host, size_t bytes) {
    if (bytes <= room(host)) {
        return true;
    }
    host->hit_cap = true;
    charge_bytes(host, host->memory_used); /* for the collection that follows */
    return false;
}

void *kp_host_allocate(void *self, void *block, size_t old_size, size_t size) {
    kp_host *host = self;
    old_size = block ? old_size : 0;
    if (size == 0) {
        free(block);
        host->memory_used -= old_size;
        return NULL;
    }
    if (size > old_size && !fits(host, size - old_size)) {
        return NULL;
    }
    void *moved = realloc(block, size);
    if (!moved) {
        host->out_of_memory = true;
        return NULL;
    }
    host->memory_used += size - old_size;
    charge_bytes(host, size);
    return moved;
}

void kp_lua_afford(lua_State *L, size_t bytes) {
    kp_host *host = kp_host_of(L);
    if (fits(host, bytes)) {
        return;
    }
    lua_gc(L, LUA_GCCOLLECT);
    if (bytes > room(host)) {
        lua_pushliteral(L, KP_LUA_NO_MEMORY);
        lua_error(L);
    }
}

void kp_lua_hold(lua_State *L, size_t before, size_t now) {
    kp_host *host = kp_host_of(L);
    host->memory_used += now - before;
    if (now > before) {
        kp_lua_afford(L, 1);
    }
}

/* A node takes at least a bracket in JSON, and a byte that ends a name in printed text. */
void kp_lua_afford_term(lua_State *L, kp_message term) {
    kp_lua_spend(L, (double)term.text.size / KP_BYTES_AN_INSTRUCTION);
    if (term.text.size < room(kp_host_of(L)) / (2 * sizeof(kp_node))) {
        return;
    }
    size_t nodes = 0;
    for (size_t i = 0; i < term.text.size && nodes < KP_MAX_TERM_NODES; i++) {
        unsigned char byte = (unsigned char)term.text.at[i];
        nodes += term.form == KP_MESSAGE_JSON ? byte == '{' || byte == '[' : !isalnum(byte);
    }
    kp_lua_afford(L, nodes * sizeof(kp_node));
}

static void count_instructions(lua_State *L, lua_Debug *where) {
    (void)where;
    kp_lua_spend(L, KP_INSTRUCTIONS_AT_A_TIME);
}

void kp_host_start_budget(kp_host *host) {
    host->instructions_used = 0;
    if (host->limits.instructions > 0) {
        lua_sethook(host->L, count_instructions, LUA_MASKCOUNT, KP_INSTRUCTIONS_AT_A_TIME);
    }
}

void kp_lua_spend(lua_State *L, double instructions) {
    kp_host *host = kp_host_of(L);
    host->instructions_used += instructions;
    if (host->limits.instructions > 0 &&
        host->instructions_used > (double)host->limits.instructions) {
        host->out_of_instructions = true;
        lua_sethook(L, count_instructions, LUA_MASKCOUNT, 1);
        lua_sethook(host->L, count_instructions, LUA_MASKCOUNT, 1);
        luaL_error(L, KP_BUDGET_SPENT " %I instructions", (lua_Integer)host->limits.instructions);
    }
}
