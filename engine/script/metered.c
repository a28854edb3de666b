/* Library functions that Lua's count hook does not see into. Under a budget, and only then, each is
 * replaced by one that pays for the work and calls the original, its first upvalue. */
#include <math.h>

#include "script/search.h"
#include "script/state.h"

#define METER_TYPE "kprof.meter"

enum { STEPS_AN_INSTRUCTION = 16 };

/* In the same frame, so that its errors name the function and the script's line. */
static int call_original(lua_State *L) {
    return lua_tocfunction(L, lua_upvalueindex(1))(L);
}

static void spend_on_text(lua_State *L, int index) {
    size_t size = lua_type(L, index) == LUA_TSTRING ? lua_rawlen(L, index) : 0;
    kp_lua_spend(L, 1 + (double)size / KP_BYTES_AN_INSTRUCTION);
}

static int read_text(lua_State *L) {
    spend_on_text(L, 1);
    return call_original(L);
}

/* Many copies of nothing allocate nothing. */
static int repeat_text(lua_State *L) {
    kp_lua_spend(L, fmax(0, lua_tonumber(L, 2)) / KP_BYTES_AN_INSTRUCTION);
    return call_original(L);
}

static int collect(lua_State *L) {
    if (strcmp(luaL_optstring(L, 1, ""), "count") != 0) {
        kp_lua_spend(L, (double)kp_host_of(L)->memory_used / KP_BYTES_AN_INSTRUCTION);
    }
    return call_original(L);
}

/* Patterns */

static kp_search read_search(lua_State *L, lua_Integer start, bool may_be_anchored) {
    kp_search search = {.subject = kp_lua_check_text(L, 1)};
    search.pattern = kp_lua_check_text(L, 2);
    search.anchored = may_be_anchored && search.pattern.at[0] == '^';
    search.pattern = kp_text_from(search.pattern, search.anchored);
    start += start < 0 ? (lua_Integer)search.subject.size + 1 : 0;
    search.from = start > 0 ? (size_t)start - 1 : 0;
    return search;
}

static bool pay_for_next(lua_State *L, kp_search *search) {
    const kp_host *host = kp_host_of(L);
    double left = fmax(0, (double)host->limits.instructions - host->instructions_used);
    int64_t steps = search->steps = (int64_t)fmin((left + 1) * STEPS_AN_INSTRUCTION, 1e18);
    bool found = kp_search_next(search);
    kp_lua_spend(L, (double)(steps - search->steps) / STEPS_AN_INSTRUCTION);
    return found;
}

static int match(lua_State *L) {
    kp_search search = read_search(L, luaL_optinteger(L, 3, 1), true);
    pay_for_next(L, &search);
    return call_original(L);
}

static int find(lua_State *L) {
    spend_on_text(L, 2);
    kp_text pattern = kp_lua_check_text(L, 2);
    bool plain = true;
    for (size_t i = 0; i < pattern.size && plain && !lua_toboolean(L, 4); i++) {
        plain = pattern.at[i] == '\0' || !strchr("^$*+?.([%-", pattern.at[i]);
    }
    kp_search search = read_search(L, luaL_optinteger(L, 3, 1), !plain);
    search.plain = plain;
    pay_for_next(L, &search);
    return call_original(L);
}

static int substitute(lua_State *L) {
    kp_search search = read_search(L, 1, true);
    lua_Integer most = luaL_optinteger(L, 4, LUA_MAXINTEGER);
    for (; most > 0 && pay_for_next(L, &search); most = search.anchored ? 0 : most - 1) {
        spend_on_text(L, 3);
    }
    return call_original(L);
}

/* Lua's iterator is the first upvalue, and keeps the search's texts alive. */
static int next_match(lua_State *L) {
    pay_for_next(L, lua_touserdata(L, lua_upvalueindex(2)));
    lua_settop(L, 0);
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_call(L, 0, LUA_MULTRET);
    return lua_gettop(L);
}

static int each_match(lua_State *L) {
    kp_search search = read_search(L, luaL_optinteger(L, 3, 1), false);
    call_original(L);
    *(kp_search *)lua_newuserdatauv(L, sizeof search, 0) = search;
    lua_pushcclosure(L, next_match, 2);
    return 1;
}

