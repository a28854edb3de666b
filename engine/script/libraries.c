#include <lualib.h>

#include "script/state.h"

int luaopen_kprof_unicode(lua_State *L);

/* The Lua that kprof runs with may not be the one that it was built with. */
int kp_lua_load_asset(lua_State *L, const kp_asset *asset) {
    const char *chunk = lua_pushfstring(L, "@%s", asset->path);
    int status = luaL_loadbufferx(L, asset->code.at, asset->code.size, chunk, "b");
    if (status == LUA_ERRSYNTAX) {
        status = luaL_loadbufferx(L, asset->text.at, asset->text.size, chunk, "t");
    }
    return status == LUA_OK ? 1 : lua_error(L);
}

static int search_assets(lua_State *L) {
    const char *name = luaL_gsub(L, luaL_checkstring(L, 1), ".", "/");
    const kp_asset *asset = kp_asset_find(lua_pushfstring(L, "lua/%s.lua", name));
    asset = asset ? asset : kp_asset_find(lua_pushfstring(L, "lua/%s/init.lua", name));
    asset = asset ? asset : kp_asset_find(lua_pushfstring(L, "%s.lua", name)); /* under reports/ */
    if (!asset) {
        lua_pushliteral(L, "no module of that name in kprof");
        return 1;
    }
    return kp_lua_load_asset(L, asset);
}

static void require(lua_State *L, const char *module) {
    lua_getglobal(L, "require");
    lua_pushstring(L, module);
    lua_call(L, 1, 1);
}

int kp_lua_refuse_name(lua_State *L, const char *complaint, const char *name,
                       const char *const *known, size_t count) {
    require(L, "kprof.suggest");
    lua_getfield(L, -1, "hint");
    lua_pushstring(L, name);
    lua_newtable(L);
    for (size_t i = 0; i < count; i++) {
        lua_pushstring(L, known[i]);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    lua_call(L, 2, 1);
    return luaL_error(L, "%s '%s'%s", complaint, name, lua_tostring(L, -1));
}

/* The compiled-in modules come before any installed ones, which may be of another version. */
static void add_searcher(lua_State *L) {
    lua_getglobal(L, "package");
    lua_getfield(L, -1, "searchers");
    for (lua_Integer i = luaL_len(L, -1); i >= 2; i--) {
        lua_geti(L, -1, i);
        lua_seti(L, -2, i + 1);
    }
    lua_pushcfunction(L, search_assets);
    lua_seti(L, -2, 2);
    lua_pop(L, 2);
}

static void preload(lua_State *L, const char *module, lua_CFunction open) {
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    lua_pushcfunction(L, open);
    lua_setfield(L, -2, module);
    lua_pop(L, 1);
}

/* A decoder of the host's own, which scripts cannot reconfigure. */
static void keep_decoder(lua_State *L) {
    lua_pushcfunction(L, kp_lua_open_cjson);
    lua_call(L, 0, 1);
    lua_getfield(L, -1, "decode_max_depth");
    lua_pushinteger(L, KP_DEEPEST_JSON);
    lua_call(L, 1, 0);
    lua_getfield(L, -1, "decode");
    lua_setfield(L, LUA_REGISTRYINDEX, "kprof.decode");
    lua_pop(L, 1);
}

void kp_lua_open_libraries(lua_State *L) {
    int top = lua_gettop(L);
    luaL_openlibs(L);
    if (kp_host_of(L)->limits.instructions > 0) {
        kp_lua_meter_libraries(L);
    }
    add_searcher(L);
    preload(L, "cjson", kp_lua_open_cjson);
    preload(L, "kprof.render", kp_lua_open_render);
    preload(L, "kprof.unicode", luaopen_kprof_unicode);
    keep_decoder(L);
    if (kp_host_of(L)->limits.sandbox) {
        require(L, "kprof.sandbox");
    }
    require(L, "kprof.host");
    lua_setfield(L, LUA_REGISTRYINDEX, "kprof.host");
    lua_settop(L, top);
}
