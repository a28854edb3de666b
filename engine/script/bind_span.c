/* Spans for scripts: their fields are read when asked for. */
#include "script/state.h"

enum { PARENT = KP_FIELD_COUNT, MESSAGE };

int kp_lua_index_span(lua_State *L) {
    const kprof_span *span = kp_lua_check_span(L, 1);
    lua_pushvalue(L, 2);
    if (lua_rawget(L, lua_upvalueindex(1)) == LUA_TNIL) {
        return kp_lua_refuse_name(L, "a span has no field", luaL_tolstring(L, 2, NULL),
                                  kp_field_names, KP_FIELD_COUNT);
    }
    lua_Integer field = lua_tointeger(L, -1);
    if (field == PARENT) {
        kp_lua_push_enclosing(L, 1);
    } else if (field == MESSAGE) {
        kp_lua_push_message(L, span->message);
    } else {
        kp_value value = kp_field_value(span, (kp_field)field);
        kp_lua_push_value(L, &value);
    }
    return 1;
}

void kp_lua_push_span_fields(lua_State *L) {
    lua_newtable(L);
    for (int field = 0; field <= MESSAGE; field++) {
        lua_pushinteger(L, field);
        lua_setfield(L, -2,
                     field == PARENT    ? "parent"
                     : field == MESSAGE ? "message"
                                        : kp_field_names[field]);
    }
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
        kp_lua_hold(L, 0, value.type == KP_VALUE_TEXT ? value.as.text.size : 0);
        kp_error error = {0};
        if (!kp_selector_allow(selector, field, value, kp_host_of(L)->profile, &error)) {
            kp_lua_raise(L, &error);
        }
        lua_pop(L, 3);
    }
    lua_pop(L, 1);
}
