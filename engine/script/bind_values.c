/* Rules, messages and other values between C and Lua. */
#include "base/json.h"
#include "input/input.h"
#include "script/state.h"

#define RULE_TYPE "kprof.rule"
#define RULE_CACHE "kprof.rules"

static kp_rule *check_rule(lua_State *L) {
    return *(kp_rule **)luaL_checkudata(L, 1, RULE_TYPE);
}

static kp_value text_value(kp_text text) {
    return (kp_value){.type = text.size > 0 ? KP_VALUE_TEXT : KP_VALUE_NIL, .as.text = text};
}

static kp_value place_value(uint32_t place) {
    return (kp_value){.type = place > 0 ? KP_VALUE_INTEGER : KP_VALUE_NIL, .as.integer = place};
}

typedef struct side_reading {
    kp_rules *rules;
    kp_error error;
} side_reading;

static bool keep_sides(void *self, const kp_defined_rule *rule) {
    side_reading *reading = self;
    return kp_rules_keep_sides(reading->rules, rule, &reading->error);
}

/* The first side that is asked for brings in those of its whole definition. If that is gone by now,
 * they stay nil. */
static void push_side(lua_State *L, kp_rule *rule, kp_side side) {
    kp_text path = rule->sides_in;
    if (path.size > 0) {
        side_reading reading = {.rules = rule->table};
        for (size_t i = 0; i < reading.rules->count; i++) {
            kp_text *other = &reading.rules->all[i]->sides_in;
            *other = other->at == path.at ? KP_NO_TEXT : *other;
        }
        kp_definition_read(path.at, keep_sides, &reading, &reading.error);
        if (reading.error.status == KPROF_ERROR_MEMORY) {
            kp_lua_raise_memory(L);
        }
    }
    kp_value term = {rule->sides[side].size > 0 ? KP_VALUE_TERM : KP_VALUE_NIL,
                     KP_MESSAGE_PLAIN,
                     {.text = rule->sides[side]}};
    kp_lua_push_value(L, &term);
}

static void push_partial(lua_State *L, kp_text lines) {
    static const char *const marks[] = {"left", "right", "hooked", "generated"};
    if (lines.size == 0) {
        lua_pushnil(L);
        return;
    }
    lua_newtable(L);
    for (lua_Integer count = 1; lines.size > 0; count++) {
        kp_text line = kp_take_line(&lines);
        lua_newtable(L);
        kp_lua_push_text(L, kp_take_field(&line, '\t'));
        lua_setfield(L, -2, "name");
        for (size_t i = 0; i < KP_COUNT(marks); i++) {
            lua_pushboolean(L, kp_text_find(line, kp_text_of(marks[i])) != NULL);
            lua_setfield(L, -2, marks[i]);
        }
        lua_rawseti(L, -2, count);
    }
}

/* clang-format off */
#define RULE_FIELDS(X) \
    X(left) X(right) X(condition) /* in the order of kp_side */ \
    X(partial) X(title) X(name) X(key) X(id) X(label) X(location) X(file) X(module) X(kind) \
    X(head) X(attributes) X(line) X(column) X(end_line) X(defined) X(attempted)
#define FIELD_CONSTANT(name) RULE_##name,
#define FIELD_NAME(name) #name,
typedef enum rule_field { RULE_FIELDS(FIELD_CONSTANT) } rule_field;
static const char *const field_names[] = {RULE_FIELDS(FIELD_NAME)};
/* clang-format on */

static kp_value value_of(const kp_rule *rule, rule_field field) {
    switch (field) {
    case RULE_title: return text_value(rule->title);
    case RULE_name: return text_value(kp_rule_name(rule));
    case RULE_key: return text_value(rule->key);
    case RULE_id: return text_value(rule->id);
    case RULE_label: return text_value(rule->label);
    case RULE_location: return text_value(rule->location);
    case RULE_file: return text_value(rule->file);
    case RULE_module: return text_value(rule->module);
    case RULE_kind: return text_value(kp_text_of(kp_kind_names[rule->kind]));
    case RULE_head: return text_value(rule->head);
    case RULE_attributes: return text_value(rule->attributes);
    case RULE_line: return place_value(rule->line);
    case RULE_column: return place_value(rule->column);
    case RULE_end_line: return place_value(rule->end_line);
    case RULE_defined: return (kp_value){.type = KP_VALUE_BOOLEAN, .as.integer = rule->defined};
    default: return (kp_value){.type = KP_VALUE_BOOLEAN, .as.integer = rule->attempted};
    }
}

