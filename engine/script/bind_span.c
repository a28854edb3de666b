/* Spans for scripts: one userdata, whose fields are read when asked for. */
#include "script/state.h"

#define SPAN_TYPE "kprof.span"

enum { PARENT = KP_FIELD_COUNT, MESSAGE };

const void *kp_lua_check_view(lua_State *L, int index, const char *type) {
    const kp_host *host = kp_host_of(L);
    const kp_view *view = luaL_checkudata(L, index, type);
    if (view->callback != host->callback || host->callback % 2 == 0) {
        luaL_error(L, "a %s can be read only in the callback that got it; keep its fields instead",
                   strchr(type, '.') + 1);
    }
    return view->subject;
}

const kprof_span *kp_lua_check_span(lua_State *L, int index) {
    const kp_host *host = kp_host_of(L);
    if (lua_touserdata(L, index) == host->span_view &&
        host->span_view->callback == host->callback) {
        return host->span_view->subject;
    }
    return kp_lua_check_view(L, index, SPAN_TYPE);
}

void kp_lua_push_span(lua_State *L, const kprof_span *span) {
    if (!span) {
        lua_pushnil(L);
        return;
    }
    kp_view *view = lua_newuserdatauv(L, sizeof *view, 0);
    *view = (kp_view){span, kp_host_of(L)->callback};
    luaL_setmetatable(L, SPAN_TYPE);
}

static int index_span(lua_State *L) {
    const kprof_span *span = kp_lua_check_span(L, 1);
    lua_pushvalue(L, 2);
    if (lua_rawget(L, lua_upvalueindex(1)) == LUA_TNIL) {
        return kp_lua_refuse_name(L, "a span has no field", luaL_tolstring(L, 2, NULL),
                                  kp_field_names, KP_FIELD_COUNT);
    }
    lua_Integer field = lua_tointeger(L, -1);
    if (field == PARENT) {
        kp_lua_push_span(L, span->parent);
    } else if (field == MESSAGE) {
        kp_lua_push_message(L, span->message);
    } else {
        kp_value value = kp_field_value(span, (kp_field)field);
        kp_lua_push_value(L, &value);
    }
    return 1;
}

void kp_lua_open_span(lua_State *L) {
    luaL_newmetatable(L, SPAN_TYPE);
    lua_newtable(L);
    for (int field = 0; field <= MESSAGE; field++) {
        lua_pushinteger(L, field);
        lua_setfield(L, -2,
                     field == PARENT    ? "parent"
                     : field == MESSAGE ? "message"
                                        : kp_field_names[field]);
    }
    lua_pushcclosure(L, index_span, 1);
    lua_setfield(L, -2, "__index");
    lua_pop(L, 1);
    kp_view *view = kp_host_of(L)->span_view = lua_newuserdatauv(L, sizeof *view, 0);
    *view = (kp_view){NULL, UINT64_MAX};
    luaL_setmetatable(L, SPAN_TYPE);
}

static kp_kinds read_kinds(lua_State *L, int index, const char *field) {
    kp_kinds kinds = 0;
    kp_error error = {0};
    if (lua_getfield(L, index, field) != LUA_TNIL &&
        !kp_kinds_named(kp_lua_check_text(L, -1), &kinds, &error)) {
        kp_lua_raise(L, &error);
    }
    lua_pop(L, 1);
    return kinds;
}

void kp_lua_read_selector(lua_State *L, int index, kp_selector *selector) {
    index = lua_absindex(L, index);
    luaL_checktype(L, index, LUA_TTABLE);
    selector->kinds = read_kinds(L, index, "of");
    selector->inside = read_kinds(L, index, "inside");
    for (lua_Integer i = 1; lua_geti(L, index, i) == LUA_TTABLE; i++) {
        lua_geti(L, -1, 1);
        lua_geti(L, -2, 2);
        kp_field field = kp_field_named(kp_lua_check_text(L, -2));
        if (field == KP_FIELD_COUNT) {
            kp_lua_refuse_name(L, "spans cannot be selected by", lua_tostring(L, -2),
                               kp_field_names, KP_FIELD_COUNT);
        }
        kp_value value = kp_lua_to_value(L, -1);
        kp_error error = {0};
        if (!kp_selector_allow(selector, field, value, kp_host_of(L)->profile, &error)) {
            kp_lua_raise(L, &error);
        }
        lua_pop(L, 3);
    }
    lua_pop(L, 1);
}
