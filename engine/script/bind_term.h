/* Terms for scripts; docs/terms.md describes their methods. */
#ifndef KP_SCRIPT_BIND_TERM_H
#define KP_SCRIPT_BIND_TERM_H

#include <lua.h>

#include "base/record.h"

/* Pushes a term that owns a copy of the text. It can raise a Lua error. */
void kp_lua_push_term(lua_State *L, kp_message term);

/* kprof.term(text): a term from Kore JSON, or from the way logs print it. */
int kp_lua_new_term(lua_State *L);

#endif
