/* lua-cjson within the scripts' limits. It recurses on the C stack, takes its buffers from malloc,
 * and ends the process if it gets none; so its depth is bounded, and each call's buffer is counted
 * before the call. Each function here has cjson's as its first upvalue. */
#include <math.h>

#include "script/state.h"

int luaopen_cjson(lua_State *L);

enum { LONGEST_SCALAR = 32, LONGEST_ESCAPE = 6, PADDING = sizeof "null," - 1 };

static int call_original(lua_State *L) {
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_insert(L, 1);
    return lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0);
}

/* A call that runs out of Lua's memory never frees its buffer, which then stays counted. */
static int call_with_buffer(lua_State *L, size_t bytes) {
    kp_lua_spend(L, (double)bytes / KP_BYTES_AN_INSTRUCTION);
    kp_lua_afford(L, bytes + 1);
    kp_lua_hold(L, 0, bytes);
    int status = call_original(L);
    kp_lua_hold(L, bytes, status == LUA_ERRMEM ? bytes : 0);
    if (status == LUA_ERRRUN && lua_type(L, -1) == LUA_TSTRING) {
        return luaL_error(L, "%s", lua_tostring(L, -1));
    }
    return status == LUA_OK ? lua_gettop(L) : lua_error(L);
}

typedef struct estimate {
    size_t bytes;
    double ratio, safe; /* an array is padded with nulls up to `ratio` times its size, or `safe` */
} estimate;

static size_t quoted_size(kp_text text) {
    size_t size = text.size + sizeof "\"\",";
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.at[i];
        size += byte < ' ' || byte == 127 ? LONGEST_ESCAPE - 1
                                          : byte == '"' || byte == '\\' || byte == '/';
    }
    return size;
}

/* Adds the most that the value on top can take as JSON. One table may stand in many places, so the
 * limits are checked on the way. NOLINTNEXTLINE(misc-no-recursion): the depth is bounded. */
static void measure(lua_State *L, estimate *total, int depth) {
    int type = lua_type(L, -1);
    size_t bytes = type == LUA_TSTRING ? quoted_size(kp_lua_check_text(L, -1)) : LONGEST_SCALAR;
    if (type == LUA_TTABLE) {
        if (depth == KP_DEEPEST_JSON || !lua_checkstack(L, LUA_MINSTACK)) {
            luaL_error(L, "Cannot serialise, excessive nesting (%d)", depth + 1);
        }
        double count = 0;
        double last = 0;
        for (lua_pushnil(L); lua_next(L, -2); count++) {
            measure(L, total, depth + 1);
            lua_pop(L, 1);
            if (lua_type(L, -1) == LUA_TNUMBER) {
                last = fmax(last, fmin(lua_tonumber(L, -1), INT32_MAX));
            } else if (lua_type(L, -1) == LUA_TSTRING) {
                measure(L, total, depth);
            }
        }
        bool padded = total->ratio == 0 || last <= fmax(total->safe, count * total->ratio);
        bytes += (size_t)(padded ? fmax(0, last - count) * PADDING : count * LONGEST_SCALAR);
    }
    total->bytes += bytes;
    kp_lua_spend(L, 1 + (double)bytes / KP_BYTES_AN_INSTRUCTION);
    kp_lua_afford(L, total->bytes);
}

/* The second upvalue is encode_sparse_array. */
static int encode(lua_State *L) {
    luaL_argcheck(L, lua_gettop(L) == 1, 1, "expected 1 argument");
    lua_pushvalue(L, lua_upvalueindex(2));
    lua_call(L, 0, 3);
    estimate total = {0, lua_tonumber(L, -2), lua_tonumber(L, -1)};
    lua_settop(L, 1);
    measure(L, &total, 0);
    return call_with_buffer(L, total.bytes);
}

static int decode(lua_State *L) {
    return call_with_buffer(L, kp_lua_check_text(L, 1).size);
}

static int set_depth(lua_State *L) {
    if (lua_tonumber(L, 1) > KP_DEEPEST_JSON) {
        lua_pushinteger(L, KP_DEEPEST_JSON);
        lua_replace(L, 1);
    }
    return call_with_buffer(L, 0);
}

static int keep_no_buffer(lua_State *L) {
    lua_settop(L, 0);
    lua_pushboolean(L, false);
    return call_with_buffer(L, 0);
}

int kp_lua_open_cjson(lua_State *L) {
    static const luaL_Reg guarded[] = {{"encode", encode},
                                       {"decode", decode},
                                       {"encode_max_depth", set_depth},
                                       {"decode_max_depth", set_depth},
                                       {"encode_keep_buffer", keep_no_buffer},
                                       {"new", kp_lua_open_cjson}};
    luaopen_cjson(L);
    for (size_t i = 0; i < KP_COUNT(guarded); i++) {
        lua_getfield(L, -1, guarded[i].name);
        lua_getfield(L, -2, "encode_sparse_array");
        lua_pushcclosure(L, guarded[i].func, 2);
        lua_setfield(L, -2, guarded[i].name);
    }
    lua_getfield(L, -1, "encode_keep_buffer");
    lua_call(L, 0, 0);
    return 1;
}
