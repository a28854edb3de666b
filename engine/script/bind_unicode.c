/* The module "kprof.unicode". It needs nothing of the engine, so the specs load it too. */
#include <lauxlib.h>
#include <utf8proc.h>

int luaopen_kprof_unicode(lua_State *L);

/* Gives a code point's width in a terminal, and its category, as "Lu". */
static int describe(lua_State *L) {
    utf8proc_int32_t code = (utf8proc_int32_t)luaL_checkinteger(L, 1);
    lua_pushinteger(L, utf8proc_charwidth(code));
    lua_pushstring(L, utf8proc_category_string(code));
    return 2;
}

int luaopen_kprof_unicode(lua_State *L) {
    lua_pushcfunction(L, describe);
    return 1;
}
