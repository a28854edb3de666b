/* The Lua module "kprof.render": html(markdown), and asset(name) for the page's own files. */
#ifndef KP_SCRIPT_BIND_RENDER_H
#define KP_SCRIPT_BIND_RENDER_H

#include <lua.h>

int kp_lua_open_render(lua_State *L);

#endif
