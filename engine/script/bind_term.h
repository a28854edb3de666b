/* Terms for scripts; docs/terms.md describes their methods. */
#ifndef KP_SCRIPT_BIND_TERM_H
#define KP_SCRIPT_BIND_TERM_H

#include <lauxlib.h>

#include "base/record.h"

/* Pushes a term that owns a copy of the text. It can raise a Lua error. */
void kp_lua_push_term(lua_State *L, kp_message term);

/* kprof.term(text): a term from Kore JSON, or from the way logs print it. */
int kp_lua_new_term(lua_State *L);

/* kprof.watch_cells() */
int kp_lua_new_watch(lua_State *L);

/* False if the value is no term. The text lives as long as the value. */
bool kp_lua_to_term(lua_State *L, int index, kp_message *term);

/* Gives the value on top the metatable `name`, which is made on first use. It is registered only
 * once it is whole, since filling it can run out of memory. */
void kp_lua_set_metatable(lua_State *L, const char *name, const luaL_Reg *metamethods,
                          const luaL_Reg *methods);

#endif