/* Its upvalue has each field's number by its name. */
static int index_rule(lua_State *L) {
    kp_rule *rule = check_rule(L);
    if (lua_type(L, 2) != LUA_TSTRING) {
        return 0;
    }
    lua_pushvalue(L, 2);
    if (lua_rawget(L, lua_upvalueindex(1)) == LUA_TNIL) {
        return kp_lua_refuse_name(L, "a rule has no field", lua_tostring(L, 2), field_names,
                                  KP_COUNT(field_names));
    }
    rule_field field = (rule_field)lua_tointeger(L, -1);
    if (field < RULE_partial) {
        push_side(L, rule, (kp_side)field);
    } else if (field == RULE_partial) {
        push_partial(L, rule->partial);
    } else {
        kp_value value = value_of(rule, field);
        kp_lua_push_value(L, &value);
    }
    return 1;
}

static int name_rule(lua_State *L) {
    kp_lua_push_text(L, kp_rule_name(check_rule(L)));
    return 1;
}

void kp_lua_open_rules(lua_State *L) {
    static const luaL_Reg methods[] = {
        {"__index", index_rule}, {"__tostring", name_rule}, {NULL, NULL}};
    luaL_newmetatable(L, RULE_TYPE);
    lua_newtable(L);
    for (size_t i = 0; i < KP_COUNT(field_names); i++) {
        kp_lua_set_integer(L, field_names[i], (int64_t)i);
    }
    luaL_setfuncs(L, methods, 1);
    lua_newtable(L);
    lua_setfield(L, LUA_REGISTRYINDEX, RULE_CACHE);
    lua_pop(L, 1);
}

/* One userdata for each rule, so that rules can be compared and used as keys. */
static void push_rule(lua_State *L, kp_rule *rule) {
    lua_getfield(L, LUA_REGISTRYINDEX, RULE_CACHE);
    if (lua_rawgetp(L, -1, rule) == LUA_TNIL) {
        lua_pop(L, 1);
        *(kp_rule **)lua_newuserdatauv(L, sizeof(kp_rule *), 0) = rule;
        luaL_setmetatable(L, RULE_TYPE);
        lua_pushvalue(L, -1);
        lua_rawsetp(L, -3, rule);
    }
    lua_remove(L, -2);
}

void kp_lua_push_value(lua_State *L, const kp_value *value) {
    switch (value->type) {
    case KP_VALUE_NIL: lua_pushnil(L); break;
    case KP_VALUE_BOOLEAN: lua_pushboolean(L, value->as.integer != 0); break;
    case KP_VALUE_INTEGER: lua_pushinteger(L, value->as.integer); break;
    case KP_VALUE_NUMBER: lua_pushnumber(L, value->as.number); break;
    case KP_VALUE_TEXT: kp_lua_push_text(L, value->as.text); break;
    case KP_VALUE_TERM: kp_lua_push_term(L, (kp_message){value->as.text, value->form}); break;
    case KP_VALUE_RULE: push_rule(L, value->as.rule); break;
    }
}

kp_value kp_lua_to_value(lua_State *L, int index) {
    switch (lua_type(L, index)) {
    case LUA_TNIL: return (kp_value){.type = KP_VALUE_NIL};
    case LUA_TBOOLEAN:
        return (kp_value){.type = KP_VALUE_BOOLEAN, .as.integer = lua_toboolean(L, index)};
    case LUA_TSTRING:
        return (kp_value){.type = KP_VALUE_TEXT, .as.text = kp_lua_check_text(L, index)};
    case LUA_TNUMBER:
        return lua_isinteger(L, index)
                   ? (kp_value){.type = KP_VALUE_INTEGER, .as.integer = lua_tointeger(L, index)}
                   : (kp_value){.type = KP_VALUE_NUMBER, .as.number = lua_tonumber(L, index)};
    default: break;
    }
    kp_rule **rule = luaL_testudata(L, index, RULE_TYPE);
    if (!rule) {
        luaL_error(L, "expected a string, number, boolean or rule, got a %s",
                   luaL_typename(L, index));
        return (kp_value){.type = KP_VALUE_NIL};
    }
    return (kp_value){.type = KP_VALUE_RULE, .as.rule = *rule};
}

/* JSON is not checked when it is read, so what does not decode is given as the text it is. */
static void push_decoded(lua_State *L, kp_text json) {
    kp_lua_push_text(L, json);
    lua_getfield(L, LUA_REGISTRYINDEX, "kprof.decode");
    lua_pushvalue(L, -2);
    int status = lua_pcall(L, 1, 1, 0);
    if (status == LUA_ERRMEM) {
        lua_error(L);
    }
    lua_remove(L, status == LUA_OK ? -2 : -1);
}

void kp_lua_push_message(lua_State *L, kp_message message) {
    kp_buffer *scratch = &kp_host_of(L)->profile->scratch;
    if (message.form != KP_MESSAGE_JSON) {
        kp_value text = text_value(kp_message_text(message, scratch));
        if (scratch->failed) {
            kp_lua_raise_memory(L);
        }
        kp_lua_push_value(L, &text);
    } else if (message.text.size == 0 || kp_text_equal(message.text, KP_TEXT("null"))) {
        lua_pushnil(L);
    } else {
        push_decoded(L, message.text);
    }
}