/* Lists. A length can be made up, and a sort has no known cost, so the library is given a meter in
 * place of the list, which pays for each element that is read. */

static void open_meter(lua_State *L) {
    lua_getiuservalue(L, 1, 1);
    lua_replace(L, 1);
}

static int meter_get(lua_State *L) {
    open_meter(L);
    lua_gettable(L, 1);
    spend_on_text(L, -1);
    return 1;
}

static int meter_set(lua_State *L) {
    open_meter(L);
    lua_settable(L, 1);
    return 0;
}

static int meter_length(lua_State *L) {
    open_meter(L);
    lua_len(L, 1);
    return 1;
}

/* What has no elements is left for the library to refuse. */
static void put_meter(lua_State *L) {
    int top = lua_gettop(L);
    if (top > 0 && (lua_istable(L, 1) || luaL_getmetafield(L, 1, "__index") != LUA_TNIL)) {
        lua_newuserdatauv(L, 0, 1);
        luaL_setmetatable(L, METER_TYPE);
        lua_pushvalue(L, 1);
        lua_setiuservalue(L, -2, 1);
        lua_replace(L, 1);
        lua_settop(L, top);
    }
}

static int walk_list(lua_State *L) {
    put_meter(L);
    return call_original(L);
}

static int move_elements(lua_State *L) {
    kp_lua_spend(L, fmax(0, (double)luaL_checkinteger(L, 3) - (double)luaL_checkinteger(L, 2)));
    return call_original(L);
}

/* Coroutines. Each has a count of its own, whose last part the hook never sees. */

static int use_coroutine(lua_State *L) {
    kp_lua_spend(L, KP_INSTRUCTIONS_AT_A_TIME);
    return call_original(L);
}

static int end_body(lua_State *L, int status, lua_KContext unused) {
    (void)unused;
    return status == LUA_OK || status == LUA_YIELD ? lua_gettop(L) : lua_error(L);
}

/* A coroutine that dies of the hook's error has hooks turned off while wrap closes its variables.
 * A protected call turns them on again first. */
static int run_body(lua_State *L) {
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_insert(L, 1);
    return end_body(L, lua_pcallk(L, lua_gettop(L) - 1, LUA_MULTRET, 0, 0, end_body), 0);
}

static int wrap_coroutine(lua_State *L) {
    luaL_checktype(L, 1, LUA_TFUNCTION);
    lua_settop(L, 1);
    lua_pushcclosure(L, run_body, 1);
    return use_coroutine(L);
}

void kp_lua_meter_libraries(lua_State *L) {
    static const luaL_Reg meter[] = {
        {"__index", meter_get}, {"__newindex", meter_set}, {"__len", meter_length}, {NULL, NULL}};
    static const struct {
        const char *library, *name;
        lua_CFunction replacement;
    } metered[] = {{"_G", "collectgarbage", collect},
                   {"_G", "load", read_text},
                   {"_G", "tonumber", read_text},
                   {"utf8", "len", read_text},
                   {"string", "rep", repeat_text},
                   {"string", "find", find},
                   {"string", "match", match},
                   {"string", "gmatch", each_match},
                   {"string", "gsub", substitute},
                   {"table", "concat", walk_list},
                   {"table", "insert", walk_list},
                   {"table", "remove", walk_list},
                   {"table", "sort", walk_list},
                   {"table", "unpack", walk_list},
                   {"table", "move", move_elements},
                   {"coroutine", "create", use_coroutine},
                   {"coroutine", "close", use_coroutine},
                   {"coroutine", "wrap", wrap_coroutine}};
    luaL_newmetatable(L, METER_TYPE);
    luaL_setfuncs(L, meter, 0);
    lua_pop(L, 1);
    for (size_t i = 0; i < KP_COUNT(metered); i++) {
        lua_getglobal(L, metered[i].library);
        lua_getfield(L, -1, metered[i].name);
        lua_pushcclosure(L, metered[i].replacement, 1);
        lua_setfield(L, -2, metered[i].name);
        lua_pop(L, 1);
    }
}
