/* Spans and lines as scripts hold them. A handle is a light userdata, which costs no allocation,
 * and its value is a number that no other callback is given. So one that was kept is known by its
 * number, and is never taken for the current one.
 *
 * A callback's subjects form a chain: its line or NULL, its span, and that span's ancestors as far
 * as they were asked for. A handle is twice the sum of `first_handle` and a place in the chain, and
 * one more for a line. */
#include "script/state.h"

static void push_handle(lua_State *L, size_t place) {
    uintptr_t number = 2 * (kp_host_of(L)->first_handle + place) + (place == 0);
    lua_pushlightuserdata(L, (void *)number); /* NOLINT(performance-no-int-to-ptr): never read */
}

void kp_host_lend(kp_host *host, const kp_line *line, const kprof_span *span) {
    host->chain[0] = line;
    host->chain[1] = span;
    host->chain_count = 2;
    push_handle(host->L, line ? 0 : 1);
}

void kp_host_take_back(kp_host *host) {
    host->first_handle += host->chain_count;
    host->chain_count = 0;
}

static size_t check_place(lua_State *L, int index, bool of_line) {
    const kp_host *host = kp_host_of(L);
    uintptr_t number = lua_islightuserdata(L, index) ? (uintptr_t)lua_touserdata(L, index) : 0;
    if (number == 0 || number % 2 != of_line) {
        luaL_typeerror(L, index, of_line ? "kprof.line" : "kprof.span");
    }
    size_t place = (number - 2 * host->first_handle) / 2;
    if (place >= host->chain_count) {
        luaL_error(L, "a %s can be read only in the callback that got it; keep its fields instead",
                   of_line ? "line" : "span");
    }
    return place;
}

const kprof_span *kp_lua_check_span(lua_State *L, int index) {
    return kp_host_of(L)->chain[check_place(L, index, false)];
}

const kp_line *kp_lua_check_line(lua_State *L, int index) {
    return kp_host_of(L)->chain[check_place(L, index, true)];
}

void kp_lua_push_enclosing(lua_State *L, int index) {
    kp_host *host = kp_host_of(L);
    size_t place = 1 + check_place(L, index, kp_lua_is_line(L, index));
    if (place == host->chain_count) {
        if (!KP_GROW(&host->chain, &host->chain_capacity, place + 1)) {
            kp_lua_raise_memory(L);
        }
        host->chain[host->chain_count++] = ((const kprof_span *)host->chain[place - 1])->parent;
    }
    if (host->chain[place]) {
        push_handle(L, place);
    } else {
        lua_pushnil(L);
    }
}

/* All light userdata share one metatable, and cjson's null is one too. */
static int index_handle(lua_State *L) {
    if (!lua_touserdata(L, 1)) {
        return luaL_error(L, "attempt to index a JSON null");
    }
    return kp_lua_is_line(L, 1) ? kp_lua_index_line(L) : kp_lua_index_span(L);
}

void kp_lua_open_handles(lua_State *L) {
    kp_host *host = kp_host_of(L);
    host->first_handle = 1;
    if (!KP_GROW(&host->chain, &host->chain_capacity, 2)) {
        kp_lua_raise_memory(L);
    }
    lua_pushlightuserdata(L, NULL);
    lua_newtable(L);
    kp_lua_push_span_fields(L);
    lua_pushcclosure(L, index_handle, 1);
    lua_setfield(L, -2, "__index");
    lua_setmetatable(L, -2);
    lua_pop(L, 1);
}
