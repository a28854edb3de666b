/* The module "kprof.render": Markdown to HTML, and the page's assets. */
#include "render/gfm.h"
#include "script/state.h"

static int push_string(lua_State *L) {
    lua_pushstring(L, lua_touserdata(L, 1));
    return 1;
}

static int render_html(lua_State *L) {
    kp_text markdown = kp_lua_check_text(L, 1);

    /* With Lua's allocator, a script's memory cap holds here too. */
    kp_gfm_memory memory = {0};
    memory.resize = lua_getallocf(L, &memory.context);
    const char *html = kp_gfm_to_html(&memory, markdown);
    if (!html) {
        kp_gfm_release(&memory);
        lua_pushliteral(L, "not enough memory"); /* which lua_error takes for a memory error */
        return lua_error(L);
    }

    lua_pushcfunction(L, push_string);
    lua_pushlightuserdata(L, (void *)html);
    int status = lua_pcall(L, 1, 1, 0);
    kp_gfm_release(&memory);
    return status == LUA_OK ? 1 : lua_error(L);
}

/* render.replace(text, old, new): far faster than a pattern, on a table of megabytes. */
static int replace(lua_State *L) {
    kp_text text = kp_lua_check_text(L, 1);
    const char *old = luaL_checkstring(L, 2);
    luaL_argcheck(L, *old, 2, "it is empty");
    kp_lua_spend(L, (double)text.size / KP_BYTES_AN_INSTRUCTION);
    luaL_gsub(L, text.at, old, luaL_checkstring(L, 3));
    return 1;
}

static int render_asset(lua_State *L) {
    const char *path = lua_pushfstring(L, "engine/render/assets/%s", luaL_checkstring(L, 1));
    const kp_asset *asset = kp_asset_find(path);
    luaL_argcheck(L, asset, 1, "no such asset");
    lua_pushlstring(L, asset->text.at, asset->text.size);
    return 1;
}

int kp_lua_open_render(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"html", render_html}, {"replace", replace}, {"asset", render_asset}, {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
